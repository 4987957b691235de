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
    SELECT sections.accession, item, position, status, label_text, words, scope
    FROM sections JOIN wanted USING (accession) JOIN scopes ON scopes.form = wanted.form_family
    WHERE (scopes.code IS NULL OR scopes.code = item OR (scopes.code = 'EX-99' AND starts_with(item, 'EX-99')))
      AND (is_cyber_incident OR NOT scopes.incidents_only) AND label_text <> ''"""

_SECTIONS = f"""
    SELECT DISTINCT accession, item, position, text FROM (SELECT *, label_text AS text FROM ({_IN_SCOPE}))
    WHERE {{contains}} ORDER BY accession, position"""

# A section that is present but too short for a paragraph, such as a one-sentence Item 1C, is a unit itself.
_PROSE = f"""
    WITH chosen AS ({_IN_SCOPE}),
    prose AS (SELECT * FROM paragraphs SEMI JOIN chosen USING (accession, item) WHERE NOT is_boilerplate)
    SELECT *, {{contains}} AS is_unit FROM (
        SELECT paragraph_id AS unit_id, accession, item, text, prose.words, status, scope
        FROM prose JOIN chosen USING (accession, item)
        UNION ALL
        SELECT accession || ':' || item, accession, item, label_text, words, status, scope
        FROM chosen ANTI JOIN prose USING (accession, item) WHERE status = 'present')"""

_PARAGRAPHS = f"SELECT DISTINCT unit_id, accession, item, text FROM ({_PROSE}) WHERE is_unit"

# An item that is not applicable, or is given by reference, does not show that the filer is silent on the subject.
_WORDS = f"""
    SELECT accession, CASE WHEN is_read THEN unit_id END AS unit_id, sum(greatest(words, 1))::BIGINT AS words FROM (
        SELECT accession, unit_id, words, bool_or(is_unit) AS is_read
        FROM ({_PROSE}) WHERE status = 'present' GROUP BY ALL)
    GROUP BY ALL"""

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


def words_in_scope(warehouse: Warehouse, rubric: Rubric) -> pl.DataFrame:
    """accession, unit_id and words of a paragraph rubric's units. A null id holds all that `containing` passes over.

    It reads the sections and not `label_units`, so that a year that is yet to be labelled cannot pass for a silent one.
    """
    forms = [scope.form for scope in rubric.sections]
    wanted = warehouse.read(
        "SELECT accession, form_family FROM filing_catalog WHERE form_family IN $forms", forms=forms
    )
    return _in_scope(warehouse, _WORDS, rubric, wanted)


def _read(warehouse: Warehouse, rubric: Rubric, filings: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """The units of these filings (unit_id, accession, item, text), a few thousand filings at a time."""
    parts = list(filings.select("accession", "form_family").sort("accession").iter_slices(FILINGS_PER_READ))
    for wanted in track(parts, f"Reading for {rubric.name}", len(parts)):
        if rubric.unit == "paragraph":
            yield _in_scope(warehouse, _PARAGRAPHS, rubric, wanted)
            continue
        sections = _in_scope(warehouse, _SECTIONS, rubric, wanted).group_by("accession").agg("item", "text")
        texts = [reading.filing_text(zip(*row[1:], strict=True)) for row in sections.iter_rows()]
        yield sections.select(
            unit_id="accession",
            accession="accession",
            item=pl.lit(None, pl.String),
            text=pl.Series(texts, dtype=pl.String),
        )


def _in_scope(warehouse: Warehouse, query: str, rubric: Rubric, wanted: pl.DataFrame) -> pl.DataFrame:
    """Each scope's words are bound as a constant, since DuckDB compiles a pattern from a column again for every row."""
    rows: list[tuple[Any, ...]] = []
    tests, patterns = [], {}
    for number, scope in enumerate(rubric.sections):
        rows += [(scope.form, code, scope.incidents_only, number) for code in scope.items or [None]]
        if words := [r"\s+".join(map(re.escape, phrase.split())) for phrase in scope.containing]:
            patterns[f"pattern_{number}"] = rf"(?i)(?:^|[^\pL\pN])(?:{'|'.join(words)})"
        tests.append(f"WHEN {number} THEN " + (f"regexp_matches(text, $pattern_{number})" if words else "true"))
    schema = {"form": pl.String, "code": pl.String, "incidents_only": pl.Boolean, "scope": pl.Int32}
    scopes = pl.DataFrame(rows, schema=schema, orient="row")
    contains = f"CASE scope {' '.join(tests)} END"
    return warehouse.read(query.format(contains=contains), wanted=wanted, scopes=scopes, **patterns)
