"""Dictionary tone (Loughran and McDonald 2011): positive less negative words, over all words."""

from pathlib import Path

import polars as pl

from tapeline.errors import TapelineError
from tapeline.tabular.read import Field, read_table, require_values

SIGNS = {"positive": 1, "negative": -1}


def read_word_list(path: Path) -> dict[str, int]:
    """The sign of each word, from a table with the columns category and word. Other categories are passed over."""
    table = read_table(path, [Field("category", "text"), Field("word", "text")])
    require_values(path, table, ["category"])
    sign = pl.col("category").str.to_lowercase().replace_strict(SIGNS, default=None)
    signed = table.select(pl.col("word").str.to_lowercase(), sign=sign).drop_nulls().unique()
    if signed.is_empty():
        raise TapelineError(f"{path}: no word has the category positive or negative")
    return dict(signed.group_by("word").agg(pl.sum("sign")).iter_rows())


def word_counts(text: pl.Expr, signs: dict[str, int]) -> dict[str, pl.Expr]:
    """net_words and words. Words match whole and in any case, with no stemming: the list spells out its inflections."""
    words = text.str.to_lowercase().str.extract_all(r"\p{L}+")
    signed = words.list.eval(pl.element().replace_strict(signs, default=0, return_dtype=pl.Int32))
    return {"net_words": signed.list.sum(), "words": words.list.len()}
