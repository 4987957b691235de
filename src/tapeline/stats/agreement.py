"""Agreement between raters, computed from tables of counts.

A confusion table has the reference in its rows and the labels in its columns, and may hold sampling weights in place
of counts. Leading axes, such as bootstrap draws, are kept. A statistic that is undefined is NaN.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from tapeline.stats.arrays import Floats, ratio

Penalty = Literal["none", "linear", "quadratic"]
Level = Literal["nominal", "ordinal", "interval", "ratio"]

CELLS = (-2, -1)
Z_95 = 1.959963984540054


def _hits(confusion: Floats) -> Floats:
    return np.diagonal(confusion, axis1=-2, axis2=-1)


def precision(confusion: Floats) -> Floats:
    return ratio(_hits(confusion), confusion.sum(-2))


def recall(confusion: Floats) -> Floats:
    return ratio(_hits(confusion), confusion.sum(-1))


def f1(confusion: Floats) -> Floats:
    return ratio(2 * _hits(confusion), confusion.sum(-1) + confusion.sum(-2))


def macro(by_class: Floats, confusion: Floats) -> Floats:
    """The plain mean over the classes that the reference holds. A class that is never predicted has precision 0.

    A class that the reference lacks has no recall. Scoring it 0 would let one stray label take a quarter off the mean
    of four classes; its false positives still count, as misses of their true classes.
    """
    is_held = confusion.sum(-1) > 0
    return ratio((np.nan_to_num(by_class) * is_held).sum(-1), is_held.sum(-1))


def weighted_f1(confusion: Floats) -> Floats:
    """The mean F1, with each class weighted by its share of the reference."""
    return ratio((np.nan_to_num(f1(confusion)) * confusion.sum(-1)).sum(-1), confusion.sum(CELLS))


def observed_agreement(confusion: Floats) -> Floats:
    return ratio(_hits(confusion).sum(-1), confusion.sum(CELLS))


def _disagreement(classes: int, penalty: Penalty) -> Floats:
    apart = np.abs(np.subtract.outer(np.arange(classes), np.arange(classes))) / max(classes - 1, 1)
    return {"none": np.ceil(apart), "linear": apart, "quadratic": apart**2}[penalty]


def kappa(confusion: Floats, penalty: Penalty = "none") -> Floats:
    """Cohen's (1960) kappa, or with a penalty for distance his (1968) weighted kappa."""
    cost = _disagreement(confusion.shape[-1], penalty)
    by_chance = np.einsum("...i,ij,...j->...", confusion.sum(-1), cost, confusion.sum(-2))
    return 1 - ratio((confusion * cost).sum(CELLS) * confusion.sum(CELLS), by_chance)


def coincidences(ratings: Floats) -> Floats:
    """Each unit's coincidence table, from how many raters gave it each class. Shape (units, classes, classes).

    A unit with one rating has no pair, and adds nothing.
    """
    pairs = ratings[:, :, None] * (ratings[:, None, :] - np.eye(ratings.shape[1]))
    return pairs / np.maximum(ratings.sum(1) - 1, 1)[:, None, None]


def coincidences_of_two(confusion: Floats) -> Floats:
    return confusion + np.swapaxes(confusion, -2, -1)


def alpha(coincidence: Floats, level: Level = "nominal", values: ArrayLike | None = None) -> Floats:
    """Krippendorff's (2011) alpha. `values` places the classes on an interval or ratio scale; by default 1, 2, ..."""
    totals, classes = coincidence.sum(-1), coincidence.shape[-1]
    places = np.arange(1.0, classes + 1) if values is None else np.asarray(values, dtype=np.float64)
    if level == "ordinal":
        places = totals.cumsum(-1) - totals / 2
    distance = (places[..., :, None] - places[..., None, :]) ** 2
    if level == "nominal":
        distance = 1 - np.eye(classes)
    elif level == "ratio":
        distance = np.nan_to_num(ratio(distance, np.add.outer(places, places) ** 2))
    by_chance = (totals[..., :, None] * totals[..., None, :] * distance).sum(CELLS)
    return 1 - ratio((coincidence * distance).sum(CELLS) * (totals.sum(-1) - 1), by_chance)


def fleiss_kappa(coincidence: Floats) -> Floats:
    """Fleiss's (1971) kappa, which is nominal alpha without the small-sample factor."""
    return kappa(coincidence)


def wilson_interval(share: ArrayLike, units: ArrayLike) -> Floats:
    """Wilson's (1927) 95% interval for a proportion: the low ends, then the high ends."""
    p, spread = np.asarray(share, dtype=np.float64), ratio(Z_95**2, units)
    half = np.sqrt(spread * np.maximum(p * (1 - p), 0) + spread**2 / 4)
    return np.clip(np.stack([p + spread / 2 - half, p + spread / 2 + half]) / (1 + spread), 0, 1)
