"""Coverage of the corrected intervals, against planted truth and people's ratings. `pytest -s` prints the figures."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared_data import DATA, needs_data
from tapeline.stats.correction import Ratio, correct
from tapeline.stats.regression import indicators

MEANS = np.array([0.004, -0.015, 0.012, 0.0])
SPREADS = np.array([0.05, 0.03, 0.035, 0.02])
METHODS = ("naive", "gold_only", "corrected")


def planted(rng, events=5000, shares=(0.25,) * 4, error=0.15):
    """Heavy-tailed returns. The larger a move, the likelier a rise is misread as class 2 and a fall as class 1."""
    true = rng.choice(4, events, p=shares)
    car = MEANS[true] + SPREADS[true] * rng.standard_t(5, events) * 0.6**0.5
    size = np.abs(car).argsort().argsort() / events
    mistaken = np.where(car > 0, np.where(true == 2, 0, 2), np.where(true == 1, 3, 1))
    return true, np.where(rng.random(events) < 2 * error * size, mistaken, true), car


def class_means(true, label, car, gold, probability, cluster):
    def ratio(classes, outcome):
        return Ratio(indicators(classes, 4) * outcome[:, None], indicators(classes, 4))

    return correct(ratio(label, car), ratio(true[gold], car[gold]), gold, probability, cluster)


def random_gold(rng, true, label, car, size=500):
    gold = rng.choice(len(car), size, replace=False)
    return class_means(true, label, car, gold, np.full(size, size / len(car)), rng.integers(250, size=len(car)))


def coverage(title, results, truth):
    covered = {
        m: np.mean([abs(getattr(r, m).value - truth) <= getattr(r, m).margin() for r in results], 0) for m in METHODS
    }
    width = {m: np.nanmean([getattr(r, m).margin() for r in results], axis=0) for m in METHODS}
    print(f"\n{title}: coverage {covered}, corrected / gold-only width {width['corrected'] / width['gold_only']}")
    return covered, width


@pytest.mark.slow
def test_corrected_intervals_cover_the_planted_means():
    rng = np.random.default_rng(0)
    covered, width = coverage("Equal classes", [random_gold(rng, *planted(rng)) for _ in range(1000)], MEANS)
    assert ((covered["corrected"] >= 0.93) & (covered["corrected"] <= 0.97)).all()
    assert (covered["naive"] < 0.93).all()
    assert (width["corrected"] < width["gold_only"]).all()


@pytest.mark.slow
@pytest.mark.parametrize(("share", "least"), [(0.04, 0.92), (0.01, 0.85)])
def test_a_rare_class(share, least):
    rng, rest = np.random.default_rng(0), (1 - share) / 3
    results = [random_gold(rng, *planted(rng, shares=(rest, share, rest, rest))) for _ in range(1000)]
    assert coverage(f"A class of {share:.0%}", results, MEANS)[0]["corrected"][1] >= least


@pytest.mark.slow
def test_a_gold_sample_that_favours_large_moves_is_weighted_back():
    rng, results = np.random.default_rng(0), []
    for _ in range(1000):
        true, label, car = planted(rng)
        chance = np.where(car > 0.02, 0.25, 0.06)
        gold = np.flatnonzero(rng.random(len(car)) < chance)
        results.append(class_means(true, label, car, gold, chance[gold], rng.integers(15, size=len(car))))
    assert (coverage("Unequal chances, 15 firms", results, MEANS)[0]["corrected"] >= 0.93).all()


@pytest.mark.slow
@needs_data
def test_llamas_specificity_is_corrected_to_the_peoples():
    replies = pl.read_parquet(DATA / "labels/subjective_qa_llm_responses.parquet")
    replies = replies.filter(pl.col("model").str.contains("(?i)llama"), feature="specific").sort("row")
    model, people = (replies.select(name).to_numpy() for name in ("authors_parsed_rating", "human_label"))
    assert (model.mean(), people.mean()) == pytest.approx((1.645, 1.273), abs=5e-4)
    rng, ones, results = np.random.default_rng(0), np.ones(model.shape), []
    for _ in range(2000):
        gold = rng.choice(550, 110, replace=False)
        results.append(
            correct(Ratio(model, ones), Ratio(people[gold], ones[gold]), gold, np.full(110, 0.2), np.arange(550))
        )
    covered, _ = coverage("SubjECTive-QA", results, people.mean())
    assert covered["corrected"] >= 0.93 and covered["naive"] == 0


def test_useless_labels_do_not_widen_the_interval():
    rng = np.random.default_rng(1)
    results = [random_gold(rng, true, rng.permutation(true), car) for true, _, car in (planted(rng) for _ in range(30))]
    width = coverage("Useless labels", results, MEANS)[1]
    assert (width["corrected"] < 1.02 * width["gold_only"]).all()


def test_the_gold_size_that_it_names_gives_the_margin():
    rng = np.random.default_rng(2)
    population = planted(rng, events=20_000)
    needed = np.median([random_gold(rng, *population).gold_needed(0.002)[0] for _ in range(15)])
    margins = [random_gold(rng, *population, size=int(needed)).corrected.margin()[0] for _ in range(15)]
    assert needed > 1000 and np.median(margins) == pytest.approx(0.002, rel=0.1)
    assert np.isnan(random_gold(rng, *population).gold_needed(1e-4)).all()


@settings(max_examples=10)
@given(st.integers(0, 10_000))
def test_a_census_gives_the_true_means_and_perfect_labels_the_naive_ones(seed):
    rng = np.random.default_rng(seed)
    true, label, car = planted(rng, events=400)
    means = [car[true == number].mean() for number in range(4)]
    assert random_gold(rng, true, label, car, size=400).corrected.value == pytest.approx(means)
    perfect = random_gold(rng, true, true, car, size=200)
    assert (abs(perfect.corrected.value - means) < 0.5 * perfect.corrected.se).all()
