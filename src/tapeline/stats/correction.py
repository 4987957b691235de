"""Estimates that a gold sample corrects for label error.

This is design-based supervised learning (Egami, Hinck, Stewart and Wei 2023). Each estimand is a ratio of sums in which
the label may appear above and below, so it solves sum(numerator - b * denominator) = 0. The gold units, weighted by one
over their inclusion probability, give that moment without bias whatever the labels' errors depend on. The same moment
under the predicted labels, which every unit has, measures the luck of the draw and is taken out. How much of it is
taken out is tuned to minimise the variance, as in PPI++ (Angelopoulos, Duchi and Zrnic 2023): none, for useless labels.
"""

from dataclasses import dataclass

import numpy as np

from tapeline.stats.arrays import Floats, Ints
from tapeline.stats.regression import Estimates


@dataclass(frozen=True)
class Ratio:
    """Terms of shape (units, estimands). A class's mean outcome is (indicator * outcome, indicator)."""

    numerator: Floats
    denominator: Floats


@dataclass(frozen=True)
class Correction:
    naive: Estimates
    gold_only: Estimates
    corrected: Estimates
    tuning: Floats
    """PPI++'s lambda, from 0 (the gold units alone) to 1."""
    label_variance: Floats
    """What label error adds to the variance when half of the units are gold."""
    units: int

    def gold_needed(self, margin: float | Floats) -> Floats:
        """The simple random gold sample that gives a 95% interval this half-width; NaN if even a census would not.

        A sample of n of the N units has the variance of a census, for which the naive one stands, plus label_variance
        times (N / n - 1).
        """
        spare = (margin * self.naive.se / self.naive.margin()) ** 2 - self.naive.se**2
        return np.ceil(self.units / (1 + np.where(spare > 0, spare, np.nan) / np.maximum(self.label_variance, 1e-300)))


def correct(predicted: Ratio, gold: Ratio, gold_rows: Ints, probability: Floats, cluster: Ints) -> Correction:
    """`predicted` and `cluster` cover every unit; `gold` and `probability` cover the units `gold_rows`.

    Errors come from the jackknife over clusters, which repeats the tuning and holds with few clusters.
    """
    clusters, gold_cluster = int(cluster.max()) + 1, cluster[gold_rows]
    weight = 1 / probability[:, None]

    def sums(terms: Floats, of: Ints = gold_cluster) -> Floats:
        """Row 0 is the total, and each further row leaves one cluster out."""
        own = np.column_stack([np.bincount(of, column, clusters) for column in terms.T])
        return own.sum(axis=0) - np.pad(own, [(1, 0), (0, 0)])

    naive = _divided(sums(predicted.numerator, cluster), sums(predicted.denominator, cluster))
    gold_size = sums(weight * gold.denominator)
    gold_only = _divided(sums(weight * gold.numerator), gold_size)

    # A class that no unit was given has no naive estimate, and its predicted moment is zero.
    centre = np.nan_to_num(naive)
    top, bottom = predicted.numerator[gold_rows], predicted.denominator[gold_rows]
    luck = sums(weight * top) - centre * sums(weight * bottom)
    true_moment, moment = gold.numerator - gold_only[0] * gold.denominator, top - centre[0] * bottom
    spread = weight * (weight - 1)  # the design variance of a weighted unit
    tuning = np.nan_to_num(_divided(sums(spread * true_moment * moment), sums(spread * moment**2))).clip(0, 1)
    corrected = gold_only - tuning * _divided(luck, gold_size)

    gold_df = _degrees_of_freedom(weight * gold.denominator, gold_cluster)
    unexplained = (weight * (true_moment - tuning[0] * moment) ** 2).sum(axis=0)
    return Correction(
        _jackknife(naive, _degrees_of_freedom(predicted.denominator, cluster)),
        _jackknife(gold_only, gold_df),
        _jackknife(corrected, gold_df),
        tuning[0],
        _divided(unexplained, gold_size[0] ** 2),
        len(cluster),
    )


def _divided(top: Floats, bottom: Floats) -> Floats:
    """NaN where the denominator is nothing but the rounding that a total less its parts leaves."""
    return top / np.where(bottom > 1e-12 * bottom.max(axis=0), bottom, np.nan)


def _jackknife(estimates: Floats, df: Floats) -> Estimates:
    clusters = len(estimates) - 1
    variance = np.square(estimates[1:] - estimates[0]).sum(axis=0) * (clusters - 1) / clusters
    has_error = (df > 0) & (variance > 0)
    return Estimates(estimates[0], np.sqrt(np.where(has_error, variance, np.nan)), np.where(has_error, df, np.nan))


def _degrees_of_freedom(weights: Floats, cluster: Ints) -> Floats:
    """One fewer than the effective number of clusters, which falls as their weights grow unequal."""
    sizes = np.column_stack([np.bincount(cluster, column**2, 1) for column in weights.T])
    return np.round(sizes.sum(axis=0) ** 2 / np.square(sizes).sum(axis=0).clip(1e-300) - 1, 9)
