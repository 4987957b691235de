"""Batches of texts of about one length, so that little work goes into padding."""

from collections.abc import Iterator, Sequence, Sized

import numpy as np
from numpy.typing import NDArray

Tokens = Sequence[Sequence[int]]

BATCHES_SORTED_TOGETHER = 20
"""Few enough that a text meets other texts in each epoch."""


def training_batches(tokens: Sequence[Sized], size: int, epochs: int, seed: int) -> list[list[int]]:
    """Each row once an epoch, in batches that come in random order."""
    random, lengths = np.random.default_rng(seed), np.array([len(text) for text in tokens])
    batches: list[list[int]] = []
    for _ in range(epochs):
        order = random.permutation(len(tokens))
        order = order[np.lexsort((lengths[order], np.arange(len(order)) // (size * BATCHES_SORTED_TOGETHER)))]
        batches += [order[start : start + size].tolist() for start in random.permutation(range(0, len(order), size))]
    return batches


def sorted_batches(tokens: Tokens, budget: int = 2048) -> Iterator[list[int]]:
    """Each row once, longest first, in batches of at most `budget` tokens with their padding, or else of one text."""
    order = sorted(range(len(tokens)), key=lambda row: -len(tokens[row]))
    start = 0
    while start < len(order):
        size = max(budget // len(tokens[order[start]]), 1)
        yield order[start : start + size]
        start += size


def padded(tokens: Tokens, rows: Sequence[int], pad: int) -> dict[str, NDArray[np.int64]]:
    lengths = np.array([len(tokens[row]) for row in rows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(mask.shape, pad, dtype=np.int64)
    ids[mask] = np.concatenate([tokens[row] for row in rows])
    return {"input_ids": ids, "attention_mask": mask.astype(np.int64)}
