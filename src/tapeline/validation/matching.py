"""Finding the units of paragraphs that were labelled elsewhere, by their text."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from tapeline.errors import TapelineError
from tapeline.ingest.accessions import accession_in_cell
from tapeline.instruments.rubric import Rubric
from tapeline.tabular.read import Field, read_table, refuse_rows, require_values
from tapeline.validation.answers import spelled_as
from tapeline.validation.gold_files import DETAILS
from tapeline.warehouse.store import Warehouse

FIELDS = (
    Field("text", "text", ("paragraph",)),
    Field("accession", "text", ("accession_number",), required=False),
    *DETAILS,
)

# Other extractors break lines, and spell quotes, dashes and bullets, in other ways.
_WORDING = r"nullif(regexp_replace(lower(nfc_normalize(text)), '[^\pL\pN]+', '', 'g'), '')"
_FOUND = f"""
    WITH units AS (
        SELECT unit_id, label_units.accession, {_WORDING} AS wording
        FROM label_units JOIN paragraphs ON unit_id = paragraph_id WHERE rubric = $rubric)
    SELECT "row", min(unit_id) AS unit_id, count(DISTINCT units.accession) AS filings
    FROM (SELECT "row", accession, {_WORDING} AS wording FROM given) AS given JOIN units USING (wording)
    WHERE given.accession IS NULL OR given.accession = units.accession GROUP BY "row" """


@dataclass(frozen=True)
class Matched:
    gold: pl.DataFrame
    """A gold file: a row for each matched text and dimension."""
    left_out: dict[str, list[int]]
    """The file's other rows, by cause."""


def match_texts(warehouse: Warehouse, rubric: Rubric, path: Path) -> Matched:
    """`path` has `text` and a column for each dimension. A text matches a unit with the same letters and digits."""
    if rubric.unit != "paragraph":
        raise TapelineError(f"{rubric.name} labels whole filings, so a gold file can name each by its accession")
    names = [dimension.name for dimension in rubric.dimensions]
    given = read_table(path, [*FIELDS, *(Field(f"label {name}", "text", (name,)) for name in names)])
    require_values(path, given, ["text"])
    accession = pl.col("accession").map_elements(accession_in_cell, pl.String)
    refuse_rows(path, given, pl.col("accession").is_not_null() & accession.is_null(), "accession", "is no accession")
    labels = [spelled_as(path, given, f"label {one.name}", one.values) for one in rubric.dimensions]
    given = given.with_columns(accession, *labels)
    found = warehouse.read(_FOUND, rubric=rubric.name, given=given.select("row", "accession", "text"))
    given = given.join(found, on="row", how="left", maintain_order="left")
    causes = {
        f"the text is in no paragraph that {rubric.name} labels": pl.col("filings").is_null(),
        "the text is in several filings; give its accession": pl.col("filings") > 1,
    }
    details = [field.name for field in DETAILS if given[field.name].is_not_null().any()]
    gold = pl.concat(
        given.filter(filings=1).select(
            pl.lit(rubric.name).alias("rubric"),
            "unit_id",
            pl.lit(name).alias("dimension"),
            pl.col(f"label {name}").alias("label"),
            *details,
        )
        for name in names
    )
    left_out = {cause: given.filter(holds)["row"].to_list() for cause, holds in causes.items()}
    return Matched(gold, {cause: rows for cause, rows in left_out.items() if rows})
