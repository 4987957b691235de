"""Opening a stored linear student, ready to label quickly."""

import re
from dataclasses import replace
from pathlib import Path

from tapeline.students.linear import LocalModel
from tapeline.students.recipe import Recipe

_ASCII = {r"\w": "[[:word:]]", r"\W": "[[:^word:]]", r"\d": "[0-9]", r"\s": "[[:space:]]", r"\b": r"(?-u:\b)"}


class _AsciiRecipe(Recipe):
    """Sentences are read as ASCII, so these patterns match the same ones, without compiling Unicode's classes.

    That leaves the labels as they are, so it stands outside the code whose hash is in a model's name.
    """

    def expand(self, pattern: str) -> str:
        return re.sub(r"\\.", lambda escape: _ASCII.get(escape[0], escape[0]), super().expand(pattern))


def load_linear(path: Path) -> LocalModel:
    model = LocalModel.load(path)
    return replace(model, recipe=_AsciiRecipe(**model.recipe.model_dump()))
