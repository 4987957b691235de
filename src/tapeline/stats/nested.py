"""Cross-fitting and nested selection: what every rung of a leakage ladder runs.

A study brings its own features and learners; `folds` has the splitters.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from tapeline.compute import Loaded
from tapeline.stats.arrays import Flags, Floats
from tapeline.stats.folds import Fold, Rows

Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
"""`map`, or one that spreads the work over processes."""

BLOCKS = 5


class Predictor(Protocol):
    def predict(self, x: Floats, /) -> Floats: ...


@dataclass(frozen=True)
class CrossFit[Model: Predictor]:
    models: list[Mapping[str, Model]]
    """Each fold's models, by family."""
    scores: dict[str, Floats]
    """Each family's out-of-sample score of every row; NaN for a row in no test set."""


def cross_fit[Model: Predictor](
    fit: Callable[[tuple[Floats, Floats]], Mapping[str, Model]],
    x: Floats,
    y: Floats,
    folds: Sequence[Fold],
    mapper: Mapper = map,
) -> CrossFit[Model]:
    """Fit every family once per fold. `fit` is given the fold's training rows, (x, y), and never sees any other."""
    # Walking forward the last fit is the longest, and starting with it keeps every worker busy to the end.
    models = list(mapper(fit, Loaded(lambda fold: (x[fold.train], y[fold.train]), folds[::-1])))[::-1]
    scores: dict[str, Floats] = {}
    for fold, families in zip(folds, models, strict=True):
        for name, model in families.items():
            scores.setdefault(name, np.full(len(x), np.nan))[fold.test] = model.predict(x[fold.test])
    return CrossFit(models, scores)


def held_out(train: Rows, scores: Floats) -> Rows:
    """The training rows that have an out-of-sample score. Walking forward, the inner folds are the earlier ones."""
    return train[~np.isnan(scores[train])]


def choose(
    candidates: Mapping[str, Floats],
    outcome: Flags,
    train: Rows,
    merit: Callable[[Flags, Floats], float],
    least_of_each_class: int = 30,
) -> str:
    """Nested selection: the candidate of most merit on a fold's own training rows, scored out of sample.

    No outcome of the fold's test rows has a say. The first candidate stands while there is too little to go on, and
    unless the best leads it by a standard error (Breiman et al. 1984), which is taken over blocks of those rows.
    """
    first = next(iter(candidates))
    rows = held_out(train, candidates[first])
    if min(outcome[rows].sum(), (~outcome[rows]).sum()) < least_of_each_class:
        return first

    def merit_on(part: Rows, name: str) -> float:
        return merit(outcome[part], candidates[name][part])

    best = max(candidates, key=lambda name: merit_on(rows, name))
    if best == first:
        return first
    leads = np.array([merit_on(part, best) - merit_on(part, first) for part in np.array_split(rows, BLOCKS)])
    leads = leads[~np.isnan(leads)]
    return best if len(leads) > 1 and leads.mean() > leads.std(ddof=1) / np.sqrt(len(leads)) else first
