"""Design-weighted agreement with 95% intervals, from a bootstrap that resamples issuers.

A frame of `pairs` has a row per unit: issuer, weight (one over its chance of being sampled), reference and label.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tapeline.instruments.rubric import Dimension
from tapeline.stats import agreement
from tapeline.stats.arrays import Floats, ratio
from tapeline.stats.bootstrap import cluster_counts, percentile_interval

BATCHES, DRAWS_PER_BATCH = 8, 250  # in batches, so that memory stays small with thousands of issuers
FEWEST_ISSUERS = 5
"""With fewer, resampling issuers gives next to no spread, so units are resampled."""
FEWEST_TO_RESAMPLE = 10
"""Agreements, and disagreements. With fewer of either, the bootstrap's intervals are too narrow."""
CONFIDENCE_BINS = 10


@dataclass(frozen=True)
class Score:
    metric: str
    value: float | None
    ci_low: float | None
    ci_high: float | None
    units: int
    """The units behind it, unweighted: the class's in the reference, or the cell's in a confusion matrix."""
    class_name: str | None = None
    predicted: str | None = None


@dataclass(frozen=True)
class Scale:
    classes: tuple[str, ...]
    is_ordinal: bool = False

    @classmethod
    def of(cls, dimension: Dimension) -> Scale:
        return cls(tuple(dimension.values), dimension.kind == "ordinal")

    def positions(self, labels: pl.Series) -> NDArray[np.int64]:
        return labels.cast(pl.Enum(self.classes)).to_physical().to_numpy().astype(np.int64)


def score(pairs: pl.DataFrame, scale: Scale, *, by_class: bool = True) -> list[Score]:
    """The summary metrics, and with `by_class` each class's and the confusion matrix. None for no pairs."""
    if pairs.is_empty():
        return []
    size = len(scale.classes)
    cells = scale.positions(pairs["reference"]) * size + scale.positions(pairs["label"])
    tables = _resampled_sums(pairs, np.arange(len(pairs)), cells, size * size).reshape(-1, size, size)
    scores = _overall(tables, pairs, lambda some: _summaries(some, scale))
    if by_class:
        counts, squares = (
            _totals(cells, w, size * size).reshape(size, size) for w in (np.ones(len(pairs)), _weights(pairs) ** 2)
        )
        scores += _by_class(tables, counts, squares, scale)
    return scores


def score_merges(pairs: pl.DataFrame, scale: Scale) -> dict[str, list[Score]]:
    """The summary metrics with each two adjacent levels of an ordinal scale taken as one."""
    if not scale.is_ordinal or len(scale.classes) < 3:
        return {}
    return {
        f"{low} + {high}": score(
            pairs.with_columns(pl.col("reference", "label").replace(high, low)),
            Scale(tuple(name for name in scale.classes if name != high), is_ordinal=True),
            by_class=False,
        )
        for low, high in pairwise(scale.classes)
    }


def score_raters(ratings: pl.DataFrame, scale: Scale) -> list[Score]:
    """Agreement among any number of raters, from a row per rating: unit_id, issuer, weight and label."""
    ratings = ratings.filter(pl.len().over("unit_id") > 1).sort("unit_id")
    if ratings.is_empty():
        return []
    units, size = ratings.unique("unit_id", keep="first", maintain_order=True), len(scale.classes)
    counts = np.zeros((len(units), size))
    np.add.at(counts, (ratings["unit_id"].rle_id().to_numpy(), scale.positions(ratings["label"])), 1)
    each = agreement.coincidences(counts).reshape(len(units), -1)
    rows, cells = each.nonzero()
    tables = _resampled_sums(units, rows, cells, size * size, each[rows, cells]).reshape(-1, size, size)

    def metrics(some: Floats) -> dict[str, Floats]:
        found = {"fleiss_kappa": agreement.fleiss_kappa(some), "agreement": agreement.observed_agreement(some)}
        return found | _alphas(some, scale)

    return _overall(tables, units, metrics)


def reliability(pairs: pl.DataFrame) -> list[dict[str, float]]:
    """For each tenth of the confidence scale that is used: the mean confidence, and the share that is right."""
    pairs = pairs.drop_nulls("confidence")
    if pairs.is_empty():
        return []
    confidence, weights = pairs["confidence"].to_numpy(), _weights(pairs)
    bins = np.clip((confidence * CONFIDENCE_BINS).astype(np.int64), 0, CONFIDENCE_BINS - 1)
    cells = 2 * bins + (pairs["reference"] == pairs["label"]).to_numpy()
    sums = _resampled_sums(pairs, np.arange(len(pairs)), cells, 2 * CONFIDENCE_BINS).reshape(-1, CONFIDENCE_BINS, 2)
    totals = sums.sum(-1)
    shares = ratio(sums[..., 1], totals)
    low, high = _share_interval(shares, totals[0], _totals(bins, weights**2, CONFIDENCE_BINS))
    stated = ratio(_totals(bins, weights * confidence, CONFIDENCE_BINS), totals[0])
    columns = {
        "share": totals[0] / len(pairs),
        "confidence": stated,
        "value": shares[0],
        "ci_low": low,
        "ci_high": high,
    }
    return [
        {"bin": int(i), "units": int(units)} | {name: float(values[i]) for name, values in columns.items()}
        for i, units in zip(*np.unique(bins, return_counts=True), strict=True)
    ]


def _weights(units: pl.DataFrame) -> Floats:
    """Scaled to sum to the sample's size, which alpha's small-sample factor expects."""
    weights = units["weight"].to_numpy()
    return weights / weights.mean()


def _totals(cells: NDArray[np.int64], amounts: Floats, size: int) -> Floats:
    return np.bincount(cells, amounts, size).astype(np.float64)


def _resampled_sums(
    units: pl.DataFrame, rows: NDArray[np.int64], cells: NDArray[np.int64], size: int, amounts: Floats | float = 1.0
) -> Floats:
    """The weighted total in each cell: for the sample, then for each draw. Shape (1 + draws, size)."""
    clusters = units["issuer"].rank("dense").to_numpy().astype(np.int64) - 1
    if clusters.max() + 1 < FEWEST_ISSUERS:
        clusters = np.arange(len(units))
    totals = np.zeros((clusters.max() + 1, size))
    np.add.at(totals, (clusters[rows], cells), _weights(units)[rows] * amounts)
    draws = [cluster_counts(len(totals), DRAWS_PER_BATCH, seed) @ totals for seed in range(BATCHES)]
    return np.vstack([totals.sum(0), *draws])


def _summaries(tables: Floats, scale: Scale) -> dict[str, Floats]:
    metrics = {
        "macro_precision": agreement.macro(agreement.precision(tables), tables),
        "macro_recall": agreement.macro(agreement.recall(tables), tables),
        "macro_f1": agreement.macro(agreement.f1(tables), tables),
        "weighted_f1": agreement.weighted_f1(tables),
        "kappa": agreement.kappa(tables),
        "agreement": agreement.observed_agreement(tables),
    }
    if scale.is_ordinal:
        metrics["weighted_kappa"] = agreement.kappa(tables, "quadratic")
        metrics["linear_weighted_kappa"] = agreement.kappa(tables, "linear")
    return metrics | _alphas(agreement.coincidences_of_two(tables), scale)


def _alphas(coincidence: Floats, scale: Scale) -> dict[str, Floats]:
    nominal = agreement.alpha(coincidence)
    if scale.is_ordinal:
        return {"alpha": agreement.alpha(coincidence, "ordinal"), "nominal_alpha": nominal}
    return {"alpha": nominal}


def _overall(tables: Floats, units: pl.DataFrame, metrics: Callable[[Floats], Mapping[str, Floats]]) -> list[Score]:
    """Each metric with the bootstrap's interval, widened to take in its values on `_limiting_tables`."""
    limits = metrics(_limiting_tables(tables[0], len(units) ** 2 / (_weights(units) ** 2).sum()))
    scores = []
    for name, values in metrics(tables).items():
        ends = np.concatenate([_interval(values), limits[name]])
        scores.append(
            Score(name, *_numbers(values[0], float(np.fmin.reduce(ends)), float(np.fmax.reduce(ends))), len(units))
        )
    return scores


def _limiting_tables(table: Floats, effective_units: float) -> Floats:
    """The table with its agreement moved to each end of Wilson's interval; none if the bootstrap has enough to go on.

    No resampling of ten agreements finds a disagreement. Agreement is lowered by mixing in the errors that were seen,
    and one more spread as chance would spread it, and raised by mixing in a table without errors.
    """
    share = float(agreement.observed_agreement(table))
    if effective_units * min(share, 1 - share) >= FEWEST_TO_RESAMPLE:
        return np.empty((0, *table.shape))
    shares, is_wrong = table / table.sum(), 1 - np.eye(len(table))
    classes = shares.sum(1)
    by_chance = is_wrong * np.outer(classes, classes if (classes > 0).sum() > 1 else np.ones(len(table)))
    errors = is_wrong * effective_units * shares + by_chance / by_chance.sum()
    low, high = agreement.wilson_interval(share, effective_units)
    down, up = 1 - low / share if share else 0, (high - share) / (1 - share) if share < 1 else 0
    mixed = [(1 - down) * shares + down * errors / errors.sum(), (1 - up) * shares + up * np.diag(classes)]
    return table.sum() * np.stack(mixed)


def _by_class(tables: Floats, counts: Floats, squares: Floats, scale: Scale) -> Iterator[Score]:
    sample, support = tables[0], counts.sum(1)
    precision, recall = agreement.precision(tables), agreement.recall(tables)
    # F1 is 2J / (1 + J), where J is the share of hits among the units that either side puts in the class.
    either, either_squares = (table.sum(0) + table.sum(1) - table.diagonal() for table in (sample, squares))
    f1 = agreement.f1(tables)
    overlap = _share_interval(f1 / (2 - f1), either, either_squares)
    metrics = {
        "precision": (precision[0], _share_interval(precision, sample.sum(0), squares.sum(0))),
        "recall": (recall[0], _share_interval(recall, sample.sum(1), squares.sum(1))),
        "f1": (f1[0], 2 * overlap / (1 + overlap)),
    }
    shares = ratio(tables, tables.sum(-1, keepdims=True))
    bounds = _share_interval(shares, sample.sum(1, keepdims=True), squares.sum(1, keepdims=True))
    for i, name in enumerate(scale.classes):
        for metric, (values, ends) in metrics.items():
            yield Score(metric, *_numbers(values[i], *ends[:, i]), int(support[i]), name)
        for j, predicted in enumerate(scale.classes):
            yield Score("confusion", *_numbers(shares[0, i, j], *bounds[:, i, j]), int(counts[i, j]), name, predicted)


def _share_interval(shares: Floats, weight: Floats, squared_weight: Floats) -> Floats:
    """The bootstrap's interval, widened to Wilson's on Kish's effective sample size where that is wider.

    No resampling of five hits out of five finds a miss, so the bootstrap alone would claim certainty.
    """
    resampled, wilson = _interval(shares), agreement.wilson_interval(shares[0], ratio(weight**2, squared_weight))
    return np.stack([np.fmin(resampled[0], wilson[0]), np.fmax(resampled[1], wilson[1])])


def _interval(values: Floats) -> Floats:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # undefined in every draw
        return percentile_interval(values[1:])


def _numbers(value: float, low: float, high: float) -> tuple[float | None, float | None, float | None]:
    # Rounded, because the last bits of a matrix product depend on the processor and its threads.
    value, low, high = (round(float(number), 12) for number in (value, low, high))
    return (None, None, None) if np.isnan(value) else (value, low, high)


def overall(scores: Sequence[Score]) -> dict[str, Score]:
    """The scores that are not of one class, by metric."""
    return {found.metric: found for found in scores if found.class_name is None}
