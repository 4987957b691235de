"""From texts to a student's features: TF-IDF of words and word pairs, and the recipe's cues.

Each row depends on its own text alone. The string work is Polars', so no Python loop runs over texts or words.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from tapeline.instruments.reading import ITEM_MASK, SECTION_BREAK
from tapeline.students.recipe import Recipe

MAX_CHARACTERS = 60_000

_PLAIN = {"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": " - ", "‑": "-", "•": ";", ITEM_MASK: ""}
_ABBREVIATION = r"\b(Mrs?|Ms|Messrs|Dr|Jr|Sr|Inc|Corp|Co|Ltd|No|St|vs|Jan|Feb|Aug|Sept|Oct|Nov|Dec|[A-Z])\."
# Raw filings have no section breaks, but they have item headings, and a cover page that ends with this citation.
_SECTION_START = r"(240\.13e-4\(c\)\)?)|((?:Item|ITEM)\s+\d\.\d\d[\s.:-]+[A-Z])"


def sentences(texts: Sequence[str], recipe: Recipe) -> pl.DataFrame:
    """The sentences read, in order: `row` (the text's position), `cased`, `lower` and `is_first` (of its section)."""
    text = pl.col("cased")
    return (
        pl.LazyFrame({"cased": pl.Series(texts, dtype=pl.String)})
        .with_row_index("row")
        .with_columns(
            text.str.slice(0, MAX_CHARACTERS)
            .str.replace_many(_PLAIN)
            .str.replace_all(_SECTION_START, f"${{1}}{SECTION_BREAK}${{2}}")
            .str.split(SECTION_BREAK)
        )
        .explode("cased")
        .with_row_index("section")
        .with_columns(
            # Only ASCII is left, because any other character takes a search for word boundaries off its fast path.
            text.str.replace_all(r"[^!-~]{2,}|[^ -~]", " ")
            .str.replace_all(_ABBREVIATION, "${1}")
            .str.replace_all(r'([.?!]"?) ', "${1}\n")
            .str.split("\n")
        )
        .explode("cased")
        .with_columns(text.str.strip_chars())
        .with_columns(lower=text.str.to_lowercase())
        .filter(text.str.contains("[A-Za-z]{2}"), ~_matches(recipe.skip, recipe))
        .with_columns(start=text.str.len_bytes().cast(pl.Int64).cum_sum() - text.str.len_bytes())
        .filter(pl.col("start") - pl.col("start").first().over("section") < recipe.window)
        .select("row", "cased", "lower", is_first=pl.col("section").is_first_distinct())
        .collect()
    )


def _matches(patterns: Sequence[str], recipe: Recipe) -> pl.Expr:
    expanded = [recipe.expand(pattern) for pattern in patterns]
    by_column = {
        "lower": [pattern for pattern in expanded if pattern == pattern.lower()],
        "cased": [pattern for pattern in expanded if pattern != pattern.lower()],
    }
    tests = [pl.col(column).str.contains("|".join(group)) for column, group in by_column.items() if group]
    return pl.any_horizontal(tests) if tests else pl.lit(False)


def cue_features(read: pl.DataFrame, rows: int, recipe: Recipe) -> sparse.csr_array:
    """Three columns a cue: whether any sentence passes, the share that does, and whether a section's first does."""
    if not recipe.cues or read.is_empty():
        return sparse.csr_array((rows, 3 * len(recipe.cues)))
    tests = {key: _matches(cue.any, recipe) & ~_matches(cue.unless, recipe) for key, cue in recipe.cues.items()}
    found = read.with_columns(test.alias(str(key)) for key, test in tests.items())
    passed = {key: found[str(key)].to_numpy() for key in tests}
    for (dimension, name), cue in recipe.cues.items():
        for other in cue.cues:
            passed[dimension, name] = passed[dimension, name] | passed[dimension, other]
    passes = sparse.csr_array(np.column_stack(list(passed.values()))).astype(np.float64)
    row, length = read["row"].to_numpy(), read["cased"].str.len_bytes().to_numpy()

    def summed(weights: NDArray) -> sparse.csr_array:
        return sparse.csr_array((weights, (row, np.arange(len(row)))), shape=(rows, len(row))) @ passes

    share = summed(length / np.bincount(row, length)[row])
    first = summed(read["is_first"].to_numpy().astype(np.float64)).sign()
    return sparse.hstack([share.sign(), share, first], format="csr")


def _stems(read: pl.DataFrame, recipe: Recipe) -> pl.DataFrame:
    words = pl.col("lower").str.replace_all(r"\d[\d,.]*", "0").str.extract_all(r"[a-z]{2,}|[0$%]")
    return (
        read.select("row", stem=words)
        .explode("stem")
        .drop_nulls()
        .with_columns(pl.col("stem").str.slice(0, recipe.stem_letters))
    )


@dataclass(frozen=True)
class Vocabulary:
    stems: NDArray[np.str_]
    pairs: NDArray[np.int64]
    """Sorted codes of neighbouring stems: the first one's position times the number of stems, plus the second's."""

    def __len__(self) -> int:
        return len(self.stems) + len(self.pairs)

    @classmethod
    def of(cls, read: pl.DataFrame, recipe: Recipe) -> Self:
        """Every stem and pair in the sentences."""
        found = _stems(read, recipe)
        singles = cls(found["stem"].unique().sort().to_numpy().astype(np.str_), np.empty(0, np.int64))
        return cls(singles.stems, singles._coded(found)["pair"].drop_nulls().unique().sort().to_numpy())

    def keep(self, is_kept: NDArray[np.bool_]) -> Self:
        """The chosen terms, in the same order. Both stems of a chosen pair must be chosen."""
        stems, pairs = np.split(is_kept, [len(self.stems)])
        position = np.cumsum(stems) - 1
        first, second = np.divmod(self.pairs[pairs], len(self.stems))
        return type(self)(self.stems[stems], position[first] * stems.sum() + position[second])

    def counts(self, read: pl.DataFrame, rows: int, recipe: Recipe) -> sparse.csr_array:
        coded = self._coded(_stems(read, recipe))
        pairs = coded.select("row", "pair").join(self._pair_terms, on="pair").select("row", "term")
        row, term = pl.concat([coded.select("row", "term").drop_nulls(), pairs]).to_numpy().T
        return sparse.csr_array((np.ones(len(row)), (row, term)), shape=(rows, len(self)))

    def _coded(self, found: pl.DataFrame) -> pl.DataFrame:
        term = pl.col("stem").cast(self._stem_type, strict=False).to_physical().cast(pl.Int64)
        is_same_text = pl.col("row") == pl.col("row").shift(-1)
        pair = pl.when(is_same_text).then(pl.col("term") * len(self.stems) + pl.col("term").shift(-1))
        return found.select("row", term=term).with_columns(pair=pair)

    @cached_property
    def _stem_type(self) -> pl.Enum:
        return pl.Enum(self.stems.tolist())

    @cached_property
    def _pair_terms(self) -> pl.DataFrame:
        return pl.DataFrame({"pair": self.pairs, "term": np.arange(len(self.stems), len(self))})


def design(counts: sparse.csr_array, idf: NDArray, cues: sparse.csr_array) -> sparse.csr_array:
    """TF-IDF with logarithmic counts and rows of length 1, then the cues. A term whose IDF is 0 has no effect."""
    terms = counts.copy()
    terms.data = (1 + np.log(terms.data)) * idf[terms.indices]
    terms.eliminate_zeros()
    terms.data /= np.repeat(np.sqrt(terms.power(2).sum(axis=1)), np.diff(terms.indptr))
    return sparse.hstack([terms, cues], format="csr")
