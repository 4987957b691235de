"""How good a ranking is, and how well its scores serve as probabilities.

Tied scores are one threshold, as in scikit-learn, and a tie at the edge of a day's top k is shared out evenly, so no
result depends on the order of the rows. A metric that is undefined, as with no positives, is NaN.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tapeline.stats.arrays import Floats, Ints

# Draws are taken in blocks of about this many cells, which stay in the processor's cache.
BLOCK_CELLS = 200_000


@dataclass(frozen=True)
class RankingDraws:
    """One value per bootstrap draw."""

    average_precision: Floats
    roc_auc: Floats
    base_rate: Floats


def ranking_draws(outcome: ArrayLike, score: ArrayLike, cluster: ArrayLike, counts: Ints) -> RankingDraws:
    """The metrics in every draw of a cluster bootstrap, without resampling or sorting again.

    Both curves step only at the scores of positives. One sparse product gives each draw's positives and negatives at
    and between those scores, and a running sum does the rest.

    Args:
        cluster: Each row's cluster, from 0.
        counts: From `bootstrap.cluster_counts`. Two scores evaluated on the same counts are paired.
    """
    from scipy.sparse import csr_array

    positive, falling = np.asarray(outcome, dtype=bool), -np.asarray(score, dtype=np.float64)
    thresholds = np.unique(falling[positive])
    steps = len(thresholds)
    if not steps:
        undefined = np.full(len(counts), np.nan)
        return RankingDraws(undefined, undefined, np.zeros(len(counts)))
    step = np.searchsorted(thresholds, falling)  # `steps` for a negative below every positive
    is_tied = ~positive & (thresholds[np.minimum(step, steps - 1)] == falling)
    hits_at, misses_at, ties_at = (
        csr_array((np.ones(rows.sum()), (step[rows], np.asarray(cluster)[rows])), shape=(steps + 1, counts.shape[1]))
        for rows in (positive, ~positive, is_tied)
    )
    results = []
    for block in np.array_split(counts, min(len(counts), -(-len(counts) * steps // BLOCK_CELLS))):
        weights = np.ascontiguousarray(block.T, dtype=np.float64)
        hits = hits_at @ weights
        found, false_alarms = hits.cumsum(axis=0), (misses_at @ weights).cumsum(axis=0)
        positives, negatives = found[-1], false_alarms[-1]
        precision = found / np.maximum(found + false_alarms, 1)
        inversions = np.einsum("sd,sd->d", hits, false_alarms - (ties_at @ weights) / 2)
        with np.errstate(invalid="ignore", divide="ignore"):
            area = np.einsum("sd,sd->d", hits, precision) / positives
            results.append((area, 1 - inversions / (positives * negatives), positives / (positives + negatives)))
    return RankingDraws(*np.concatenate(results, axis=1))


def _whole_sample(outcome: ArrayLike, score: ArrayLike) -> RankingDraws:
    return ranking_draws(outcome, score, np.zeros(np.shape(score), dtype=np.intp), np.ones((1, 1), dtype=np.int64))


def average_precision(outcome: ArrayLike, score: ArrayLike) -> float:
    """The mean, over the positives, of the precision at each one's score."""
    return float(_whole_sample(outcome, score).average_precision[0])


def roc_auc(outcome: ArrayLike, score: ArrayLike) -> float:
    """The chance that a positive outranks a negative, with a tie counting half."""
    return float(_whole_sample(outcome, score).roc_auc[0])


def daily_precision(outcome: ArrayLike, score: ArrayLike, day: ArrayLike, k: int) -> Floats:
    """The share of positives in each day's top k, by day (numbered from 0).

    It is NaN for a day with k rows or fewer, on which every order gives the same top k.
    """
    day, score = np.asarray(day, dtype=np.intp), np.asarray(score, dtype=np.float64)
    if not len(day):
        return np.empty(0)
    order = np.lexsort((-score, day))
    day, score, positive = day[order], score[order], np.asarray(outcome, dtype=np.float64)[order]
    first = np.flatnonzero(np.r_[True, (day[1:] != day[:-1]) | (score[1:] != score[:-1])])
    tied = np.diff(first, append=len(day))
    above = first - np.searchsorted(day, day[first])
    hits = np.add.reduceat(positive, first) * np.clip(k - above, 0, tied) / tied
    return np.where(np.bincount(day) > k, np.bincount(day[first], hits) / k, np.nan)


def mean_draws(values: Floats, counts: Ints) -> Floats:
    """The mean over clusters of one value per cluster, in each draw, leaving out NaN."""
    defined = ~np.isnan(values)
    weights = counts[:, defined]
    with np.errstate(invalid="ignore"):
        return weights @ values[defined] / weights.sum(axis=1)


def brier_score(outcome: ArrayLike, probability: ArrayLike) -> float:
    return float(np.mean((np.asarray(probability) - np.asarray(outcome, dtype=np.float64)) ** 2))


def calibration_error(outcome: ArrayLike, probability: ArrayLike, bins: int = 10) -> float:
    """The mean gap between probability and frequency over bins of equal width, weighted by their rows."""
    probability = np.asarray(probability, dtype=np.float64)
    place = np.minimum((probability * bins).astype(np.intp), bins - 1)
    return float(np.abs(np.bincount(place, probability - np.asarray(outcome, dtype=np.float64))).sum() / len(place))
