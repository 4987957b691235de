"""The cluster bootstrap (Field and Welsh 2007), which every study shares.

A draw is held as the number of times each cluster was picked. A statistic built from sums is then one matrix product
for all the draws, and two statistics computed on the same counts are paired.
"""

import numpy as np
from numpy.typing import ArrayLike

from tapeline.stats.arrays import Floats, Ints


def cluster_counts(clusters: int, draws: int, seed: int = 0) -> Ints:
    """How often each cluster is picked, with replacement, in each draw. Shape (draws, clusters)."""
    picks = np.random.default_rng(seed).integers(clusters, size=(draws, clusters))
    picks += np.arange(draws)[:, None] * clusters
    return np.bincount(picks.ravel(), minlength=draws * clusters).reshape(draws, clusters)


def percentile_interval(draws: ArrayLike, level: float = 0.95) -> Floats:
    """The low and high ends over the first axis, leaving out draws in which the statistic is undefined."""
    tail = (1 - level) / 2
    return np.nanquantile(np.asarray(draws, dtype=np.float64), [tail, 1 - tail], axis=0)
