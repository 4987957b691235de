"""A fitted linear student: labelling with it, and its file. Fitting is in `fitting`, which alone needs scikit-learn."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tapeline.students import features, recipe
from tapeline.students.features import Vocabulary
from tapeline.students.recipe import Recipe

BATCH = 4_000
"""Texts turned into features at a time, which bounds memory."""


@dataclass(frozen=True)
class Prediction:
    labels: list[str]
    probabilities: NDArray[np.float64]
    """Shape (texts, labels), the columns in the rubric's order."""


@dataclass(frozen=True)
class Head:
    """The regression for one dimension."""

    values: tuple[str, ...]
    is_ordinal: bool
    weights: NDArray[np.float16]
    """Shape (models, features + 1, scores). The last row is the intercept."""

    def probabilities(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        if not self.is_ordinal:
            odds = np.exp(scores - scores.max(axis=1, keepdims=True))
            return odds / odds.sum(axis=1, keepdims=True)
        # Continuation ratios: score k is the log odds of level k + 1, given that no higher level holds.
        reached = np.hstack([np.ones((len(scores), 1)), (1 + np.tanh(scores / 2)) / 2])
        none_from_here = np.cumprod(1 - reached[:, :0:-1], axis=1)[:, ::-1]
        return reached * np.hstack([none_from_here, np.ones((len(scores), 1))])


@dataclass(frozen=True)
class LocalModel:
    """One model for each issuer-grouped fold, fitted without that fold, and last the model fitted on everything."""

    rubric_name: str
    recipe: Recipe
    vocabulary: Vocabulary
    idf: NDArray[np.float16]
    """Shape (models, terms); 0 where the model's own training texts did not put the term in its vocabulary."""
    heads: dict[str, Head]
    folds: dict[int, int]
    """The fold of each CIK that was trained on."""

    @cached_property
    def name(self) -> str:
        """Changes with the weights and with the code that applies them, so that stored labels are made again."""
        digest = hashlib.sha256()
        for array in self._arrays().values():
            digest.update(array.tobytes())
        for source in (__file__, features.__file__, recipe.__file__):
            digest.update(Path(source).read_text(encoding="utf-8").encode())
        return f"linear-{self.rubric_name}-{digest.hexdigest()[:12]}"

    def fold(self, cik: int | None) -> int | None:
        """The fold that holds this issuer, or None for an issuer that the model was not trained on."""
        return None if cik is None else self.folds.get(int(cik))

    def predict(self, texts: Sequence[str], ciks: Sequence[int | None] | None = None) -> dict[str, Prediction]:
        """Label the texts. Given its CIK, a training issuer's text is labelled by the model that never saw it."""
        if ciks is not None and len(ciks) != len(texts):
            raise ValueError(f"{len(texts)} texts but {len(ciks)} CIKs")
        folds = [None] * len(texts) if ciks is None else [self.fold(cik) for cik in ciks]
        models = np.array([len(self.idf) - 1 if fold is None else fold for fold in folds], dtype=np.int64)
        found = {name: np.empty((len(texts), len(head.values))) for name, head in self.heads.items()}
        for start in range(0, len(texts), BATCH):
            batch = slice(start, start + BATCH)
            self._score(texts[batch], models[batch], {name: table[batch] for name, table in found.items()})
        return {
            name: Prediction([self.heads[name].values[best] for best in table.argmax(axis=1)], table)
            for name, table in found.items()
        }

    def _score(self, texts: Sequence[str], models: NDArray[np.int64], out: dict[str, NDArray[np.float64]]) -> None:
        read = features.sentences(texts, self.recipe)
        counts = self.vocabulary.counts(read, len(texts), self.recipe)
        cues = features.cue_features(read, len(texts), self.recipe)
        for model in np.unique(models):
            rows = np.flatnonzero(models == model)
            design = features.design(counts[rows], self.idf[model], cues[rows])
            for name, head in self.heads.items():
                weights = head.weights[model].astype(np.float64)
                out[name][rows] = head.probabilities(design @ weights[:-1] + weights[-1])

    def _arrays(self) -> dict[str, NDArray]:
        header = {
            "rubric": self.rubric_name,
            "recipe": self.recipe.model_dump(),
            "heads": {name: [head.values, head.is_ordinal] for name, head in self.heads.items()},
            "folds": sorted(self.folds.items()),
        }
        return {
            "header": np.array(json.dumps(header)),
            "stems": self.vocabulary.stems,
            "pairs": self.vocabulary.pairs,
            "idf": self.idf,
        } | {f"weights_{name}": head.weights for name, head in self.heads.items()}

    def save(self, path: Path) -> None:
        np.savez_compressed(path, allow_pickle=False, **self._arrays())

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as stored:
            header = json.loads(stored["header"].item())
            heads = {
                name: Head(tuple(values), is_ordinal, stored[f"weights_{name}"])
                for name, (values, is_ordinal) in header["heads"].items()
            }
            vocabulary = Vocabulary(stored["stems"], stored["pairs"])
            return cls(
                header["rubric"], Recipe(**header["recipe"]), vocabulary, stored["idf"], heads, dict(header["folds"])
            )
