"""Dictionary tone of each section, and the non-GAAP sentences of each 10-K and 10-Q."""

from tapeline.warehouse.schema import Column, Table
from tapeline.warehouse.tables.filings import ACCESSION, FISCAL_YEAR

TOP_WORDS = 10

ITEM = Column("item", "VARCHAR", "The section, as in `sections`.")
VERSION = Column("version", "VARCHAR", "A hash of the text and the method, which tells what must be done again.")
_DICTIONARY = Column("dictionary", "VARCHAR", "The word list's name under [dictionaries].")
_CATEGORY = Column("category", "VARCHAR", "positive, negative, or another of the list's, such as uncertainty.")
_WORDS = Column("words", "INTEGER", "The words counted. Matching by stems leaves out stop words and short ones.")

DICTIONARIES = Table(
    "dictionaries",
    "The categories of each word list.",
    key=("dictionary", "category"),
    columns=(
        _DICTIONARY,
        _CATEGORY,
        Column("entries", "INTEGER", "Its distinct entries."),
        Column("unmatchable", "VARCHAR[]", "Those that no text matches as written: phrases, and stop words."),
    ),
)

TONE = Table(
    "tone",
    "The tone of each section by each word list.",
    key=("accession", "item", "dictionary"),
    columns=(
        ACCESSION,
        ITEM,
        _DICTIONARY,
        FISCAL_YEAR,
        _WORDS,
        Column("positive", "INTEGER", "How many of them are positive."),
        Column("negative", "INTEGER", "How many of them are negative."),
        Column("tone", "DOUBLE", "(positive - negative) / words; null with no words or no such categories.", True),
        VERSION,
    ),
)

TONE_CATEGORIES = Table(
    "tone_categories",
    "Each category that occurs in a section, with the words that drove its count.",
    key=("accession", "item", "dictionary", "category"),
    columns=(
        ACCESSION,
        ITEM,
        _DICTIONARY,
        _CATEGORY,
        FISCAL_YEAR,
        Column("count", "INTEGER", "The section's words in the category."),
        Column("share", "DOUBLE", "That count over all the words counted."),
        Column("top_words", "VARCHAR", f"Its {TOP_WORDS} commonest words with their counts: loss 12, declined 5."),
    ),
)

NON_GAAP_FILINGS = Table(
    "non_gaap_filings",
    "Each 10-K and 10-Q whose MD&A was found, and so was searched for non-GAAP measures.",
    key=("accession",),
    columns=(
        ACCESSION,
        FISCAL_YEAR,
        Column("items", "VARCHAR[]", "The sections read: MD&A and, if it has its own text, market risk."),
        Column("sentences", "INTEGER", "Its rows in `non_gaap_sentences`."),
        VERSION,
    ),
)

NON_GAAP_EXCLUSIONS = Table(
    "non_gaap_exclusions",
    "Each 10-K and 10-Q with a document that has no row in `non_gaap_filings`, and why.",
    key=("accession",),
    columns=(ACCESSION, Column("reason", "VARCHAR", "Why its MD&A is not read.")),
)

NON_GAAP_SENTENCES = Table(
    "non_gaap_sentences",
    "The sentences, headings and table rows that carry a non-GAAP measure, and are removed.",
    key=("accession", "item", "position"),
    columns=(
        ACCESSION,
        ITEM,
        Column("position", "INTEGER", "Its place among those of its section, from 0."),
        FISCAL_YEAR,
        Column("measures", "VARCHAR[]", "The measures that it carries."),
        Column("text", "VARCHAR", "The sentence."),
    ),
)

NON_GAAP_TONE = Table(
    "non_gaap_tone",
    "The tone of MD&A and market risk together, with and without the non-GAAP sentences.",
    key=("accession", "dictionary"),
    columns=(
        ACCESSION,
        _DICTIONARY,
        FISCAL_YEAR,
        _WORDS,
        Column("words_removed", "INTEGER", "How many of them are in non-GAAP sentences."),
        Column("tone_as_filed", "DOUBLE", "The tone of the whole text."),
        Column("tone_without", "DOUBLE", "The tone of what is left; null if nothing is.", nullable=True),
        Column("tone_change", "DOUBLE", "As filed less without: above 0 if the sentences lift the tone.", True),
    ),
)
