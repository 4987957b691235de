"""Fitted models as plain arrays. They predict with NumPy alone, and are stored as JSON, which runs no code on load."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tapeline.stats.arrays import Floats

Nodes = NDArray[np.intp]
ROWS_AT_ONCE = 512


def _arrays(stored: dict[str, Any]) -> dict[str, Any]:
    return {name: np.array(value) if isinstance(value, list) else value for name, value in stored.items()}


def logistic(values: Floats) -> Floats:
    return (1 + np.tanh(values / 2)) / 2


@dataclass(frozen=True)
class Trees:
    """A sum of trees whose nodes lie end to end. A leaf is its own child."""

    offset: float
    roots: Nodes
    feature: Nodes
    threshold: Floats
    children: Nodes
    """Shape (nodes, 2): where a value at or below the threshold goes, and where one above it goes."""
    value: Floats

    def predict(self, x: Floats) -> Floats:
        total = np.empty(len(x))
        for start in range(0, len(x), ROWS_AT_ONCE):
            *_, (_, leaves) = self._descend(x[start : start + ROWS_AT_ONCE])
            total[start : start + ROWS_AT_ONCE] = self.value[leaves].sum(axis=1)
        return np.clip(self.offset + total, 0, 1)

    def contributions(self, x: Floats) -> Floats:
        """Each split's change in the prediction, credited to the feature split on (Saabas's method)."""
        credit = np.zeros(x.size)
        for node, child in self._descend(x):
            cell = np.arange(len(x))[:, None] * x.shape[1] + self.feature[node]
            credit += np.bincount(cell.ravel(), (self.value[child] - self.value[node]).ravel(), x.size)
        return credit.reshape(x.shape)

    def _descend(self, x: Floats) -> Iterator[tuple[Nodes, Nodes]]:
        node = np.broadcast_to(self.roots, (len(x), len(self.roots)))
        cells, first, children = x.ravel(), np.arange(len(x))[:, None] * x.shape[1], self.children.ravel()
        while True:
            child = children[2 * node + (cells[first + self.feature[node]] > self.threshold[node])]
            yield node, child
            if np.array_equal(child, node):
                return
            node = child


@dataclass(frozen=True)
class Logistic:
    """A logistic regression whose slopes differ with one flag."""

    offset: float
    """The log odds of a filing at `centre`."""
    centre: Floats
    flag: Floats
    """One in the flag's column, and zero elsewhere."""
    weights: Floats
    """Shape (2, features): without the flag, and with it."""

    def predict(self, x: Floats) -> Floats:
        return logistic(self.offset + self._terms(x).sum(axis=1))

    def contributions(self, x: Floats) -> Floats:
        """The distance from the average filing's probability, shared out as the log odds are."""
        terms = self._terms(x)
        total = terms.sum(axis=1)
        distance = self.predict(x) - logistic(np.array(self.offset))
        return terms * (distance / np.where(total == 0, 1, total))[:, None]

    def _terms(self, x: Floats) -> Floats:
        return (x - self.centre) * self.weights[(x @ self.flag > 0).astype(np.intp)]


@dataclass(frozen=True)
class Preparation:
    """What was learnt about the features from the training rows alone."""

    columns: Nodes
    """Those that vary."""
    median: Floats
    low: Floats
    high: Floats

    def __call__(self, x: Floats) -> Floats:
        kept = x[:, self.columns]
        return np.ascontiguousarray(np.clip(np.where(np.isnan(kept), self.median, kept), self.low, self.high))


@dataclass(frozen=True)
class Ranker:
    """The mean of its members."""

    prepare: Preparation
    members: Sequence[Trees | Logistic]

    def predict(self, x: Floats) -> Floats:
        prepared = self.prepare(x)
        return np.mean([member.predict(prepared) for member in self.members], axis=0)

    def contributions(self, x: Floats) -> Floats:
        credit, prepared = np.zeros(x.shape), self.prepare(x)
        credit[:, self.prepare.columns] = np.mean([member.contributions(prepared) for member in self.members], axis=0)
        return credit

    @classmethod
    def from_plain(cls, stored: dict[str, Any]) -> Ranker:
        members = [(Trees if "roots" in member else Logistic)(**_arrays(member)) for member in stored["members"]]
        return cls(Preparation(**_arrays(stored["prepare"])), members)


@dataclass(frozen=True)
class Calibrator:
    """A rising curve from scores to probabilities, straight between its points."""

    scores: Floats
    probabilities: Floats

    def __call__(self, scores: Floats) -> Floats:
        return np.interp(scores, self.scores, self.probabilities)

    @classmethod
    def from_plain(cls, stored: dict[str, Any]) -> Calibrator:
        return cls(**_arrays(stored))
