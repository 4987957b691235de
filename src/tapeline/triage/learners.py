"""Fitting the model families and the calibrators with scikit-learn, and taking their numbers out of it."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from threadpoolctl import ThreadpoolController

from tapeline.stats.arrays import Flags, Floats
from tapeline.triage.models import Calibrator, Logistic, Preparation, Ranker, Trees, logistic

# Folds are spread over processes, and one thread in each also keeps a fit the same on any number of cores.
_THREADS = ThreadpoolController()
LEAST_TO_CALIBRATE = 20
# A tree's cost grows faster than its rows. In a larger sample each tree draws its own, so the forest still sees all.
MOST_ROWS_A_TREE = 30_000
# The multiplier of a slope's change without the flag and with it: nearly centred, and small so that it is penalised.
SLOPE_CHANGE = np.array([[-0.2], [0.5]])


def _logistic(x: Floats, y: Floats, flag: Floats) -> Logistic:
    centre = x.mean(axis=0)
    # Scaling a rare yes or no to unit variance would free it from the penalty.
    spread = np.where(((x == 0) | (x == 1)).all(axis=0), 0.5, x.std(axis=0))
    scaled = (x - centre) / spread
    terms = np.hstack([scaled, scaled * SLOPE_CHANGE[(x @ flag > 0).astype(np.intp)]])
    # A graded outcome is a row that is partly a success and partly a failure.
    fitted = LogisticRegression(alpha=1 / 0.03, solver="newton-cholesky", tol=1e-3).fit(
        np.vstack([terms, terms]), np.repeat([1, 0], len(y)), sample_weight=np.r_[y, 1 - y] + 1e-6
    )
    shared, change = np.split(fitted.coef_[0], 2)
    return Logistic(float(fitted.intercept_[0]), centre, flag, (shared + change * SLOPE_CHANGE) / spread)


def _rounds(y: Floats, most: int) -> int:
    """Trees for a sample of this size. On a small one, more would cost time and add nothing."""
    return int(np.clip(np.sqrt(len(y)) / 120 * most, most / 4, most))


def _random_forest(x: Floats, y: Floats) -> Trees:
    rows = min(len(y), MOST_ROWS_A_TREE) // 3
    forest = RandomForestRegressor(
        _rounds(y, 40), max_depth=12, min_samples_leaf=10, max_features="sqrt", max_samples=rows, random_state=0
    )
    return forest_trees(forest.fit(x, y))


def _extra_trees(x: Floats, y: Floats) -> Trees:
    forest = ExtraTreesRegressor(_rounds(y, 80), max_depth=14, min_samples_leaf=15, max_features=0.25, random_state=0)
    if len(y) > MOST_ROWS_A_TREE:
        forest.set_params(bootstrap=True, max_samples=MOST_ROWS_A_TREE)
    return forest_trees(forest.fit(x, y))


def _boosting(x: Floats, y: Floats) -> Trees:
    booster = HistGradientBoostingRegressor(
        learning_rate=0.05,
        max_iter=_rounds(y, 120),
        max_depth=4,
        min_samples_leaf=30,
        max_features=0.25,
        max_bins=32,
        l2_regularization=20,
        early_stopping=False,
        random_state=0,
    )
    return boosted_trees(booster.fit(x, y))


TREES = {"random_forest": _random_forest, "extra_trees": _extra_trees, "hist_gbdt": _boosting}
MEMBERS = {"blend": ("logistic", "extra_trees", "hist_gbdt"), **{name: (name,) for name in ("logistic", *TREES)}}
# Most features mean something else for results that the market has not yet traded on. Trees find that for themselves.
SLOPES_DIFFER_BY = "with_fresh_earnings"


def fit_families(families: Collection[str], names: Sequence[str], training: tuple[Floats, Floats]) -> dict[str, Ranker]:
    """Each learner is fitted once, whichever families share it. `names` are those of the features."""
    x, y = training
    prepare = _preparation(x)
    x, flag = prepare(x), (np.array(names)[prepare.columns] == SLOPES_DIFFER_BY).astype(np.float64)
    with _THREADS.limit(limits=1):
        fitted = {
            name: TREES[name](x, y) if name in TREES else _logistic(x, y, flag)
            for name in {name for family in families for name in MEMBERS[family]}
        }
    return {family: Ranker(prepare, [fitted[name] for name in MEMBERS[family]]) for family in families}


def _preparation(x: Floats) -> Preparation:
    known = np.flatnonzero(~np.isnan(x).all(axis=0))
    low, median, high = np.nanquantile(x[:, known], [0.001, 0.5, 0.999], axis=0, method="nearest")
    varies = low < high
    varies[0] |= not varies.any()  # a learner needs a column
    return Preparation(known[varies], median[varies], low[varies], high[varies])


def forest_trees(forest: Any) -> Trees:
    trees = [estimator.tree_ for estimator in forest.estimators_]
    return _end_to_end(
        0.0,
        [
            (
                t.children_left < 0,
                t.feature,
                t.threshold,
                t.children_left,
                t.children_right,
                t.value.ravel() / len(trees),
            )
            for t in trees
        ],
    )


def boosted_trees(booster: Any) -> Trees:
    """scikit-learn has no public view of these trees; a test holds the copy to the original's predictions."""
    trees = []
    for (predictor,) in booster._predictors:
        nodes = predictor.nodes
        is_leaf, left, right, count = nodes["is_leaf"] > 0, nodes["left"], nodes["right"], nodes["count"]
        value = nodes["value"].copy()
        for node in np.flatnonzero(~is_leaf)[::-1]:  # only the leaves' values include the learning rate
            value[node] = (count[left[node]] * value[left[node]] + count[right[node]] * value[right[node]]) / count[
                node
            ]
        trees.append((is_leaf, nodes["feature_idx"], nodes["num_threshold"], left, right, value))
    return _end_to_end(booster._baseline_prediction.item(), trees)


def _end_to_end(offset: float, trees: Sequence[tuple[Any, ...]]) -> Trees:
    sizes = np.array([len(tree[0]) for tree in trees])
    roots = np.cumsum(sizes) - sizes
    is_leaf, feature, threshold, left, right, value = map(np.concatenate, zip(*trees, strict=True))
    children = np.column_stack([left, right]).astype(np.intp) + np.repeat(roots, sizes)[:, None]
    children[is_leaf] = np.flatnonzero(is_leaf)[:, None]
    return Trees(offset, roots, np.where(is_leaf, 0, feature).astype(np.intp), threshold, children, value)


def fit_calibrator(method: str, scores: Floats, outcome: Flags) -> Calibrator:
    """identity, isotonic or sigmoid (Platt 1999, on the score's log odds). Too few outcomes give the identity."""
    if method == "identity" or min(outcome.sum(), (~outcome).sum()) < LEAST_TO_CALIBRATE:
        return Calibrator(np.array([0.0, 1.0]), np.array([0.0, 1.0]))
    if method == "isotonic":
        steps = IsotonicRegression().fit(scores, outcome.astype(np.float64))
        return Calibrator(steps.X_thresholds_, steps.y_thresholds_)
    clipped = np.clip(scores, 0.002, 0.998)
    with _THREADS.limit(limits=1):
        fitted = LogisticRegression(alpha=0.01).fit(np.log(clipped / (1 - clipped))[:, None], outcome)
    grid = np.linspace(-6, 6, 121)
    slope = fitted.coef_[0, 0]
    if slope <= 0:  # the scores have said nothing so far, and a falling curve would turn the ranking over
        return Calibrator(np.array([0.0, 1.0]), np.full(2, outcome.mean()))
    return Calibrator(logistic(grid), logistic(fitted.intercept_[0] + slope * grid))
