"""What a linear student is told beforehand: which text to read, which cues to look for, how hard to fit."""

import re
from collections.abc import Mapping
from pathlib import Path

from tapeline.settings.toml_file import Section, read_toml, validate

KNOWLEDGE = Path(__file__).parent / "knowledge"


class Cue(Section):
    """A test from a rubric that one sentence passes or fails.

    Patterns are in the syntax of Rust's regex crate. One without a capital letter ignores case.
    """

    any: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    cues: tuple[str, ...] = ()
    """Earlier cues of the dimension. A sentence that passes one of them passes this."""


class Fit(Section):
    """One dimension's logistic regression."""

    c: float = 100.0
    """The inverse of the L2 penalty."""
    cue_scales: tuple[float, float, float] = (0.3, 0.3, 0.3)
    """The size of a cue's three features (anywhere, share, first sentence), beside words whose vector has length 1."""
    cues: Mapping[str, Cue] = {}


class Recipe(Section):
    window: int = 20_000
    """Characters read from the start of each section."""
    skip: tuple[str, ...] = ()
    """A sentence that matches one of these is boilerplate, and is not read."""
    stem_letters: int = 6
    """Words are cut to this length, which joins their inflections."""
    min_sources: int = 1
    """A term must be used by this many issuers or written passages. Two keeps out one company's names."""
    written_weight: float = 1.0
    """The weight of a written passage; an issuer with n labelled texts weighs the square root of n."""
    phrases: Mapping[str, str] = {}
    """Parts of patterns, which a pattern or another phrase names as <name>."""
    dimensions: Mapping[str, Fit] = {}

    @property
    def cues(self) -> dict[tuple[str, str], Cue]:
        """Every cue by its dimension and name, in the order of the feature columns."""
        return {(dimension, name): cue for dimension, fit in self.dimensions.items() for name, cue in fit.cues.items()}

    def expand(self, pattern: str) -> str:
        return re.sub(r"<(\w+)>", lambda name: f"(?:{self.expand(self.phrases[name[1]])})", pattern)


def built_in_recipe(rubric_name: str) -> Recipe:
    path = KNOWLEDGE / f"{rubric_name}_recipe.toml"
    return validate(Recipe, read_toml(path), path)
