"""The choices through which hindsight can enter, and the ladder that removes them one at a time."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Design:
    """The defaults use no hindsight."""

    is_shuffled: bool = False
    last_trailing_day: int = -1
    """The day on which trailing windows end, counted from entry."""
    is_todays_universe: bool = False
    entry: Literal["entry_date", "filing_date", "day0"] = "entry_date"
    """The column of `events` on which a filing enters."""


@dataclass(frozen=True)
class Rung:
    stage: int
    table: str
    name: str
    description: str
    design: Design


POINT_IN_TIME = Design()

RUNGS = (
    Rung(
        1,
        "ladder_1_naive",
        "naive",
        "Shuffled folds, today's index members, trailing windows that include the entry day, and entry on the filing "
        "date.",
        Design(is_shuffled=True, last_trailing_day=0, is_todays_universe=True, entry="filing_date"),
    ),
    Rung(
        2,
        "ladder_2_purged_folds",
        "purged folds",
        "Models train only on filings whose outcomes ended an embargo before the fold began.",
        Design(last_trailing_day=0, is_todays_universe=True, entry="filing_date"),
    ),
    Rung(
        3,
        "ladder_3_shifted_features",
        "shifted features",
        "Trailing volatility, range and volume end on the day before entry.",
        Design(is_todays_universe=True, entry="filing_date"),
    ),
    Rung(
        4,
        "ladder_4_point_in_time_universe",
        "point-in-time universe",
        "Issuers count while they were in the index, which restores those that later left it.",
        Design(entry="filing_date"),
    ),
    Rung(
        5,
        "ladder_5_point_in_time_entry",
        "point-in-time entry",
        "A filing enters at the first open after it became public. This also moves the window that is measured.",
        POINT_IN_TIME,
    ),
)
UNIVERSE_RUNG, LAST_RUNG = RUNGS[3:]
