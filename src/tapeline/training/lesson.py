"""What a student learns from: a rubric's labelled texts in their splits, and filings to pre-train on."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from tapeline.errors import TapelineError, did_you_mean
from tapeline.instruments.rubric import BUILT_IN, Rubric, load_rubric, load_rubrics
from tapeline.instruments.units import text_hash, unit_texts
from tapeline.settings.root import Settings
from tapeline.students.fitting import rubric_passages
from tapeline.students.starter_texts import written_passages
from tapeline.tabular.read import Field, read_table
from tapeline.training.near_duplicates import has_near_duplicate
from tapeline.training.splits import assign_splits, issuer_split
from tapeline.training.trained import NAME_PREFIX
from tapeline.validation.answers import spelled_as
from tapeline.validation.gold_files import read_gold_file
from tapeline.validation.gold_sets import files_by_name
from tapeline.warehouse.store import Warehouse

_FIELDS = (
    Field("text", "text"),
    Field("cik", "integer", required=False),
    Field("issuer", "text", ("ticker", "company"), required=False),
)

_ISSUER = "coalesce(cik::VARCHAR, accession) AS issuer"

# A drawn test item counts before anyone has coded it.
_GOLD_TEST = f"""
    SELECT unit_id, {_ISSUER} FROM label_units SEMI JOIN (
        SELECT rubric, unit_id FROM listed
        UNION SELECT rubric, unit_id FROM gold_draw_units WHERE split = 'test') USING (rubric, unit_id)
    WHERE rubric = $rubric"""

_NAMES = """
    SELECT upper(name), arg_max(cik, (filing_date, accession))
    FROM (SELECT unnest([ticker, company]) AS name, cik, filing_date, accession FROM filing_catalog)
    WHERE name IS NOT NULL AND cik IS NOT NULL GROUP BY ALL"""

_LABELS = f"""
    SELECT unit_id, accession, cik, {_ISSUER}, fiscal_year, dimension, label, source
    FROM labels JOIN label_units USING (rubric, unit_id, accession, fiscal_year)
    WHERE rubric = $rubric AND rubric_version = $version"""


class TooFewLabels(TapelineError):
    pass


@dataclass(frozen=True)
class Lesson:
    rubric: Rubric
    texts: pl.DataFrame
    """unit_id, issuer, text and split; for each dimension its label, and in DIMENSION_source who gave it."""
    gold_test: pl.DataFrame
    """The issuer and text of each gold test item."""

    def split(self, name: str) -> pl.DataFrame:
        return self.texts.filter(split=name)

    @cached_property
    def dimensions(self) -> list[str]:
        return [dimension.name for dimension in self.rubric.dimensions]

    @cached_property
    def teachers(self) -> dict[str, int]:
        """How many labels each source gave."""
        sources = pl.concat(self.texts[f"{name}_source"] for name in self.dimensions).drop_nulls()
        return dict(sorted(sources.value_counts().rows()))

    @cached_property
    def is_built_in(self) -> bool:
        name = self.rubric.name
        return (BUILT_IN / f"{name}.toml").exists() and load_rubric(name).version == self.rubric.version

    @cached_property
    def held_out(self) -> list[str]:
        return [*self.texts.filter(pl.col("split").is_in(["calibration", "test"]))["text"], *self.gold_test["text"]]

    @cached_property
    def training(self) -> pl.DataFrame:
        """The training split, and the passages written for the rubric, by which even the rarest label has a text."""
        written = (written_passages if self.is_built_in else rubric_passages)(self.rubric)
        written = written.filter(~has_near_duplicate(written["text"].to_list(), self.held_out))
        real = self.split("train").select("text", *self.dimensions, pl.col("issuer").rank("dense").cast(pl.Int64))
        return pl.concat([real, written], how="diagonal")

    @cached_property
    def version(self) -> str:
        used = pl.concat([self.training.drop("issuer"), self.texts], how="diagonal")
        return digest([self.rubric.version, *(part.write_csv() for part in used.iter_slices())])


def digest(parts: Iterable[str]) -> str:
    found = hashlib.sha256()
    for part in parts:
        found.update(part.encode() + b"\0")
    return found.hexdigest()[:16]


def chosen_rubric(settings: Settings) -> Rubric:
    rubrics, name = load_rubrics(settings.labelling.rubrics), settings.students.rubric
    if name not in rubrics:
        raise TapelineError(f"[labelling] rubrics has no rubric '{name}'; {did_you_mean(name, rubrics)}")
    return rubrics[name]


def read_lesson(warehouse: Warehouse, settings: Settings, *, with_students: bool = False) -> Lesson:
    """Labels that a trained student gave are left out unless asked for: it would only learn its own mistakes."""
    rubric, path = chosen_rubric(settings), settings.students.labels
    texts = _from_file(warehouse, path, rubric) if path else _from_warehouse(warehouse, rubric, with_students)
    if texts.is_empty():
        where = path or f"the warehouse in {warehouse.home}"
        raise TooFewLabels(f"{where} has no labelled text for {rubric.name}" + ("" if path else "; see `tapeline run`"))
    gold_test = _gold_test(warehouse, settings, rubric)
    return Lesson(rubric, assign_splits(texts, gold_test, settings.students), gold_test)


def _gold_test(warehouse: Warehouse, settings: Settings, rubric: Rubric) -> pl.DataFrame:
    """The gold files are read afresh, as no run may have loaded them yet."""
    rubrics = load_rubrics(settings.labelling.rubrics)
    files = [read_gold_file(path, rubrics) for path in files_by_name(settings.gold.files).values()]
    ids = {unit for rows in files for unit in rows.filter(rubric=rubric.name, split="test")["unit_id"]}
    listed = pl.DataFrame(
        [(rubric.name, unit) for unit in ids], dict.fromkeys(["rubric", "unit_id"], pl.String), orient="row"
    )
    units = warehouse.read(_GOLD_TEST, rubric=rubric.name, listed=listed)
    if settings.students.labels and (unknown := ids - set(units["unit_id"])):
        raise TapelineError(
            f"{settings.students.labels} cannot be checked against {len(unknown):,} gold test items, such as "
            f"{min(unknown)}, whose texts are not in the warehouse; load their filings with `tapeline run`"
        )
    return units.join(unit_texts(warehouse, rubric, units["unit_id"]), on="unit_id")


def _from_warehouse(warehouse: Warehouse, rubric: Rubric, with_students: bool) -> pl.DataFrame:
    labels = warehouse.read(_LABELS, rubric=rubric.name, version=rubric.version)
    labels = labels.filter(with_students | ~pl.col("source").str.starts_with(NAME_PREFIX))
    wide = labels.group_by("unit_id", "accession", "cik", "issuer", "fiscal_year").agg(
        pl.col(column).filter(dimension=dimension.name).first().alias(dimension.name + suffix)
        for dimension in rubric.dimensions
        for column, suffix in (("label", ""), ("source", "_source"))
    )
    return wide.join(unit_texts(warehouse, rubric, wide["unit_id"]), on="unit_id").sort("unit_id")


def _from_file(warehouse: Warehouse, path: Path, rubric: Rubric) -> pl.DataFrame:
    rows = read_table(path, [*_FIELDS, *(Field(dimension.name, "text") for dimension in rubric.dimensions)])
    rows = rows.drop_nulls("text").filter(pl.any_horizontal(pl.col(d.name).is_not_null() for d in rubric.dimensions))
    ids = pl.Series([text_hash(text) for text in rows["text"]], dtype=pl.String)
    # A name stands for the CIK that the table or else the warehouse gives it, so that an issuer has one spelling.
    name = pl.col("issuer").str.to_uppercase()
    ciks = dict([*warehouse.read(_NAMES).rows(), *rows.select(name, "cik").drop_nulls().rows()])
    cik = pl.col("cik").fill_null(name.replace_strict(ciks, default=None, return_dtype=pl.Int64))
    issuer = pl.coalesce(cik.cast(pl.String), name, "unit_id")  # a text of no known issuer is an issuer of its own
    labels = [spelled_as(path, rows, dimension.name, dimension.values) for dimension in rubric.dimensions]
    sources = {f"{each.name}_source": pl.when(each.is_not_null()).then(pl.lit(path.name)) for each in labels}
    return rows.with_columns(unit_id=ids).select("unit_id", "text", *labels, issuer=issuer, **sources)


def pretraining_texts(warehouse: Warehouse, settings: Settings, lesson: Lesson, words: int) -> list[str]:
    """A random sample of distinct paragraphs. It has no held-out issuer, and nothing like a held-out text."""
    filings = warehouse.read(f"SELECT accession, {_ISSUER} FROM filing_catalog")
    held_out = set(lesson.gold_test["issuer"])
    issuers = [i for i in filings["issuer"].unique() if issuer_split(i, settings.students) == "train"]
    texts = warehouse.read(
        # A paragraph's id is a hash, so its order is random.
        """WITH drawn AS (
               SELECT min(paragraph_id) AS paragraph_id, min(words) AS words
               FROM paragraphs SEMI JOIN allowed USING (accession) WHERE NOT is_boilerplate GROUP BY hash(text)),
           kept AS (SELECT paragraph_id FROM drawn QUALIFY sum(words) OVER (ORDER BY paragraph_id) <= $words)
           SELECT text FROM paragraphs SEMI JOIN kept USING (paragraph_id) ORDER BY paragraph_id""",
        allowed=filings.filter(pl.col("issuer").is_in(set(issuers) - held_out)),
        words=words,
    )["text"]
    return texts.filter(~has_near_duplicate(texts.to_list(), lesson.held_out)).to_list()
