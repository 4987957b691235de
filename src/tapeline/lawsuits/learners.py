"""The paper's three classifiers. Each gives a score from 0 to 1, and predicts a settlement above a half."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn import config_context
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor

from tapeline.lawsuits.design import LEARNERS
from tapeline.stats.arrays import Floats


@dataclass(frozen=True)
class Model:
    predict: Callable[[Floats], Floats]


def fit_learners(trees: int, training: tuple[Floats, Floats]) -> dict[str, Model]:
    """Features are standardised on the training rows: tone changes are thousandths, and a CIK is a million."""
    x, y = training
    if len(np.unique(y)) < 2 or not (varies := np.ptp(x, axis=0) > 0).any():
        share = y.mean() if len(y) else 0.5
        return dict.fromkeys(LEARNERS, Model(lambda rows: np.full(len(rows), share)))
    mean, sd = x[:, varies].mean(axis=0), x[:, varies].std(axis=0)

    def scaled(rows: Floats) -> Floats:
        return (rows[:, varies] - mean) / sd

    z = scaled(x)
    forest, bayes, svm = random_forest(z, y, trees), GaussianNB().fit(z, y), SVC().fit(z, y)
    return {
        "random forest": Model(lambda rows: forest(scaled(rows))),
        "naive Bayes": Model(lambda rows: bayes.predict_proba(scaled(rows))[:, 1]),
        "SVM": Model(lambda rows: expit(svm.decision_function(scaled(rows)))),
    }


def random_forest(x: Floats, y: Floats, trees: int) -> Callable[[Floats], Floats]:
    """Breiman's (2001) forest of scikit-learn's trees. On 0 and 1, squared error splits as Gini impurity does.

    The ladder fits about 200 small forests, on which RandomForestClassifier spends most of its time setting up trees.
    """
    random, single = np.random.RandomState(0), np.asarray(x, dtype=np.float32)
    tree, grown = DecisionTreeRegressor(max_features="sqrt", random_state=random), []
    with config_context(skip_parameter_validation=True, assume_finite=True):
        for _ in range(trees):
            drawn = random.randint(len(y), size=len(y))
            grown.append(tree.fit(single[drawn], y[drawn], check_input=False).tree_)

    def predict(rows: Floats) -> Floats:
        single = np.ascontiguousarray(rows, dtype=np.float32)
        return np.mean([tree.predict(single).ravel() for tree in grown], axis=0)

    return predict
