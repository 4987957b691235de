"""A dimension's class means, class shares and mean score, corrected for label error by a gold sample."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from tapeline.events.filing_classes import levels
from tapeline.instruments.rubric import Dimension
from tapeline.settings.event_study import EventStudy
from tapeline.stats.arrays import Floats
from tapeline.stats.correction import Ratio, correct
from tapeline.stats.regression import codes, indicators

FEWEST_GOLD = 20
"""Below this many gold units in a class, intervals cover too seldom: docs/event-study.md gives the figures."""


@dataclass(frozen=True)
class GoldSet:
    name: str
    sample: pl.DataFrame
    """The test split: unit_id, gold (the label), source_kind and probability."""
    frame: pl.Series
    """The units of which it is a probability sample."""


def corrected_estimates(
    units: pl.DataFrame, gold_sets: list[GoldSet], dimension: Dimension, rules: EventStudy
) -> Iterator[pl.DataFrame]:
    """`units` has unit_id, label, words, issuer, and its filing's event_id, security, day0 and car, which may be null.

    Which filings of an issuer-day share a true class is unknown, so each takes an equal part of the day's weight, and a
    paragraph takes the part of its filing's that its words are. Shares and scores count every unit alike.
    """
    words = pl.col("words").clip(1)
    priced = units.drop_nulls("car").with_columns(
        weight=words / words.sum().over("event_id") / pl.col("event_id").n_unique().over("security", "day0"),
        issuer="security",
        abs_car=pl.col("car").abs(),
    )
    wanted = {"car": rules.car_margin, "abs_car": rules.car_margin, "share": rules.share_margin}
    for estimand, margin in (wanted | {"score": rules.score_margin} if dimension.kind == "ordinal" else wanted).items():
        population = priced if estimand in ("car", "abs_car") else units
        if population.height:
            yield _estimates(population, estimand, margin, gold_sets, dimension)


def _estimates(
    units: pl.DataFrame, estimand: str, margin: float, gold_sets: list[GoldSet], dimension: Dimension
) -> pl.DataFrame:
    def ratio(rows: pl.DataFrame, member: Floats) -> Ratio:
        if estimand == "score":
            return Ratio(member @ np.array([[level] for level in levels(dimension).values()]), np.ones((len(rows), 1)))
        if estimand == "share":
            return Ratio(member, np.ones(member.shape))
        weighted = member * rows.select("weight").to_numpy()
        return Ratio(weighted * rows.select(estimand).to_numpy(), weighted)

    def members(labels: pl.Series) -> Floats:
        return indicators(labels.cast(pl.Enum(dimension.values)).to_physical().to_numpy(), len(dimension.values))

    name, gold, refusal = _usable_gold(units.with_row_index(), gold_sets)
    predicted, true = members(units["label"]), members(gold["gold"])
    cluster = codes(units["issuer"].rank("dense"))
    found = correct(
        ratio(units, predicted), ratio(gold, true), gold["index"].to_numpy(), gold["probability"].to_numpy(), cluster
    )

    def count(member: Floats) -> Floats:
        return member.sum(axis=(0, 1) if estimand == "score" else 0).reshape(-1)

    reason = pl.coalesce(
        pl.lit(refusal, pl.String),
        pl.when(pl.col("gold_units") < FEWEST_GOLD).then(
            pl.lit(f"The gold sample has fewer than {FEWEST_GOLD} of them.")
        ),
        pl.when(pl.Series(np.isnan(found.corrected.se))).then(
            pl.lit("Its gold units are from one issuer, or never vary.")
        ),
    )
    labels = ["all"] if estimand == "score" else dimension.values
    shared = pl.DataFrame({"label": labels, "units": count(predicted), "gold_units": count(true)}).with_columns(
        estimand=pl.lit(estimand),
        gold_set=pl.lit(name, pl.String),
        gold_source=pl.lit(", ".join(gold["source_kind"].unique().sort()) or None, pl.String),
        wanted_margin=margin,
        reason=reason,
    )
    is_given = shared["reason"].is_null().to_numpy()

    def given(values: Floats) -> Floats:
        return np.where(is_given, values, np.nan)

    shared = shared.with_columns(tuning=given(found.tuning), gold_needed=given(found.gold_needed(margin)))
    columns = {"naive": found.naive.columns()} | {
        method: {column: given(values) for column, values in estimates.columns().items()}
        for method, estimates in (("gold_only", found.gold_only), ("corrected", found.corrected))
    }
    return pl.concat(shared.with_columns(method=pl.lit(method), **own) for method, own in columns.items()).fill_nan(
        None
    )


def _usable_gold(units: pl.DataFrame, gold_sets: list[GoldSet]) -> tuple[str | None, pl.DataFrame, str | None]:
    """The largest probability sample of `units`: its name and its units, or no units and the reason."""
    outside = {gold.name: (~units["unit_id"].is_in(gold.frame.implode())).sum() for gold in gold_sets}
    samples = {
        g.name: units.join(g.sample, on="unit_id", maintain_order="left") for g in gold_sets if not outside[g.name]
    }
    if samples:
        name = max(samples, key=lambda name: samples[name].height)
        return name, samples[name], None
    reason = "There is no gold set with a test split."
    if gold_sets:
        name = min(outside, key=outside.__getitem__)
        reason = (
            f"The gold set {name} is not a finished probability sample of these units."
            if outside[name] == units.height
            else f"The gold set {name} was drawn without {outside[name]:,} of these units; draw a new one."
        )
    nothing = pl.DataFrame(schema={"gold": pl.String, "source_kind": pl.String, "probability": pl.Float64})
    return None, units.clear().hstack(nothing), reason
