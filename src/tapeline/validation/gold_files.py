"""Ready-made gold labels from the user's tables."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from tapeline.errors import TapelineError
from tapeline.ingest.accessions import accession_in_cell
from tapeline.instruments.rubric import Rubric
from tapeline.tabular.read import NOT_AVAILABLE, Field, read_table, refuse_rows, require_values
from tapeline.validation.answers import spelled_as, without_repeats

DETAILS = (
    Field("source", "text", ("source_kind",), required=False, missing=NOT_AVAILABLE),
    Field("inclusion_probability", "number", ("probability",), required=False),
    Field("split", "text", required=False, missing=NOT_AVAILABLE),
)
FIELDS = (
    Field("rubric", "text"),
    Field("unit_id", "text", ("accession", "paragraph_id", "id")),
    Field("dimension", "text"),
    Field("label", "text", ("gold_label", "gold")),
    *DETAILS,
)
SOURCES = {kind: kind for kind in ("person", "filer", "model", "simulated", "unstated")}
SOURCES |= {"human": "person", "people": "person", "coder": "person", "llm": "model"}
SPLITS = {"development": "development", "dev": "development", "train": "development", "test": "test"}


def read_gold_file(path: Path, rubrics: Mapping[str, Rubric]) -> pl.DataFrame:
    """rubric, unit_id, dimension, label, source_kind, inclusion_probability and split. A blank label is null."""
    table = read_table(path, FIELDS)
    if table["label"].is_null().all():
        raise TapelineError(f"{path}: no row has a label")
    require_values(path, table, ["rubric", "unit_id", "dimension"])
    chance = pl.col("inclusion_probability")
    refuse_rows(path, table, (chance <= 0) | (chance > 1), "inclusion_probability", "is not above 0 and at most 1")
    table = table.with_columns(
        spelled_as(path, table, "rubric", list(rubrics)),
        spelled_as(path, table, "split", SPLITS),
        pl.col("unit_id").map_elements(_unit_id, pl.String),
        source_kind=spelled_as(path, table, "source", SOURCES).fill_null("unstated"),
    )
    parts = [table.clear()]
    for (name,), rows in table.group_by("rubric", maintain_order=True):
        dimensions = {dimension.name: dimension for dimension in rubrics[name].dimensions}
        rows = rows.with_columns(spelled_as(path, rows, "dimension", list(dimensions)))
        for (dimension,), part in rows.group_by("dimension", maintain_order=True):
            # A blank among stated splits or chances is an oversight, and any default for it would bias the scores.
            require_values(path, part, [c for c in ("split", "inclusion_probability") if part[c].is_not_null().any()])
            parts.append(part.with_columns(spelled_as(path, part, "label", dimensions[dimension].values)))
    table = pl.concat(parts).with_columns(pl.col("split").fill_null("test"))
    table = without_repeats(
        path, table, ["rubric", "unit_id", "dimension"], ["label", "split", "inclusion_probability"]
    )
    return table.drop("source", "row")


def _unit_id(cell: str) -> str:
    """An accession is often written without its dashes. A paragraph's id is longer, and can hold a run of digits."""
    return (accession_in_cell(cell) if len(cell) <= 18 else None) or cell
