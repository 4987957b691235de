"""A student gives one logit for each label of each dimension. These say which columns are whose."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tapeline.instruments.rubric import Rubric

Logits = NDArray[np.float64]
"""Shape (texts, labels of all dimensions), in the rubric's order."""

UNLABELLED = -1


def columns(rubric: Rubric) -> dict[str, slice]:
    ends = np.cumsum([len(dimension.values) for dimension in rubric.dimensions]).tolist()
    return {d.name: slice(end - len(d.values), end) for d, end in zip(rubric.dimensions, ends, strict=True)}


def column_names(rubric: Rubric) -> list[str]:
    return [f"{dimension.name}:{value}" for dimension in rubric.dimensions for value in dimension.values]


def label_codes(rubric: Rubric, texts: pl.DataFrame) -> dict[str, NDArray[np.int64]]:
    """Each text's label as its place in the dimension, or UNLABELLED."""
    return {
        d.name: texts[d.name].cast(pl.Enum(d.values)).to_physical().cast(pl.Int64).fill_null(UNLABELLED).to_numpy()
        for d in rubric.dimensions
    }


def probabilities(rubric: Rubric, logits: Logits) -> dict[str, NDArray[np.float64]]:
    odds = {name: np.exp(logits[:, at] - logits[:, at].max(axis=1)[:, None]) for name, at in columns(rubric).items()}
    return {name: each / each.sum(axis=1, keepdims=True) for name, each in odds.items()}
