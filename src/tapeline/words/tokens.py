"""From texts to words. Texts are only cut at white space; every costly step then runs once per distinct token."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Texts = Sequence[str | None] | pl.Series
Splitter = Callable[[pl.Expr], pl.Expr]
"""From a token to the list of its words."""

# Snowball's English stop words, without the contractions.
STOP_WORDS = frozenset(
    """a about above after again against all am an and any are as at be because been before being below between both
    but by cannot could did do does doing down during each few for from further had has have having he her here hers
    herself him himself his how i if in into is it its itself me more most my myself no nor not of off on once only or
    other ought our ours ourselves out over own same she should so some such than that the their theirs them themselves
    then there these they this those through to too under until up very was we were what when where which while who
    whom why with would you your yours yourself yourselves""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Tokens:
    """Text i is `distinct[codes[offsets[i]:offsets[i + 1]]]`."""

    distinct: pl.Series
    codes: np.ndarray
    offsets: np.ndarray


def tokenize(texts: Texts) -> Tokens:
    column = pl.Series(texts, dtype=pl.String).fill_null("").rechunk().to_arrow().cast(pa.large_string())
    lists = pc.ascii_split_whitespace(column)
    encoded = lists.flatten().dictionary_encode()
    return Tokens(pl.Series("token", encoded.dictionary), encoded.indices.to_numpy(), lists.offsets.to_numpy())


def letters(token: pl.Expr) -> pl.Expr:
    """Runs of letters, in lower case."""
    return token.str.to_lowercase().str.extract_all(r"\p{L}+")


def stems(words: pl.Series) -> pl.Series:
    """By Snowball's English stemmer."""
    from py_rust_stemmers import SnowballStemmer

    return pl.Series(words.name, SnowballStemmer("english").stem_words(words.to_list()), dtype=pl.String)


def count_words(texts: Texts, split: Splitter = letters) -> tuple[csr_array, pl.Series]:
    """How often each text (row) has each word (column), and the words in sorted order."""
    from scipy.sparse import csr_array

    tokens = tokenize(texts)
    pairs = tokens.distinct.to_frame().select(word=split(pl.col("token"))).with_row_index("token")
    pairs = pairs.explode("word").drop_nulls()
    words = pairs["word"].unique().sort()
    places = (pairs["token"].to_numpy(), pairs["word"].rank("dense").to_numpy().astype(np.int32) - 1)
    spelling = csr_array((np.ones(len(pairs), np.int32), places), shape=(len(tokens.distinct), len(words)))
    shape = (len(tokens.offsets) - 1, len(tokens.distinct))
    return csr_array((np.ones(len(tokens.codes), np.int32), tokens.codes, tokens.offsets), shape) @ spelling, words
