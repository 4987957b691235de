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

    any: tuple[str, ...]
    unless: tuple[str, ...] = ()


class Fit(Section):
    """The settings of one dimension's logistic regression."""

    c: float = 10.0
    """The inverse of the L2 penalty."""
    cue_scale: float = 0.3
    """The value of a cue, beside word features whose vector has length 1."""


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
    fits: Mapping[str, Fit] = {}
    phrases: Mapping[str, str] = {}
    """Parts of patterns, which a pattern or a later phrase names as <name>."""
    cues: Mapping[str, Cue] = {}

    def expand(self, pattern: str) -> str:
        return re.sub(r"<(\w+)>", lambda name: f"(?:{self.expand(self.phrases[name[1]])})", pattern)


def built_in_recipe(rubric_name: str) -> Recipe:
    path = KNOWLEDGE / f"{rubric_name}_recipe.toml"
    return validate(Recipe, read_toml(path), path)
