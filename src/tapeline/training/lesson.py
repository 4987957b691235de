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
        SELECT rubric, unit_id FROM gold_labels WHERE split = 'test'
        UNION SELECT rubric, unit_id FROM gold_draw_units WHERE split = 'test') USING (rubric, unit_id)
    WHERE rubric = $rubric"""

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
    def training(self) -> pl.DataFrame:
        """The training split, and the passages written for the rubric, by which even the rarest label has a text."""
        written = (written_passages if self.is_built_in else rubric_passages)(self.rubric)
        held_out = [*self.texts.filter(pl.col("split").is_in(["calibration", "test"]))["text"], *self.gold_test["text"]]
        written = written.filter(~has_near_duplicate(written["text"].to_list(), held_out))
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
    texts = _from_file(path, rubric) if path else _from_warehouse(warehouse, rubric, with_students)
    if texts.is_empty():
        where = path or f"the warehouse in {warehouse.home}"
        raise TooFewLabels(f"{where} has no labelled text for {rubric.name}" + ("" if path else "; see `tapeline run`"))
    gold_test = warehouse.read(_GOLD_TEST, rubric=rubric.name)
    gold_test = gold_test.join(unit_texts(warehouse, rubric, gold_test["unit_id"]), on="unit_id")
    return Lesson(rubric, assign_splits(texts, gold_test, settings.students), gold_test)


def _from_warehouse(warehouse: Warehouse, rubric: Rubric, with_students: bool) -> pl.DataFrame:
    labels = warehouse.read(_LABELS, rubric=rubric.name, version=rubric.version)
    labels = labels.filter(with_students | ~pl.col("source").str.starts_with(NAME_PREFIX))
    wide = labels.group_by("unit_id", "accession", "cik", "issuer", "fiscal_year").agg(
        pl.col(column).filter(dimension=dimension.name).first().alias(dimension.name + suffix)
        for dimension in rubric.dimensions
        for column, suffix in (("label", ""), ("source", "_source"))
    )
    return wide.join(unit_texts(warehouse, rubric, wide["unit_id"]), on="unit_id").sort("unit_id")


def _from_file(path: Path, rubric: Rubric) -> pl.DataFrame:
    rows = read_table(path, [*_FIELDS, *(Field(dimension.name, "text") for dimension in rubric.dimensions)])
    rows = rows.drop_nulls("text").filter(pl.any_horizontal(pl.col(d.name).is_not_null() for d in rubric.dimensions))
    ids = pl.Series([text_hash(text) for text in rows["text"]], dtype=pl.String)
    # A text of no known issuer is an issuer of its own.
    issuer = pl.coalesce(pl.col("cik").cast(pl.String), pl.col("issuer").str.to_uppercase(), "unit_id")
    labels = [spelled_as(path, rows, dimension.name, dimension.values) for dimension in rubric.dimensions]
    sources = {f"{each.name}_source": pl.when(each.is_not_null()).then(pl.lit(path.name)) for each in labels}
    return rows.with_columns(unit_id=ids).select("unit_id", "text", *labels, issuer=issuer, **sources)


def pretraining_texts(warehouse: Warehouse, settings: Settings, lesson: Lesson, words: int) -> list[str]:
    """A random sample of distinct paragraphs. It has no held-out issuer, and nothing like a gold test item."""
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
    return texts.filter(~has_near_duplicate(texts.to_list(), lesson.gold_test["text"].to_list())).to_list()
