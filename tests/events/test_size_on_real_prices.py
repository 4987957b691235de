"""How often the tests reject on random dates, where there is nothing to find. `pytest -s` prints the rates."""

import numpy as np
import polars as pl
import pytest

from shared_data import DATA, needs_data
from tapeline.events.api import event_study
from tapeline.events.significance import TESTS, Group, run_test
from tapeline.stats.conventional import conventional
from tapeline.stats.regression import codes, regress

pytestmark = [pytest.mark.slow, needs_data]
DRAWS = 5000
WINDOW = (-1, 1)


@pytest.fixture(scope="module")
def every_day():
    """A study in which every day of every stock is an event."""
    prices = pl.read_parquet(DATA / "market/prices.parquet")
    return event_study(prices.filter(pl.col("ticker") != "SPY").select("ticker", "date"), prices, windows=[WINDOW])


@pytest.mark.parametrize(("dates", "events"), [(200, 1), (5, 40), (1, 50)])
def test_the_default_test_has_its_nominal_size(every_day, dates, events):
    rng, sample = np.random.default_rng(0), every_day.sample()
    by_date = sample.group_by("day0").agg(pl.col("row").sort()).sort("day0")["row"]
    by_date = [rows.to_numpy() for rows in by_date if len(rows) >= events]
    car, se = (every_day.outcomes()[name].to_numpy() for name in ("car", "car_se"))
    rejected = dict.fromkeys(TESTS, 0)
    for _ in range(DRAWS):
        if events == 1:
            rows = rng.choice(sample["row"].to_numpy(), dates, replace=False)
        else:
            days = rng.choice(len(by_date), dates, replace=False)
            rows = np.concatenate([rng.choice(by_date[day], events, replace=False) for day in days])
        group = Group(every_day.fit, WINDOW, rows, car[rows], se[rows])
        for name in TESTS:
            rejected[name] += run_test(name, group)[1] < 0.05
    rates = {name: count / DRAWS for name, count in rejected.items()}
    print(f"\n{dates} dates of {events}: {rates}")
    assert 0.035 <= rates[every_day.rules.test] <= 0.06
    assert events == 1 or rates["t"] > 0.09


def test_cr2_holds_with_few_unequal_issuers(every_day):
    """Random days of ten stocks, as unequal in their counts as the real 8-Ks with text are."""
    rng, counts = np.random.default_rng(0), [88, 64, 57, 22, 12, 7, 2, 1, 1, 1]
    stocks = [rows["car"].to_numpy() for rows in every_day.sample().partition_by("security") if len(rows) > 1000]
    picked = (zip(rng.choice(len(stocks), len(counts), replace=False), counts, strict=True) for _ in range(2000))
    y = np.column_stack([np.concatenate([rng.choice(stocks[stock], n) for stock, n in draw]) for draw in picked])
    x, firm = np.ones((len(y), 1)), [codes(np.repeat(np.arange(len(counts)), counts))]
    cr2, cr1 = ((method(x, y, firm).p_value < 0.05).mean() for method in (regress, conventional))
    print(f"\nCR2 rejects {cr2:.1%}, CR1 {cr1:.1%}")
    assert cr2 <= 0.06 < cr1
