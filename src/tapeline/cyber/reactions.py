"""Each incident 8-K, with its abnormal return and the Item 1C that the market had seen before it."""

import polars as pl

from tapeline.warehouse.tables.cyber import REACTIONS, WINDOW

FOLLOW_UP_DAYS = 90
# The 10-K is public before day -1 whatever the holidays, and is the issuer's latest or nearly so.
AGE_OF_10K = (7, 550)


def incident_reactions(reports: pl.DataFrame, scores: pl.DataFrame) -> pl.DataFrame:
    """The rows of `incident_reactions`.

    Args:
        reports: A row for each 8-K: accession, cik, filing_date, harms, is_material, car, and why it has no car.
        scores: The rows of `cyber_scores` that are not left out.
    """
    filed = pl.col("filing_date")
    earlier = scores.drop_nulls("filing_date").select("cik", annual_accession="accession", annual_date=filed)
    rows = (
        reports.sort("filing_date", "accession")
        .with_columns(known_by=filed - pl.duration(days=AGE_OF_10K[0]), since_last=filed.diff().over("cik"))
        .join_asof(
            earlier.sort("annual_date", "annual_accession"),
            left_on="known_by",
            right_on="annual_date",
            by="cik",
            tolerance=f"{AGE_OF_10K[1] - AGE_OF_10K[0]}d",
            check_sortedness=False,
        )
    )
    reason = (
        pl.when(pl.col("since_last") <= pl.duration(days=FOLLOW_UP_DAYS))
        .then(pl.lit(f"It follows another report within {FOLLOW_UP_DAYS} days"))
        .when(pl.col("car").is_null())
        .then(pl.col("no_car").fill_null(f"[event_study] windows lacks {list(WINDOW)}"))
        .when(pl.col("annual_accession").is_null())
        .then(pl.lit("No earlier Item 1C"))
    )
    severity = pl.col("harms").list.len() + pl.col("is_material")
    return rows.with_columns(severity=severity, reason=reason).select(REACTIONS.names)
