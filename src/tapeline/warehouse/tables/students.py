"""Students: small models that learnt a rubric from its labels."""

from tapeline.warehouse.schema import Column, Table
from tapeline.warehouse.tables.labels import DIMENSION, RUBRIC

_STUDENT = Column("student", "VARCHAR", "The name of its row in the ablation table.")
_ANNOTATOR = Column("annotator", "VARCHAR", "The source of the labels that it gives: its name and a hash of its files.")
_INTERVAL = (
    Column("ci_low", "DOUBLE", "The low end of the 95% interval.", nullable=True),
    Column("ci_high", "DOUBLE", "The high end.", nullable=True),
)

STUDENT_TRAININGS = Table(
    "student_trainings",
    "Every student that was trained in this home.",
    key=("rubric", "student", "trained_at"),
    columns=(RUBRIC, _STUDENT, _ANNOTATOR, Column("trained_at", "TIMESTAMPTZ", "When training ended.")),
    is_history=True,
)

STUDENTS = Table(
    "students",
    "The latest student of each name, and what it learnt from.",
    key=("rubric", "student"),
    columns=(
        RUBRIC,
        _STUDENT,
        _ANNOTATOR,
        Column("method", "VARCHAR", "Its kind, its encoder and what was added, in words."),
        Column("teachers", "VARCHAR", "Who gave its labels."),
        Column("lesson", "VARCHAR", "A hash of its texts and splits. Only students that share it can be compared."),
        Column("train_texts", "INTEGER", "Labelled texts that it was trained on."),
        Column("calibration_texts", "INTEGER", "Texts that fitted its temperatures and thresholds."),
        Column("test_texts", "INTEGER", "Texts that it is scored on."),
        Column("near_duplicates", "INTEGER", "Texts set aside because their like lies in another split."),
        Column("masked_loss_before", "DOUBLE", "Held-out masked-token loss before pre-training.", nullable=True),
        Column("masked_loss_after", "DOUBLE", "The same after it.", nullable=True),
    ),
)

STUDENT_METRICS = Table(
    "student_metrics",
    "Each student's agreement with its teachers' labels on the test issuers.",
    key=("rubric", "student", "dimension", "metric"),
    columns=(
        RUBRIC,
        _STUDENT,
        DIMENSION,
        Column("metric", "VARCHAR", "macro_f1, kappa, alpha, calibration_error and others; f1:LABEL for one label."),
        Column("value", "DOUBLE", "Null where it is undefined.", nullable=True),
        *_INTERVAL,
        Column("units", "INTEGER", "The texts behind it."),
    ),
)

STUDENT_CALIBRATION = Table(
    "student_calibration",
    "How often each student agrees with its teachers on the test issuers, by its confidence.",
    key=("rubric", "student", "dimension", "bin"),
    columns=(
        RUBRIC,
        _STUDENT,
        DIMENSION,
        Column("bin", "INTEGER", "The tenth of the confidence scale, from 0."),
        Column("units", "INTEGER", "The texts in it."),
        Column("confidence", "DOUBLE", "Their mean confidence."),
        Column("value", "DOUBLE", "The share that agrees."),
        *_INTERVAL,
    ),
)

STUDENT_THRESHOLDS = Table(
    "student_thresholds",
    "What a cascade with each student would do on the test issuers.",
    key=("rubric", "student", "stated_agreement"),
    columns=(
        RUBRIC,
        _STUDENT,
        Column("stated_agreement", "DOUBLE", "The agreement asked for, on all dimensions at once."),
        Column("threshold", "DOUBLE", "Fitted on the calibration issuers; null if none reaches it.", nullable=True),
        Column("texts", "INTEGER", "Distinct test texts."),
        Column("kept", "INTEGER", "Those that the student is sure of."),
        Column("agreement", "DOUBLE", "The share of those on which it agrees with its teachers.", nullable=True),
    ),
)

CASCADE_AUDIT = Table(
    "cascade_audit",
    "The cascade in use: how many texts its student kept, and how it fared on the LLMs' random audit.",
    key=("rubric",),
    columns=(
        RUBRIC,
        _ANNOTATOR,
        Column("stated_agreement", "DOUBLE", "[labelling] cascade."),
        Column("texts", "INTEGER", "Distinct texts of the rubric."),
        Column("kept", "INTEGER", "Those that the student labelled alone."),
        Column("audited", "INTEGER", "Texts new to the student, which it was sure of and the LLMs have labelled too."),
        Column("agreement", "DOUBLE", "The share of those that agree on every dimension.", nullable=True),
        *_INTERVAL,
    ),
)
