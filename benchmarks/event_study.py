"""Events per second against the eventstudy package, and the memory of a million events, on random dates.

    python benchmarks/event_study.py PRICES.parquet [--events N]

PRICES has ticker, date and adj_close, with SPY among the tickers. The peer needs `pip install eventstudy`. Both fit the
market model on 110 days. The peer's time leaves out the loading of its returns; Tapeline's includes reading and
checking both frames, and leaves out only the imports and the exchange calendar, which a process builds once.
"""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path

import eventstudy
import numpy as np
import polars as pl

import tapeline

PEER_EVENTS = 5000


def timed(title, events, work, peer=None):
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    rates = events / np.array([time.perf_counter() - wall, time.process_time() - cpu])
    ratio = "" if peer is None else "  {:.0f}x the peer, {:.0f}x by CPU time".format(*rates / peer)
    print(f"{title:<58}{rates[0]:>10,.0f} events/s{ratio}")
    return result, rates


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prices", type=Path)
    parser.add_argument("--events", type=int, default=1_000_000)
    options = parser.parse_args()

    prices = pl.read_parquet(options.prices).sort("ticker", "date")
    place = pl.int_range(pl.len()).over("ticker")
    usable = prices.filter(pl.col("ticker") != "SPY", place.is_between(130, pl.len().over("ticker") - 15))
    events = usable.select("ticker", "date").sample(options.events, with_replacement=True, shuffle=True, seed=0)
    # Many classes, so that few events repeat an issuer-day within one and drop out of the tests.
    events = events.with_columns(kind=(pl.int_range(pl.len()) % 20).cast(pl.String))

    returns = prices.with_columns(ret=pl.col("adj_close").pct_change().over("ticker"))
    with tempfile.TemporaryDirectory() as folder:
        wide = returns.pivot("ticker", index="date", values="ret").sort("date").fill_null(0)
        wide.write_csv(f"{folder}/returns.csv")
        eventstudy.Single.import_returns(f"{folder}/returns.csv")
    few = events.head(PEER_EVENTS)
    listed = [{"security_ticker": t, "market_ticker": "SPY", "event_date": np.datetime64(d)} for t, d, _ in few.rows()]
    model = eventstudy.Single.market_model
    theirs, peer = timed(
        "eventstudy: one window, t-test",
        len(listed),
        lambda: eventstudy.Multiple.from_list(listed, model, (-1, 1), 110, 9),
    )
    ours = tapeline.event_study(few, prices, windows=[(-1, 1)])
    assert ours.tests.height
    print(f"Largest difference between the two CARs: {(ours.cars['car'] - pl.Series(theirs.CAR)).abs().max():.1e}")

    def study(*tables, **settings):
        result = tapeline.event_study(events, prices, by="kind", **settings)
        return [getattr(result, table).height for table in tables]

    runs = {
        "one window, adjusted BMP test": lambda: study("cars", "summary", windows=[(-1, 1)]),
        "three windows (the default), adjusted BMP test": lambda: study("cars", "summary"),
        "one window, all six tests": lambda: study("cars", "tests", windows=[(-1, 1)]),
        "every table, with regressions and placebos": lambda: study("cars", "tests", "path", "reactions"),
    }
    for title, work in runs.items():
        timed(f"Tapeline: {title}", len(events), work, peer)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"Peak memory with {len(events):,} events: {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
