import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tapeline.stats.folds import grouped_folds, shuffled_folds, walk_forward_folds
from tapeline.stats.nested import choose
from tapeline.stats.ranking import average_precision

spans = st.lists(st.tuples(st.integers(0, 400), st.none() | st.integers(0, 40)), max_size=80)


def split(rows, embargo):
    decided = np.datetime64("2020-01-01") + np.array([day for day, _ in rows], dtype="timedelta64[D]")
    resolved = decided + np.array([length for _, length in rows], dtype="timedelta64[D]")
    return decided, resolved, walk_forward_folds(decided, resolved, embargo_days=embargo, least_training=3)


@given(spans, st.integers(0, 20))
def test_training_outcomes_end_an_embargo_before_the_test(rows, embargo):
    decided, resolved, folds = split(rows, embargo)
    for fold in folds:
        gap = decided[fold.test].min() - resolved[fold.train]
        assert len(fold.train) >= 3 and (gap >= np.timedelta64(max(embargo, 1), "D")).all()
    if folds:
        tested = np.sort(np.concatenate([fold.test for fold in folds]))
        assert tested.tolist() == np.flatnonzero(decided >= decided[folds[0].test].min()).tolist()


@given(spans, spans)
def test_later_rows_change_no_earlier_fold(rows, more):
    def training_of_each(folds):
        return {row: fold.train.tolist() for fold in folds for row in fold.test if row < len(rows)}

    later = [(day + 401, length) for day, length in more]
    assert training_of_each(split(rows, 5)[2]) == training_of_each(split(rows + later, 5)[2])


def test_a_group_is_never_on_both_sides():
    groups = np.random.default_rng(0).integers(12, size=100)
    folds = grouped_folds(groups)
    assert len(folds) == 5 and not any(set(groups[fold.train]) & set(groups[fold.test]) for fold in folds)
    assert sorted(np.concatenate([fold.test for fold in shuffled_folds(23)])) == list(range(23))
    assert shuffled_folds(1) == []


def test_selection_ignores_the_test_rows():
    outcome = np.arange(400) % 2 == 0
    early = np.arange(400) < 100
    candidates = {"late": (outcome != early) * 1.0, "early": (outcome == early) * 1.0}
    assert choose(candidates, outcome, np.arange(100), average_precision) == "early"
    assert choose(candidates, outcome, np.arange(400), average_precision) == "late"
    assert choose(candidates, outcome, np.arange(10), average_precision) == "late"
