"""Tables as booktabs LaTeX, laid out to stay on the page."""

import textwrap
from collections.abc import Iterator, Sequence

from tapeline.report.blocks import DataTable
from tapeline.report.cells import cell, totals

LINE, PAGE = 105, 44
"""About the characters of a line and the lines of a page, in small type with margins of an inch."""
LONG_CELL = 45
"""A column with more characters in a cell may wrap."""
NARROWEST, GAP = 22, 3
NARROWEST_HEADING = 9

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | dict.fromkeys(map(chr, range(32)), " ")
    | {"−": "$-$", "–": "--", "×": r"$\times$", "≥": r"$\geq$", "≤": r"$\leq$", "±": r"$\pm$"}
)


def latex_table(table: DataTable) -> str:
    """A table that is too wide is scaled down, and one that is too long goes on in further floats."""
    body = [[cell(column, row) for column in table.columns] for row in table.rows.iter_rows(named=True)]
    longest = [max((len(row[place]) for row in body), default=0) for place in range(len(table.columns))]
    widths = _widths(longest)
    kinds = ["l" if column.is_text else "r" for column in table.columns]
    heads = [_heading(c.title, width, kind) for c, width, kind in zip(table.columns, widths, kinds, strict=True)]

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(_cell, cells, widths, longest, strict=False)) + r" \\"

    parts = list(_pages(body, widths, PAGE - len(table.notes) // LINE))
    lines = [r"% Needs \usepackage{booktabs}, and \usepackage{graphicx} to fit a wide table to the page"]
    for number, rows in enumerate(parts, 1):
        title, sums = table.title.translate(_ESCAPES), totals(table) if number == len(parts) else []
        lines += [
            r"\begin{table}\centering\small\providecommand{\resizebox}[3]{#3}",
            rf"\caption{{{title}}}" if number == 1 else rf"\addtocounter{{table}}{{-1}}\caption{{{title}, continued}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{''.join(kinds)}}}",
            r"\toprule",
            " & ".join(heads) + r" \\",
            r"\midrule",
            *map(line, rows),
            *([r"\midrule", line(sums)] if sums else []),
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {table.notes.translate(_ESCAPES)}}}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _widths(longest: Sequence[int]) -> list[int]:
    """In characters. The long columns share what the others leave, by the root of their longest cell."""
    left = LINE - sum(GAP + (max(n, NARROWEST_HEADING) if n <= LONG_CELL else 0) for n in longest)
    shares = sum(n**0.5 for n in longest if n > LONG_CELL)
    return [n if n <= LONG_CELL else min(n, max(NARROWEST, int(left * n**0.5 / shares))) for n in longest]


def _heading(title: str, width: int, kind: str) -> str:
    lines = textwrap.wrap(title, max(width, NARROWEST_HEADING), break_long_words=False, break_on_hyphens=False)
    stacked = r"\\".join(line.translate(_ESCAPES) for line in lines)
    return rf"\begin{{tabular}}[b]{{@{{}}{kind}@{{}}}}{stacked}\end{{tabular}}" if len(lines) > 1 else stacked


def _cell(text: str, width: int, longest: int) -> str:
    escaped = text.translate(_ESCAPES)
    return rf"\parbox[t]{{{width / 2:g}em}}{{\raggedright {escaped}\strut}}" if width < longest else escaped


def _pages(body: Sequence[list[str]], widths: Sequence[int], room: int) -> Iterator[list[list[str]]]:
    """LaTeX lets a float run off the foot of the page, and its last rows are lost."""
    rows: list[list[str]] = []
    used = 0
    for row in body:
        height = max(-(-len(text) // width) if text else 1 for text, width in zip(row, widths, strict=True))
        if rows and used + height > room:
            yield rows
            rows, used = [], 0
        rows.append(row)
        used += height
    yield rows
