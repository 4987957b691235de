"""From coders' answers and ready-made files to settled gold labels, and the frames that they are samples of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from tapeline.errors import TapelineError
from tapeline.fingerprint import files_under
from tapeline.instruments.rubric import Rubric
from tapeline.validation.gold_files import read_gold_file
from tapeline.warehouse.store import Warehouse

LEAST_ANSWERED = 0.95
"""Coders skip the hard units, so a set with more gaps than this would flatter the labels."""
FRAME_TOLERANCE = 4
"""In standard errors: how far a file's weights may sum from the number of units, for it to be a sample of them."""

SET = ["rubric", "gold_set", "dimension"]

DRAWN_UNITS = """
    SELECT * FROM gold_draw_units ANTI JOIN gold_retirements USING (rubric, gold_set)
    SEMI JOIN label_units USING (rubric, unit_id)"""

# `choices` holds the rubrics' present labels. An answer with a label that has since been dropped no longer counts.
ANSWERS = """
    SELECT * FROM (
        SELECT * FROM gold_codings QUALIFY imported_at = max(imported_at) OVER (
            PARTITION BY rubric, gold_set, unit_id, dimension, CASE WHEN NOT is_adjudication THEN coder END))
    SEMI JOIN choices USING (rubric, dimension, label)"""

_SETTLED = f"""
    WITH deciding AS (
        SELECT * FROM ({ANSWERS})
        QUALIFY is_adjudication = max(is_adjudication) OVER (PARTITION BY rubric, gold_set, unit_id, dimension)),
    settled AS (
        SELECT rubric, gold_set, unit_id, dimension, count(DISTINCT label) > 1 AS is_disputed,
            CASE WHEN NOT is_disputed THEN min(label) END AS label,
            CASE WHEN bool_or(source_kind = 'person') THEN 'person' ELSE min(source_kind) END AS source_kind
        FROM deciding GROUP BY rubric, gold_set, unit_id, dimension)
    SELECT rubric, gold_set, unit_id, dimension, label, source_kind, split, inclusion_probability,
        coalesce(is_disputed, false) AS is_disputed, true AS is_drawn, true AS is_held
    FROM ({DRAWN_UNITS}) JOIN (SELECT DISTINCT rubric, dimension FROM choices) USING (rubric)
    LEFT JOIN settled USING (rubric, gold_set, unit_id, dimension) WHERE split IS NOT NULL"""


@dataclass(frozen=True)
class GoldSets:
    labels: pl.DataFrame
    states: pl.DataFrame
    frames: pl.DataFrame


def choices(*rubrics: Rubric) -> pl.DataFrame:
    rows = [(r.name, d.name, value) for r in rubrics for d in r.dimensions for value in d.values]
    return pl.DataFrame(rows, schema=dict.fromkeys(["rubric", "dimension", "label"], pl.String), orient="row")


def settled_units(warehouse: Warehouse, *rubrics: Rubric) -> pl.DataFrame:
    """A row per drawn unit and dimension. Its label is the adjudicator's, else the one that all its coders gave."""
    return warehouse.read(_SETTLED, choices=choices(*rubrics))


def gather(warehouse: Warehouse, rubrics: Mapping[str, Rubric], paths: Sequence[Path]) -> GoldSets:
    held = warehouse.read("SELECT rubric, unit_id, true AS is_held FROM label_units")
    parts = [settled_units(warehouse, *rubrics.values())]
    for name, path in files_by_name(paths).items():
        rows = read_gold_file(path, rubrics).join(held, on=["rubric", "unit_id"], how="left")
        parts.append(rows.with_columns(gold_set=pl.lit(name), is_disputed=False, is_drawn=False))
    units = pl.concat(parts, how="diagonal").with_columns(pl.col("is_held").fill_null(False))
    is_labelled = pl.col("label").is_not_null() & pl.col("is_held")
    is_answered = ~pl.col("is_disputed").any() & (is_labelled.sum() >= LEAST_ANSWERED * pl.col("is_held").sum())
    states = units.group_by(*SET, "split").agg(
        is_drawn=pl.col("is_drawn").first(),
        units=pl.len(),
        labelled=is_labelled.sum(),
        disputed=pl.col("is_disputed").sum(),
        is_complete=is_answered,
    )
    # The split, and the few units left blank, are taken as further random stages of the draw.
    share = is_labelled.sum().over(*SET, "split") / pl.col("is_held").sum().over(SET)
    labels = units.with_columns(split_probability=pl.col("inclusion_probability") * share).filter(is_labelled)
    finished = states.group_by(SET).agg(pl.col("is_complete").all()).filter("is_complete").select(SET)
    drawn_frames = warehouse.read(DRAWN_UNITS).join(finished, on=["rubric", "gold_set"])
    file_frames = _whole_samples(units, held).join(finished, on=SET).join(held, on="rubric")
    return GoldSets(labels, states, pl.concat(f.select(*SET, "unit_id") for f in (drawn_frames, file_frames)))


def _whole_samples(units: pl.DataFrame, held: pl.DataFrame) -> pl.DataFrame:
    """The ready-made sets whose stated chances fit a sample of all the rubric's units.

    A file cannot list the units that it was drawn from, but the sum of its weights estimates their number (Horvitz and
    Thompson 1952). A sample of one year, in a warehouse of five, falls far short.
    """
    chance = pl.col("inclusion_probability")
    sums = (
        units.filter("is_held", ~pl.col("is_drawn"), chance.is_not_null())
        .group_by(SET)
        .agg(estimate=(1 / chance).sum(), error=((1 - chance) / chance**2).sum().sqrt())
        .join(held.group_by("rubric").len(), on="rubric")
    )
    return sums.filter((pl.col("estimate") - pl.col("len")).abs() <= FRAME_TOLERANCE * pl.col("error")).select(SET)


def files_by_name(paths: Sequence[Path]) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for file in (file for path in paths for file in files_under(path) if not file.name.startswith("~$")):
        if named.setdefault(file.name, file) != file:
            raise TapelineError(f"{file}: a gold set is named after its file, and {named[file.name]} has that name too")
    return named
