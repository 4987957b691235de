"""Who writes like whom (Hoberg and Phillips 2016), and how much a section changed in a year (Cohen et al. 2020)."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from tapeline.stats.similarity import cosines, paired_cosines, tfidf
from tapeline.words.tokens import STOP_WORDS, count_words

ROWS_AT_ONCE = 500


def nearest_peers(descriptions: pl.DataFrame, peers: int) -> pl.DataFrame:
    """cik, rank, peer_cik and similarity, from one row (cik, text) per issuer. A tie goes to the lower CIK."""
    issuers = descriptions.sort("cik")
    vectors, ciks = tfidf(issuers["text"].to_list()), issuers["cik"].to_numpy()
    parts = [pl.DataFrame(schema={"cik": pl.Int64, "rank": pl.Int64, "peer_cik": pl.Int64, "similarity": pl.Float64})]
    for start in range(0, len(ciks), ROWS_AT_ONCE):
        block = cosines(vectors[start : start + ROWS_AT_ONCE], vectors).round(12)
        np.fill_diagonal(block[:, start:], 0)
        order = np.array([_highest(row, peers) for row in block])
        row, rank = np.nonzero(np.take_along_axis(block, order, axis=1) > 0)
        peer = order[row, rank]
        found = {"cik": ciks[start + row], "rank": rank + 1, "peer_cik": ciks[peer], "similarity": block[row, peer]}
        parts.append(pl.DataFrame(found, schema=parts[0].schema))
    return pl.concat(parts)


def _highest(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest values, the earlier first in a tie. Only those that can be among them are sorted."""
    last = min(count, len(values))
    able = np.flatnonzero(values >= np.partition(values, -last)[-last])
    return able[np.argsort(-values[able], kind="stable")[:count]]


def likeness(texts: pl.Series, earlier: pl.Series) -> pl.DataFrame:
    """The cosine of word counts and the Jaccard index of word sets, for each pair, without stop words.

    No weight comes from other texts, so a figure is known as soon as its later text is.
    """
    counts, words = count_words(pl.concat([texts, earlier]))
    counts = counts[:, np.flatnonzero(~words.is_in(STOP_WORDS).to_numpy())].astype(np.float64)

    def products(matrix: csr_array) -> tuple[np.ndarray, ...]:
        now, before = matrix[: len(texts)], matrix[len(texts) :]
        return paired_cosines(now, before), paired_cosines(now, now), paired_cosines(before, before)

    (dot, now, before), (shared, own, old) = products(counts), products(counts.sign())
    with np.errstate(invalid="ignore"):
        return pl.DataFrame({"cosine": dot / np.sqrt(now * before), "jaccard": shared / (own + old - shared)})
