"""Reading word lists: the publishers' own files, tables of words and categories, and plain lists."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import polars as pl

from tapeline.errors import TapelineError
from tapeline.fingerprint import files_under
from tapeline.tabular.cells import keyword
from tapeline.tabular.read import NOT_AVAILABLE, Field, open_table, positions, require_values, typed
from tapeline.tabular.sheet import Sheet
from tapeline.tabular.text import read_text

Source = str | PathLike[str]
Sources = Mapping[str, Source | Sequence[Source]]

ENTRY = dict.fromkeys(["category", "word"], pl.String)
WORD = Field("word", "text", ("entry", "term", "token", "words"))
CATEGORY = Field(
    "category", "text", ("sentiment", "polarity", "class", "label", "score", "value"), missing=NOT_AVAILABLE
)
# The Loughran-McDonald master dictionary and the General Inquirer sheet have a column per category.
MARKS = (
    Field("positive", "text", ("positiv",), required=False),
    Field("negative", "text", ("negativ",), required=False),
    *(
        Field(name, "text", required=False)
        for name in ("uncertainty", "litigious", "constraining", "strong_modal", "weak_modal", "complexity")
    ),
)
# The master dictionary gives the year in which a word was added, and makes it negative once the word is removed.
UNMARKED = r"(?i)^(?:[-−(].*|.*-|0+(?:[.,]0+)?(?:e.*)?|false|no?|#?n/?a|nan|null|\.)$"
SIGNS = {"pos": "positive", "positiv": "positive", "neg": "negative", "negativ": "negative"}
# A word alone, or with the year in which Loughran and McDonald listed it.
PLAIN_LINE = re.compile(r'"?([^,;\t|"]+)"?(?:[,;\t](?:19|20)\d\d)?[,;\t]*')
LONGEST_ENTRY = 8  # words


def read_dictionaries(sources: Sources) -> pl.DataFrame:
    """dictionary, category and word, in lower case and sorted. A dictionary is a file, a folder or several files."""
    parts = [pl.DataFrame(schema=ENTRY | {"dictionary": pl.String})]
    for name, given in sources.items():
        paths = [given] if isinstance(given, str | PathLike) else given
        files = [file for path in paths for file in files_under(Path(path))]
        if not files:
            raise TapelineError(f"{', '.join(map(str, paths)) or name}: no word list is there")
        parts += [_entries(file).with_columns(dictionary=pl.lit(name)) for file in files]
    return pl.concat(parts).select("dictionary", *ENTRY).unique().sort(pl.all())


def _entries(path: Path) -> pl.DataFrame:
    plain = _plain_list(path)
    entries = _table(open_table(path, [WORD, CATEGORY, *MARKS])) if plain is None else _named_by_file(path, plain)
    # The General Inquirer numbers the senses of a word: FINE#1, FINE#2. A word counts if any of its senses does.
    word = pl.col("word").str.normalize("NFKC").str.to_lowercase().str.replace(r"#\d*$", "")
    entries = entries.select("category", word).drop_nulls()
    if not entries["word"].str.contains(r"[^\d.,+-]").any():
        raise TapelineError(f"{path}: the word list has no words")
    return entries


def _plain_list(path: Path) -> pl.Series | None:
    """The words of a text file that has one on each line, beside comments. None for any other file."""
    if path.suffix.lower() not in (".txt", ".csv", ".tsv", ".dic", ""):
        return None
    words = []
    for number, line in enumerate(map(str.strip, read_text(path).splitlines()), 1):
        if line.strip(",;\t") and line[0] not in "#;":
            if not (found := PLAIN_LINE.fullmatch(line)):
                return None
            words.append((number, found[1].strip()))
    for number, entry in words:
        if len(entry.split()) > LONGEST_ENTRY:
            raise TapelineError(f"{path}: line {number} is no word; a plain list has one word on each line")
    heading = words[0][1].lower() if words else ""
    if heading == CATEGORY.name:
        return None
    has_heading = heading in ("word", "words")
    return pl.Series("word", [entry for _, entry in words[has_heading:]], dtype=pl.String)


def _named_by_file(path: Path, words: pl.Series) -> pl.DataFrame:
    name = path.name.partition(".")[0].lower()
    signs = [sign for sign in ("positive", "negative") if re.search(rf"{sign}|(?<![a-z]){sign[:3]}(?![a-z])", name)]
    if len(signs) > 1:
        raise TapelineError(f"{path}: a plain list holds one category; split it, or add a column 'category'")
    return words.to_frame().with_columns(category=pl.lit(signs[0] if signs else name))


def _table(sheet: Sheet) -> pl.DataFrame:
    found = positions(sheet.header, [WORD, CATEGORY, *MARKS])
    marks = [field for field in MARKS if field.name in found]
    if marks and "word" not in found:  # the words stand under the names of their categories
        return typed(sheet, marks).drop("row").unpivot(variable_name="category", value_name="word")
    if marks:
        cells = typed(sheet, [WORD, *marks]).drop("row").unpivot(index="word", variable_name="category")
        return cells.filter(~pl.col("value").str.contains(UNMARKED))
    if "word" in found and sum(map(bool, sheet.header)) == 1:
        return _named_by_file(sheet.path, typed(sheet, [WORD])["word"])
    rows = typed(sheet, [WORD, CATEGORY]).drop_nulls("word")
    require_values(sheet.path, rows, ["category"])
    category = keyword(pl.col("category"))
    if 2 * rows["category"].str.contains(r"^\W*\d[\W\deE]*$").sum() > rows.height:  # so a stray text is a fault
        rows, category = typed(sheet, [WORD, replace(CATEGORY, kind="number")]), pl.col("category").cast(pl.String)
    score = category.cast(pl.Float64, strict=False)
    sign = pl.when(score > 0).then(pl.lit("positive")).when(score < 0).then(pl.lit("negative"))
    return rows.with_columns(category=sign.when(score.is_null()).then(category.replace(SIGNS)))
