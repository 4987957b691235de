"""One row of the leakage ladder from a rung's scores, and whether the data can test that rung."""

from typing import Any

import polars as pl

from tapeline.settings.triage import Triage
from tapeline.stats.ranking import average_precision, roc_auc
from tapeline.triage.audit import TOP, capacity, resolved
from tapeline.triage.design import LAST_RUNG, UNIVERSE_RUNG, Rung
from tapeline.triage.sample import IN_SPELL, with_spells

# Former members must be at least this well covered, relative to today's, for the rung to mean anything.
LEAST_RELATIVE_COVERAGE = 0.5


def ladder_row(
    rung: Rung, scores: pl.DataFrame, events: pl.DataFrame, membership: pl.DataFrame, settings: Triage
) -> dict[str, Any]:
    rows, from_open = resolved(scores), resolved(scores, "material_from_open")
    top = capacity(rows, TOP)
    is_tested, note = True, None
    if rows.is_empty():
        is_tested = False
        note = (
            f"No result: a first fold needs {settings.least_training:,} earlier 8-Ks that have prices, a benchmark "
            "and a known outcome."
        )
    elif rung is UNIVERSE_RUNG:
        is_tested, note = survivorship(rows.select("accession", "entry_date").join(events, on="accession"), membership)
    elif rung is LAST_RUNG and (rows["timing"] == "time unknown").all():
        is_tested = False
        note = "Not tested: no filing has an acceptance time, so each enters on the day after its filing date."
    return {
        "stage": rung.stage,
        "name": rung.name,
        "events": len(rows),
        "base_rate": rows["material"].mean(),
        "average_precision": average_precision(rows["material"], rows["score"]),
        "average_precision_from_open": average_precision(from_open["material"], from_open["score"]),
        "roc_auc": roc_auc(rows["material"], rows["score"]),
        "precision_at_5": top["model"],
        "lift": top["lift"],
        "impossible_entries": scores["is_impossible"].sum(),
        "is_tested": is_tested,
        "note": note,
    }


def survivorship(scored: pl.DataFrame, membership: pl.DataFrame) -> tuple[bool, str]:
    """Whether the sample holds enough of the issuers that left the index to show what leaving them out does.

    `scored` has accession, entry_date, ticker and security.
    """
    if membership.is_empty():
        return False, "Not tested: with no [inputs] membership file, this rung repeats the one above."
    current = set(membership.filter(pl.col("end_date").is_null())["ticker"])
    former = set(membership.filter(pl.col("end_date") > scored["entry_date"].min())["ticker"]) - current
    held = set(with_spells(scored, membership).filter(IN_SPELL)["ticker"])
    if not former:
        return False, "Not tested: the membership file has no issuer that left the index in these years."
    counts = (
        f"{len(held & former):,} of the {len(former):,} tickers that left the index, and "
        f"{len(held & current):,} of today's {len(current):,}"
    )
    if not held & former or len(held & former) * len(current) < (
        LEAST_RELATIVE_COVERAGE * len(held & current) * len(former)
    ):
        return False, (
            f"This survivor-heavy sample cannot measure survivorship: it has {counts}. The rung only moves filings "
            "in or out by their issuer's dates in the index."
        )
    return True, f"The sample has {counts}."
