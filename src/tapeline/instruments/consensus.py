"""From several annotators' labels to one: agreement, else a majority of judges, else no label (Ma et al. 2026)."""

from collections.abc import Sequence

import polars as pl


def consensus(
    votes: pl.DataFrame,
    verdicts: pl.DataFrame | None = None,
    judges: int = 0,
    by: Sequence[str] = ("unit_id", "dimension"),
) -> pl.DataFrame:
    """Decide each group of `by`, giving its label, confidence, source and agreement.

    `votes` has a row (annotator, label, confidence) for each annotator that was asked; the label is null where its
    reply was unusable. `verdicts` has the same for the panel of `judges`, whose majority is one of the whole panel.

    The agreement is `consensus` when all annotators gave one label, and `judged` when a majority of judges did. It is
    `single` when one annotator was asked, or only one answered and there are no judges. Otherwise the label is null:
    `disputed` if any model gave a label, and `failed` if none did. A dissenting judge counts as a confidence of 0.
    """
    by = list(by)
    first = (
        votes.sort("annotator")
        .group_by(by)
        .agg(
            asked=pl.len(),
            given=pl.col("label").count(),
            is_agreed=pl.col("label").min() == pl.col("label").max(),
            label=pl.col("label").min(),
            confidence=pl.col("confidence").mean(),
            source=pl.col("annotator").filter(pl.col("label").is_not_null()),
        )
    )
    cast = (votes.clear() if verdicts is None else verdicts).drop_nulls("label")
    leading = (
        cast.sort("annotator")
        .group_by(*by, "label")
        .agg(backers=pl.len(), confidence=pl.col("confidence").mean() * pl.len() / max(judges, 1), source="annotator")
        .sort("backers")
        .unique(by, keep="last")
    )
    stands = pl.col("is_agreed") & ((pl.col("given") == pl.col("asked")) | (judges == 0))
    has_majority = 2 * pl.col("backers") > judges

    def decided(name: str) -> pl.Expr:
        return pl.when(stands).then(name).when(has_majority).then(f"{name}_judged").alias(name)

    agreement = (
        pl.when(stands)
        .then(pl.when(pl.col("given") > 1).then(pl.lit("consensus")).otherwise(pl.lit("single")))
        .when(has_majority)
        .then(pl.lit("judged"))
        .when((pl.col("given") > 0) | (pl.col("backers") > 0))
        .then(pl.lit("disputed"))
        .otherwise(pl.lit("failed"))
    )
    return (
        first.join(leading, on=by, how="left", suffix="_judged")
        .select(
            *by,
            decided("label"),
            decided("confidence").round(6),
            decided("source").list.join(", "),
            agreement=agreement,
        )
        .sort(by)
    )
