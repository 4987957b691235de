"""What a study adds to the simulated market, on top of its filings and prices."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tapeline.simulation.issuers import Filing


@dataclass(frozen=True)
class Planting:
    """A study's `plant(rng, filings)` returns one. It has a random stream of its own, so it disturbs no other."""

    filings: Mapping[str, Filing] = field(default_factory=dict)
    """By accession, the filings that it has changed with `replace`: their items, exhibits, cover or extra_return."""
    files: Mapping[str, str] = field(default_factory=dict)
    """Input files by name, with their text."""
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Keys for the settings file, by section."""
    truth: Mapping[str, Any] = field(default_factory=dict)
    """What it planted, for truth.json."""

    def applied_to(self, filings: Sequence[Filing]) -> list[Filing]:
        return [self.filings.get(filing.accession, filing) for filing in filings]


def with_items(filing: Filing, items: Mapping[str, Sequence[str]]) -> Filing:
    """The filing with these items' paragraphs, beside any that another study has set."""
    return replace(filing, items={**filing.items, **items})
