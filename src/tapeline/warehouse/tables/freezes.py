"""What keeps a validation honest: every version tried, when it was frozen, and every look at a test split."""

from tapeline.warehouse.schema import Column, Table
from tapeline.warehouse.tables.gold import GOLD_SET
from tapeline.warehouse.tables.labels import DIMENSION, RUBRIC, RUBRIC_VERSION

VERSION = Column("version", "VARCHAR", "A hash of the rubric's version and its annotators.")
_INSTRUMENT = (RUBRIC, VERSION, RUBRIC_VERSION, Column("annotators", "VARCHAR", "The models that apply the rubric."))

REFERENCE = Column("reference", "VARCHAR", "The gold set's name, or filer_items for the filer's own item numbers.")
LOOK = (
    VERSION,
    REFERENCE,
    Column(
        "standing", "INTEGER", "3 for people's or the user's labels, 2 for a model's or filer's, 1 for filer_items."
    ),
    Column("units", "INTEGER", "The units compared."),
    Column("look", "VARCHAR", "A hash of the version and of the labels compared. The same look counts once."),
    Column("pass_marks", "VARCHAR", "The rubric's pass marks, as JSON."),
    Column("outcome", "VARCHAR", "passed, missed or undecided."),
    Column("reason", "VARCHAR", "Why."),
    Column("summary", "VARCHAR", "The agreement and the reference, in words."),
)

INSTRUMENT_VERSIONS = Table(
    "instrument_versions", "The present version of each rubric that has labels.", ("rubric",), _INSTRUMENT
)

VERSIONS_TRIED = Table(
    "versions_tried",
    "Every version of a rubric and its annotators that has labelled the filings.",
    key=("rubric", "version"),
    columns=(
        *_INSTRUMENT,
        Column("definition", "VARCHAR", "The whole rubric, as JSON."),
        Column("first_used_at", "TIMESTAMPTZ", "When its first labels were seen."),
    ),
    is_history=True,
)

FREEZES = Table(
    "freezes",
    "When each version was first scored on a test split, and when its labels first met returns.",
    key=("rubric", "version", "cause"),
    columns=(
        RUBRIC,
        VERSION,
        Column("cause", "VARCHAR", "test_split or returns."),
        Column("frozen_at", "TIMESTAMPTZ", "When."),
    ),
    is_history=True,
)

TEST_OPENINGS = Table(
    "test_openings",
    "The versions for which `tapeline gold test` has unsealed a drawn set's test split.",
    key=("rubric", "gold_set", "version"),
    columns=(RUBRIC, GOLD_SET, VERSION, Column("opened_at", "TIMESTAMPTZ", "When.")),
    is_history=True,
)

TEST_LOOKS = Table(
    "test_looks",
    "Every scoring of a test split or of the filer's item numbers, and its outcome under the pass marks of the time.",
    key=("rubric", "dimension", "look", "standing", "pass_marks"),
    columns=(RUBRIC, DIMENSION, *LOOK, Column("looked_at", "TIMESTAMPTZ", "When it was first computed.")),
    is_history=True,
)
