"""From the labels of a filing's units to the filing's class and score."""

from collections.abc import Sequence

import polars as pl

from tapeline.instruments.rubric import Dimension

SCHEMA = pl.Schema({"event_id": pl.String(), "label": pl.String(), "position": pl.Int32(), "score": pl.Float64()})


def levels(dimension: Dimension) -> dict[str, float]:
    """What each label of an ordinal dimension scores: its name if all are numbers, and otherwise its place from 1."""
    numbers = pl.Series(dimension.values).cast(pl.Float64, strict=False)
    scores = numbers if numbers.is_finite().fill_null(False).all() else range(1, len(numbers) + 1)
    return dict(zip(dimension.values, map(float, scores), strict=True))


def filing_classes(units: pl.DataFrame, dimension: Dimension) -> pl.DataFrame:
    """SCHEMA for each filing among `units` (accession, label, words). A filing that is its own unit keeps its label.

    On a nominal dimension the class is the label that covers the most words. On an ordinal one the score is the mean
    level, weighted by words, and the class is the nearest level. A tie goes to the label that the rubric lists first.
    """
    choices = pl.DataFrame({"label": dimension.values, "level": list(levels(dimension).values())}).with_row_index(
        "position"
    )
    shares = units.group_by("label", event_id="accession").agg(pl.col("words").clip(1).sum()).join(choices, on="label")
    if dimension.kind == "nominal":
        ranked = shares.with_columns(score=None).sort(-pl.col("words").cast(pl.Int64), "position")
    else:
        mean = (pl.col("level") * pl.col("words")).sort_by("position").sum() / pl.col("words").sum()
        scores = shares.group_by("event_id").agg(score=mean)
        ranked = scores.join(choices, how="cross").sort((pl.col("score") - pl.col("level")).abs(), "position")
    return ranked.unique("event_id", keep="first").select(SCHEMA.names()).cast(SCHEMA)


def given_classes(events: pl.DataFrame, order: Sequence[str]) -> pl.DataFrame:
    """SCHEMA for events that have a label already."""
    position = pl.col("label").cast(pl.Enum(order)).to_physical()
    return events.drop_nulls("label").select("event_id", "label", position=position, score=None).cast(SCHEMA)
