import sys
from datetime import date

import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import mean_pinball_loss

from tapeline.errors import TapelineError
from tapeline.simulation.leaks import leaky_market
from tapeline.triage import pretrained, volatility
from tapeline.triage.learners import boosted_trees, fit_calibrator, fit_families, forest_trees
from tapeline.triage.stored import StoredModel

RNG = np.random.default_rng(0)
X = RNG.normal(size=(900, 4)).astype(np.float32).astype(np.float64)
Y = (X[:, 1] + RNG.normal(size=900) > 1) * 1.0


@pytest.mark.parametrize(
    ("learner", "copy"),
    [
        (ExtraTreesRegressor(5, min_samples_leaf=5, random_state=0), forest_trees),
        (HistGradientBoostingRegressor(max_iter=15), boosted_trees),
    ],
)
def test_copied_trees_predict_as_scikit_learn_does(learner, copy):
    trees = copy(learner.fit(X[:300], Y[:300]))
    expected = learner.predict(X)
    assert trees.predict(X) == pytest.approx(np.clip(expected, 0, 1))
    credit = trees.contributions(X)
    assert credit.sum(axis=1) == pytest.approx(expected - expected[:300].mean(), abs=1e-6)
    assert np.abs(credit).mean(axis=0).argmax() == 1


def test_the_logistic_model_finds_a_slope_that_turns_with_the_flag():
    flag = X[:, 0] > 0
    x, y = np.column_stack([flag, X[:, 1]]), (np.where(flag, 1, -1) * X[:, 1] > 0) * 1.0
    [model] = fit_families(["logistic"], ["with_fresh_earnings", "b"], (x, y)).values()
    assert (model.predict(np.array([[1, 2.0], [0, -2], [1, -2], [0, 2]])) > 0.5).tolist() == [True, True, False, False]


def test_a_stored_model_is_json_and_predicts_the_same():
    x = np.where(RNG.random(X.shape) < 0.1, np.nan, X)
    ranker = fit_families(["blend"], list("abcd"), (x, Y))["blend"]
    calibrator = fit_calibrator("sigmoid", ranker.predict(x), Y > 0)
    again = StoredModel.from_json(StoredModel(list("abcd"), ranker, calibrator, None, None, {}).to_json())
    assert np.array_equal(again.calibrator(again.ranker.predict(x)), calibrator(ranker.predict(x)))


def test_calibrators_undo_a_known_distortion():
    truth = RNG.uniform(0.02, 0.98, 20_000)
    outcome, overconfident = RNG.random(len(truth)) < truth, truth**2 / (truth**2 + (1 - truth) ** 2)
    assert fit_calibrator("sigmoid", overconfident, outcome)(overconfident) == pytest.approx(truth, abs=0.03)
    isotonic = IsotonicRegression().fit_transform(overconfident, outcome)
    assert fit_calibrator("isotonic", overconfident, outcome)(overconfident) == pytest.approx(isotonic)


def test_har_is_least_squares_on_the_days_whose_horizon_had_ended(monkeypatch):
    monkeypatch.setattr(volatility, "HAR_PRIOR_DAYS", 0)
    daily = volatility.daily_volatility(leaky_market("nothing", issuers=2)["returns"])
    entry = date(2020, 6, 1)
    known = daily.filter(pl.col("date") < entry, security="S001")
    terms, realised = known.select("one", "over_1", "over_5", "over_22").to_numpy(), known["realised"].to_numpy()
    expected = terms[-1] @ np.linalg.lstsq(terms[:-20], realised[20:])[0]
    found = volatility.point_forecasts(pl.DataFrame({"security": ["S001"], "entry_date": [entry]}), daily)
    assert [found[name][0] for name in volatility.FORECASTERS] == pytest.approx(
        [realised[-1], realised.mean(), expected]
    )


def test_the_forecaster_of_least_loss_does_not_ship_unless_its_bands_hold():
    from scipy.stats import norm

    centre, noise = RNG.normal(size=(2, 6000))
    rows = pl.DataFrame({"accession": range(6000), "outcome": centre + noise, "trailing_volatility": RNG.random(6000)})

    def bands(name, middle, spread):
        quantiles = zip(volatility.QUANTILE_COLUMNS, norm.ppf(volatility.QUANTILES), strict=True)
        return rows.with_columns(forecaster=pl.lit(name), **{q: middle + spread * z for q, z in quantiles})

    narrow, vague = bands("narrow", centre, 0.75), bands("vague", centre * 0, 2**0.5)
    metrics = volatility.band_metrics(pl.concat([narrow, vague])).filter(regime="all").sort("pinball_loss")
    assert metrics.select("forecaster", "is_shipped").rows() == [("narrow", False), ("vague", True)]
    losses = [mean_pinball_loss(narrow["outcome"], narrow[f"q{q}"], alpha=q / 100) for q in (10, 25, 50, 75, 90)]
    assert metrics["pinball_loss"][0] == pytest.approx(np.mean(losses))
    assert not volatility.band_metrics(narrow)["is_shipped"].any()


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "chronos", None)
    with pytest.raises(TapelineError, match=r"pip install .\.\[chronos\]"):
        pretrained.chronos_bands("any", pl.DataFrame(), pl.DataFrame())


def test_trees_of_a_large_sample_stay_small_and_find_the_signal(monkeypatch):
    monkeypatch.setattr("tapeline.triage.learners.MOST_ROWS_A_TREE", 300)
    for ranker in fit_families(["extra_trees", "random_forest"], list("abcd"), (X, Y)).values():
        [trees] = ranker.members
        assert len(trees.value) / len(trees.roots) < 2 * 300 / 15  # two nodes for each leaf of 15 rows
        assert np.corrcoef(ranker.predict(X), X[:, 1])[0, 1] > 0.7
