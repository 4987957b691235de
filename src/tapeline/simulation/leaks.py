"""A small market, as triage's inputs, in which one kind of hindsight pays and nothing else does."""

from datetime import date, timedelta
from typing import Literal

import numpy as np
import polars as pl

from tapeline.market.calendar import trading_days, with_trading_days
from tapeline.triage.inputs import Inputs
from tapeline.warehouse.schema import registry
from tapeline.warehouse.tables.triage import TRIAGE_INPUTS

Plant = Literal["nothing", "shared outcomes", "event-day moves", "survivors", "intraday news", "signal"]

FIRST_DAY, DAYS = date(2018, 1, 2), 1000
SPACING = 12
NOISE, REACTION = 0.01, 0.06
SHARE_WITH_NEWS = 0.25


def leaky_market(plant: Plant, issuers: int = 30, seed: int = 0) -> Inputs:
    """A quarter of the filings move the price. With nothing planted they are a random quarter, filed before the open,
    and the move comes on the day after entry, where no trailing window can see it.

    - shared outcomes: each event is filed four times, so shuffled folds train on a test filing's twins.
    - event-day moves: the move comes on the entry day, inside a window that is not shifted.
    - survivors: today's members move on results, and the half that left the index move at random.
    - intraday news: results move the price on the day, but are filed at noon, after that day's open.
    - signal: results move the price, which is no leak.
    """
    rng = np.random.default_rng(seed)
    calendar = trading_days()
    days = calendar.filter(pl.col("date") >= FIRST_DAY).head(DAYS)
    names = np.array([f"S{number:03d}" for number in range(issuers)])
    has_left = np.arange(issuers) % 2 == 1

    issuer, slot = np.indices((issuers, (DAYS - 160) // SPACING)).reshape(2, -1)
    day = 150 + slot * SPACING + rng.integers(SPACING - 3, size=len(slot))
    is_earnings, has_news = rng.random((2, len(day))) < SHARE_WITH_NEWS
    if plant in ("survivors", "intraday news", "signal"):
        has_news = np.where(has_left[issuer] & (plant == "survivors"), has_news, is_earnings)
    market = rng.normal(0, NOISE, DAYS)
    returns = market + rng.normal(0, NOISE, (issuers, DAYS))
    moves_on = day + (plant not in ("event-day moves", "intraday news"))
    returns[issuer, moves_on] += has_news * REACTION * rng.choice([-1, 1], len(day))

    filings = pl.DataFrame(
        {
            "cik": issuer + 1,
            "security": names[issuer],
            "items": np.where(is_earnings, "2.02,9.01", "8.01"),
            "filing_date": days["date"].gather(day),
            "public_at": days["open_at"].gather(day) + timedelta(hours=2.5 if plant == "intraday news" else -2),
            "size_bytes": rng.integers(10_000, 900_000, len(day)),
        }
    )
    if plant == "shared outcomes":
        filings = pl.concat([filings.gather_every(2)] * 4)
    events = with_trading_days(filings, calendar).with_columns(
        accession=pl.format("{}-20-{}", pl.col("cik").cast(pl.String).str.zfill(10), pl.int_range(pl.len()) + 100_000),
        company=pl.format("Simulated {}", "security"),
        ticker="security",
        form=pl.lit("8-K"),
        form_family=pl.lit("8-K"),
        period="filing_date",
        fiscal_year=pl.col("filing_date").dt.year(),
        is_time_known=True,
    )
    bars = pl.DataFrame(
        {
            "security": np.repeat(names, DAYS),
            "date": np.tile(days["date"].to_numpy(), issuers),
            "ret": returns.ravel(),
            "volume": rng.lognormal(12, 0.3, returns.size),
            "high_low_range": np.abs(returns.ravel()) + rng.uniform(0, NOISE, returns.size),
        }
    ).with_columns(overnight_ret=pl.col("ret") / 2, dollar_volume=pl.col("volume") * 50, is_delisting=False)
    membership = pl.DataFrame({"ticker": names}).with_columns(
        start_date=FIRST_DAY, end_date=pl.when(pl.Series(has_left)).then(days["date"][-40])
    )
    given = {
        "events": events,
        "returns": bars,
        "market_returns": days.select("date", ret=market, overnight_ret=market / 2),
        "membership": membership,
        "trading_days": calendar,
    }
    empty = {name: registry()[name].frame() for name in TRIAGE_INPUTS}
    return Inputs(
        {
            name: pl.concat([blank, given.get(name, blank)], how="diagonal_relaxed").cast(blank.schema)
            for name, blank in empty.items()
        }
    )
