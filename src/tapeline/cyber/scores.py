"""A score for each Item 1C, from its paragraphs' labels and its words."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tapeline.events.filing_measures import mean_by_words
from tapeline.market.industries import industry
from tapeline.stats.similarity import cosines_to_median, paired_cosines, tfidf
from tapeline.warehouse.tables.cyber import CATEGORIES, SCORES, SHARES

MIN_PEERS = 5


def filing_scores(filings: pl.DataFrame, units: pl.DataFrame, regulated: Sequence[tuple[int, int]]) -> pl.DataFrame:
    """The rows of `cyber_scores`.

    Args:
        filings: The 10-Ks, with their facts, their benchmarks, and the status and text of Item 1C.
        units: Each paragraph's accession, words, category and specificity. A label that is missing is null.
    """
    sic = pl.col("sic").cast(pl.Int32, strict=False)
    in_range = pl.any_horizontal(pl.lit(False), *(sic.is_between(*ends) for ends in regulated))
    rows = filings.join(_from_labels(units), on="accession", how="left").sort(
        "filing_date", "accession", nulls_last=True
    )
    is_present = pl.col("status") == "present"
    reason = (
        pl.when(pl.col("cik").is_null())
        .then(pl.lit("The issuer is unknown"))
        .when(~is_present)
        .then(pl.format("Item 1C is {}", pl.col("status").str.replace("_", " ")))
        # The first is what the market saw; an amendment may have been written with hindsight.
        .when(is_present.cum_sum().over("cik", "fiscal_year") > 1)
        .then(pl.lit("An earlier 10-K for the year has an Item 1C"))
    )
    rows = rows.with_columns(
        reason=reason,
        industry=industry(sic),
        is_regulated=pl.when(sic.is_not_null()).then(in_range),
    )
    kept = rows.filter(pl.col("reason").is_null())
    years = [_against_others(kept, year) for year in kept["fiscal_year"].unique().sort()]
    left_out = rows.drop_nulls("reason").drop("specificity", *SHARES)
    return pl.concat([SCORES.frame(), *years, left_out], how="diagonal_relaxed").select(SCORES.names)


def _from_labels(units: pl.DataFrame) -> pl.DataFrame:
    return units.group_by("accession").agg(
        *(
            mean_by_words(pl.col("category") == name).alias(share)
            for name, share in zip(CATEGORIES, SHARES, strict=True)
        ),
        specificity=mean_by_words(pl.col("specificity").cast(pl.Int32, strict=False)),
        paragraphs=pl.len(),
    )


def _against_others(kept: pl.DataFrame, year: int) -> pl.DataFrame:
    """One fiscal year's filings, beside their peers and their own of the year before. No later year's text is used."""
    now, before = kept.filter(fiscal_year=year), kept.filter(fiscal_year=year - 1)
    vectors = tfidf([*now["text"], *before["text"]])
    earlier = before.with_row_index("row", now.height).select("cik", "row", "specificity", *SHARES)
    now = now.join(earlier, on="cik", how="left", suffix="_before", maintain_order="left")
    similarity, has_earlier = np.full(now.height, np.nan), np.flatnonzero(now["row"].is_not_null())
    similarity[has_earlier] = paired_cosines(vectors[has_earlier], vectors[now["row"].drop_nulls().to_numpy()])

    boilerplate, peers = np.full(now.height, np.nan), np.full(now.height, None)
    for grouping in (
        pl.lit("all issuers"),
        pl.col("industry"),
        "SIC " + pl.col("sic").str.head(2),
    ):  # the narrowest wins
        groups = now.with_row_index("place").with_columns(group=grouping).drop_nulls("group")
        for name, members in groups.group_by("group").agg("place").iter_rows():
            if len(members) > MIN_PEERS:
                boilerplate[members], peers[members] = cosines_to_median(vectors[members]), name
    moved = [(pl.col(share) - pl.col(f"{share}_before")).abs() for share in SHARES]
    return now.with_columns(
        specificity_change=pl.col("specificity") - pl.col("specificity_before"),
        category_shift=pl.sum_horizontal(moved, ignore_nulls=False) / 2,
        similarity_to_prior=pl.Series(similarity, nan_to_null=True),
        boilerplate=pl.Series(boilerplate, nan_to_null=True),
        peer_group=pl.Series(peers.tolist(), dtype=pl.String),
    )
