"""The disclosure and the cards as one Markdown file, for a paper's appendix."""

import re
from collections.abc import Iterator

from tapeline.disclosure import ai_use
from tapeline.disclosure.cards import cards
from tapeline.report.blocks import Block, DataTable, Heading, Notice, Terms, Text, Verbatim, marked
from tapeline.report.cells import cell
from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse

SIMULATED = "Simulated data. The filings and prices were made up, and nothing here is a finding about real markets."

# All that CommonMark, GitHub or Pandoc would read as markup within a line. An underscore inside a word is none.
_MARKUP = re.compile(r"[\\`*<>|&#~^${}]|(?<![^\W_])[_@]|_(?![^\W_])|(?<=\])[(\[:]")


def appendix(warehouse: Warehouse, settings: Settings) -> str:
    blocks = [
        *[Notice(SIMULATED)] * settings.simulated,
        *ai_use.statement(warehouse, settings),
        *cards(warehouse, settings, with_scores=True),
        *ai_use.threats(warehouse, settings),
        *ai_use.prompts(warehouse),
    ]
    parts = (part for block in blocks for part in paragraphs(marked(block) if settings.simulated else block))
    return "\n\n".join(["# Measurement and the use of AI", *parts]) + "\n"


def paragraphs(block: Block) -> Iterator[str]:
    match block:
        case Heading():
            yield f"{'#' * block.level} {escaped(block.text)}"
        case Text():
            yield escaped(block.text)
        case Notice():
            yield f"> **{escaped(block.text)}**"
        case Terms():
            yield from (f"**{escaped(term)}.** {escaped(meaning)}" for term, meaning in block.items)
        case Verbatim():
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
            yield f"**{escaped(block.title)}**"
            yield "\n".join([f"{fence}text", block.text.removesuffix("\n"), fence])
        case DataTable():
            lines = [[escaped(column.title) for column in block.columns]]
            lines.append(["---" if column.is_text else "--:" for column in block.columns])
            lines += [[escaped(cell(c, row)) for c in block.columns] for row in block.rows.iter_rows(named=True)]
            yield f"**{escaped(block.title)}**"
            yield "\n".join(f"| {' | '.join(line)} |" for line in lines)
            yield escaped(block.notes)
        case _:
            raise TypeError(f"a {type(block).__name__} has no Markdown")


def escaped(text: str) -> str:
    """Text on one line, which stays text when it is rendered."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
