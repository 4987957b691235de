"""The regression behind each validity test, and the rules for when it would mean nothing."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from tapeline.cyber.hypotheses import HYPOTHESES, VARIABLES, Hypothesis
from tapeline.stats.design import FEWEST_CLUSTERS, FEWEST_DF, FEWEST_SPARE, fixed_effects
from tapeline.stats.regression import codes, regress
from tapeline.warehouse.tables.cyber import TESTS

FEWEST_ON_A_SIDE = 10
"""Issuers on each side of a yes or no."""
ALPHA = 0.05


def validity_tests(scores: pl.DataFrame, outcomes: pl.DataFrame, reactions: pl.DataFrame) -> pl.DataFrame:
    """The rows of `cyber_tests`, from those of `cyber_scores`, `breach_outcomes` and `incident_reactions`."""
    filings = (
        scores.filter(pl.col("reason").is_null())
        .join(outcomes.drop("reason"), on="accession", how="left")
        .with_columns(size=pl.col("public_float").log10(), length=pl.col("words").clip(1).log10())
    )
    incidents = reactions.select("car", "severity", "annual_accession", report="accession", left_out="reason").join(
        filings,
        left_on=pl.when(pl.col("left_out").is_null()).then("annual_accession"),
        right_on="accession",
        how="left",
    )
    samples = {"filings": filings.sort("accession"), "incidents": incidents.sort("report")}
    return TESTS.frame(row for hypothesis in HYPOTHESES for row in estimate(hypothesis, samples[hypothesis.unit]))


def estimate(hypothesis: Hypothesis, sample: pl.DataFrame) -> Iterator[dict[str, Any]]:
    """A row for the term and each control. Least squares, with CR2 errors by issuer."""
    rows = sample.drop_nulls([hypothesis.outcome, hypothesis.term])
    # A control that most rows lack would take the sample with it.
    scarce = {name: n for name in hypothesis.controls if 2 * (n := rows[name].count()) < rows.height}
    terms = [hypothesis.term, *(name for name in hypothesis.controls if name not in scarce)]
    reasons = {name: f"Not in the model: only {n} of {rows.height} have it." for name, n in scarce.items()}
    rows = rows.drop_nulls(terms)
    x = np.column_stack(
        [rows.select(terms).cast(pl.Float64).to_numpy(), *fixed_effects(rows, hypothesis.fixed_effects)]
    )
    found = {}
    if shortfall := _shortfall(hypothesis, rows, sample.height, int(np.linalg.matrix_rank(x)) if len(x) else 0):
        reasons |= dict.fromkeys(terms, f"Too few observations: {shortfall}.")
    else:
        y = rows.select(hypothesis.outcome).cast(pl.Float64).to_numpy()
        fitted = regress(x, y, [codes(rows["cik"])], np.eye(len(terms), x.shape[1])).columns()
        for term, values in zip(terms, pl.DataFrame(fitted).iter_rows(named=True), strict=True):
            if np.isnan(values["se"]):
                reasons[term] = f"No estimate: among {rows.height} {hypothesis.unit}, it or the outcome does not vary."
            elif values["df"] < FEWEST_DF:
                reasons[term] = f"Too few observations: of {rows.height} {hypothesis.unit}, a handful would decide it."
            else:
                found[term] = values
    counts = {"test": hypothesis.name, "observations": rows.height, "issuers": rows["cik"].n_unique()}
    for term in (hypothesis.term, *hypothesis.controls):
        verdict = _verdict(found.get(term), hypothesis.sign) if term == hypothesis.term else None
        yield {**counts, "term": term, **found.get(term, {}), "verdict": verdict, "reason": reasons.get(term)}


def _shortfall(hypothesis: Hypothesis, rows: pl.DataFrame, candidates: int, coefficients: int) -> str | None:
    issuers = rows["cik"].n_unique()
    have = f"{rows.height} of {candidates} {hypothesis.unit} have every variable"
    if issuers < FEWEST_CLUSTERS:
        return f"{have}; their issuers number {issuers}, and the test needs {FEWEST_CLUSTERS}"
    for name in (hypothesis.outcome, hypothesis.term):
        if rows[name].dtype == pl.Boolean:
            yes, no = (rows.filter(pl.col(name) == side)["cik"].n_unique() for side in (True, False))
            if min(yes, no) < FEWEST_ON_A_SIDE:
                sides = f"issuers with a {VARIABLES[name].lower()} number {yes}, and without one {no}"
                return f"{have}; {sides}; each side needs {FEWEST_ON_A_SIDE}"
    if rows.height < coefficients + FEWEST_SPARE:
        return f"{have}; {coefficients} coefficients need {coefficients + FEWEST_SPARE}"
    return None


def _verdict(values: dict[str, float] | None, sign: int) -> str:
    if values is None:
        return "not_tested"
    if values["p_value"] >= ALPHA:
        return "inconclusive"
    return "supported" if values["estimate"] * sign > 0 else "contradicted"
