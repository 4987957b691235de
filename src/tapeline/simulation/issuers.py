"""The simulated issuers, and the filings that they make."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from itertools import count, islice, product
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from tapeline.market.calendar import trading_days
from tapeline.time_zone import NEW_YORK

ISSUERS = 72
FIRST_PRICE, FIRST_FILING, LAST_FILING, LAST_PRICE = (
    date(2020, 3, 2),
    date(2021, 1, 4),
    date(2025, 3, 14),
    date(2025, 4, 30),
)
FIRST_YEAR_OF_ITEM_1C = 2023

# An issuer's 8-Ks are this many trading days apart, so that no event window holds two planted reactions.
SPACING = 9
CHANCE_PER_SLOT = {"executive_change": 0.085, "agreement": 0.075, "other": 0.19}

_FIRST_WORDS = [
    "Alder",
    "Basalt",
    "Cinder",
    "Dune",
    "Ember",
    "Fjord",
    "Garnet",
    "Heath",
    "Isle",
    "Juniper",
    "Kelp",
    "Larch",
]
_INDUSTRIES = {
    "Software": "7372",
    "Bancorp": "6021",
    "Medical": "3841",
    "Energy": "1311",
    "Stores": "5311",
    "Freight": "4213",
}


@dataclass(frozen=True)
class Issuer:
    cik: int
    name: str
    ticker: str
    sic: str
    listed: date
    delisted: date | None
    beta: float
    volatility: float
    """Daily idiosyncratic standard deviation in calm times."""
    sensitivity: float
    """Scales the spread of its reactions."""


@dataclass(frozen=True)
class Filing:
    accession: str
    issuer: Issuer
    form: str
    kind: str
    """The true event type of an 8-K, and "annual" for a 10-K."""
    accepted_at: datetime
    filing_date: date
    reaction_day: date
    """The day on which the price reacts. It is set here from the clock, apart from the rules that must recover it."""
    is_after_hours: bool
    """It arrived while the market was shut, so part of the reaction is in the opening price."""
    items: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Paragraphs by item, written as in passages.toml. They stand for those items of a 10-K, and for all of an 8-K."""
    exhibits: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Paragraphs by exhibit, such as EX-99.1."""
    cover: str = ""
    """More HTML for the cover."""
    extra_return: float = 0.0
    """Added to the reaction of its kind."""


def simulated_days() -> list[date]:
    return trading_days().filter(pl.col("date").is_between(FIRST_PRICE, LAST_PRICE))["date"].to_list()


def draw_issuers(rng: np.random.Generator, days: list[date], issuers: int = ISSUERS) -> list[Issuer]:
    """One in six lists late and one in six delists."""
    middle = days[len(days) // 3 : 5 * len(days) // 6]
    names = list(islice(_names(), issuers))
    fates = rng.permutation(len(names)) % 6
    return [
        Issuer(
            cik=9_000_001 + number,
            name=f"Simulated {' '.join(words)} {industry} Inc.",
            ticker=f"X{''.join(word[0] for word in words)}{industry[:3]}".upper(),
            sic=_INDUSTRIES[industry],
            listed=middle[rng.integers(len(middle) // 2)] if fate == 0 else days[0],
            delisted=middle[rng.integers(len(middle))] if fate == 1 else None,
            beta=rng.uniform(0.6, 1.5),
            volatility=rng.uniform(0.008, 0.016),
            sensitivity=rng.uniform(0.5, 1.5),
        )
        for number, ((words, industry), fate) in enumerate(zip(names, fates, strict=True))
    ]


def _names() -> Iterator[tuple[tuple[str, ...], str]]:
    """Words and an industry, without end: one word while those last, then two."""
    for words in count(1):
        yield from product(product(_FIRST_WORDS, repeat=words), _INDUSTRIES)


def draw_filings(rng: np.random.Generator, issuer: Issuer, days: list[date]) -> Iterator[Filing]:
    """Earnings every quarter, other 8-Ks at random, and a 10-K for each year that has an Item 1C."""
    first, last = max(FIRST_FILING, issuer.listed), min(LAST_FILING, issuer.delisted or LAST_FILING)
    slots = [day for day in range(int(rng.integers(SPACING)), len(days) - 2, SPACING) if first <= days[day] <= last]
    reported: set[tuple[int, int, str]] = set()
    for number, slot in enumerate(slots):
        day = days[slot]
        quarter = (day.year, (day.month - 1) // 3)
        if day.month % 3 == 2 and (*quarter, "earnings") not in reported:
            kind = "earnings"
        elif day.month == 3 and day.year > FIRST_YEAR_OF_ITEM_1C and (*quarter, "annual") not in reported:
            kind = "annual"
        else:
            chances = [*CHANCE_PER_SLOT.values(), 1 - sum(CHANCE_PER_SLOT.values())]
            kind = str(rng.choice([*CHANCE_PER_SLOT, "nothing"], p=chances))
        reported.add((*quarter, kind))
        if kind != "nothing":
            yield timed(rng, f"{issuer.cik:010d}-{day:%y}-{number:06d}", issuer, kind, day, days[slot + 1])


def timed(rng: np.random.Generator, accession: str, issuer: Issuer, kind: str, day: date, next_day: date) -> Filing:
    # Before the open, in the morning (before any early close), after the close, and after EDGAR's 17:30 cut-off.
    start = [time(7), time(10, 30), time(16, 5), time(18)][rng.choice(4, p=[0.3, 0.15, 0.48, 0.07])]
    accepted_at = datetime.combine(day, start, ZoneInfo(NEW_YORK)) + timedelta(seconds=int(rng.integers(4800)))
    return Filing(
        accession=accession,
        issuer=issuer,
        form="10-K" if kind == "annual" else "8-K",
        kind=kind,
        accepted_at=accepted_at,
        filing_date=next_day if start.hour == 18 else day,
        reaction_day=next_day if start.hour >= 16 else day,
        is_after_hours=start.hour != 10,
    )
