"""Scoring a rubric's labels against each of its references."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import polars as pl

from tapeline.fingerprint import fingerprint
from tapeline.instruments.rubric import Dimension, Rubric
from tapeline.validation.exhibits import with_interval
from tapeline.validation.population import SUBGROUPS, model_labels, population
from tapeline.validation.references import Reference, new_to_student, references
from tapeline.validation.scores import FEWEST_ISSUERS, Scale, Score, overall, reliability, score, score_merges
from tapeline.validation.verdict import METRIC_NAMES, judge
from tapeline.warehouse.store import Warehouse

Row = dict[str, Any]
Breakdown = Iterator[tuple[str, str, list[Score]]]

# Judges see only the disputed units, so their scores would not be comparable.
_VOTES = """
    SELECT unit_id, dimension, annotator, label FROM annotator_labels
    WHERE rubric = $rubric AND role <> 'judge' AND label IS NOT NULL ORDER BY ALL"""

_OPENED = "SELECT gold_set FROM test_openings WHERE rubric = $rubric AND version = $version"


@dataclass
class Comparisons:
    """Rows for reference_verdicts, reference_metrics and calibration."""

    verdicts: list[Row] = field(default_factory=list)
    metrics: list[Row] = field(default_factory=list)
    calibration: list[Row] = field(default_factory=list)


def compare_stored(
    warehouse: Warehouse,
    rubric: Rubric,
    version: str,
    cutoffs: Mapping[str, date | None],
    learnt: pl.DataFrame | None = None,
) -> Comparisons:
    """Score what the models said before any correction: a reviewer's fixes would otherwise pass for their accuracy.

    `learnt` has the text_hash and issuer of each text that the rubric's student was fitted on, if a student is in use.
    """
    units, labels = population(warehouse, rubric.name), model_labels(warehouse, rubric.name)
    votes = warehouse.read(_VOTES, rubric=rubric.name).join(labels, on=["unit_id", "dimension"], how="semi")
    opened = warehouse.read(_OPENED, rubric=rubric.name, version=version)["gold_set"].to_list()
    against = references(warehouse, rubric, units, opened)
    if learnt is not None:
        against = [new_to_student(reference, units, learnt) for reference in against]
    return compare(rubric, version, against, units, labels, votes, cutoffs)


def compare(
    rubric: Rubric,
    version: str,
    against: Sequence[Reference],
    units: pl.DataFrame,
    labels: pl.DataFrame,
    votes: pl.DataFrame | None = None,
    cutoffs: Mapping[str, date | None] | None = None,
) -> Comparisons:
    """A dimension's first reference that shares a unit with `labels` is its headline, if that is a test split."""
    found = Comparisons()
    for dimension in rubric.dimensions:
        scale, is_first = Scale.of(dimension), True
        decided = labels.filter(pl.col("label").is_not_null(), dimension=dimension.name)
        for reference in (one for one in against if one.dimension == dimension.name):
            answers = reference.answers.join(units, on="unit_id").sort("unit_id")
            pairs = answers.join(decided, on="unit_id", maintain_order="left")
            if pairs.is_empty():
                continue
            scores = score(pairs, scale)
            parts = [("overall", "all", scores)]
            parts += [("merged", levels, merged) for levels, merged in score_merges(pairs, scale).items()]
            if votes is not None:
                parts += _by_annotator(answers, votes.filter(dimension=dimension.name), scale, cutoffs or {})
            if is_first:
                parts += _by_subgroup(pairs, scale)
            key = {"rubric": rubric.name, "dimension": dimension.name}
            key |= {"reference": reference.name, "split": reference.split}
            for breakdown, part, part_scores in parts:
                found.metrics += [key | {"breakdown": breakdown, "part": part} | vars(one) for one in part_scores]
            found.calibration += [key | row for row in reliability(pairs)]
            verdict = _verdict(reference, dimension, version, pairs, scores)
            found.verdicts.append(key | verdict | {"is_headline": is_first and reference.split == "test"})
            is_first = False
    return found


def _by_subgroup(pairs: pl.DataFrame, scale: Scale) -> Breakdown:
    for name in SUBGROUPS:
        for (part,), rows in pairs.group_by(name):
            yield name, part, score(rows, scale, by_class=False)


def _by_annotator(
    answers: pl.DataFrame, votes: pl.DataFrame, scale: Scale, cutoffs: Mapping[str, date | None]
) -> Breakdown:
    """Each of several annotators alone, and each on the filings before and after its training cutoff."""
    for (name,), own in votes.group_by("annotator"):
        pairs = answers.join(own, on="unit_id", maintain_order="left")
        if votes["annotator"].n_unique() > 1:
            yield "annotator", name, score(pairs, scale, by_class=False)
        if cutoff := cutoffs.get(name):
            is_after = pl.col("filing_date") > cutoff
            yield "cutoff", f"{name}: filed by {cutoff}", score(pairs.filter(~is_after), scale, by_class=False)
            yield "cutoff", f"{name}: filed later", score(pairs.filter(is_after), scale, by_class=False)


def _verdict(reference: Reference, dimension: Dimension, version: str, pairs: pl.DataFrame, scores: list[Score]) -> Row:
    issuers, summary = pairs["issuer"].n_unique(), overall(scores)
    marks = {str(metric): mark for metric, mark in sorted(dimension.pass_marks.items())}
    figures = ", ".join(
        f"{METRIC_NAMES[metric]} {with_interval(one.value, one.ci_low, one.ci_high)}"
        for metric in dict.fromkeys(["macro_f1", "kappa", *marks])
        if (one := summary.get(metric))
    )
    caveats = list(reference.caveats)
    if unlabelled := len(reference.answers) - len(pairs):
        caveats.append(f"Left out because the models gave no label: {unlabelled:,}.")
    resampled = "issuers" if issuers >= FEWEST_ISSUERS else "units, as there are too few issuers"
    return vars(judge(scores, issuers, marks)) | {
        "version": version,
        "standing": reference.standing,
        "description": reference.description,
        "units": len(pairs),
        "issuers": issuers,
        "look": fingerprint([version, pairs.select("unit_id", "reference", "label").rows()]),
        "pass_marks": json.dumps(marks),
        "caveats": " ".join([*caveats, f"Brackets are 95% intervals from a bootstrap of {resampled}."]),
        "summary": f"{figures} against {reference.description}, n = {len(pairs):,}",
    }
