"""Gold sets: how each was drawn, what coders said, and the labels that came of it."""

from tapeline.warehouse.schema import Column, Table
from tapeline.warehouse.tables.labels import DIMENSION, LABEL, RUBRIC, TEXT_HASH, UNIT_ID

GOLD_SET = Column("gold_set", "VARCHAR", "The name given to the draw, or the name of the file under [gold] files.")
SPLIT = Column("split", "VARCHAR", "development, which may be tuned and trained on, or test.")
SOURCE_KIND = Column("source_kind", "VARCHAR", "Who gave the label: person, filer, model, simulated or unstated.")

GOLD_DRAWS = Table(
    "gold_draws",
    "Every sample drawn with `tapeline gold draw`.",
    key=("rubric", "gold_set"),
    columns=(
        RUBRIC,
        GOLD_SET,
        Column("strata", "VARCHAR[]", "What it is stratified by; empty for a simple random sample."),
        Column("seed", "BIGINT", "The seed of the draw and of its split."),
        Column("drawn_at", "TIMESTAMPTZ", "When it was drawn."),
    ),
    is_history=True,
)

GOLD_DRAW_UNITS = Table(
    "gold_draw_units",
    "Every unit that a draw could have picked, with its chance.",
    key=("rubric", "gold_set", "unit_id"),
    columns=(
        RUBRIC,
        GOLD_SET,
        UNIT_ID,
        Column("issuer", "VARCHAR", "The CIK, else the company, else the accession. It lies in one split."),
        Column("stratum", "VARCHAR", "The unit's stratum."),
        Column("inclusion_probability", "DOUBLE", "The unit's chance of being drawn."),
        Column("split", "VARCHAR", "development or test; null for a unit that was not drawn.", nullable=True),
    ),
    is_history=True,
)

GOLD_RETIREMENTS = Table(
    "gold_retirements",
    "Drawn sets that `tapeline gold retire` took out of use.",
    key=("rubric", "gold_set"),
    columns=(RUBRIC, GOLD_SET, Column("retired_at", "TIMESTAMPTZ", "When.")),
    is_history=True,
)

GOLD_CODINGS = Table(
    "gold_codings",
    "Every label imported from a coder's or an adjudicator's sheet. A coder's latest label of a unit counts.",
    key=("rubric", "gold_set", "unit_id", "dimension", "coder", "is_adjudication", "imported_at"),
    columns=(
        RUBRIC,
        GOLD_SET,
        UNIT_ID,
        DIMENSION,
        Column("coder", "VARCHAR", "Who filled in the sheet."),
        Column("is_adjudication", "BOOLEAN", "It settles a disagreement, and overrides the coders."),
        LABEL,
        SOURCE_KIND,
        Column("file", "VARCHAR", "The name of the sheet."),
        Column("imported_at", "TIMESTAMPTZ", "When it was imported."),
    ),
    is_history=True,
)

CORRECTIONS = Table(
    "corrections",
    "Labels given in review. The latest for a unit's present text overrides the models.",
    key=("rubric", "unit_id", "dimension", "corrected_at"),
    columns=(
        RUBRIC,
        UNIT_ID,
        TEXT_HASH,
        DIMENSION,
        LABEL,
        Column("reviewer", "VARCHAR", "Who gave it.", nullable=True),
        Column("source_kind", "VARCHAR", "Whether that is a person or a model.", nullable=True),
        Column("corrected_at", "TIMESTAMPTZ", "When it was imported."),
    ),
    is_history=True,
)

GOLD_LABELS = Table(
    "gold_labels",
    "The settled gold label of each unit, from drawn sets and from the files under [gold] files.",
    key=("rubric", "gold_set", "unit_id", "dimension"),
    columns=(
        RUBRIC,
        GOLD_SET,
        UNIT_ID,
        DIMENSION,
        LABEL,
        SOURCE_KIND,
        SPLIT,
        Column("inclusion_probability", "DOUBLE", "Its chance of being in the set; null when unknown.", True),
        Column("split_probability", "DOUBLE", "Its chance of being in the set and in this split.", True),
    ),
)

GOLD_SETS = Table(
    "gold_sets",
    "The state of each split of each gold set.",
    key=("rubric", "gold_set", "dimension", "split"),
    columns=(
        RUBRIC,
        GOLD_SET,
        DIMENSION,
        SPLIT,
        Column("is_drawn", "BOOLEAN", "It was drawn here, and is not a ready-made file."),
        Column("units", "INTEGER", "Drawn units that are still in the warehouse, or rows in the file."),
        Column("labelled", "INTEGER", "Those with a settled label and a text in the warehouse."),
        Column("disputed", "INTEGER", "Those on which coders disagree, awaiting adjudication."),
        Column("is_complete", "BOOLEAN", "Enough of it is settled for it to be scored."),
    ),
)

GOLD_FRAMES = Table(
    "gold_frames",
    "The units of which a gold set is a probability sample. A set that is not one, or is unfinished, has no rows.",
    key=("rubric", "gold_set", "dimension", "unit_id"),
    columns=(RUBRIC, GOLD_SET, DIMENSION, UNIT_ID),
)
