"""The AI-use disclosure."""

from collections.abc import Iterator

from tapeline.disclosure.sources import READS
from tapeline.report.blocks import Block, Links, Page, Text
from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse


def blocks(warehouse: Warehouse, settings: Settings) -> Iterator[Block]:
    from tapeline.disclosure import ai_use
    from tapeline.disclosure.record import records

    yield Text("This page and the measurement cards are also in the home's disclosure.md, for a paper's appendix.")
    if any(records(warehouse, settings)):
        yield Links([("Measurement cards", "instruments.html"), ("Validation", "validation.html")])
    yield from ai_use.statement(warehouse, settings)
    yield from ai_use.threats(warehouse, settings)
    yield from ai_use.prompts(warehouse)


QUESTION = "Where did models make data, with which prompts and at what cost, and which threats were checked?"
PAGE = Page("disclosure", "AI-use disclosure", 90, READS, blocks, QUESTION)
