"""NYSE trading days, and the rules that place a filing on them."""

from datetime import UTC, datetime, time
from functools import cache

import polars as pl

from tapeline.tabular.dates import INSTANT
from tapeline.time_zone import NEW_YORK

EDGAR_OPENS = time(6)


@cache
def trading_days() -> pl.DataFrame:
    """One row per trading day from 1980 to the end of the year after next: date, open_at, close_at (UTC)."""
    import exchange_calendars

    end = f"{datetime.now(UTC).year + 2}-12-31"
    schedule = exchange_calendars.get_calendar("XNYS", start="1980-01-01", end=end).schedule
    return pl.from_pandas(schedule.reset_index(names="date")).select(
        pl.col("date").cast(pl.Date), open_at=pl.col("open").cast(INSTANT), close_at=pl.col("close").cast(INSTANT)
    )


def public_at(accepted_at: pl.Expr, filing_date: pl.Expr) -> pl.Expr:
    """The later of acceptance and 06:00 New York on the filing date; null when the acceptance time is unknown.

    EDGAR holds some filings accepted after 17:30 until the next business day, which is then their filing date.
    """
    opening = filing_date.dt.combine(EDGAR_OPENS).dt.replace_time_zone(NEW_YORK).dt.convert_time_zone("UTC")
    return pl.when(accepted_at.is_not_null()).then(pl.max_horizontal(accepted_at, opening))


def with_trading_days(events: pl.DataFrame, days: pl.DataFrame) -> pl.DataFrame:
    """Add day0 and entry_date to rows with public_at (UTC, null if unknown) and filing_date.

    day0 is the first trading day that closes after public_at, and entry_date the first that opens after it. With no
    known time they are the first on or after the filing date, and the first after it. Both are null outside `days`.
    """

    def first(column: str, value: str, *, strictly_after: bool) -> pl.Expr:
        position = days[column].search_sorted(events[value], side="right" if strictly_after else "left")
        found = pl.lit(days["date"].gather(position, null_on_oob=True))
        return pl.when(pl.col(value) >= days[column][0]).then(found)

    known = pl.col("public_at").is_not_null()
    return events.with_columns(
        day0=pl.when(known)
        .then(first("close_at", "public_at", strictly_after=True))
        .otherwise(first("date", "filing_date", strictly_after=False)),
        entry_date=pl.when(known)
        .then(first("open_at", "public_at", strictly_after=True))
        .otherwise(first("date", "filing_date", strictly_after=True)),
    )
