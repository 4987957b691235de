"""Simulated factors and daily bars, with a known reaction planted on each filing's day."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tapeline.simulation.issuers import Filing, Issuer

BENCHMARK = "XMKT"
RISK_FREE = 0.0001
SHARE_OF_REACTION_IN_THE_OPEN = 0.7


@dataclass(frozen=True)
class Effect:
    mean_car: float
    volatility: float
    """The standard deviation of the reaction around its mean, for an issuer of average sensitivity."""


PLANTED = {
    "earnings": Effect(0.004, 0.05),
    "executive_change": Effect(-0.015, 0.02),
    "agreement": Effect(0.012, 0.025),
    "other": Effect(0.0, 0.005),
}


def draw_factors(rng: np.random.Generator, days: list[date]) -> pl.DataFrame:
    """Daily factor returns as fractions. Only the market's is priced."""
    others = {name: rng.normal(0, 0.004, len(days)) for name in ("SMB", "HML", "RMW", "CMA", "Mom")}
    return pl.DataFrame({"date": days, "Mkt-RF": rng.normal(0.0003, 0.009, len(days)), **others, "RF": RISK_FREE})


def benchmark_bars(rng: np.random.Generator, factors: pl.DataFrame) -> pl.DataFrame:
    market = (factors["Mkt-RF"] + factors["RF"]).to_numpy()
    return _bars(rng, BENCHMARK, factors["date"], market, 0.3 * market, np.zeros(len(market)))


def issuer_bars(
    rng: np.random.Generator, issuer: Issuer, filings: Sequence[Filing], factors: pl.DataFrame
) -> pl.DataFrame:
    days = factors["date"]
    turbulence = np.zeros(len(days))
    for day, shock in enumerate(rng.normal(0, 0.05, len(days) - 1), start=1):
        turbulence[day] = 0.98 * turbulence[day - 1] + shock
    noise = issuer.volatility * np.exp(turbulence) * rng.standard_normal(len(days))
    ordinary = RISK_FREE + issuer.beta * factors["Mkt-RF"].to_numpy() + noise
    reaction, in_the_open = np.zeros(len(days)), np.zeros(len(days))
    for filing in (filing for filing in filings if filing.kind in PLANTED):
        effect, day = PLANTED[filing.kind], days.search_sorted(filing.reaction_day)
        # An issuer on its way out reacts sharply to anything, so a sample of survivors is easier to rank.
        spread = 0.04 if issuer.delisted else effect.volatility * issuer.sensitivity
        reaction[day] = rng.normal(effect.mean_car, spread) + filing.extra_return
        in_the_open[day] = reaction[day] * SHARE_OF_REACTION_IN_THE_OPEN * filing.is_after_hours
    surprise = np.abs(reaction + noise) / issuer.volatility
    bars = _bars(rng, issuer.ticker, days, ordinary + reaction, 0.3 * ordinary + in_the_open, surprise)
    return bars.filter(pl.col("date").is_between(issuer.listed, issuer.delisted or date.max))


def _bars(
    rng: np.random.Generator,
    ticker: str,
    days: pl.Series,
    returns: NDArray[np.float64],
    overnight: NDArray[np.float64],
    surprise: NDArray[np.float64],
) -> pl.DataFrame:
    close = rng.uniform(20, 120) * np.cumprod(1 + returns)
    opening = close / (1 + returns) * (1 + overnight)
    reach = 1 + np.abs(rng.normal(0, 0.004, (2, len(days))))
    volume = rng.uniform(2e5, 3e6) * rng.lognormal(0, 0.3, len(days)) * (1 + 0.4 * surprise)
    return pl.DataFrame(
        {
            "ticker": ticker,
            "date": days,
            "open": opening,
            "high": np.maximum(opening, close) * reach[0],
            "low": np.minimum(opening, close) / reach[1],
            "close": close,
            "adj_close": close,
            "volume": volume.astype(np.int64),
        }
    )
