"""The ablation table, and what a cascade would save."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from tapeline.report.blocks import Block, Chart, Col, DataTable, Heading, Notice, Page, Row, Text
from tapeline.report.cells import interval, shown
from tapeline.report.pages.validation import draw_reliability
from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse

if TYPE_CHECKING:
    import polars as pl

STUDENT = Col("Student", "student", is_text=True)


def blocks(warehouse: Warehouse, _: Settings) -> Iterator[Block]:
    students = warehouse.read("FROM students ORDER BY rubric, student")
    if not students.is_empty():
        yield Text(
            "A student is a small model that learnt a rubric from its labels. Its scores are agreement with those "
            "labels, on issuers that it never saw. Only a gold set can say how often the labels are right."
        )
    for (rubric,), own in students.group_by("rubric", maintain_order=True):
        yield Heading(f"Students of {rubric}")
        yield from _students(rubric, own)
        yield from _scores(warehouse, rubric, own)
        yield from _thresholds(warehouse, rubric)
    yield from _audit(warehouse)


def _students(rubric: str, students: pl.DataFrame) -> Iterator[Block]:
    if students["lesson"].n_unique() > 1:
        yield Notice("These students had different texts or labels. To compare them, train them all again.")
    columns = [
        STUDENT,
        Col("Method", "method", is_text=True),
        *(Col(split.title(), f"{split}_texts", ",") for split in ("train", "calibration", "test")),
        Col("Set aside", "near_duplicates", ","),
    ]
    notes = (
        "Counts of labelled texts, split by issuer. A text is set aside if its near-duplicate lies in another split."
    )
    if students["masked_loss_before"].count():
        columns += [Col("Loss before", "masked_loss_before", ".3f"), Col("After", "masked_loss_after", ".3f")]
        notes += " The loss is that of masked tokens in held-out texts, before and after pre-training."
    teachers = "; ".join(students["teachers"].unique().sort())
    yield DataTable(f"students_{rubric}", "The students", students, columns, f"{notes} Labels from: {teachers}.")


def _scores(warehouse: Warehouse, rubric: str, students: pl.DataFrame) -> Iterator[Block]:
    scores = warehouse.read(
        """SELECT dimension, student, units, value AS macro_f1, ci_low, ci_high, kappa, calibration_error
           FROM student_metrics JOIN (
               SELECT rubric, student, dimension, max(value) FILTER (metric = 'kappa') AS kappa,
                   max(value) FILTER (metric = 'calibration_error') AS calibration_error
               FROM student_metrics GROUP BY ALL) USING (rubric, student, dimension)
           WHERE rubric = $rubric AND metric = 'macro_f1' ORDER BY dimension, macro_f1 DESC, student""",
        rubric=rubric,
    )
    for row in students.join(scores, on="student", how="anti").iter_rows(named=True):
        yield Notice(f"{row['student']} has no scores: {row['test_texts']} test texts are too few.")
    if scores.is_empty():
        return
    columns = [
        Col("Dimension", "dimension", is_text=True),
        STUDENT,
        Col("Texts", "units", ","),
        Col("Macro-F1", lambda row: interval(row["macro_f1"], row["ci_low"], row["ci_high"], ".3f")),
        Col("Kappa", "kappa", ".3f"),
        Col("Calibration error", "calibration_error", ".3f"),
    ]
    notes = (
        "On the test issuers, with 95% intervals that resample issuers. The student_metrics table has each label's F1."
    )
    yield DataTable(f"ablation_{rubric}", "Agreement with the teachers' labels", scores, columns, notes)
    for dimension, best in scores.unique("dimension", keep="first", maintain_order=True)["dimension", "student"].rows():
        bins = warehouse.read(
            """FROM student_calibration
               WHERE rubric = $rubric AND student = $student AND dimension = $dimension ORDER BY bin""",
            rubric=rubric,
            student=best,
            dimension=dimension,
        )
        yield Chart(
            f"student_reliability_{rubric}_{dimension}",
            f"Reliability diagram of {best} on {dimension}",
            partial(draw_reliability, bins),
            "The student with the highest macro-F1, after temperature scaling, against its teachers' labels. A point "
            "is a tenth of the confidence scale, with its 95% interval and its number of texts.",
        )


def _kept(row: Row) -> str:
    return shown(row["kept"] / row["texts"] if row["texts"] else None, ".0%")


def _thresholds(warehouse: Warehouse, rubric: str) -> Iterator[Block]:
    rows = warehouse.read(
        "FROM student_thresholds WHERE rubric = $rubric AND threshold IS NOT NULL ORDER BY ALL", rubric=rubric
    )
    if rows.is_empty():
        yield Text("No student reaches 90% agreement on enough calibration texts to serve in a cascade.")
        return
    columns = [
        STUDENT,
        Col("Stated agreement", "stated_agreement", ".0%"),
        Col("Threshold", "threshold", ".3f"),
        Col("Test texts", "texts", ","),
        Col("Kept", _kept),
        Col("Agreement on those", "agreement", ".1%"),
    ]
    notes = (
        "The student keeps a text if its confidences multiply to the threshold or more, and agrees if every dimension "
        "does. Thresholds are fitted on the calibration issuers; an agreement that they cannot reach has no row."
    )
    yield DataTable(f"thresholds_{rubric}", "What a cascade would keep from the LLMs", rows, columns, notes)


def _audit(warehouse: Warehouse) -> Iterator[Block]:
    rows = warehouse.read("FROM cascade_audit ORDER BY rubric")
    if rows.is_empty():
        return
    yield Heading("The cascade in use")
    for row in rows.filter(rows["ci_high"] < rows["stated_agreement"]).iter_rows(named=True):
        yield Notice(
            f"The student of {row['rubric']} agrees with the LLMs on {row['agreement']:.1%} of the audit sample, short "
            f"of the stated {row['stated_agreement']:.1%}. Train it again, or raise [labelling] cascade.",
            headline=True,
        )
    columns = [
        Col("Rubric", "rubric", is_text=True),
        Col("Texts", "texts", ","),
        Col("Kept", _kept),
        Col("Stated agreement", "stated_agreement", ".1%"),
        Col("Audited", "audited", ","),
        Col("Agreement", lambda row: interval(row["agreement"], row["ci_low"], row["ci_high"], ".1%")),
    ]
    notes = (
        "The audit is a random sample of the texts that the student was sure of and had not learnt from, which the "
        "LLMs labelled too. A text agrees if every dimension does. The interval is Wilson's, at 95%."
    )
    yield DataTable("cascade_audit", "The student against the LLMs", rows, columns, notes)


TABLES = ["cascade_audit", "students", "student_metrics", "student_calibration", "student_thresholds"]
QUESTION = "How closely do small local models reproduce the labels that they were trained on?"
PAGE = Page("students", "Students", 25, TABLES, blocks, QUESTION, {"student_calibration": blocks})
