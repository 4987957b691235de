import subprocess
import sys
from datetime import UTC, date, datetime

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf
from polars.testing import assert_frame_equal
from scipy import stats

from tapeline.errors import TapelineError
from tapeline.events.api import event_study
from tapeline.events.significance import mean_correlation

DAY = date(2023, 3, 15)
ticker, day = pl.col("ticker"), pl.col("date")


def events_of(*rows):
    return pl.DataFrame(rows, ["ticker", "date", "kind"][: len(rows[0])], orient="row")


def changed(returns, where, **values):
    return returns.with_columns(
        pl.when(where).then(value).otherwise(name).alias(name) for name, value in values.items()
    )


@pytest.fixture(scope="module")
def scattered(days):
    rng = np.random.default_rng(1)
    rows = [(f"T{rng.integers(12)}", days[int(rng.integers(200, 480))], "ab"[number % 2]) for number in range(150)]
    return events_of(*rows).unique(["ticker", "date"], maintain_order=True)


def test_every_event_left_out_has_its_reason(returns, days):
    prices = returns.filter(
        ~((ticker == "T1") & (day == DAY)),
        ~((ticker == "T2") & (day > DAY)),
        ~((ticker == "T3") & (day < date(2023, 1, 1))),
        ~((ticker == "SPY") & (day == date(2023, 6, 15))),
    )
    prices = changed(prices, (ticker == "T4") & (day == date(2023, 1, 5)), ret=3.1)
    prices = changed(prices, (ticker == "T5") & (day == DAY), ret=5.1)
    prices = changed(prices, (ticker == "T6") & (day.dt.weekday() > 2), volume=0)
    prices = changed(prices, ticker == "T7", ret=0)
    prices = changed(prices, (ticker == "T8") & (day == DAY), ret=-0.9)
    prices = changed(prices, (ticker == "T9") & (day == DAY), ret=4.9)
    cases = [
        ("T0", DAY, None),
        ("t0", DAY, "same_issuer_day"),
        ("NOPE", DAY, "no_prices"),
        ("T0", date(1970, 1, 1), "no_date"),
        ("T0", days[-1], "window_open"),
        ("T0", date(2021, 1, 1), "prices_start"),
        ("T0", date(2023, 6, 15), "no_model_data"),
        ("T1", DAY, "halted"),
        ("T2", DAY, "prices_end"),
        ("T3", DAY, "short_estimation"),
        ("T4", DAY, "extreme_estimation_return"),
        ("T5", DAY, "extreme_event_return"),
        ("T6", DAY, "no_volume"),
        ("T7", DAY, "no_variation"),
        ("T8", DAY, None),
        ("T9", DAY, None),
    ]
    study = event_study(events_of(*(case[:2] for case in cases)), prices, windows=(-1, 1))
    assert study.cars["reason"].to_list() == [case[2] for case in cases]
    assert study.summary["events"].item() + study.exclusions["events"].sum() == len(cases)
    unscreened = event_study(events_of(("T4", DAY), ("T5", DAY), ("T6", DAY)), prices, price_screen=False)
    assert unscreened.exclusions.is_empty()


def test_a_delisting_return_ends_the_window(returns):
    prices = returns.filter((ticker != "T0") | (day <= DAY))
    prices = prices.with_columns(dlret=pl.when(ticker == "T0", day == DAY).then(-0.5))
    study = event_study(events_of(("T0", DAY)), prices, windows=[(-1, 0), (-1, 5), (2, 5)])
    whole, cut, after = study.cars.select("car", "car_se", "window_days", "reason").rows()
    assert cut == whole and whole[0] < -0.4 and whole[2] == 2
    assert after[3] == "prices_end"


@pytest.mark.parametrize(
    ("when", "day0"),
    [
        ("2023-03-18", date(2023, 3, 20)),
        ("March 15, 2023", DAY),
        ("2023-03-15 15:59", DAY),
        ("2023-03-15 16:05", date(2023, 3, 16)),
        ("2023-03-15T00:00:00Z", DAY),
        ("2023-11-24 13:30", date(2023, 11, 27)),
        (datetime(2023, 3, 15, 20, 5, tzinfo=UTC), date(2023, 3, 16)),
        (datetime(2023, 3, 15, tzinfo=UTC), DAY),
    ],
)
def test_day_zero_follows_the_time_when_there_is_one(returns, when, day0):
    assert event_study(events_of(("T0", when)), returns).cars["day0"][0] == day0


def test_pandas_and_wide_prices_give_the_same_result(returns, scattered):
    closes = returns.with_columns(close=(1 + pl.col("ret")).cum_prod().over("ticker"))
    wide = closes.pivot("ticker", index="date", values="close").to_pandas().set_index("date").rename_axis(None)
    events = scattered.rename({"ticker": "Symbol", "date": "Event Date"}).to_pandas()
    assert_frame_equal(event_study(events, wide, by="kind").tests, event_study(scattered, returns, by="kind").tests)


def test_tests_agree_with_scipy_and_with_every_pair_visited(returns, days):
    rows = [(f"T{number}", days[300 + number % 5]) for number in range(12)] + [("T0", days[301])]
    study = event_study(events_of(*rows), returns, windows=(-1, 1))
    found, cars, fit = dict(study.tests.select("test", "statistic").rows()), study.cars, study.fit
    assert found["t"] == pytest.approx(stats.ttest_1samp(cars["car"], 0).statistic)
    assert found["bmp"] == pytest.approx(stats.ttest_1samp(cars["car"] / cars["car_se"], 0).statistic)

    units, total = fit.residuals / np.linalg.norm(fit.residuals, axis=1, keepdims=True), 0
    for i, j in zip(*np.triu_indices(13, 1), strict=True):
        early, late = sorted((i, j), key=fit.day.__getitem__)
        lag = fit.day[late] - fit.day[early]
        total += units[early, lag:] @ units[late, : 110 - lag] * 110 / (110 - lag) * max(3 - lag, 0) / 3
    ((_, group),) = study.groups((-1, 1))
    assert mean_correlation(group) == pytest.approx(total / 78, abs=1e-6)
    assert found["adjusted_bmp"] == pytest.approx(
        found["bmp"] * np.sqrt((1 - total / 78) / (1 + 12 * total / 78)), 1e-4
    )


def test_tied_returns_share_their_rank(returns):
    ticks = changed(returns, ticker != "SPY", ret=pl.col("ret").round(2))
    study = event_study(events_of(*((f"T{n}", DAY) for n in range(12))), ticks, model="mean_adjusted", windows=(0, 1))
    values = np.hstack([study.fit.abnormal((-120, -11)), study.fit.abnormal((0, 1))])
    mean_rank = (stats.rankdata(values, axis=1) / 113 - 0.5).mean(axis=0)
    expected = mean_rank[-2:].sum() / np.sqrt(2 * np.square(mean_rank).mean())
    assert study.tests.filter(test="rank")["statistic"].item() == pytest.approx(expected)


def test_a_planted_effect_shows_in_every_table(returns, scattered):
    jumps = scattered.filter(kind="a").select("ticker", "date", jump=0.03)
    prices = returns.join(jumps, on=["ticker", "date"], how="left")
    prices = prices.with_columns(ret=pl.col("ret") + pl.col("jump").fill_null(0), close=pl.col("date").dt.day())
    study = event_study(scattered, prices, by="kind")

    assert (study.tests.filter(label="a", window_end=1)["p_value"] < 0.001).all()
    means = study.reactions.filter(specification="means", clustering="firm")
    assert (
        means.filter(label="a", outcome="car")["ci_low"].item()
        < 0.03
        < means.filter(label="a", outcome="car")["ci_high"].item()
    )
    # Three days of noise with a standard deviation of 0.01 have a mean size of 0.0138.
    assert means.filter(outcome="placebo_abs_car")["estimate"].to_list() == pytest.approx([0.0138] * 2, abs=0.003)
    path = dict(study.path.filter(label="a").select("day", "estimate").rows())
    assert path[0] - path[-1] == pytest.approx(0.03, abs=0.004)

    data = study.detail.with_columns(
        month=pl.col("day0").dt.strftime("%Y-%m"), a=(pl.col("label") == "a") * 1
    ).to_pandas()
    controlled = study.reactions.filter(specification="size_month", outcome="car")["estimate"]
    ols = smf.ols("car ~ a + size + month", data).fit()
    assert controlled.to_list() == pytest.approx([ols.predict(data.assign(a=a)).mean() for a in (1, 0)])
    (within,) = study.reactions.filter(specification="firm_effects", outcome="car").to_dicts()
    gap = smf.ols("car ~ a + size + month + security", data).fit().params["a"]
    assert within["estimate"] == pytest.approx(gap if within["label"] == "a" else -gap)


def test_absorbing_the_months_of_a_large_sample_changes_no_estimate(returns, monkeypatch):
    prices = returns.with_columns(close=pl.col("date").dt.day())
    events = prices.filter(ticker != "SPY").sample(3000, seed=0).with_columns(kind=pl.int_range(3000) % 3)
    exact = event_study(events, prices, by="kind").reactions
    monkeypatch.setattr("tapeline.events.classes.MOST_EVENTS_WITH_MONTH_COLUMNS", 0)
    absorbed = event_study(events, prices, by="kind").reactions
    assert absorbed["estimate"].to_list() == pytest.approx(exact["estimate"].to_list())
    assert absorbed["se"].to_list() == pytest.approx(exact["se"].to_list(), rel=0.02)


def test_classes_that_never_share_a_firm_have_no_difference_within_firms(returns, scattered):
    events = scattered.with_columns(kind=ticker.is_in(["T0", "T1", "T2"]))
    reactions = event_study(events, returns, by="kind").reactions
    assert reactions.filter(specification="firm_effects")["estimate"].to_list() == [None, None]


def test_a_class_in_one_firm_has_no_error(returns, days):
    rows = [("T0", days[200 + 9 * n], "a") for n in range(9)] + [(f"T{n}", days[300 + n], "b") for n in range(9)]
    reactions = event_study(events_of(*rows), returns, by="kind").reactions
    assert reactions.filter(pl.col("clustering") != "date", label="a")["se"].is_null().all()
    assert reactions.filter(specification="means", label="b")["se"].is_not_null().all()


@pytest.mark.parametrize("rows", [0, 1, 2])
def test_the_smallest_studies_have_every_table(returns, scattered, rows):
    study = event_study(scattered.head(rows), returns, by="kind")
    assert (study.cars.height, study.summary.height, study.path.height) == (3 * rows, 3 * rows, 16 * rows)
    assert study.tests["p_value"].is_null().all() and study.reactions["se"].is_null().all()


def test_factor_models_take_factors_in_percent(returns, days, scattered):
    rng = np.random.default_rng(2)
    factors = pl.DataFrame(
        {"date": days, "SMB": rng.normal(size=len(days)), "HML": rng.normal(size=len(days)), "RF": 0.01}
    )
    factors = factors.with_columns((100 * returns.filter(ticker="SPY")["ret"]).alias("Mkt-RF"))
    study = event_study(scattered, returns, model="ff3", factors=factors)
    assert study.fit.coefficients[:, 1:].mean(axis=0) == pytest.approx([1, 0, 0], abs=0.05)
    with pytest.raises(TapelineError, match="carhart needs mom"):
        event_study(scattered, returns, model="carhart", factors=factors)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"benchmark": "QQQ"}, "no returns for the benchmark 'QQQ'"),
        ({"by": "sector"}, "events: no column .*sector"),
        ({"window": (-1, 1)}, "did you mean 'windows'"),
        ({"windows": [(1, -1)]}, "ends before it starts"),
        ({"windows": [(-20, 1)]}, "must start after estimation ends"),
        ({"estimation": (-40, -11)}, "lower min_estimation_days"),
        ({"model": "capm"}, "model: Input should be"),
        ({"anchor": "filing_date"}, "only in a settings file"),
    ],
)
def test_a_mistake_gets_one_line(returns, scattered, options, message):
    with pytest.raises(TapelineError, match=message):
        event_study(scattered, returns, **options)


def test_it_needs_neither_dagster_nor_duckdb():
    code = "import sys, tapeline.events.api; sys.exit(bool({'dagster', 'duckdb'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
