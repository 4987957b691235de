"""From notices to distinct breaches, and from those to what followed each 10-K."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

import polars as pl

from tapeline.cyber.reactions import FOLLOW_UP_DAYS
from tapeline.warehouse.tables.cyber import BREACHES, OUTCOMES

SAME_BREACH = timedelta(30)
LONGEST_SILENCE = timedelta(365)


@dataclass
class _Breach:
    began_from: date
    began_until: date
    is_dated: bool
    reports: list[date] = field(default_factory=list)
    notices: int = 0


def distinct_breaches(notices: pl.DataFrame, lag_days: int) -> pl.DataFrame:
    """A breach is often notified to many states. Dated notices go first, so that an undated one can take their date."""
    usable = notices.filter(pl.col("reason").is_null()).drop_nulls("cik")
    found: dict[int, list[_Breach]] = {}
    lag = timedelta(lag_days)
    for row in usable.sort("began_from", "began_until", "reported_date", nulls_last=True).iter_rows(named=True):
        own, reported, is_dated = found.setdefault(row["cik"], []), row["reported_date"], bool(row["began_from"])
        breach = next((breach for breach in reversed(own) if _is_same(row, breach, lag)), None)
        if breach is None:
            breach = _Breach(row["began_from"] or reported - lag, row["began_until"] or reported, is_dated)
            own.append(breach)
        breach.notices += 1
        if reported and (is_dated or not breach.reports):  # or monthly undated notices would chain without end
            breach.reports.append(reported)
    return BREACHES.frame(
        (cik, number, b.began_from, b.began_until, b.is_dated, min(b.reports, default=None), b.notices)
        for cik, own in found.items()
        for number, b in enumerate(sorted(own, key=lambda breach: breach.began_from), 1)
    )


def _is_same(notice: dict[str, Any], breach: _Breach, lag: timedelta) -> bool:
    if notice["began_from"]:
        return all(abs(notice[end] - getattr(breach, end)) <= SAME_BREACH for end in ("began_from", "began_until"))
    reported = notice["reported_date"]
    follows_it = breach.is_dated and breach.began_from <= reported <= breach.began_until + lag
    return follows_it or any(-SAME_BREACH <= reported - other <= timedelta(FOLLOW_UP_DAYS) for other in breach.reports)


def last_day_covered(notices: pl.DataFrame, stated: date | None) -> date | None:
    """The day that the user states, or else that of the latest notice of any organization. None without notices.

    Too late a day would pass unobserved filings off as not breached. So an 8-K among the filings does not extend the
    files' records, and nor does a lone notice long after the rest, which is most likely a mistyped year.
    """
    usable = notices.filter(pl.col("reason").is_null())
    in_files = usable.filter(pl.col("accession").is_null() | (pl.col("source") != pl.col("accession")))
    day = pl.coalesce("reported_date", "began_from").unique().sort()
    latest = (in_files if len(in_files) else usable).select(
        day.filter((day.diff() <= LONGEST_SILENCE).fill_null(True)).max()
    )
    return latest.item() and (stated or latest.item())


def breach_outcomes(filings: pl.DataFrame, breaches: pl.DataFrame, horizon_days: int, end: date | None) -> pl.DataFrame:
    """Whether a breach surely BEGAN after each filing. One that was only reported after it may have shaped its text.

    `end` is the last day that the breach files cover. A filing that they cannot follow for the whole horizon is left
    out even if it was breached, as keeping only those would select on the outcome.
    """
    filed, first, last = pl.col("filing_date"), pl.col("began_from"), pl.col("began_until")
    closes = filed + pl.duration(days=horizon_days)
    rows = (
        filings.select("accession", "cik", "filing_date")
        .join(breaches, on="cik", how="left")
        .group_by("accession", "filing_date")
        .agg(
            surely=((first > filed) & (last <= closes)).any(),
            perhaps=((last > filed) & (first <= closes)).any(),
            had_breach=(pl.col("reported_date") < filed).any(),
        )
    )
    reason = (
        pl.when(pl.lit(end is None))
        .then(pl.lit("There are no breach records"))
        .when(filed.is_null())
        .then(pl.lit("The filing date is unknown"))
        .when(closes > pl.lit(end, pl.Date))
        .then(pl.lit(f"The breach records end, on {end}, within its horizon"))
        .when(pl.col("perhaps") & ~pl.col("surely"))
        .then(pl.lit("A breach may or may not have begun within its horizon"))
    )
    return rows.with_columns(reason=reason, is_breached=pl.when(reason.is_null()).then("surely")).select(OUTCOMES.names)
