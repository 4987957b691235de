"""Tables as booktabs LaTeX."""

from tapeline.report.blocks import DataTable
from tapeline.report.cells import cell, totals

LONG_CELL = 45
"""A column with more characters in a cell wraps, or it would run off the page."""

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | dict.fromkeys(map(chr, range(32)), " ")
    | {"−": "$-$", "–": "--", "×": r"$\times$", "≥": r"$\geq$", "≤": r"$\leq$", "±": r"$\pm$"}
)


def latex_table(table: DataTable) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(text.translate(_ESCAPES) for text in cells) + r" \\"

    body = [[cell(column, row) for column in table.columns] for row in table.rows.iter_rows(named=True)]
    is_long = [any(len(row[place]) > LONG_CELL for row in body) for place in range(len(table.columns))]
    kinds = [
        rf"p{{{0.6 / sum(is_long):.2f}\linewidth}}" if wraps else "l" if column.is_text else "r"
        for column, wraps in zip(table.columns, is_long, strict=True)
    ]
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}",
            r"\begin{table}\centering\small",
            rf"\caption{{{table.title.translate(_ESCAPES)}}}",
            rf"\begin{{tabular}}{{{''.join(kinds)}}}",
            r"\toprule",
            line([column.title for column in table.columns]),
            r"\midrule",
            *map(line, body),
            *([r"\midrule", line(sums)] if (sums := totals(table)) else []),
            r"\bottomrule",
            r"\end{tabular}",
            rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {table.notes.translate(_ESCAPES)}}}",
            "\\end{table}\n",
        ]
    )
