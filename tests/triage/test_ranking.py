from itertools import permutations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, brier_score_loss, roc_auc_score

from shared_data import DATA, needs_data
from tapeline.stats import ranking
from tapeline.stats.bootstrap import cluster_counts


@pytest.mark.parametrize("decimals", [0, 1, 8])
def test_every_draw_equals_scikit_learn_on_the_resampled_rows(decimals):
    rng = np.random.default_rng(decimals)
    outcome, day = rng.random(300) < 0.25, rng.integers(40, size=300)
    score = np.round(outcome + rng.normal(size=300), decimals)
    counts = cluster_counts(40, 12)
    draws = ranking.ranking_draws(outcome, score, day, counts)
    for draw, picked in enumerate(counts):
        rows = np.repeat(np.arange(300), picked[day])
        assert draws.average_precision[draw] == pytest.approx(average_precision_score(outcome[rows], score[rows]))
        assert draws.roc_auc[draw] == pytest.approx(roc_auc_score(outcome[rows], score[rows]))
        assert draws.base_rate[draw] == pytest.approx(outcome[rows].mean())


def test_metrics_are_undefined_without_both_classes():
    assert np.isnan(ranking.average_precision([False, False], [1, 2]))
    assert np.isnan(ranking.roc_auc([True, True], [1, 2]))
    assert np.isnan(ranking.average_precision([], []))


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 2)), min_size=3, max_size=5), st.integers(1, 2))
def test_a_tie_counts_as_the_mean_over_all_orders(rows, k):
    tops = [sorted(order, key=lambda row: -row[1])[:k] for order in permutations(rows)]
    expected = np.mean([[hit for hit, _ in top] for top in tops])
    outcome, score = zip(*rows, strict=True)
    assert ranking.daily_precision(outcome, score, [0] * len(rows), k) == pytest.approx([expected])


def test_calibration_measures():
    outcome, probability = [True, False, False, False, True, True], [0.05, 0.05, 0.05, 0.05, 1.0, 0.9]
    assert ranking.brier_score(outcome, probability) == pytest.approx(brier_score_loss(outcome, probability))
    assert ranking.calibration_error(outcome, probability) == pytest.approx(4 / 6 * 0.2 + 2 / 6 * 0.05)


@needs_data
def test_the_published_figures_of_the_reference_scores():
    rows = pl.read_parquet(DATA / "expected" / "seed_recipe_scores.parquet")
    outcome, score, day = rows["material"], rows["score"], rows["entry_date"].rank("dense") - 1
    assert ranking.average_precision(outcome, score) == pytest.approx(0.422, abs=5e-4)
    assert ranking.roc_auc(outcome, score) == pytest.approx(0.775, abs=5e-4)
    daily = [ranking.daily_precision(outcome, order, day, 5) for order in (score, score * 0, outcome)]
    assert np.isfinite(daily[0]).sum() == 783
    assert np.nanmean(daily, axis=1) == pytest.approx([0.248, 0.194, 0.303], abs=5e-4)
