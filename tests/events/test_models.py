from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st

from tapeline.events.models import MODELS, fit_model
from tapeline.events.panel import UNKNOWN, build_panel

DAYS = pl.Series("date", [date(2020, 1, 1) + timedelta(days) for days in range(200)])
SERIES = ("market", "mkt_rf", "smb", "hml", "rf", "smb_5", "rmw", "cma", "mom")


def panel_of(rows, common=()):
    schema = {"security": pl.String, "date": pl.Date, "ret": pl.Float64}
    return build_panel(pl.DataFrame(rows, schema, orient="row"), DAYS, common)


@pytest.mark.parametrize("name", [name for name in MODELS if name != "market_adjusted"])
@pytest.mark.parametrize("gaps", [[], [40, 41, 77]])
def test_each_model_agrees_with_a_statsmodels_forecast(name, gaps):
    rng = np.random.default_rng(1)
    common = pl.DataFrame({"date": DAYS} | {series: rng.normal(0, 0.01, 200) for series in SERIES})
    returns = rng.normal(0, 0.02, 200) + common["market"].to_numpy()
    panel = panel_of([("A", DAYS[day], returns[day]) for day in range(200) if day not in gaps], [common])

    fit = fit_model(panel, np.array([0]), np.array([150]), (-120, -11), 60, name)
    car, se = fit.car((-1, 3))

    model = MODELS[name]
    x = np.column_stack([np.ones(200), *(common[factor] for factor in model.factors)])
    y = returns - (common[model.less].to_numpy() if model.less else 0)
    used = [day for day in range(30, 140) if day not in gaps]
    ols = sm.OLS(y[used], x[used]).fit()
    forecast = ols.t_test(x[149:154].sum(axis=0))
    assert car[0] == pytest.approx(y[149:154].sum() - forecast.effect[0], abs=1e-13)
    assert se[0] == pytest.approx(np.sqrt(5 * ols.scale + forecast.sd.item() ** 2), abs=1e-13)
    assert fit.dof[0] == ols.df_resid


def test_market_adjusted_returns_estimate_nothing():
    common = pl.DataFrame({"date": DAYS, "market": np.full(200, 0.01)})
    panel = panel_of([("A", day, 0.03) for day in DAYS], [common])
    car, se = fit_model(panel, np.array([0]), np.array([150]), (-120, -11), 60, "market_adjusted").car((-1, 2))
    assert (car[0], se[0]) == pytest.approx((0.08, 0.04))


def test_an_event_without_a_fit_has_no_numbers():
    common = pl.DataFrame({"date": DAYS, "market": np.r_[np.full(100, 0.01), np.linspace(-0.01, 0.01, 100)]})
    panel = panel_of([("A", day, 0.001 * (number % 7)) for number, day in enumerate(DAYS)], [common])
    securities = pl.Series(["A", "A", "B", None, "A", "A", "A"])
    dates = pl.Series([DAYS[40], DAYS[95], DAYS[150], DAYS[150], None, date(2019, 1, 1), date(2030, 1, 1)])
    car, se = fit_model(panel, *panel.locate(securities, dates), (-120, -11), 60).car((-1, 1))
    assert np.isnan(car).all() and np.isnan(se).all()


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.dictionaries(st.tuples(st.sampled_from("ABC"), st.integers(0, 12)), st.floats(-1, 1), max_size=25),
    st.integers(-8, 4),
    st.integers(0, 9),
)
def test_a_window_never_holds_another_securitys_returns(returns, start, extra):
    panel = panel_of([(security, DAYS[day], ret) for (security, day), ret in returns.items()])
    events = [(security, day) for security in "ABCD" for day in range(15)]
    security, day = panel.locate(pl.Series([e[0] for e in events]), DAYS.gather([e[1] for e in events]))
    expected = [[returns.get((s, d + step), np.nan) for step in range(start, start + extra + 1)] for s, d in events]
    window = (start, start + extra)
    np.testing.assert_array_equal(panel.window(security, day, window), expected)
    totals = panel.total(np.nan_to_num(panel.series["ret"]), security, day, window)
    np.testing.assert_allclose(totals, np.nansum(expected, axis=1), atol=1e-12)
    assert (security[-15:] == UNKNOWN).all()
