"""How the stock and the market have traded lately.

Price levels are never features: adjusted for later splits and dividends, they carry the future. Nor is dollar volume,
as many files adjust the close for later dividends and the volume for splits alone.
"""

from collections.abc import Iterator

import numpy as np

from tapeline.stats.arrays import Floats, ratio
from tapeline.triage.feature import Feature, row_mean
from tapeline.triage.sample import ESTIMATION, Sample

LONGEST = 60
QUARTER, QUARTERS = 63, 8
LARGEST_JUMP = 12


def market_features(sample: Sample) -> Iterator[Feature]:
    end, sigma = sample.design.last_trailing_day, sample.sigma
    trailing = (end - LONGEST + 1, end)

    def size(values: Floats, days: int) -> Floats:
        return np.sqrt(row_mean(values[:, -days:] ** 2))

    def times(name: str, topic: str, description: str, values: Floats) -> Feature:
        return Feature(name, topic, f"{description}, times normal", np.clip(values, 0.05, 50), is_log=True)

    def last(days: int) -> str:
        return "on the last day" if days == 1 else f"over {days} days"

    # The label divides by the estimation window's volatility, so what predicts it is volatility relative to that.
    abnormal = sample.fit.abnormal(trailing)
    for days in (1, 3, 10, 20, 60):
        yield times(f"residual_{days}", "volatility", f"Abnormal move {last(days)}", size(abnormal, days) / sigma)
    typical = row_mean(np.abs(sample.fit.residuals).astype(np.float64))
    recent = row_mean(np.abs(abnormal[:, -20:]))
    yield times("typical_20", "volatility", "Typical abnormal move over 20 days", ratio(recent, typical))
    yield Feature("evenness", "volatility", "Typical day over the estimation SD", typical / sigma, ".2f")
    end_of_quarters = range(end, end - QUARTERS * QUARTER, -QUARTER)
    usual, move, gap = np.stack([_quarter(sample, last_day) for last_day in end_of_quarters], axis=2)
    yield times("two_years", "volatility", "Typical abnormal move over two years", ratio(row_mean(usual), typical))
    # Prices often reach further back than the filings do, and each quarter's largest move is most often on results.
    for noun, largest in {"move": move, "gap": gap}.items():
        in_sds = row_mean(np.minimum(largest / sigma[:, None], LARGEST_JUMP))
        description = f"Largest {noun} of a usual quarter, in SDs"
        yield Feature(f"quarterly_{noun}", "past reactions", description, in_sds, is_log=True)
    yield Feature("sigma", "volatility", "Daily residual SD", sigma, ".1%", is_log=True)
    returns = sample.series("ret", (end - 19, end))
    yield Feature("volatility_20", "volatility", "Daily volatility over 20 days", size(returns, 20), ".1%", True)
    yield Feature("absolute_5", "volatility", "Mean move over 5 days", row_mean(np.abs(returns[:, -5:])), ".1%", True)
    drift = row_mean(abnormal[:, -20:]) * np.sqrt(20) / sigma
    yield Feature("drift_20", "drift", "Abnormal return over 20 days, in SDs", drift, "+.1f")

    ranges, usual_range = (
        sample.series("high_low_range", trailing),
        row_mean(sample.series("high_low_range", ESTIMATION)),
    )
    for days in (1, 5, 20):
        relative = ratio(row_mean(ranges[:, -days:]), usual_range)
        yield times(f"range_{days}", "volatility", f"High-low range {last(days)}", relative)
    yield Feature(
        "range_in_sds", "volatility", "Range over 5 days, in SDs", row_mean(ranges[:, -5:]) / sigma, ".1f", True
    )

    volume = sample.series("volume", trailing)
    for days in (1, 5):
        relative = ratio(row_mean(volume[:, -days:]), row_mean(volume[:, :-5]))
        yield times(f"volume_{days}", "volume", f"Volume {last(days)}", relative)

    market, normal = sample.market(trailing), np.sqrt(row_mean(sample.market(ESTIMATION) ** 2))
    for days in (5, 20):
        yield times(f"market_{days}", "market", f"Market volatility {last(days)}", ratio(size(market, days), normal))
    yield Feature("market_volatility", "market", "Daily market volatility over 20 days", size(market, 20), ".1%", True)


def _quarter(sample: Sample, last_day: int) -> Floats:
    """The mean abnormal move, the largest, and the largest opening gap. Shape (3, filings)."""
    window = (last_day - QUARTER + 1, last_day)
    moves, gaps = np.abs(sample.fit.abnormal(window)), np.abs(sample.series("overnight_ret", window))
    return np.array([row_mean(moves), np.fmax.reduce(moves, axis=1), np.fmax.reduce(gaps, axis=1)])
