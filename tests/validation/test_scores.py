"""Weighted scores, their intervals and the pass-mark rule, on planted truth."""

import numpy as np
import polars as pl
import pytest

from tapeline.stats import agreement
from tapeline.validation.exhibits import with_interval
from tapeline.validation.sampling import draw_sample
from tapeline.validation.scores import Scale, overall, reliability, score, score_merges, score_raters
from tapeline.validation.verdict import judge

SCALE = Scale(("a", "b", "c", "d"))
MARKS = {"macro_f1": 0.7, "kappa": 0.6}


def planted(units, issuers, accuracy, seed=0, shares=(0.35, 0.25, 0.1, 0.3), spread=0.0):
    """Labels that are right with `accuracy`, give or take each issuer's own `spread`."""
    random = np.random.default_rng(seed)
    issuer, truth = np.arange(units) % issuers, random.choice(4, units, p=shares)
    chance = accuracy + random.uniform(-spread, spread, issuers)[issuer]
    label = np.where(random.random(units) < chance, truth, (truth + random.integers(1, 4, units)) % 4)
    names = np.array(SCALE.classes)
    columns = {"issuer": issuer.astype(str), "reference": names[truth], "label": names[label], "confidence": chance}
    return pl.DataFrame(columns).with_columns(unit_id=pl.row_index().cast(pl.String), weight=1.0)


def from_counts(counts, issuers=10):
    rows = [pair for pair, count in counts.items() for _ in range(count)]
    pairs = pl.DataFrame([tuple(pair) for pair in rows], ["reference", "label"], orient="row")
    return pairs.with_columns(issuer=(pl.row_index() % issuers).cast(pl.String), weight=1.0)


def outcome(pairs, marks=MARKS):
    return judge(score(pairs, SCALE), pairs["issuer"].n_unique(), marks)


def cell(scores, metric, name, predicted=None):
    return next(s for s in scores if (s.metric, s.class_name, s.predicted) == (metric, name, predicted))


def test_a_weight_of_three_is_three_copies():
    pairs = from_counts({"aa": 6, "ab": 2, "bb": 5, "ba": 1})
    weighted = score(pairs.with_columns(weight=pl.when(pl.col("label") == "a").then(3.0).otherwise(1.0)), SCALE)
    copied = score(from_counts({"aa": 18, "ab": 2, "bb": 5, "ba": 3}), SCALE)
    for metric in ("macro_f1", "kappa", "weighted_f1"):
        assert overall(weighted)[metric].value == pytest.approx(overall(copied)[metric].value)
    assert (cell(weighted, "confusion", "a", "b").value, cell(weighted, "confusion", "a", "b").units) == (0.1, 2)


def test_intervals_widen_when_errors_cluster_by_issuer():
    pairs = planted(1200, 12, 0.7, spread=0.3)
    by_issuer, by_unit = (overall(score(p, SCALE))["kappa"] for p in (pairs, pairs.with_columns(issuer="unit_id")))
    assert by_issuer.ci_high - by_issuer.ci_low > 2 * (by_unit.ci_high - by_unit.ci_low)


def test_five_hits_out_of_five_are_not_certain():
    scores = score(from_counts({"aa": 5, "bb": 50}), SCALE)
    assert cell(scores, "recall", "a").ci_low == pytest.approx(0.5655, abs=1e-4)
    assert cell(scores, "f1", "a").ci_low < 0.75
    assert cell(scores, "recall", "c").value is None


def test_merging_the_two_levels_that_are_confused_restores_agreement():
    pairs = from_counts({"aa": 10, "bb": 10, "cc": 5, "cd": 5, "dc": 5, "dd": 5})
    merged = {k: overall(v)["kappa"].value for k, v in score_merges(pairs, Scale(SCALE.classes, True)).items()}
    assert list(merged) == ["a + b", "b + c", "c + d"]
    assert merged["c + d"] == 1 and merged["a + b"] < 0.7
    assert score_merges(pairs, SCALE) == {}


def test_many_raters_reduce_to_two():
    pairs, scale = planted(80, 8, 0.8), Scale(SCALE.classes, True)
    ratings = pl.concat([pairs, pairs.with_columns(label="reference"), pairs.head(1).with_columns(unit_id=pl.lit("x"))])
    many, two = overall(score_raters(ratings, scale))["alpha"], overall(score(pairs, scale))["alpha"]
    assert (many.value, many.ci_low, many.units) == pytest.approx((two.value, two.ci_low, 80))


def test_a_calibrated_annotator_lies_on_the_diagonal():
    bins = reliability(planted(8000, 400, 0.7, spread=0.29))
    assert [row["bin"] for row in bins] == [4, 5, 6, 7, 8, 9]
    assert all(abs(row["value"] - row["confidence"]) < 0.04 for row in bins)
    assert sum(row["share"] for row in bins) == pytest.approx(1)


@pytest.mark.parametrize(
    ("counts", "issuers", "expected"),
    [
        ({"ab": 5, "ba": 5}, 10, "undecided"),  # ten filings, all wrong
        ({"ab": 12, "ba": 12}, 2, "missed"),  # small, but beyond doubt
        ({"aa": 11, "ab": 4, "bb": 11, "ba": 4}, 10, "undecided"),  # small, and within noise of the mark
        ({"aa": 20, "bb": 20}, 10, "undecided"),  # perfect, but too few
        ({"aa": 90, "bb": 90}, 4, "undecided"),  # too few issuers
        ({"aa": 95, "ad": 5}, 10, "undecided"),  # only earnings: kappa is 0 for 95% right
        ({"aa": 30, "bb": 30, "cd": 1}, 10, "undecided"),  # one missed unit of a rare class
        ({"aa": 140, "bb": 140, "ac": 10, "bd": 10}, 10, "passed"),  # stray labels of absent classes
        ({"aa": 39, "ab": 11, "bb": 39, "ba": 11}, 10, "missed"),  # kappa 0.56: large, so the estimate decides
        ({"aa": 41, "ab": 9, "bb": 41, "ba": 9}, 10, "passed"),
    ],
)
def test_the_pass_mark_rule(counts, issuers, expected):
    assert outcome(from_counts(counts, issuers)).outcome == expected


def test_no_pass_mark_validates_nothing():
    assert outcome(from_counts({"aa": 50, "bb": 50}), {}).reason == "the rubric sets no pass mark"


@pytest.mark.slow
@pytest.mark.parametrize("units", [10, 20, 30, 50, 100])
def test_good_labels_are_seldom_blocked_by_noise(units):
    blocked = [outcome(planted(units, 10, 0.9, seed)).outcome == "missed" for seed in range(200)]
    print(f"{units} units: {sum(blocked)} of 200 blocked")
    assert sum(blocked) <= (0 if units < 20 else 2)


@pytest.mark.slow
def test_weighted_intervals_cover_the_population_under_unequal_sampling():
    population = planted(8000, 200, 0.8, shares=(0.7, 0.15, 0.05, 0.1), spread=0.15)
    table = np.zeros((4, 4))
    np.add.at(table, (SCALE.positions(population["reference"]), SCALE.positions(population["label"])), 1)
    truth = {"macro_f1": agreement.macro(agreement.f1(table), table), "kappa": agreement.kappa(table)}
    covered = {(metric, weighted): 0 for metric in truth for weighted in (True, False)}
    for seed in range(300):
        sample = draw_sample(population, 400, by=["label"], allocation="equal", seed=seed).drop_nulls("split")
        for weighted in (True, False):
            pairs = sample.with_columns(weight=1 / pl.col("inclusion_probability")) if weighted else sample
            found = overall(score(pairs, SCALE, by_class=False))
            for metric, value in truth.items():
                covered[metric, weighted] += bool(found[metric].ci_low <= value <= found[metric].ci_high)
    print(covered)
    assert all(0.92 <= covered[metric, True] / 300 <= 0.985 for metric in truth)
    assert covered["kappa", False] / 300 < 0.5


def test_ten_agreements_are_not_certain():
    pairs = from_counts({"aa": 5, "bb": 5})
    found = overall(score(pairs, Scale(("a", "b"))))
    # Wilson's low end for ten of ten is 0.7225, and two equal classes agree by chance half the time.
    assert (found["agreement"].ci_low, found["kappa"].ci_low) == pytest.approx((0.7225, 0.445), abs=1e-3)
    many = overall(score(from_counts({"aa": 1000, "bb": 1000}), SCALE))["kappa"]
    assert with_interval(many.value, many.ci_low, many.ci_high) == "1.000 [0.996, 1.000]"
    ratings = pl.concat([pairs.with_row_index("unit_id")] * 3)
    for scores in (score(pairs, Scale(SCALE.classes, True), by_class=False), score_raters(ratings, SCALE)):
        assert all(one.ci_low < 0.8 and one.ci_high == pytest.approx(1) for one in scores)


@pytest.mark.slow
@pytest.mark.parametrize(("units", "accuracy"), [(10, 0.9), (20, 0.9), (50, 0.95)])
def test_intervals_cover_in_small_samples(units, accuracy):
    truth = overall(score(planted(200_000, 10, accuracy), SCALE, by_class=False))
    samples = [overall(score(planted(units, units, accuracy, seed), SCALE, by_class=False)) for seed in range(1, 201)]
    for metric in ("macro_f1", "kappa"):
        covered = np.mean([one[metric].ci_low <= truth[metric].value <= one[metric].ci_high for one in samples])
        print(f"{units} units, {accuracy:.0%} right: {metric} covered in {covered:.1%}")
        assert covered >= 0.92
