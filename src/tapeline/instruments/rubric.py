"""A rubric: what to read, what to decide about it, and how well that must be done."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tapeline.errors import TapelineError, did_you_mean
from tapeline.settings.toml_file import Section, read_toml, validate

BUILT_IN = Path(__file__).parent / "rubrics"

Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]


class Label(Section):
    name: Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]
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

    form: str
    """A form's family: 10-K also covers 10-K/A and 10-K405."""
    items: tuple[str, ...] = ()
    """Item codes such as 1C or 2.02; none means every item."""


class Rubric(Section):
    name: Name
    title: str
    unit: Literal["filing", "paragraph"]
    sections: Annotated[tuple[Scope, ...], Field(min_length=1)]
    instructions: str = ""
    dimensions: Annotated[tuple[Dimension, ...], Field(min_length=1)]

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
