"""Dictionary tone: positive less negative words, over all words. Every dictionary is scored in one pass."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from tapeline.errors import TapelineError, did_you_mean
from tapeline.fingerprint import code_version
from tapeline.settings.tone import Matching
from tapeline.tone.dictionaries import Sources, read_dictionaries
from tapeline.words.tokens import STOP_WORDS, Splitter, Texts, count_words, letters, stems

SIGNS = ("positive", "negative")
SHORTEST_STEM, LONGEST_STEM = 3, 255
CHARACTERS_AT_ONCE = 20_000_000


def _as_in_r(token: pl.Expr) -> pl.Expr:
    """SentimentAnalysis's steps. Marks are deleted without leaving a space, so "year-end" is one word."""
    word = token.str.replace_all(r"\bnbsp\b", "").str.to_lowercase().str.replace_all(r"[[:punct:]0-9]", "")
    return word.str.replace_all(rf"\b(?:{'|'.join(sorted(STOP_WORDS, reverse=True))})\b", "").str.extract_all("[^ ]+")


SPLITTERS: dict[str, Splitter] = {"stems": _as_in_r, "words": letters}


@dataclass(frozen=True)
class Tone:
    """`text` is the position of a text, from 0."""

    scores: pl.DataFrame
    """text, dictionary, words, positive, negative and tone: a row for every text and dictionary."""
    matches: pl.DataFrame
    """text, dictionary, category, word and count: every word that counted, as the text spells it, commonest first."""

    def categories(self, top: int = 10) -> pl.DataFrame:
        """text, dictionary, category, count, share and top_words, for each category that occurs in a text."""
        return (
            self.matches.group_by("text", "dictionary", "category", maintain_order=True)
            .agg(pl.sum("count"), top_words=pl.format("{} {}", "word", "count").head(top))
            .join(self.scores.select("text", "dictionary", "words"), on=["text", "dictionary"], maintain_order="left")
            .with_columns(pl.col("top_words").list.join(", "), share=_share(pl.col("count"), pl.col("words")))
            .drop("words")
        )


def tone_of(positive: str = "positive", negative: str = "negative", words: str = "words") -> pl.Expr:
    """From the columns of these names."""
    return _share(pl.col(positive) - pl.col(negative), pl.col(words))


def _share(count: pl.Expr, words: pl.Expr) -> pl.Expr:
    # Polars divides a batch of one text through the reciprocal, so the last digit would depend on the batch.
    pair = pl.struct(count=count, words=words.clip(1))
    exact = pair.map_batches(lambda rows: np.divide(*(part.to_numpy() for part in rows.struct.unnest())), pl.Float64)
    return pl.when(words > 0).then(exact)


@dataclass(frozen=True)
class Lexicon:
    """Dictionaries, and the rule by which their entries match a text's words."""

    entries: pl.DataFrame
    matching: str = "words"

    @classmethod
    def read(cls, sources: Sources, matching: str = "words") -> Lexicon:
        if matching not in SPLITTERS:
            raise TapelineError(f"unknown matching '{matching}'; {did_you_mean(matching, SPLITTERS)}")
        return cls(read_dictionaries(sources), matching)

    @property
    def version(self) -> str:
        """Changes with anything that could change a score."""
        parts = [self.entries.write_csv(), self.matching, code_version("tone"), code_version("words")]
        return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]

    def summary(self) -> pl.DataFrame:
        """Each category's entries, and those that no text can match as written, such as phrases."""
        entries = self.entries.with_columns(term=self._terms(self.entries["word"]))
        is_one_word = SPLITTERS[self.matching](pl.col("word")).list.first().eq_missing(pl.col("word"))
        return entries.group_by("dictionary", "category", maintain_order=True).agg(
            entries=pl.len(), unmatchable=pl.col("word").filter(~is_one_word | pl.col("term").is_null())
        )

    def score(self, texts: Texts) -> Tone:
        column = pl.Series("body", texts, dtype=pl.String).to_frame().with_row_index("text")
        size = pl.col("body").str.len_bytes().fill_null(0).cast(pl.Int64)
        batches = column.with_columns(batch=size.cum_sum() // CHARACTERS_AT_ONCE).partition_by("batch") or [column]
        totals, found = (pl.concat(frames) for frames in zip(*map(self._count, batches), strict=True))
        sums = found.group_by("text", "dictionary").agg(
            (pl.col("count") * (pl.col("category") == sign)).sum().alias(sign) for sign in SIGNS
        )
        dictionaries = self.entries.group_by("dictionary").agg(has_signs=pl.col("category").is_in(SIGNS).any())
        scores = (
            totals.join(dictionaries, how="cross")
            .join(sums, on=["text", "dictionary"], how="left")
            .with_columns(pl.col(SIGNS).fill_null(0))
            .with_columns(tone=pl.when("has_signs").then(tone_of()))
        )
        order = ["text", "dictionary", "category", -pl.col("count"), "place"]
        return Tone(
            scores.select("text", "dictionary", "words", *SIGNS, "tone").sort("text", "dictionary"),
            found.sort(order).select("text", "dictionary", "category", "word", "count"),
        )

    def _count(self, batch: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        counts, words = count_words(batch["body"], SPLITTERS[self.matching])
        terms = self._terms(words)
        listed = pl.DataFrame({"word": words, "term": terms}).with_row_index("place").join(self._listed, on="term")
        cells = counts[:, listed["place"].to_numpy()].tocoo()
        found = listed.drop("term")[cells.col].with_columns(
            text=batch["text"].gather(cells.row), count=pl.Series(cells.data, dtype=pl.Int64)
        )
        return batch.select("text", words=pl.Series(counts @ terms.is_not_null().to_numpy(), dtype=pl.Int64)), found

    @cached_property
    def _listed(self) -> pl.DataFrame:
        return self.entries.select("dictionary", "category", term=self._terms(self.entries["word"])).unique()

    def _terms(self, words: pl.Series) -> pl.Series:
        """What is compared. It is null for a word that is not counted at all."""
        if self.matching == "words":
            return words
        stem = pl.lit(stems(words))
        return pl.select(pl.when(stem.str.len_chars().is_between(SHORTEST_STEM, LONGEST_STEM)).then(stem)).to_series()


def main_dictionary(names: Iterable[str], summary: pl.DataFrame) -> str | None:
    """Where one list must stand for tone: lm, or else the first with signs. `summary` is from `Lexicon.summary`."""
    signed = set(summary.filter(pl.col("category").is_in(SIGNS))["dictionary"])
    return min((name for name in names if name in signed), key=lambda name: name.lower() != "lm", default=None)


def score_tone(texts: Texts | str, dictionaries: Sources, matching: Matching = "words") -> Tone:
    """Score texts with word lists, such as `{"lm": "LM.csv"}`.

    Args:
        matching: "words" matches whole words and counts every word. "stems" follows the R package SentimentAnalysis.
    """
    return Lexicon.read(dictionaries, matching).score([texts] if isinstance(texts, str) else texts)
