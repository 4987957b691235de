"""Texts that are nearly the same. Issuers copy each other's wording, so a split by issuer does not part them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

LEAST_JACCARD = 0.6
"""Of two texts' sets of word triples. Two names changed in thirty words leave 0.67."""

TEXTS_AT_ONCE, PAIRS_AT_ONCE = 500, 20_000

# The marks around a text give even a single word a triple.
_TRIPLES = HashingVectorizer(
    preprocessor=lambda text: f"_ {text.lower()} _",
    token_pattern=r"\w+",
    ngram_range=(3, 3),
    n_features=2**23,
    binary=True,
    norm=None,
    dtype=np.float32,
)


def has_near_duplicate(texts: Sequence[str], others: Sequence[str]) -> NDArray[np.bool_]:
    """Whether each of `texts` is nearly the same as one of `others`.

    A text that shares 60% of its triples with another shares one of its rarest 40%, so only those are looked up and no
    pair is missed (prefix filtering: Chaudhuri, Ganti and Kaushik 2006).
    """
    found = np.zeros(len(texts), dtype=bool)
    if not len(others):
        return found
    theirs = sparse.csr_array(_TRIPLES.transform(list(dict.fromkeys(others))))
    holders = theirs.T.tocsr()
    frequency, their_sizes = np.diff(holders.indptr), np.diff(theirs.indptr)
    for start in range(0, len(texts), TEXTS_AT_ONCE):
        ours = sparse.csr_array(_TRIPLES.transform(texts[start : start + TEXTS_AT_ONCE]))
        sizes, is_near = np.diff(ours.indptr), found[start : start + TEXTS_AT_ONCE]
        rows, partners = (_rarest(ours, frequency) @ holders).nonzero()
        # Stock wording has thousands of partners, and the first that is near settles it.
        order = np.argsort(np.arange(len(rows)) - np.searchsorted(rows, rows), kind="stable")
        for pairs in np.split(order, range(PAIRS_AT_ONCE, len(order), PAIRS_AT_ONCE)):
            pairs = pairs[~is_near[rows[pairs]]]
            row, partner = rows[pairs], partners[pairs]
            shared = ours[row].multiply(theirs[partner]).sum(axis=1).astype(np.int64)
            is_near[row[shared / (sizes[row] + their_sizes[partner] - shared) >= LEAST_JACCARD]] = True
    return found


def _rarest(triples: sparse.csr_array, frequency: NDArray) -> sparse.csr_array:
    sizes = np.diff(triples.indptr)
    row = np.repeat(np.arange(len(sizes)), sizes)
    by_rarity = triples.indices[np.lexsort((frequency[triples.indices], row))]
    is_kept = np.arange(len(row)) - triples.indptr[row] <= sizes[row] - np.floor(LEAST_JACCARD * sizes[row])
    return sparse.csr_array((np.ones(is_kept.sum(), np.float32), (row[is_kept], by_rarity[is_kept])), triples.shape)
