"""A table's cells as a page sets them, with each column's estimates in line whatever follows them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tapeline.report.blocks import Col, DataTable
from tapeline.report.cells import cell

PROSE = 80
"""A column with more characters in a cell holds sentences."""

_ESTIMATE = re.compile(r"([+−<]?[\d.,]+%?)(\**)( [(\[].*[)\]])?")


@dataclass(frozen=True)
class Cell:
    text: str
    stars: str
    error: str
    """A standard error or an interval, with the space before it."""
    address: str | None


@dataclass(frozen=True)
class Column:
    col: Col
    cells: Sequence[Cell]

    @property
    def has_stars(self) -> bool:
        return any(cell.stars for cell in self.cells)

    @property
    def is_prose(self) -> bool:
        return self.col.is_text and any(len(cell.text) > PROSE for cell in self.cells)

    @property
    def error_width(self) -> float:
        """In the widths of a digit, of which brackets, points and spaces take half."""
        return max(
            (sum(0.56 if c in " ()[].," else 1.7 if c == "%" else 1 for c in x.error) for x in self.cells), default=0
        )


def column_of(table: DataTable, col: Col, addresses: Sequence[str | None]) -> Column:
    cells = []
    for row, address in zip(table.rows.iter_rows(named=True), addresses, strict=True):
        text = cell(col, row)
        parts = None if col.is_text else _ESTIMATE.fullmatch(text)
        text, stars, error = parts.groups("") if parts else (text, "", "")
        cells.append(Cell(text, stars, error, address))
    return Column(col, cells)
