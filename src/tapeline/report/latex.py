"""Tables as booktabs LaTeX."""

from tapeline.report.blocks import DataTable
from tapeline.report.cells import cell

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "\n": " "}
    | {"−": "$-$", "–": "--", "×": r"$\times$", "≥": r"$\geq$", "≤": r"$\leq$", "±": r"$\pm$"}
)


def latex_table(table: DataTable) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(text.translate(_ESCAPES) for text in cells) + r" \\"

    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}",
            r"\begin{table}\centering\small",
            rf"\caption{{{table.title.translate(_ESCAPES)}}}",
            rf"\begin{{tabular}}{{{''.join('l' if column.is_text else 'r' for column in table.columns)}}}",
            r"\toprule",
            line([column.title for column in table.columns]),
            r"\midrule",
            *(line([cell(column, row) for column in table.columns]) for row in table.rows.iter_rows(named=True)),
            r"\bottomrule",
            r"\end{tabular}",
            rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {table.notes.translate(_ESCAPES)}}}",
            "\\end{table}\n",
        ]
    )
