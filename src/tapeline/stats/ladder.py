"""What any leakage ladder needs: rungs that each change one thing, cross-fitting, and nested selection.

A study brings its own design (a frozen dataclass), features and learners; `folds` has the splitters.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from tapeline.stats.folds import Fold, Rows

Design = TypeVar("Design")
Floats = NDArray[np.float64]
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
"""`map`, or one that spreads the work over processes."""


class Predictor(Protocol):
    def predict(self, x: Floats, /) -> Floats: ...


Model = TypeVar("Model", bound=Predictor)


@dataclass(frozen=True)
class Rung(Generic[Design]):
    stage: int
    name: str
    description: str
    design: Design


def climb(naive: Design, steps: Sequence[tuple[str, str, Mapping[str, Any]]]) -> tuple[Rung[Design], ...]:
    """Rungs from (name, description, changes to the design). Each keeps the changes of those below it."""
    rungs: list[Rung[Design]] = []
    design: Any = naive
    for stage, (name, description, changes) in enumerate(steps, start=1):
        design = replace(design, **changes)
        rungs.append(Rung(stage, name, description, design))
    return tuple(rungs)


@dataclass(frozen=True)
class CrossFit(Generic[Model]):
    models: list[Mapping[str, Model]]
    """Each fold's models, by family."""
    scores: dict[str, Floats]
    """Each family's out-of-sample score of every row; NaN for a row in no test set."""


def cross_fit(
    fit: Callable[[tuple[Floats, Floats]], Mapping[str, Model]],
    x: Floats,
    y: Floats,
    folds: Sequence[Fold],
    mapper: Mapper = map,
) -> CrossFit[Model]:
    """Fit every family once per fold. `fit` is given the fold's training rows, (x, y), and never sees any other."""
    models = list(mapper(fit, [(x[fold.train], y[fold.train]) for fold in folds]))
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
    outcome: NDArray[np.bool_],
    train: Rows,
    merit: Callable[[NDArray[np.bool_], Floats], float],
    least_of_each_class: int = 30,
) -> str:
    """Nested selection: the candidate of most merit on a fold's own training rows, scored out of sample.

    No outcome of the fold's test rows has a say. The first candidate stands while there is too little to go on.
    """
    first = next(iter(candidates))
    rows = held_out(train, candidates[first])
    if min(outcome[rows].sum(), (~outcome[rows]).sum()) < least_of_each_class:
        return first
    return max(candidates, key=lambda name: merit(outcome[rows], candidates[name][rows]))
