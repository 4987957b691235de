"""From price files to daily returns, beside the usual pandas recipe, which checks nothing. The prices are simulated.

python benchmarks/read_prices.py [SECURITIES]
"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from tapeline.market.calendar import trading_days
from tapeline.market.prices import read_prices

DAYS = 5000


def simulate(securities: int, days: pl.Series) -> pl.DataFrame:
    random = np.random.default_rng(0)
    close = (50 * np.exp(random.normal(0, 0.02, (securities, DAYS)).cumsum(axis=1))).ravel()
    names = pl.DataFrame({"ticker": [f"T{number}" for number in range(securities)]})
    levels = {"open": close * 0.99, "high": close * 1.02, "low": close * 0.98, "close": close, "adj_close": close / 2}
    bars = names.join(days.tail(DAYS).to_frame(), how="cross").with_columns(**levels)
    return bars.with_columns(pl.col(pl.Float64).round(6), volume=random.integers(10**7, size=len(close)))


def with_pandas(path: Path) -> pd.DataFrame:
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    read = pd.read_parquet if path.suffix == ".parquet" else partial(pd.read_csv, parse_dates=["date"])
    bars = pd.concat(map(read, files), ignore_index=True).sort_values(["ticker", "date"])
    return bars.assign(ret=bars.groupby("ticker")["adj_close"].pct_change())


def timed(work: Callable[[], object]) -> str:
    """The best of three."""
    walls, cpus = [], []
    for _ in range(3):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    return f"{min(walls):6.2f} s ({min(cpus):5.2f} s CPU)"


def main(securities: int) -> None:
    days = trading_days()["date"]
    bars = simulate(securities, days)
    print(f"{bars.height:,} simulated bars")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        bars.write_csv(folder / "all.csv")
        bars.write_parquet(folder / "all.parquet")
        (folder / "by-ticker").mkdir()
        for (ticker,), own in bars.group_by("ticker"):
            own.write_csv(folder / "by-ticker" / f"{ticker}.csv")
        for path in sorted(folder.iterdir()):
            ours, theirs = timed(partial(read_prices, [path], days)), timed(partial(with_pandas, path))
            print(f"{path.name:12} tapeline {ours}   pandas {theirs}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
