"""Turn a table's cells into blocks. Filers use tables for numbers, but also for headings, bullets and whole pages."""

import re

from tapeline.filings.blocks import LIST_MARKER, Block

Cell = list[Block] | str  # a figure needs no Block of its own

FIGURE = re.compile(r"[\s\d$€£¥%(),.+\-–—]*")
_LABEL = re.compile(r"items? ?\d{0,2}(?:\.\d\d|[A-C])?\W{0,2}", re.I)
_SHORT_CELL = 120  # characters; longer cells of several blocks hold running text


def row_blocks(cells: list[Cell]) -> list[Block]:
    """One block for a row of short cells, else the cells' own blocks in reading order."""
    filled = [[Block(cell)] if isinstance(cell, str) else cell for cell in _with_figures_joined(cells)]
    if len(filled) <= 1:
        blocks = filled[0] if filled else []
        if blocks and len(cells) > 1:
            blocks[0].is_row = blocks[0].is_tabular = True
        return blocks
    opener = filled[0][0].text
    is_labelled = bool(LIST_MARKER.fullmatch(opener) or _LABEL.fullmatch(opener))
    has_figures = any(isinstance(cell, str) for cell in cells[1:])
    if is_labelled and not has_figures and all(len(cell) == 1 for cell in filled[:-1]):
        return [_joined([cell[0] for cell in filled]), *filled[-1][1:]]
    blocks = [block for cell in filled for block in cell]
    if not has_figures and len(blocks) == 2 and blocks[0].looks_like_heading and blocks[1].words >= 20:
        return blocks  # a heading in the margin
    if any(len(cell) > 1 and sum(len(block.text) for block in cell) > _SHORT_CELL for cell in filled):
        return blocks
    row = _joined(blocks)
    row.is_row, row.is_tabular = True, has_figures and row.words < 60
    return [row]


def mark_numeric(table: list[Block]) -> None:
    """Count the captions and column heads of a table of numbers as part of it, and a stray figure as no table."""
    is_numeric = 4 * sum(block.is_tabular for block in table) >= len(table)
    for block in table:
        if is_numeric and (block.is_row or block.words < 25):
            block.is_tabular = True
        elif block.words >= 25:
            block.is_tabular = False


def _with_figures_joined(cells: list[Cell]) -> list[Cell]:
    joined: list[Cell] = []
    for cell in cells:
        if isinstance(cell, str) and joined and isinstance(before := joined[-1], str):
            joined[-1] = before + cell if cell[0] in ")%" or before[-1] in "$(" else f"{before} {cell}"
        else:
            joined.append(cell)
    return joined


def _joined(blocks: list[Block]) -> Block:
    first = blocks[0]
    for block in blocks[1:]:
        if first.is_emphasised and block.lead:
            first.lead = len(first.text) + 1 + block.lead
        first.text += " " + block.text
        if block.cyd_tags:
            first.cyd_tags |= block.cyd_tags
    return first
