"""[cyber]: the tests of whether the cyber disclosure scores mean something."""

from datetime import date
from typing import Annotated

from pydantic import AfterValidator, Field

from tapeline.settings.toml_file import FilePaths, Section

SicCode = Annotated[int, Field(ge=100, le=9999)]


class Cyber(Section):
    """The tests of whether the cyber disclosure scores mean something."""

    regulated: tuple[Annotated[tuple[SicCode, SicCode], AfterValidator(lambda ends: (min(ends), max(ends)))], ...] = (
        (6000, 6499),
        (8000, 8099),
    )
    """Ranges of SIC codes under cybersecurity rules of their own: banks, brokers and insurers, and health services."""
    horizon_days: Annotated[int, Field(ge=30, le=3650)] = 365
    """How long after a 10-K a breach may begin and count against it."""
    notice_lag_days: Annotated[int, Field(ge=0, le=3650)] = 60
    """A breach with no date of its own is taken to have begun up to this long before it was reported."""
    observed_until: date | None = Field(default=None, examples=["2025-08-31"])
    """The last day that the breach files cover. Unset, the day of their latest notice."""
    matches: FilePaths = Field(default=(), examples=[["breach-matches.csv"]])
    """Your review of the names in the breach files: name, cik, accept. Start from the report's breach-matches.csv."""
