"""Splitting a sample for cross-validation: at random, by group, or forward in time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Rows = NDArray[np.intp]
Dates = NDArray[np.datetime64]


@dataclass(frozen=True)
class Fold:
    train: Rows
    test: Rows


def shuffled_folds(rows: int, folds: int = 5, seed: int = 0) -> list[Fold]:
    """K-fold at random. It trains on the future and splits related rows, so it serves to measure a leak."""
    return grouped_folds(np.arange(rows), folds, seed)


def grouped_folds(groups: ArrayLike, folds: int = 5, seed: int = 0) -> list[Fold]:
    """K-fold in which the rows of a group stay together. Fewer than two groups give no folds."""
    names, group = np.unique(np.asarray(groups), return_inverse=True)
    if len(names) < 2:
        return []
    part = (np.random.default_rng(seed).permutation(len(names)) % folds)[group]
    return [Fold(np.flatnonzero(part != k), np.flatnonzero(part == k)) for k in range(min(folds, len(names)))]


def walk_forward_folds(
    decided: Dates, resolved: Dates, *, embargo_days: int, least_training: int, growth: float = 1.25
) -> list[Fold]:
    """Expanding folds, purged and embargoed by time (López de Prado 2018, chapter 7).

    A fold starts on the first day of a month and trains on the rows resolved at least `embargo_days` earlier, and
    never on that day. The first starts once there are `least_training` such rows, and the next once they have grown
    by `growth`. Blocks of equal count would move when later rows arrive; here nothing after a fold's start shapes it.

    Args:
        decided: The day on which each row is scored.
        resolved: The last day of its outcome; NaT if the outcome is unknown, so that it is tested but never trained on.
    """
    if not len(decided):
        return []
    months = np.unique(decided.astype("datetime64[M]")).astype("datetime64[D]")
    usable = resolved + np.timedelta64(max(embargo_days, 1), "D")
    sizes = np.searchsorted(np.sort(usable), months, side="right")
    starts, needed = [], float(least_training)
    for month, size in zip(months, sizes, strict=True):
        if size >= needed:
            starts.append(month)
            needed = max(size * growth, size + 1)
    fold = np.searchsorted(np.array(starts, dtype="datetime64[D]"), decided, side="right") - 1
    return [Fold(np.flatnonzero(usable <= start), np.flatnonzero(fold == k)) for k, start in enumerate(starts)]
