"""[tone]: how the word lists under [dictionaries] are applied."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from tapeline.settings.toml_file import Section, one_or_many

Matching = Literal["stems", "words"]
Item = Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True), Field(coerce_numbers_to_str=True)]
Phrases = Annotated[tuple[Annotated[str, Field(pattern=r"\w", max_length=200)], ...], BeforeValidator(one_or_many)]


class Tone(Section):
    """How the word lists under [dictionaries] are applied."""

    matching: Matching = "words"
    """words: whole words, over all words, after Loughran and McDonald. stems: as R's SentimentAnalysis does, which
    takes "will" for "willful" and "information" for "informative"."""
    non_gaap_matching: Matching = "stems"
    """The same choice for non-GAAP tone and lawsuits. That study was published with the R package."""
    items: Annotated[tuple[Item, ...], BeforeValidator(one_or_many)] = Field(
        default=(), examples=[["7", "7-ANNEX", "I-2"]]
    )
    """The sections to score. Unset, all of them."""
    validate_against: str | None = Field(default=None, examples=["outlook.tone"])
    """RUBRIC.DIMENSION whose gold test split scores the word lists: two or three levels, from negative up."""
    more_measures: Phrases = Field(default=(), max_length=100, examples=[["organic growth"]])
    """Phrases that mark a non-GAAP sentence, beside the built-in measures."""
