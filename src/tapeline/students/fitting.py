"""Fitting a linear student to labelled texts, with a model for each issuer-grouped fold.

Training texts are a frame with `text`, `issuer` (a CIK, or null for a written passage) and a column of labels for each
dimension, null where the text has none.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from threadpoolctl import threadpool_limits

from tapeline.errors import TapelineError
from tapeline.instruments.rubric import Dimension, Rubric
from tapeline.students import features
from tapeline.students.features import Vocabulary
from tapeline.students.linear import Head, LocalModel
from tapeline.students.recipe import Fit, Recipe


def rubric_passages(rubric: Rubric) -> pl.DataFrame:
    """The rubric's own examples and definitions as training texts."""
    rows = [
        {"text": text, dimension.name: label.name}
        for dimension in rubric.dimensions
        for label in dimension.labels
        for text in (*label.examples, label.definition)
    ]
    labels = {dimension.name: pl.String for dimension in rubric.dimensions}
    return pl.DataFrame(rows, schema={"text": pl.String, "issuer": pl.Int64, **labels})


def issuer_folds(issuers: pl.Series, folds: int = 5) -> dict[int, int]:
    """The fold of each issuer, given the issuer of each text. Folds get about as many texts each."""
    groups = issuers.drop_nulls().to_numpy()
    splits = GroupKFold(folds).split(groups, groups=groups)
    return {int(issuer): fold for fold, (_, held) in enumerate(splits) for issuer in groups[held]}


def fit_student(rubric: Rubric, texts: pl.DataFrame, recipe: Recipe, folds: dict[int, int]) -> LocalModel:
    """A fold's model takes nothing from that fold's issuers: no label, no term and no document frequency."""
    read = features.sentences(texts["text"].to_list(), recipe)
    vocabulary = Vocabulary.of(read, recipe)
    counts = vocabulary.counts(read, texts.height, recipe)
    cues = features.cue_features(read, texts.height, recipe)

    fold = np.array([folds.get(issuer, -1) for issuer in texts["issuer"]])
    trained_on = [np.flatnonzero(fold != held) for held in range(max(folds.values(), default=-1) + 1)]
    trained_on.append(np.arange(texts.height))
    idf = np.array([_idf(counts[rows], texts["issuer"][rows], recipe) for rows in trained_on], dtype=np.float16)
    is_used = idf.max(axis=0) > 0
    counts, idf = counts[:, is_used], idf[:, is_used]

    designs = [features.design(counts[rows], idf[model], cues[rows]) for model, rows in enumerate(trained_on)]
    heads = {}
    with threadpool_limits(1):  # the same weights whatever the number of cores
        for dimension in rubric.dimensions:
            weights = [
                _regress(dimension, design, texts[rows], recipe)
                for design, rows in zip(designs, trained_on, strict=True)
            ]
            is_ordinal = dimension.kind == "ordinal"
            heads[dimension.name] = Head(tuple(dimension.values), is_ordinal, np.array(weights, dtype=np.float16))
    return LocalModel(rubric.name, recipe, vocabulary.keep(is_used), idf, heads, folds)


def _idf(counts: sparse.csr_array, issuers: pl.Series, recipe: Recipe) -> NDArray[np.float64]:
    """Smoothed inverse document frequency, or 0 for a term with too few sources."""
    rows = np.arange(len(issuers))
    _, source = np.unique(np.where(issuers.is_null(), -1 - rows, issuers.fill_null(0)), return_inverse=True)
    sources = (sparse.csr_array((np.ones(len(rows)), (source, rows))) @ counts).sign().sum(axis=0)
    idf = 1 + np.log((1 + len(rows)) / (1 + counts.sign().sum(axis=0)))
    return np.where(sources >= recipe.min_sources, idf, 0)


def _regress(dimension: Dimension, design: sparse.csr_array, texts: pl.DataFrame, recipe: Recipe) -> NDArray:
    """Weights of shape (features + 1, scores)."""
    if missing := [value for value in dimension.values if value not in texts[dimension.name]]:
        raise TapelineError(f"no training text has the {dimension.name} label '{missing[0]}'")
    fit = recipe.dimensions.get(dimension.name, Fit())
    cue_scale = np.outer(fit.cue_scales, [name == dimension.name for name, _ in recipe.cues]).ravel()
    scale = np.concatenate([np.ones(design.shape[1] - len(cue_scale)), cue_scale])

    label = pl.col(dimension.name)
    # An issuer repeats its own wording, so its tenth text teaches less than another issuer's first.
    weight = pl.when(pl.col("issuer").is_null()).then(recipe.written_weight).otherwise(pl.len().over("issuer") ** -0.5)
    labelled = (
        texts.with_row_index()
        .filter(label.is_not_null())
        .select("index", level=label.cast(pl.Enum(dimension.values)).to_physical(), weight=weight)
        # Every label weighs the same in all, as it does in macro-F1.
        .with_columns(pl.col("weight") / pl.col("weight").sum().over("level") * pl.len() / len(dimension.values))
    )
    x = design[labelled["index"].to_numpy()] @ sparse.diags_array(scale)
    level, weights = labelled["level"].to_numpy(), labelled["weight"].to_numpy()

    def coefficients(rows: NDArray[np.bool_], y: NDArray) -> NDArray[np.float64]:
        model = LogisticRegression(alpha=1 / fit.c, max_iter=2_000).fit(x[rows], y[rows], sample_weight=weights[rows])
        return np.vstack([(model.coef_ * scale).T, model.intercept_])

    if dimension.kind == "ordinal":
        return np.hstack([coefficients(level <= top, level == top) for top in range(1, len(dimension.values))])
    found = coefficients(level >= 0, level)
    return found if found.shape[1] > 1 else np.hstack([np.zeros_like(found), found])
