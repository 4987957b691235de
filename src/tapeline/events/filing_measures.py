"""From the labels of a filing's paragraphs to numbers: each label's share of its words, and its mean level."""

import polars as pl

from tapeline.events.filing_classes import levels
from tapeline.instruments.rubric import Dimension

LEAST_LABELLED = 0.9


def mean_by_words(value: pl.Expr) -> pl.Expr:
    """Paragraphs count by their words, so that a measure does not depend on where the filer breaks them."""
    words = pl.col("words")
    labelled = words.filter(value.is_not_null()).sum()
    return pl.when(labelled >= LEAST_LABELLED * words.sum()).then((words * value).sum() / labelled)


def filing_measures(scope: pl.DataFrame, labels: pl.DataFrame, dimension: Dimension) -> pl.DataFrame:
    """accession, estimand, label, value, units and words.

    Args:
        scope: From `words_in_scope`.
        labels: unit_id and label.
    """
    units = scope.drop_nulls("unit_id").join(labels, on="unit_id", how="left").sort("unit_id")
    filings = scope.group_by("accession").agg(
        pl.sum("words"), units=pl.count("unit_id"), read=pl.col("words").filter(pl.col("unit_id").is_not_null()).sum()
    )

    def measure(estimand: str, label: str, of_unit: pl.Expr, value: pl.Expr) -> pl.DataFrame:
        rows = filings.join(units.group_by("accession").agg(mean=mean_by_words(of_unit)), on="accession", how="left")
        return rows.with_columns(estimand=pl.lit(estimand), label=pl.lit(label), value=value).drop("read", "mean")

    share = pl.when(pl.col("units") == 0).then(0.0).otherwise(pl.col("mean") * pl.col("read") / pl.col("words"))
    parts = [measure("share", name, pl.col("label") == name, share) for name in dimension.values]
    if dimension.kind == "ordinal":
        level = pl.col("label").replace_strict(levels(dimension), default=None, return_dtype=pl.Float64)
        parts.append(measure("score", "all", level, pl.col("mean")))
    return pl.concat(parts)
