"""The category labels beside the filer's own `cyd:` tags, which no model of ours had a hand in."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from tapeline.cyber.estimation import FEWEST_ON_A_SIDE
from tapeline.stats.agreement import kappa
from tapeline.stats.bootstrap import cluster_counts, percentile_interval
from tapeline.stats.regression import codes
from tapeline.warehouse.tables.cyber import TAG_AGREEMENT

DRAWS = 1000

# A subject's categories, and a pattern for its text blocks. Blocks nest and overlap, so each subject is a yes or no.
SUBJECTS = {
    "Board oversight": (["board_governance"], "BoardOfDirectorsOversight|BoardCommitteeOrSubcommittee"),
    "Management's role": (
        ["management_role"],
        "RoleOfManagement|ManagementPositions|ManagementExpertise|ProcessForInformingManagement",
    ),
    "Risk processes, with third parties": (["risk_management_process", "third_party_risk"], "ManagementProcesses"),
    "Material effect": (["strategy_integration"], "MateriallyAffected"),
}


def tag_agreement(units: pl.DataFrame) -> pl.DataFrame:
    """`units` has a paragraph's accession, cik, category and cyd_tags, and its filing's cyd_third_party_oversight."""
    pairs = _pairs(units.drop_nulls("category"))
    return TAG_AGREEMENT.frame(
        {"position": position, "subject": subject, "unit": unit, **_agreement(rows)}
        for position, (subject, unit, rows) in enumerate(pairs)
    )


def _pairs(units: pl.DataFrame) -> Iterator[tuple[str, str, pl.DataFrame]]:
    for subject, (categories, blocks) in SUBJECTS.items():
        rows = units.with_columns(
            is_tagged=pl.col("cyd_tags").list.join(" ").str.contains(blocks).fill_null(False),
            is_labelled=pl.col("category").is_in(categories),
        )
        # A filer that never uses a tag has not said that no paragraph deserves it.
        yield subject, "paragraphs", rows.filter(pl.col("is_tagged").any().over("accession"))
    # The taxonomy has only a flag for the oversight of third parties.
    flags = units.group_by("accession", "cik", is_tagged="cyd_third_party_oversight").agg(
        is_labelled=(pl.col("category") == "third_party_risk").any()
    )
    yield "Oversight of third parties", "filings", flags.drop_nulls("is_tagged")


def _agreement(rows: pl.DataFrame) -> dict[str, Any]:
    issuers = rows["cik"].n_unique()
    cell = codes(rows["cik"]) * 4 + (2 * rows["is_tagged"].cast(pl.Int64) + rows["is_labelled"]).to_numpy()
    tables = np.bincount(cell, minlength=4 * issuers).reshape(issuers, 2, 2).astype(np.float64)
    cells = tables.sum(axis=0).astype(int).ravel().tolist()
    counts = dict(zip(["neither", "label_only", "tag_only", "tag_and_label"], cells, strict=True), issuers=issuers)
    without, with_tag = (tables.sum(axis=2) > 0).sum(axis=0)
    if min(without, with_tag) < FEWEST_ON_A_SIDE:
        shortfall = (
            f"issuers with the tag number {with_tag}, and without it {without}; each side needs {FEWEST_ON_A_SIDE}"
        )
        return counts | {"reason": f"Too few observations: {shortfall}."}
    low, high = percentile_interval(kappa(np.tensordot(cluster_counts(issuers, DRAWS), tables, 1)))
    return counts | {"kappa": float(kappa(tables.sum(axis=0))), "ci_low": low, "ci_high": high}
