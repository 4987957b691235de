"""What a rubric reads: its units, and the text of each."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from tapeline.fingerprint import fingerprint
from tapeline.instruments import reading
from tapeline.instruments.rubric import Rubric
from tapeline.progress import track
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.labels import LABEL_UNITS

FILINGS_PER_READ = 2000

# `wanted` holds the accessions to read, with their form_family. Item EX-99 stands for EX-99.1 and the rest.
_IN_SCOPE = """
    SELECT sections.accession, item, position, status, label_text, scopes.pattern
    FROM sections JOIN wanted USING (accession) JOIN scopes ON scopes.form = wanted.form_family
    WHERE (scopes.code IS NULL OR scopes.code = item OR (scopes.code = 'EX-99' AND starts_with(item, 'EX-99')))
      AND (is_cyber_incident OR NOT scopes.incidents_only) AND label_text <> ''"""

_SECTIONS = f"""
    SELECT DISTINCT accession, item, position, label_text FROM ({_IN_SCOPE})
    WHERE pattern IS NULL OR regexp_matches(label_text, pattern) ORDER BY accession, position"""

# A section that is present but too short for a paragraph, such as a one-sentence Item 1C, is a unit itself.
_PARAGRAPHS = f"""
    WITH chosen AS ({_IN_SCOPE}),
    prose AS (SELECT * FROM paragraphs SEMI JOIN chosen USING (accession, item) WHERE NOT is_boilerplate)
    SELECT DISTINCT unit_id, accession, item, text FROM (
        SELECT paragraph_id AS unit_id, accession, item, text, pattern FROM prose JOIN chosen USING (accession, item)
        UNION ALL
        SELECT accession || ':' || item, accession, item, label_text, pattern
        FROM chosen ANTI JOIN prose USING (accession, item) WHERE status = 'present')
    WHERE pattern IS NULL OR regexp_matches(text, pattern)"""

_EXTRACTED = """
    SELECT accession, cik, form_family, extractions.fiscal_year,
           left(md5(concat_ws(' ', extractions.document_sha256, extractions.form, extractor_version, $scope)), 16)
               AS made_from
    FROM extractions JOIN filing_catalog USING (accession)
    WHERE extractions.fiscal_year IN $years AND form_family IN $forms AND error IS NULL"""


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def current_units(warehouse: Warehouse, rubric: Rubric) -> pl.DataFrame:
    """The rubric's rows of `label_units` in `$years`. Only filings that are new or changed have their text read."""
    code = [Path(source).read_text(encoding="utf-8") for source in (__file__, reading.__file__)]
    values = {"scope": fingerprint([rubric.unit, rubric.sections, code]), "forms": [s.form for s in rubric.sections]}
    with warehouse.transaction() as transaction:
        filings = transaction.read(_EXTRACTED, **values)
        known = transaction.read(
            """SELECT unit_id, accession, item, text_hash, words
               FROM label_units SEMI JOIN extracted USING (accession, made_from) WHERE rubric = $rubric""",
            extracted=filings,
            rubric=rubric.name,
        )
    fresh = [
        texts.select(
            "unit_id",
            "accession",
            "item",
            text_hash=pl.Series(map(text_hash, texts["text"]), dtype=pl.String),
            words=pl.col("text").str.count_matches(r"\S+").cast(pl.Int32),
        )
        for texts in _read(warehouse, rubric, filings.join(known, on="accession", how="anti"))
    ]
    units = pl.concat([known, *fresh]).join(filings, on="accession")
    return units.with_columns(rubric=pl.lit(rubric.name)).select(LABEL_UNITS.names)


def unit_texts(warehouse: Warehouse, rubric: Rubric, unit_ids: Sequence[str] | pl.Series) -> pl.DataFrame:
    """The `unit_id` and `text` of those of these units that the rubric has."""
    ids = pl.DataFrame({"unit_id": unit_ids}, schema={"unit_id": pl.String})
    # Paragraphs have ids of their own, which saves reading their sections.
    found = warehouse.read("SELECT unit_id, text FROM ids JOIN paragraphs ON unit_id = paragraph_id", ids=ids.unique())
    if (rest := ids.join(found, on="unit_id", how="anti")).is_empty():
        return found
    filings = warehouse.read(
        """SELECT accession, form_family FROM filing_catalog WHERE accession IN (
               SELECT accession FROM label_units SEMI JOIN ids USING (unit_id) WHERE rubric = $rubric)""",
        ids=rest,
        rubric=rubric.name,
    )
    parts = (texts.join(rest, on="unit_id", how="semi") for texts in _read(warehouse, rubric, filings))
    return pl.concat([found, *(part.select("unit_id", "text") for part in parts)])


def _read(warehouse: Warehouse, rubric: Rubric, filings: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """The units of these filings (unit_id, accession, item, text), a few thousand filings at a time."""
    scopes = _scopes(rubric)
    parts = list(filings.select("accession", "form_family").sort("accession").iter_slices(FILINGS_PER_READ))
    for wanted in track(parts, f"Reading for {rubric.name}", len(parts)):
        if rubric.unit == "paragraph":
            yield warehouse.read(_PARAGRAPHS, wanted=wanted, scopes=scopes)
            continue
        sections = (
            warehouse.read(_SECTIONS, wanted=wanted, scopes=scopes).group_by("accession").agg("item", "label_text")
        )
        texts = [reading.filing_text(zip(*row[1:], strict=True)) for row in sections.iter_rows()]
        yield sections.select(
            unit_id="accession",
            accession="accession",
            item=pl.lit(None, pl.String),
            text=pl.Series(texts, dtype=pl.String),
        )


def _scopes(rubric: Rubric) -> pl.DataFrame:
    rows: list[tuple[Any, ...]] = []
    for scope in rubric.sections:
        words = [r"\s+".join(map(re.escape, phrase.split())) for phrase in scope.containing]
        pattern = rf"(?i)(?:^|[^\pL\pN])(?:{'|'.join(words)})" if words else None
        rows += [(scope.form, code, scope.incidents_only, pattern) for code in scope.items or [None]]
    schema = {"form": pl.String, "code": pl.String, "incidents_only": pl.Boolean, "pattern": pl.String}
    return pl.DataFrame(rows, schema=schema, orient="row")
