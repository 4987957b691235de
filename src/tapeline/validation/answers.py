"""Labels as people type them."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from tapeline.errors import TapelineError, did_you_mean
from tapeline.tabular.cells import shown
from tapeline.tabular.read import heading_key

_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?")


def _loose(text: str) -> str:
    """Without case, spaces and punctuation. A number keeps its sign and value: Excel turns 3 into 3.0."""
    text = text.replace("−", "-")
    return repr(float(text.replace(",", "."))) if _NUMBER.fullmatch(text) else heading_key(text)


def spelled_as(path: Path, table: pl.DataFrame, column: str, choices: list[str] | Mapping[str, str]) -> pl.Series:
    """A column of a `read_table` result in the spelling of `choices`, which may map other spellings to them."""
    meaning = dict(choices) if isinstance(choices, Mapping) else {choice: choice for choice in choices}
    matches = {}
    for typed in table[column].drop_nulls().unique(maintain_order=True):
        fits = [choice for choice in meaning if choice.casefold() == typed.casefold()]
        fits = fits or [choice for choice in meaning if _loose(choice) == _loose(typed) != ""]
        if len(fits) != 1:
            row, hint = table["row"].filter(table[column] == typed)[0], did_you_mean(typed, set(meaning.values()))
            raise TapelineError(f"{path}: row {row}: {shown(typed)} is not a known {column}; {hint}")
        matches[typed] = meaning[fits[0]]
    return table[column].replace_strict(matches, default=None, return_dtype=pl.String)


def without_repeats(path: Path, table: pl.DataFrame, key: Sequence[str], values: Sequence[str]) -> pl.DataFrame:
    """A row that was pasted twice counts once. Two that differ are an error, since either could be meant."""
    table = table.sort("row", maintain_order=True).unique([*key, *values], keep="first", maintain_order=True)
    clashes = table.group_by(key, maintain_order=True).agg("row").filter(pl.col("row").list.len() > 1)
    if not clashes.is_empty():
        first, second, *_ = clashes["row"][0]
        raise TapelineError(f"{path}: rows {first} and {second} give one item different answers; delete one of them")
    return table
