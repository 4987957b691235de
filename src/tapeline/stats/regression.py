"""Least squares with clustered errors that hold with few clusters.

The errors are CR2 with Satterthwaite's degrees of freedom (Bell and McCaffrey 2002), in the form that allows fixed
effects (Pustejovsky and Tipton 2018).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from tapeline.stats.arrays import Floats, Ints

ZERO = 1e-9


@dataclass(frozen=True)
class Estimates:
    """Arrays of one shape. An estimate that the data cannot give is NaN, and so is an error."""

    value: Floats
    se: Floats
    df: Floats

    @property
    def p_value(self) -> Floats:
        """Two-sided, against zero."""
        return two_sided(self.value / self.se, self.df)

    def margin(self, level: float = 0.95) -> Floats:
        return stdtrit(self.df, (1 + level) / 2) * self.se

    def columns(self) -> dict[str, Floats]:
        """Flat columns for a table, with the 95% interval."""
        low, high = self.value - self.margin(), self.value + self.margin()
        named = {"estimate": self.value, "se": self.se, "df": self.df, "ci_low": low, "ci_high": high}
        return {name: values.ravel() for name, values in (named | {"p_value": self.p_value}).items()}


def two_sided(t: ArrayLike, df: ArrayLike) -> Floats:
    return 2 * stdtr(df, -np.abs(np.asarray(t)))


def codes(*labels: ArrayLike) -> Ints:
    """Numbers from 0 for the distinct combinations of integer `labels`."""
    arrays = [np.asarray(label, dtype=np.int64) for label in labels]
    shifted = [label - label.min(initial=0) for label in arrays]
    flat = np.asarray(np.ravel_multi_index(shifted, [int(label.max(initial=0)) + 1 for label in shifted]))
    if flat.max(initial=0) > 8 * len(flat):
        return np.unique(flat, return_inverse=True)[1]
    return (np.cumsum(np.bincount(flat) > 0) - 1)[flat]


def indicators(group: Ints, groups: int) -> Floats:
    return np.eye(groups)[group]


def within(values: Floats, group: Ints) -> Floats:
    """Each column less its group's mean. This absorbs fixed effects exactly if the groups are also the clusters."""
    sizes = np.bincount(group)
    return values - np.column_stack([np.bincount(group, column) / sizes for column in values.T])[group]


def within_both(values: Floats, first: Ints, second: Ints) -> Floats:
    """Each column's residual from two sets of fixed effects (Frisch, Waugh and Lovell). `second` has few groups."""
    from scipy.sparse import coo_array

    counts = coo_array((np.ones(len(first)), (first, second))).tocsr()
    gram = np.diag(counts.sum(axis=0)) - (counts.T @ (counts / counts.sum(axis=1)[:, None])).toarray()
    sums = np.column_stack([np.bincount(second, column) for column in within(values, first).T])
    return within(values - np.linalg.lstsq(gram, sums, rcond=ZERO)[0][second], first)


def regress(x: Floats, y: Floats, clusters: Sequence[Ints], contrasts: Floats | None = None) -> Estimates:
    """Regress each column of `y` on `x`, which may be collinear. The result has the shape (contrasts, columns of y).

    Args:
        clusters: One clustering, or two. Two-way variance is V1 + V2 - V12 (Cameron, Gelbach and Miller 2011), but
            never less than either one-way variance, and it takes the smaller degrees of freedom.
        contrasts: A row for each combination of coefficients to estimate; by default, each coefficient.
    """
    contrasts = np.eye(x.shape[1]) if contrasts is None else contrasts
    gram = x.T @ x
    scale = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
    values, vectors = np.linalg.eigh(gram / np.outer(scale, scale))
    spans = values > ZERO
    is_estimable = np.abs(contrasts / scale @ vectors[:, ~spans]).max(axis=1, initial=0) < 1e-7
    # x @ whiten has orthonormal columns, so the hat matrix is q q' and each contrast is loadings' q' y.
    whiten = vectors[:, spans] / np.sqrt(values[spans]) / scale[:, None]
    q, loadings = x @ whiten, (contrasts @ whiten).T
    fitted = q.T @ y
    residuals = y - q @ fitted

    variance, df = _cr2(q, residuals, loadings, clusters[0])
    if len(clusters) == 2:
        second, second_df = _cr2(q, residuals, loadings, clusters[1])
        both = variance + second - _cr2(q, residuals, loadings, codes(*clusters))[0]
        variance, df = np.maximum(both, np.maximum(variance, second)), np.minimum(df, second_df)
    value = np.where(is_estimable[:, None], loadings.T @ fitted, np.nan)
    has_error = is_estimable[:, None] & (variance > ZERO**2 * np.square(y).sum(axis=0) / max(len(y), 1) ** 2)
    return Estimates(value, np.sqrt(np.where(has_error, variance, np.nan)), np.where(has_error, df[:, None], np.nan))


def _cr2(q: Floats, residuals: Floats, loadings: Floats, cluster: Ints) -> tuple[Floats, Floats]:
    """Variances, shape (contrasts, outcomes), and degrees of freedom, shape (contrasts,).

    Cluster g weighs its residuals by w = (I - q_g q_g')^(-1/2) q_g l. The variance is the sum of the squares of these
    sums, a quadratic form whose matrix is diag(w'w) - B B' with rows b = q_g' w. Only its traces are needed.
    """
    size, contrasts = loadings.shape
    variance = np.zeros((contrasts, residuals.shape[1]))
    trace, trace_of_square = np.zeros(contrasts), np.zeros(contrasts)
    cross = np.zeros((contrasts, size, size))
    for rows in _clusters_by_size(cluster):
        own = q.take(rows, axis=0)
        turned, errors = own.transpose(0, 2, 1), residuals.take(rows, axis=0)
        if rows.shape[1] < size:
            weights = _inverse_root(own @ turned) @ (own @ loadings)
            b, d, sums = turned @ weights, np.square(weights).sum(axis=1), weights.transpose(0, 2, 1) @ errors
        else:  # the same, from the smaller of q_g q_g' and q_g' q_g
            gram = turned @ own
            adjusted = _inverse_root(gram) @ loadings
            b = gram @ adjusted
            d, sums = (adjusted * b).sum(axis=1), adjusted.transpose(0, 2, 1) @ (turned @ errors)
        variance += np.square(sums).sum(axis=0)
        lengths = np.square(b).sum(axis=1)
        trace += (d - lengths).sum(axis=0)
        trace_of_square += (d * (d - 2 * lengths)).sum(axis=0)
        by_contrast = np.ascontiguousarray(b.transpose(2, 0, 1))
        cross += by_contrast.transpose(0, 2, 1) @ by_contrast
    # What one cluster alone determines, such as a month with one firm, leaves no residual. CR2 then falls short of the
    # true variance by the ratio below, which is otherwise 1.
    whole = np.square(loadings).sum(axis=0)
    trace = np.where(trace > ZERO * whole, trace, np.nan)
    return variance * (whole / trace)[:, None], trace**2 / (trace_of_square + np.square(cross).sum(axis=(1, 2)))


def _inverse_root(hat: Floats) -> Floats:
    """(I - hat)^(-1/2) for each matrix, as a pseudo-inverse."""
    values, vectors = np.linalg.eigh(hat)
    roots = np.where(values < 1 - ZERO, np.maximum(1 - values, ZERO) ** -0.5, 0)
    return (vectors * roots[:, None, :]) @ vectors.transpose(0, 2, 1)


def _clusters_by_size(cluster: Ints) -> Iterator[Ints]:
    """Row numbers of shape (clusters, size) for each size of cluster, so that equal clusters are handled at once."""
    sizes = np.bincount(cluster)
    order = np.argsort(cluster.astype(np.min_scalar_type(len(sizes))), kind="stable")  # narrow keys sort by radix
    starts = np.cumsum(sizes) - sizes
    for size in np.unique(sizes[sizes > 0]):
        yield order[starts[sizes == size][:, None] + np.arange(size)]
