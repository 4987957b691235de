"""A rubric: what to read, what to decide about it, and how well that must be done."""

import hashlib
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from tapeline.errors import TapelineError, did_you_mean
from tapeline.filings.forms import ITEMS, Family, form_family
from tapeline.settings.toml_file import Section, one_or_many, read_toml, validate

BUILT_IN = Path(__file__).parent / "rubrics"

Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

# Columns and reply fields that stand beside the dimensions.
RESERVED = ("id", "unit_id", "text", "explanation")


class Label(Section):
    name: Annotated[Words, Field(coerce_numbers_to_str=True)]
    definition: str
    examples: tuple[str, ...] = ()
    """Passages that should get this label."""


class Dimension(Section):
    name: Name
    kind: Literal["nominal", "ordinal"] = "nominal"
    """The labels of an ordinal dimension are listed from lowest to highest."""
    question: str
    rules: tuple[str, ...] = ()
    """How to settle cases that lie between labels."""
    labels: Annotated[tuple[Label, ...], Field(min_length=2)]
    pass_marks: dict[Literal["macro_f1", "kappa", "weighted_kappa", "alpha"], float] = Field(default_factory=dict)
    """The least agreement with the gold set at which the labels may enter a study."""

    @property
    def values(self) -> list[str]:
        return [label.name for label in self.labels]

    @model_validator(mode="after")
    def _labels_differ(self) -> Self:
        if len({value.casefold() for value in self.values}) < len(self.labels):
            raise ValueError(f"two labels of '{self.name}' have the same name")
        return self


class Scope(Section):
    """Sections of one form that a rubric reads."""

    form: Annotated[Family, BeforeValidator(lambda form: form_family(str(form)) or form)]
    """A form's family: 10-K also covers 10-K/A and 10-K405."""
    items: tuple[str, ...] = ()
    """Item codes such as 1C or 2.02, or EX-99 for an 8-K's exhibits; none means all of them."""
    incidents_only: bool = False
    """Only the 8-K items that report a cybersecurity incident."""
    containing: Annotated[tuple[Words, ...], BeforeValidator(one_or_many)] = ()
    """Only paragraphs (for a filing, sections) with a word that starts with one of these, in any letter case."""

    @field_validator("items", mode="before")
    @classmethod
    def _as_codes(cls, items: object) -> list[str]:
        return [re.sub(r"^ITEM\s*", "", str(item).strip().upper()).rstrip(".") for item in one_or_many(items)]

    @model_validator(mode="after")
    def _items_exist(self) -> Self:
        known = [*ITEMS[self.form], *{"8-K": ["EX-99"], "10-K": ["7-ANNEX"]}.get(self.form, [])]
        for item in self.items:
            if item not in known and not (self.form == "8-K" and item.startswith("EX-99.")):
                raise ValueError(f"a {self.form} has no item '{item}'; {did_you_mean(item, known)}")
        return self


class Rubric(Section):
    name: Name
    title: str
    unit: Literal["filing", "paragraph"]
    sections: Annotated[tuple[Scope, ...], Field(min_length=1)]
    instructions: str = ""
    dimensions: Annotated[tuple[Dimension, ...], Field(min_length=1)]

    @model_validator(mode="after")
    def _dimensions_differ(self) -> Self:
        taken = set(RESERVED)
        for dimension in self.dimensions:
            if dimension.name in taken:
                raise ValueError(f"the name '{dimension.name}' is taken; give that dimension another")
            taken.add(dimension.name)
        return self

    @cached_property
    def version(self) -> str:
        """A hash of all that an annotator is told. Titles, scope and pass marks do not change a text's label."""
        told = self.model_dump_json(
            exclude={"title": True, "sections": True, "dimensions": {"__all__": {"pass_marks"}}}
        )
        return hashlib.sha256(told.encode()).hexdigest()[:12]


def load_rubric(name_or_path: str | Path) -> Rubric:
    """A built-in rubric by its name, or any rubric by the path of its TOML file."""
    built_in = {path.stem: path for path in BUILT_IN.glob("*.toml")}
    path = built_in.get(str(name_or_path), Path(name_or_path))
    if path.suffix.lower() != ".toml":
        raise TapelineError(f"no rubric '{name_or_path}'; {did_you_mean(str(name_or_path), built_in)}")
    return validate(Rubric, read_toml(path), path)


def load_rubrics(names_or_paths: Iterable[str]) -> dict[str, Rubric]:
    """The rubrics of `[labelling] rubrics`, by name. An asset's `uses` can return this."""
    rubrics: dict[str, Rubric] = {}
    for given in names_or_paths:
        rubric = load_rubric(given)
        if rubrics.setdefault(rubric.name, rubric) != rubric:
            raise TapelineError(f"{given}: another rubric in the settings is also named '{rubric.name}'")
    return rubrics


def no_annotator(rubric: Rubric) -> TapelineError:
    return TapelineError(f"nothing can apply '{rubric.name}': give every label an example, or name an LLM annotator")
