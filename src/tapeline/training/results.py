"""A student's scores. They are agreement with the labels that it learnt from, on issuers that it never saw."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import polars as pl

from tapeline.progress import say
from tapeline.stats.agreement import wilson_interval
from tapeline.stats.ranking import calibration_error
from tapeline.training import cascade
from tapeline.training.splits import NEAR_DUPLICATE
from tapeline.training.trained import TrainedStudent
from tapeline.validation.scores import Scale, Score, reliability, score
from tapeline.warehouse.schema import Table
from tapeline.warehouse.tables.students import STUDENT_CALIBRATION, STUDENT_METRICS, STUDENT_THRESHOLDS, STUDENTS

FEWEST_TEST_TEXTS = 20
STATED_AGREEMENTS = (0.9, 0.95, 0.97, 0.99)


def results(trained: TrainedStudent) -> dict[Table, pl.DataFrame]:
    record = trained.record
    sizes = dict(trained.texts.group_by("split").agg(pl.col("row").n_unique()).rows())
    described = {
        "annotator": trained.name,
        "method": record.student.method,
        "teachers": "; ".join(record.teachers),
        "lesson": record.lesson,
        **{f"{split}_texts": sizes.get(split, 0) for split in ("train", "calibration", "test")},
        "near_duplicates": sizes.get(NEAR_DUPLICATE, 0),
        "masked_loss_before": record.pretraining and record.pretraining.loss_before,
        "masked_loss_after": record.pretraining and record.pretraining.loss_after,
    }
    rows: dict[Table, list[Any]] = {
        STUDENTS: [described],
        STUDENT_METRICS: [],
        STUDENT_CALIBRATION: [],
        STUDENT_THRESHOLDS: cascade.trade_off(trained, STATED_AGREEMENTS),
    }
    for dimension in record.rubric.dimensions:
        pairs = trained.texts.filter(split="test", dimension=dimension.name).drop_nulls().with_columns(weight=1.0)
        if len(pairs) >= FEWEST_TEST_TEXTS:
            named = {"dimension": dimension.name}
            rows[STUDENT_METRICS] += [named | found for found in _metrics(pairs, Scale.of(dimension))]
            rows[STUDENT_CALIBRATION] += [named | found for found in reliability(pairs)]
    key = {"rubric": record.rubric.name, "student": record.student.name}
    return {table: table.frame(key | row for row in found) for table, found in rows.items()}


def _metrics(pairs: pl.DataFrame, scale: Scale) -> list[dict[str, Any]]:
    error = calibration_error(pairs["label"] == pairs["reference"], pairs["confidence"])
    return [
        asdict(found) | {"metric": ":".join(filter(None, [found.metric, found.class_name]))}
        for found in [*score(pairs, scale), Score("calibration_error", round(error, 6), None, None, len(pairs))]
        if found.class_name is None or found.metric == "f1"
    ]


def summary(students: Sequence[TrainedStudent]) -> pl.DataFrame:
    """A row for each student and dimension, with no score where the test split is too small for one."""
    rows = []
    for trained in students:
        scores = results(trained)[STUDENT_METRICS].filter(metric="macro_f1").rows_by_key("dimension", named=True)
        for name in (dimension.name for dimension in trained.record.rubric.dimensions):
            texts = trained.texts.filter(split="test", dimension=name)["reference"].count()
            [found] = scores.get(name) or [dict.fromkeys(["value", "ci_low", "ci_high"])]
            if name not in scores:
                copies = trained.texts.filter(split=NEAR_DUPLICATE, dimension=name).height
                say(
                    f"warning: {name} has {texts} test texts, and a score takes {FEWEST_TEST_TEXTS}; "
                    f"{copies:,} near-duplicates were set aside"
                )
            key = (trained.record.student.name, name, texts)
            rows.append((*key, found["value"], found["ci_low"], found["ci_high"], str(trained.folder)))
    names = ["student", "dimension", "test_texts", "macro_f1", "ci_low", "ci_high", "folder"]
    return pl.DataFrame(rows, schema=names, orient="row")


def audit(student: TrainedStudent, votes: pl.DataFrame, agreement: float, audit_share: float) -> dict[str, Any]:
    """`votes` has the student's text_hash, dimension, label and confidence, and the final `reference` and `source`."""
    is_own = pl.col("source").eq_missing(student.name)
    sample = (
        votes.filter(cascade.is_audited(audit_share), ~is_own)
        .join(cascade.sure_texts(student, votes, agreement), on="text_hash", how="semi")
        .join(student.fitted_on, on="text_hash", how="anti")
    )
    is_right = cascade.whole_texts(sample)["is_right"]
    found = {
        "annotator": student.name,
        "stated_agreement": agreement,
        "texts": votes["text_hash"].n_unique(),
        "kept": votes.filter(is_own)["text_hash"].n_unique(),
        "audited": len(is_right),
    }
    if len(is_right):
        share = int(is_right.sum()) / len(is_right)
        found |= dict(
            zip(["agreement", "ci_low", "ci_high"], [share, *wilson_interval(share, len(is_right))], strict=True)
        )
    return found
