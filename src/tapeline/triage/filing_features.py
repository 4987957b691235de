"""What the filing's own header says, and what else its issuer has filed."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from tapeline.market.industries import INDUSTRIES, industry
from tapeline.time_zone import NEW_YORK
from tapeline.triage.feature import FLAG, Feature, computed
from tapeline.triage.sample import Sample

ITEMS = {
    "1.01": "material agreement",
    "1.02": "agreement ended",
    "1.03": "bankruptcy",
    "1.05": "cyber incident",
    "2.01": "acquisition or disposal",
    "2.03": "new obligation",
    "2.05": "exit costs",
    "2.06": "impairment",
    "3.01": "listing notice",
    "3.02": "unregistered shares",
    "4.01": "change of auditor",
    "4.02": "restatement",
    "5.02": "officers and directors",
    "5.03": "articles or bylaws",
    "5.07": "shareholder vote",
    "7.01": "Regulation FD",
    "8.01": "other events",
    "9.01": "exhibits",
}
TRADING_YEAR = 252


def with_context(sample: Sample) -> pl.DataFrame:
    """The filings, each with what its issuer had made public for the same entry when it was decided."""
    events = sample.events
    same_entry = ["issuer", "day"]
    during = pl.col("timing") == "during market hours"

    def any_public(condition: pl.Expr) -> pl.Expr:
        return (pl.col("known_at").filter(condition).min().over(same_entry) <= pl.col("decided_at")).fill_null(False)

    period = sample.fit.panel.days.search_sorted(events["period"]).cast(pl.Int64)
    return events.with_columns(
        is_during=during,
        with_earnings=any_public(pl.col("is_earnings")),
        with_fresh_earnings=any_public(pl.col("is_earnings") & ~during),
        with_another=pl.col("known_at").sort().get(1, null_on_oob=True).over(same_entry) <= pl.col("decided_at"),
        days_since_event=pl.when(pl.col("period").is_not_null()).then(pl.col("day") - period),
        kind=pl.col("codes").list.filter(pl.element() != "9.01").list.join(","),
    )


def filing_features(rows: pl.DataFrame) -> Iterator[Feature]:
    def feature(name: str, topic: str, description: str, value: pl.Expr, format: str = FLAG, **more: bool) -> Feature:
        return Feature(name, topic, description, computed(rows, value), format, is_log=more.get("is_log", False))

    yield feature("earnings", "earnings", "Item 2.02, results of operations", pl.col("is_earnings"))
    yield feature("with_earnings", "earnings", "Results filed for this open", pl.col("with_earnings"))
    yield feature(
        "with_fresh_earnings", "earnings", "Results filed while the market was shut", pl.col("with_fresh_earnings")
    )
    for code, title in ITEMS.items():
        yield feature(f"item_{code}", "items", f"Item {code}, {title}", pl.col("codes").list.contains(code))
    yield feature("items", "items", "Number of items", pl.col("codes").list.len(), ".0f")
    yield feature("amendment", "items", "An amendment", pl.col("form").str.ends_with("/A"))
    yield feature("with_another", "items", "Another 8-K for this open", pl.col("with_another").fill_null(False))
    yield feature("size", "size", "Size in kB", pl.col("size_bytes") / 1000, ",.0f", is_log=True)

    for name, timing in {
        "before": "before the open",
        "during": "during market hours",
        "after": "after the close",
    }.items():
        yield feature(f"filed_{name}", "timing", f"Filed {timing}", pl.col("timing") == timing)
    local = pl.col("public_at").dt.convert_time_zone(NEW_YORK)
    yield feature("hour", "timing", "Hour of filing", local.dt.hour() + local.dt.minute() / 60, ".1f")
    yield feature("weekday", "timing", "Weekday of filing, from Monday", pl.col("filing_date").dt.weekday(), ".0f")
    lag = (pl.col("filing_date") - pl.col("period")).dt.total_days().clip(0, 10)
    yield feature("lag", "timing", "Days from event to filing", lag, ".0f")
    yield feature("age", "timing", "Trading days from event to entry", pl.col("days_since_event").clip(0, 5), ".0f")

    year_end = pl.col("fiscal_year_end").fill_null("1231")
    month, day = (year_end.str.slice(start, 2).cast(pl.Int32, strict=False) for start in (0, 2))
    to_year_end = ((month - 1) * 30.4 + day - pl.col("filing_date").dt.ordinal_day() + 366) % 365
    yield feature("days_to_year_end", "calendar", "Days to the fiscal year end", to_year_end, ".0f")
    for name, (low, _) in INDUSTRIES.items():
        yield feature(f"sic_{low}", "industry", f"Industry is {name}", industry(pl.col("sic")) == name)


def cadence_features(rows: pl.DataFrame) -> Iterator[Feature]:
    """When the issuer has filed before. Only filings of earlier entry days count."""
    # One sorted number per filing, in which issuers lie so far apart that no look back reaches another.
    apart = 1_000_000
    place = computed(rows, pl.col("issuer").rank("dense").cast(pl.Int64) * apart + pl.col("day"))
    filings = np.r_[-np.inf, np.sort(place), np.inf]
    earnings = np.r_[-np.inf, np.sort(place[rows["is_earnings"].to_numpy()]), np.inf]

    def since(days: np.ndarray) -> np.ndarray:
        gap = place - days[np.searchsorted(days, place) - 1]
        return np.where(gap < apart / 2, np.minimum(gap, TRADING_YEAR), np.nan)

    in_year = np.searchsorted(filings, place) - np.searchsorted(filings, place - TRADING_YEAR)
    yield Feature("days_since_filing", "cadence", "Trading days since its last 8-K", since(filings), ".0f", True)
    yield Feature("filings_in_year", "cadence", "8-Ks in the past year", in_year.astype(np.float64), ".0f")
    yield Feature("days_since_earnings", "calendar", "Trading days since its last results", since(earnings), ".0f")
    # The next date is expected from last year's: reading it from the filings would be hindsight.
    last_year = earnings[np.searchsorted(earnings, place - TRADING_YEAR - 1)]
    due = np.where(last_year < place, last_year + TRADING_YEAR - place, np.nan)
    yield Feature("days_to_earnings", "calendar", "Trading days until results are expected", due, ".0f")
