"""How well labels agree with their references, and which of them may enter a study."""

from tapeline.warehouse.schema import Column, Table
from tapeline.warehouse.tables.filings import ACCESSION, FISCAL_YEAR
from tapeline.warehouse.tables.gold import DIMENSION, LABEL, RUBRIC, UNIT

RUBRIC_VERSION = Column("rubric_version", "VARCHAR", "The hash of what the annotators were told.")

LABEL_STATUS = Table(
    "label_status",
    "Whether each dimension's labels are validated, and the sentence that says so under a table.",
    key=("rubric", "dimension"),
    columns=(
        RUBRIC,
        DIMENSION,
        Column("status", "VARCHAR", "validated, not_validated or failed. Failed labels enter no study."),
        Column("is_revised", "BOOLEAN", "Labels of another version of the instrument met returns first."),
        Column("note", "VARCHAR", "The reference, the agreement with it, and anything a reader must know."),
    ),
)

STUDY_LABELS = Table(
    "study_labels",
    "The labels that may enter studies: all but those of a dimension that missed its pass mark.",
    key=("rubric", "unit_id", "dimension"),
    columns=(
        RUBRIC,
        RUBRIC_VERSION,
        UNIT,
        DIMENSION,
        LABEL,
        ACCESSION,
        FISCAL_YEAR,
        Column("confidence", "DOUBLE", "The annotator's probability for the label, where it gives one.", True),
        Column("source", "VARCHAR", "Who gave the label."),
        Column("agreement", "VARCHAR", "single, consensus, judged or corrected."),
        Column("status", "VARCHAR", "validated or not_validated, as in label_status."),
    ),
)

PROBE_LABELS = Table(
    "probe_labels",
    "Units labelled again under one change, to see whether the labels depend on it.",
    key=("rubric", "probe", "unit_id", "dimension"),
    columns=(
        RUBRIC,
        Column("probe", "VARCHAR", "other_vendor, masked (names, tickers and dates hidden) or repeat."),
        UNIT,
        DIMENSION,
        LABEL,
        Column("annotator", "VARCHAR", "Who gave the label."),
    ),
)
