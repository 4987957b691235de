"""How well labels agree with their references, and which of them may enter a study."""

from tapeline.warehouse.schema import Column, Table
from tapeline.warehouse.tables.freezes import LOOK, REFERENCE
from tapeline.warehouse.tables.gold import GOLD_SET, SPLIT
from tapeline.warehouse.tables.labels import DIMENSION, LABEL, LABELS, RUBRIC, UNIT_ID

_PROBE = Column("probe", "VARCHAR", "other_vendor, masked (names, tickers and dates hidden) or repeat.")
_ANNOTATOR = Column("annotator", "VARCHAR", "The models that gave the probe's labels.")
_METRIC = Column("metric", "VARCHAR", "macro_f1, kappa, alpha, ...; for one class, precision, recall, f1 or confusion.")
_CELL = (
    Column("class_name", "VARCHAR", "The reference's class; null for a metric of all classes.", nullable=True),
    Column("predicted", "VARCHAR", "For confusion, the label; the value is its share of the class.", nullable=True),
)
_INTERVAL = (
    Column("ci_low", "DOUBLE", "The low end of the 95% interval, resampling issuers.", nullable=True),
    Column("ci_high", "DOUBLE", "The high end.", nullable=True),
    Column("units", "INTEGER", "The units behind it, unweighted."),
)
_ESTIMATE = (Column("value", "DOUBLE", "Weighted for the design; null where undefined.", nullable=True), *_INTERVAL)

GOLD_METRICS = Table(
    "gold_metrics",
    "The headline comparison of each dimension: with a gold test split, or else with the filer's own item numbers.",
    key=("rubric", "dimension", "metric", "class_name", "predicted"),
    columns=(RUBRIC, DIMENSION, _METRIC, *_CELL, *_ESTIMATE, REFERENCE),
)

REFERENCE_METRICS = Table(
    "reference_metrics",
    "Every comparison with every reference: overall, by annotator, in subgroups and with levels merged.",
    key=("rubric", "dimension", "reference", "split", "breakdown", "part", "metric", "class_name", "predicted"),
    columns=(
        RUBRIC,
        DIMENSION,
        REFERENCE,
        SPLIT,
        Column("breakdown", "VARCHAR", "overall, annotator, year, industry, length, cutoff or merged."),
        Column("part", "VARCHAR", "The annotator, the subgroup or the two levels merged; all for overall."),
        _METRIC,
        *_CELL,
        *_ESTIMATE,
    ),
)

REFERENCE_VERDICTS = Table(
    "reference_verdicts",
    "What each present reference says of the labels. Only a test split's outcome counts.",
    key=("rubric", "dimension", "reference", "split"),
    columns=(
        RUBRIC,
        DIMENSION,
        SPLIT,
        Column("is_headline", "BOOLEAN", "It is the comparison in gold_metrics."),
        Column("description", "VARCHAR", "The reference, and who gave its labels."),
        Column("issuers", "INTEGER", "The issuers of the units compared."),
        Column("caveats", "VARCHAR", "What was left out, and how the units are weighted."),
        *LOOK,
    ),
)

CALIBRATION = Table(
    "calibration",
    "Reliability diagrams: how often labels of a given confidence agree with the reference.",
    key=("rubric", "dimension", "reference", "split", "bin"),
    columns=(
        RUBRIC,
        DIMENSION,
        REFERENCE,
        SPLIT,
        Column("bin", "INTEGER", "The tenth of the confidence scale, from 0."),
        Column("share", "DOUBLE", "The bin's weighted share of the units."),
        Column("confidence", "DOUBLE", "Its mean confidence."),
        Column("value", "DOUBLE", "The weighted share of its labels that agree with the reference."),
        *_INTERVAL,
    ),
)

WORD_LIST_METRICS = Table(
    "word_list_metrics",
    "The sign of each word list's tone against the gold test split of [tone] validate_against.",
    key=("dictionary", "metric", "class_name", "predicted"),
    columns=(
        Column("dictionary", "VARCHAR", "The word list's name under [dictionaries]."),
        RUBRIC,
        DIMENSION,
        Column("description", "VARCHAR", "The reference, and who gave its labels."),
        _METRIC,
        *_CELL,
        *_ESTIMATE,
    ),
)

CODER_AGREEMENT = Table(
    "coder_agreement",
    "How well the coders of each drawn set agree with one another, before adjudication.",
    key=("rubric", "gold_set", "dimension", "coders", "merged", "metric"),
    columns=(
        RUBRIC,
        GOLD_SET,
        DIMENSION,
        Column("coders", "VARCHAR", "Two coders' names, or all."),
        Column("merged", "VARCHAR", "The two adjacent levels taken as one; null for the rubric's own.", nullable=True),
        _METRIC,
        *_ESTIMATE,
    ),
)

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
    "The labels that may enter studies: the present version's, unless their dimension missed its pass mark.",
    key=LABELS.key,
    columns=(*LABELS.columns, Column("status", "VARCHAR", "validated or not_validated, as in label_status.")),
)

PROBE_LABELS = Table(
    "probe_labels",
    "Units labelled again under one change, to see whether the labels depend on it.",
    key=("rubric", "probe", "unit_id", "dimension"),
    columns=(RUBRIC, _PROBE, UNIT_ID, DIMENSION, LABEL, _ANNOTATOR),
)

PROBE_AGREEMENT = Table(
    "probe_agreement",
    "How well each probe's labels agree with the models' own.",
    key=("rubric", "dimension", "probe", "metric"),
    columns=(RUBRIC, DIMENSION, _PROBE, _ANNOTATOR, _METRIC, *_ESTIMATE),
)
