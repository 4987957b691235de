"""The examples that the eventstudy and estudy2 packages publish. docs/event-study.md names the conventions."""

from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest

from shared_data import DATA, needs_data
from tapeline.events.api import event_study
from tapeline.events.significance import bmp, daily_rank_statistics, patell

pytestmark = needs_data


def long_returns(name):
    wide = pl.read_csv(DATA / "expected" / name, try_parse_dates=True, infer_schema_length=None)
    return wide.unpivot(index="date", variable_name="ticker", value_name="ret").drop_nulls()


def test_eventstudy_apple_iphone():
    expected = pl.read_csv(DATA / "expected/eventstudy_py/expected_AAPL_2007-01-09.csv")
    study = event_study(
        pl.DataFrame({"ticker": ["AAPL"], "date": [date(2007, 1, 9)]}),
        long_returns("eventstudy_py/returns_GAFAM.csv"),
        estimation=(-332, -33),
        windows=[(-2, day) for day in expected["day"]],
    )
    assert study.fit.abnormal((-2, 10))[0] == pytest.approx(expected["ar"].to_numpy(), abs=5e-4)
    assert study.cars["car"].to_numpy() == pytest.approx(expected["car"].to_numpy(), abs=5e-4)
    # The package divides by n, not n - 2, and leaves out the error in alpha and beta.
    theirs = study.fit.sigma * np.sqrt(298 / 300 * np.arange(1, 14))
    assert theirs == pytest.approx(expected["se_car"].to_numpy(), abs=5e-6)
    assert study.cars["car"].to_numpy() / theirs == pytest.approx(expected["t_stat"].to_numpy(), abs=5e-3)
    assert (study.cars["car_se"].to_numpy() > theirs).all()


def printed_columns():
    """R prints a wide frame in blocks, with blanks where there are no stars."""
    lines = (DATA / "expected/estudy2/expected_output.txt").read_text().splitlines()
    columns = {}
    for header, *rows in (lines[start : start + 6] for start in range(0, len(lines), 6)):
        names = [name for name in header.split() if not name.endswith("signif")]
        cells = [[cell for cell in row.split()[1:] if "*" not in cell] for row in rows]
        columns |= dict(zip(names, zip(*cells, strict=True), strict=True))
    return {name: np.array(values, dtype=float) for name, values in columns.items() if name not in ("date", "weekday")}


def test_estudy2_vignette():
    returns, expected = long_returns("estudy2/log_returns.csv"), printed_columns()
    firms = returns.filter(pl.col("ticker") != "^GSPC")["ticker"].unique()
    events = pl.DataFrame({"ticker": firms.sort(), "date": date(2020, 3, 16)})
    windows = [(day, day) for day in range(5)]
    study = event_study(events, returns, benchmark="^GSPC", estimation=(-250, -1), windows=windows)

    def statistic(test):
        return study.tests.filter(test=test)["statistic"].to_numpy()

    assert study.summary["mean_car"].to_numpy() == pytest.approx(expected["mean"], abs=1e-8)
    assert statistic("t") == pytest.approx(expected["t_test_stat"], abs=1e-6)
    assert statistic("patell") == pytest.approx(expected["pt_stat"], abs=0.02)
    assert statistic("bmp") == pytest.approx(expected["bh_stat"], abs=0.003)
    assert statistic("generalised_sign") == pytest.approx(expected["gsign_stat"], abs=0.002)

    # What is left is convention. The package divides by n - 1, and for the two firms that listed late it takes the
    # market's mean and variance over days on which they did not trade.
    days, market = study.fit.estimation_days, returns.filter(ticker="^GSPC")["ret"].to_numpy()
    before = market[: days.max()]
    for day, window in enumerate(windows):
        ((_, group),) = study.groups(window)
        leverage = 1 / days + (market[len(before) + day] - before.mean()) ** 2 / (len(before) * before.var())
        theirs = replace(group, car_se=study.fit.sigma * np.sqrt((days - 2) / (days - 1) * (1 + leverage)))
        assert bmp(theirs)[0] == pytest.approx(expected["bh_stat"][day], abs=1e-6)
        assert patell(theirs)[0] == pytest.approx(expected["pt_stat"][day], abs=1e-6)

    # Its ranks are the same. Its one standard deviation scales the days that lack a firm up to seven firms.
    ((_, week),) = study.groups((0, 4))
    assert daily_rank_statistics(week) / expected["mrank_stat"] == pytest.approx([1.0329] * 5, abs=1e-5)
