"""The model that applies a rubric with no API key."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from tapeline.instruments.rubric import Dimension, Rubric
from tapeline.students.features import sentences
from tapeline.students.linear import Head, LocalModel, Prediction
from tapeline.students.loading import load_linear
from tapeline.students.recipe import Recipe

__all__ = ["SHIPPED", "LocalModel", "Prediction", "local_model"]

SHIPPED = Path(__file__).parent / "shipped"


def local_model(rubric: Rubric) -> LocalModel | None:
    """The shipped model of that name if it knows the rubric's labels; else one fitted to the rubric's examples.

    None if a label has no example with words in it that the student can read.
    """
    if shipped := _shipped(rubric.name):
        heads = {dimension.name: _head_for(dimension, shipped) for dimension in rubric.dimensions}
        if all(heads.values()):
            return replace(shipped, heads={name: head for name, head in heads.items() if head})
    labels = [label for dimension in rubric.dimensions for label in dimension.labels]
    if any(sentences(label.examples, Recipe()).is_empty() for label in labels):
        return None
    from tapeline.students.fitting import fit_student, rubric_passages

    return fit_student(rubric, rubric_passages(rubric), Recipe(), folds={})


@cache
def _shipped(name: str) -> LocalModel | None:
    path = SHIPPED / f"{name}.npz"
    return load_linear(path) if path.exists() else None


def _head_for(dimension: Dimension, model: LocalModel) -> Head | None:
    """The model's head for this dimension, with its labels in the dimension's order."""
    head = model.heads.get(dimension.name)
    if head is None or set(head.values) != set(dimension.values):
        return None
    if head.is_ordinal:
        return head if list(head.values) == dimension.values else None
    order = [head.values.index(value) for value in dimension.values]
    return replace(head, values=tuple(dimension.values), weights=head.weights[:, :, order])
