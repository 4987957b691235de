"""Measuring out-of-sample scores: with intervals, against baselines, by reading capacity, and for tradability."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from tapeline.stats import ranking
from tapeline.stats.arrays import Flags, Floats, Ints
from tapeline.stats.bootstrap import cluster_counts, percentile_interval
from tapeline.stats.nested import Mapper
from tapeline.triage.feature import computed
from tapeline.warehouse.tables.triage import CALIBRATORS, FAMILIES

Row = dict[str, Any]
TOP = 5
CAPACITIES = (1, 2, 3, 5, 10, 20)
TIMINGS = ("before the open", "during market hours", "after the close", "market closed", "time unknown")

MODEL = {"model": pl.col("score")}
BASELINES = {
    "random": pl.lit(0),  # one tie, which the metrics share out as the mean over all orders
    "earliest first": -pl.col("known_at").rank().over("entry_date").cast(pl.Int64),
    "Item 2.02 first": pl.col("is_earnings"),
    "perfect foresight": pl.col("material"),
}


def resolved(scores: pl.DataFrame, label: str = "material") -> pl.DataFrame:
    """The filings whose label is known, with it as `material`, and `day` numbering their entry days."""
    known = scores.drop_nulls(label).sort("entry_date", "accession")
    return known.with_columns(material=label, day=pl.col("entry_date").rank("dense").cast(pl.Int64) - 1)


def compare(
    rows: pl.DataFrame,
    scorers: Mapping[str, pl.Expr | str],
    draws: int,
    mapper: Mapper = map,
    *,
    as_probabilities: bool = False,
) -> Iterator[Row]:
    """Each scorer's metrics on `resolved` rows, and their differences from the first's, on the same draws of days."""
    if rows.is_empty():
        return
    outcome, day = rows["material"].to_numpy(), rows["day"].to_numpy()
    sizes = np.bincount(day)
    # The first draw is the sample itself.
    counts = np.vstack([np.ones_like(sizes), cluster_counts(len(sizes), draws)])
    reference: Mapping[str, Floats] = {}
    resample = partial(_in_every_draw, outcome, day, counts, as_probabilities)
    for name, metrics in zip(scorers, mapper(resample, [computed(rows, s) for s in scorers.values()]), strict=True):
        for metric, values in metrics.items():
            difference = values - reference[metric] if reference else np.array([np.nan])
            yield {"name": name, "metric": metric, "events": len(rows)} | dict(
                zip(
                    ("value", "ci_low", "ci_high", "difference", "difference_low", "difference_high"),
                    (*_estimate(values), *_estimate(difference)),
                    strict=True,
                )
            )
        reference = reference or metrics


def _in_every_draw(outcome: Flags, day: Ints, counts: Ints, as_probabilities: bool, score: Floats) -> dict[str, Floats]:
    metrics = vars(ranking.ranking_draws(outcome, score, day, counts)) | {
        f"precision_at_{TOP}": ranking.mean_draws(ranking.daily_precision(outcome, score, day, TOP), counts)
    }
    if as_probabilities:
        metrics["brier"] = counts @ np.bincount(day, (score - outcome) ** 2) / (counts @ np.bincount(day))
        metrics["calibration_error"] = np.array([ranking.calibration_error(outcome, score)])
    return metrics


def _estimate(values: Floats) -> tuple[float, float, float]:
    low, high = (np.nan, np.nan) if np.isnan(values[1:]).all() else percentile_interval(values[1:])
    return values[0], low, high


def comparisons(rows: pl.DataFrame, draws: int, mapper: Mapper = map) -> Iterator[Row]:
    # The stratified dummy says "material" at random, as often as it is so.
    guesses = np.random.default_rng(0).random(len(rows)) < (rows["material"].mean() or 0)  # type: ignore[operator]
    families = {name: pl.col(f"score_{name}") for name in FAMILIES} | {"stratified_dummy": pl.lit(pl.Series(guesses))}
    calibrators = {"model": pl.col("probability")} | {name: pl.col(f"probability_{name}") for name in CALIBRATORS}
    for comparison, found in {
        "baselines": compare(rows, MODEL | BASELINES, draws, mapper),
        "families": compare(rows, MODEL | families, draws, mapper),
        "calibrators": compare(rows, calibrators, draws, mapper, as_probabilities=True),
    }.items():
        yield from ({"comparison": comparison, **row} for row in found)


def capacity(rows: pl.DataFrame, k: int) -> Row:
    outcome, day = rows["material"].to_numpy(), rows["day"].to_numpy()
    daily = [ranking.daily_precision(outcome, order, day, k) for order in (np.zeros(len(rows)), rows["score"], outcome)]
    days = int(np.isfinite(daily[0]).sum())
    random, model, ceiling = np.nanmean(daily, axis=1) if days else [np.nan] * 3
    return {
        "k": k,
        "days": days,
        "random": random,
        "model": model,
        "ceiling": ceiling,
        "lift": model / random if random else np.nan,
        "span_captured": (model - random) / (ceiling - random) if ceiling > random else np.nan,
    }


def reaction_capture(rows: pl.DataFrame) -> Iterator[Row]:
    rows = rows.filter(pl.col("gap").is_not_null(), pl.col("car") != 0)
    material = pl.col("material")
    groups = {"all": pl.lit(True), "not material": ~material, "material": material}
    groups |= {f"material, {timing}": material & (pl.col("timing") == timing) for timing in TIMINGS}
    for position, (name, chosen) in enumerate(groups.items()):
        if len(some := rows.filter(chosen)):
            share = (some["gap"] / some["car"]).median()
            yield {"filings": name, "position": position, "events": len(some), "share_in_open": share}
