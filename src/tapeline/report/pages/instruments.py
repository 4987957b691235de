"""A measurement card for each rubric and word list."""

from collections.abc import Iterator

from tapeline.disclosure.sources import READS
from tapeline.report.blocks import Block, Page
from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse


def blocks(warehouse: Warehouse, settings: Settings) -> Iterator[Block]:
    from tapeline.disclosure.cards import cards

    return cards(warehouse, settings)


QUESTION = "What does each text variable stand for, who or what produced it, and how was it checked?"
PAGE = Page("instruments", "Measurement cards", 22, READS, blocks, QUESTION)
