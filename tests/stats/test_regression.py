import json

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from shared_data import DATA, needs_data
from tapeline.stats.conventional import conventional
from tapeline.stats.regression import codes, indicators, regress, within


def by_the_book(x, y, cluster, contrast):
    """Bell and McCaffrey's formulas with every n by n matrix written out."""
    rest = np.eye(len(x)) - x @ np.linalg.pinv(x)
    columns = []
    for group in np.unique(cluster):
        own = cluster == group
        values, vectors = np.linalg.eigh(rest[np.ix_(own, own)])
        kept = values > 1e-9
        root = vectors[:, kept] / np.sqrt(values[kept]) @ vectors[:, kept].T
        columns.append(rest[:, own] @ root @ (contrast @ np.linalg.pinv(x))[own])
    g = np.column_stack(columns)
    spectrum = np.linalg.eigvalsh(g.T @ g)
    return np.sqrt(np.square(g.T @ y).sum()), spectrum.sum() ** 2 / np.square(spectrum).sum()


@settings(max_examples=25)
@given(st.lists(st.integers(1, 12), min_size=7, max_size=12), st.integers(0, 1000))
def test_cr2_equals_the_formulas_written_out(sizes, seed):
    rng = np.random.default_rng(seed)
    cluster = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    x = np.column_stack([np.ones(len(cluster)), rng.normal(size=(len(cluster), 2)) * [1, 1000]])
    y = rng.normal(size=(len(cluster), 1))
    found = regress(x, y, [cluster])
    assert found.value[:, 0] == pytest.approx(sm.OLS(y, x).fit().params)
    for row, contrast in enumerate(np.eye(3)):
        assert (found.se[row, 0], found.df[row, 0]) == pytest.approx(by_the_book(x, y[:, 0], cluster, contrast))


def test_clusters_of_one_give_statsmodels_hc2():
    rng = np.random.default_rng(0)
    x, y = sm.add_constant(rng.exponential(size=(40, 2))), rng.normal(size=(40, 1))
    assert regress(x, y, [np.arange(40)]).se[:, 0] == pytest.approx(sm.OLS(y, x).fit().HC2_se)


def test_equal_clusters_give_the_t_test_of_their_means():
    y = np.random.default_rng(0).normal(0.3, size=(6, 5))
    found, test = regress(np.ones((30, 1)), y.reshape(-1, 1), [np.arange(30) // 5]), stats.ttest_1samp(y.mean(1), 0)
    assert (found.df.item(), found.p_value.item()) == pytest.approx((5, test.pvalue))
    assert (found.columns()["ci_low"].item(), found.columns()["ci_high"].item()) == pytest.approx(
        test.confidence_interval()
    )


def test_absorbed_firm_effects_equal_firm_indicators():
    rng = np.random.default_rng(2)
    firm, x, y = codes(rng.integers(8, size=70)), rng.normal(size=(70, 2)), rng.normal(size=(70, 1))
    found = regress(within(x, firm), within(y, firm), [firm])
    whole = np.hstack([x, indicators(firm, 8)])
    assert (found.se[0, 0], found.df[0, 0]) == pytest.approx(by_the_book(whole, y[:, 0], firm, np.eye(10)[0]))


def test_what_the_data_cannot_say_is_nan():
    rng = np.random.default_rng(3)
    a, b, y = rng.normal(size=(3, 30, 1))
    found = regress(np.hstack([a, a, b]), y, [np.arange(30) // 3], np.array([[1, 0, 0], [1, 1, 0], [0, 0, 1]]))
    assert np.isnan(found.value[:, 0]).tolist() == np.isnan(found.se[:, 0]).tolist() == [True, False, False]
    assert np.isnan(regress(a, y, [np.zeros(30, dtype=int)]).se).all()
    assert np.isnan(conventional(a, y, [np.zeros(30, dtype=int)]).se).all()


@needs_data
@pytest.mark.parametrize("by", ["white", "cluster_firm", "cluster_year", "cluster_firm_and_year"])
def test_petersens_published_errors(by):
    published = json.loads((DATA / "expected/petersen_published.json").read_text())
    data = pl.read_csv(DATA / "expected/petersen_data.csv.gz")
    x, y = sm.add_constant(data["x"].to_numpy()), data.select("y").to_numpy()
    clusters = [codes(data[name]) for name in ("firm", "year") if name in by]

    found = conventional(x, y, clusters)
    assert found.value[:, 0] == pytest.approx(published["coef"], abs=5e-5)
    assert found.se[:, 0] == pytest.approx(published[f"se_{by}"], abs=5e-5)
    # On a balanced panel CR2 is all but CR1, except that a two-way error is never below a one-way one.
    expected = np.maximum(published[f"se_{by}"], published["se_cluster_firm"] if len(clusters) == 2 else 0)
    assert regress(x, y, clusters or [np.arange(len(x))]).se[:, 0] == pytest.approx(expected, abs=1e-4)
