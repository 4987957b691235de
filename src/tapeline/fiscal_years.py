"""The fiscal years that a warehouse can hold, and how users name them."""

import re
from datetime import UTC, datetime

from tapeline.errors import TapelineError

FIRST_YEAR = 1990
# A fiscal year is named for the year in which it ends, so filings of this year can belong to the next.
YEARS_AHEAD = 1


def all_years() -> range:
    return range(FIRST_YEAR, datetime.now(UTC).year + YEARS_AHEAD + 1)


def parse_years(text: str) -> range:
    """One year (2024) or a span (2023-2025)."""
    found = re.fullmatch(r"\s*(\d{4})\s*(?:[-–:]\s*(\d{4})\s*)?", text)
    if not found:
        raise TapelineError(f"cannot read the years '{text}'; write 2024 or 2023-2025")
    years, known = range(int(found[1]), int(found[2] or found[1]) + 1), all_years()
    if not years or years[0] not in known or years[-1] not in known:
        raise TapelineError(f"the years '{text}' must run forwards, within {known[0]}-{known[-1]}")
    return years
