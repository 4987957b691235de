from datetime import date

import numpy as np
import polars as pl
import pytest

from tapeline.market.calendar import trading_days


@pytest.fixture(scope="session")
def days():
    return trading_days().filter(pl.col("date").is_between(date(2022, 1, 1), date(2023, 12, 31)))["date"]


@pytest.fixture(scope="session")
def returns(days):
    """ticker, date, ret and volume for SPY and twelve stocks, T0 to T11, that follow it and have no news."""
    rng = np.random.default_rng(0)
    market = rng.normal(0, 0.01, len(days))
    series = {"SPY": market} | {f"T{number}": market + rng.normal(0, 0.01, len(days)) for number in range(12)}
    wide = pl.DataFrame({"date": days} | series)
    return wide.unpivot(index="date", variable_name="ticker", value_name="ret").with_columns(volume=1000.0)
