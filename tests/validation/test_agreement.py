"""The agreement statistics against published tables and other libraries."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from shared_data import DATA, needs_data
from tapeline.stats import agreement

PENALTIES = {"cohen_kappa": "none", "linear_weighted_kappa": "linear", "quadratic_weighted_kappa": "quadratic"}


def computed(example, name):
    data, layout = np.array(example["data"], dtype=float), example["layout"]
    data = data.T if layout.startswith("raters x units") else data
    values = np.unique(data[~np.isnan(data)])
    if name.startswith(("alpha", "fleiss")):
        counts = data if "categories" in layout else (data[:, :, None] == values).sum(1).astype(float)
        table = agreement.coincidences(counts).sum(0)
        return agreement.fleiss_kappa(table) if name == "fleiss_kappa" else agreement.alpha(table, name[6:], values)
    if "contingency" not in layout:
        data = np.einsum("ui,uj->ij", *((rater[:, None] == values).astype(float) for rater in data.T))
    return agreement.kappa(data, PENALTIES[name])


@needs_data
def test_published_examples_to_their_last_printed_digit():
    examples = json.loads((DATA / "expected" / "agreement_examples.json").read_text())
    checked = 0
    for example in examples:
        for name, published in example["expected"].items():
            if name.endswith("_ase"):  # intervals here come from the bootstrap
                continue
            digits = len(str(published).partition(".")[2])
            assert round(float(computed(example, name)), digits) == published, (example["name"], name)
            checked += 1
    assert checked == 12


TABLES = st.integers(2, 5).flatmap(lambda k: arrays(float, (k, k), elements=st.integers(1, 30)))


@given(TABLES)
def test_weighted_tables_agree_with_scikit_learn(table):
    from sklearn import metrics

    truth, label = np.indices(table.shape).reshape(2, -1)
    weights = {"sample_weight": table.ravel() / 7}
    assert agreement.macro(agreement.f1(table), table) == pytest.approx(
        metrics.f1_score(truth, label, average="macro", **weights)
    )
    assert agreement.weighted_f1(table) == pytest.approx(metrics.f1_score(truth, label, average="weighted", **weights))
    for penalty in ("linear", "quadratic"):
        expected = metrics.cohen_kappa_score(truth, label, weights=penalty, **weights)
        assert agreement.kappa(table, penalty) == pytest.approx(expected, abs=1e-12)


@given(TABLES)
def test_a_stack_of_tables_gives_each_its_own_answer(table):
    other = table[::-1] + np.eye(len(table))
    for statistic in (agreement.kappa, agreement.weighted_f1, lambda t: agreement.alpha(t, "ordinal")):
        assert statistic(np.stack([table, other])) == pytest.approx([statistic(table), statistic(other)])


def test_one_class_on_both_sides_has_no_kappa_and_no_alpha():
    table = np.array([[9.0, 0], [0, 0]])
    assert np.isnan(agreement.kappa(table)) and np.isnan(agreement.alpha(table))


def test_a_class_that_the_reference_lacks_is_not_averaged():
    table = np.array([[9.0, 0, 1], [0, 10, 0], [0, 0, 0]])
    assert agreement.macro(agreement.f1(table), table) == pytest.approx((18 / 19 + 1) / 2)


def test_wilson_interval_agrees_with_statsmodels():
    from statsmodels.stats.proportion import proportion_confint

    for hits, units in [(0, 4), (5, 5), (81, 263)]:
        expected = proportion_confint(hits, units, method="wilson")
        assert agreement.wilson_interval(hits / units, units) == pytest.approx(expected, abs=1e-12)
