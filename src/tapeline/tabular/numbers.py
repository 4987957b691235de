"""Numbers as people write them: $1,234.50, 1.234,5, (12), 3%."""

import math
from collections.abc import Sequence
from typing import Literal

import polars as pl

from tapeline.tabular.cells import Column

Mark = Literal[".", ","]

EITHER_WAY = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}%?$"  # 1,234 is a thousand and more, or one and a bit
SPELLINGS: dict[Mark, str] = {
    ".": r"^[+-]?(\d+|[1-9]\d{0,2}(,\d{3})+)?(\.\d*)?([eE][+-]?\d+)?%?$",
    ",": r"^[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+)?(,\d*)?([eE][+-]?\d+)?%?$",
}


def to_numbers(column: Column, beside: Sequence[Column], separator: str | None) -> pl.Series:
    """Float64. `beside` holds the file's numeric columns, which can show what its decimal mark is."""
    values = column.values
    if values.dtype == pl.Float64 and math.isfinite(values.sum()):
        return values
    numbers = values.cast(pl.Float64, strict=False)
    is_plain = numbers.null_count() == values.null_count()
    if values.dtype == pl.String and (not is_plain or (separator and values.str.contains(EITHER_WAY).any())):
        bare = _bare(values)
        mark = _decimal_mark(column, bare, beside, separator)
        digits = bare.str.replace_all("," if mark == "." else ".", "", literal=True).str.replace(",", ".", literal=True)
        numbers = pl.select(
            pl.when(bare.str.contains(SPELLINGS[mark])).then(
                digits.str.replace("%", "e-2", literal=True).cast(pl.Float64, strict=False)
            )
        ).to_series()
        column.refuse_unread(numbers, f"is not a number with {mark!r} for decimals; correct it or leave the cell empty")
    column.refuse(numbers.is_infinite(), "is not a finite number; correct it or leave the cell empty")
    return numbers.fill_nan(None)


def to_integers(column: Column, beside: Sequence[Column], separator: str | None) -> pl.Series:
    values = column.values
    if values.dtype == pl.String or values.dtype.is_integer():
        exact = values.cast(pl.Int64, strict=False)
        if exact.null_count() == values.null_count():
            return exact
    numbers = to_numbers(column, beside, separator)
    column.refuse(numbers != numbers.floor(), "is not a whole number; correct it or leave the cell empty")
    if values.dtype == pl.String:  # a narrow column shows the CIK 1067983 as 1.07E+06, and is saved as it is shown
        power = values.str.extract_groups(r"[.,](\d+)[eE]\+?(\d\d?)$").struct.unnest()
        is_rounded = power["1"].str.len_bytes() < power["2"].cast(pl.UInt32, strict=False)
        column.refuse(is_rounded, "may have lost digits; write it as plain digits")
    column.refuse(numbers.abs() >= 2**53, "has too many digits to be read exactly; write it as plain digits")
    return numbers.cast(pl.Int64)


def _bare(values: pl.Series) -> pl.Series:
    """Without a dollar sign, or spaces and apostrophes between thousands, and with the minus sign in front."""
    if not values.str.contains(r"[^0-9.,-]|-$").any():
        return values
    return (
        values.str.normalize("NFKC")
        .str.replace_all("\u2212", "-", literal=True)
        .str.replace_all(r"[ '’](\d{3})", "$1")
        .str.replace(r"\s*\$\s*", "")
        .str.replace(r"\s+%$", "%")
        .str.replace(r"^\((.+)\)$|^(.+)-$", "-$1$2")
    )


def _proven_mark(bare: pl.Series) -> Mark | None:
    """The decimal mark of most of the values that can be read in one way only."""
    marked = bare.filter(bare.str.contains("[.,]"))
    point, comma = (marked.str.contains(SPELLINGS[mark]) for mark in SPELLINGS)
    points, commas = int((point & ~comma).sum()), int((comma & ~point).sum())
    return None if points == commas == 0 else "." if points >= commas else ","


def _decimal_mark(column: Column, bare: pl.Series, beside: Sequence[Column], separator: str | None) -> Mark:
    if mark := _proven_mark(bare):
        return mark
    doubtful = bare.str.contains(EITHER_WAY)
    if not doubtful.any():
        return "."
    marks = {mark for other in beside if other.values.dtype == pl.String if (mark := _proven_mark(_bare(other.values)))}
    if len(marks) == 1:
        return marks.pop()
    # Spreadsheets separate cells with commas only where the decimal mark is a point.
    if separator != ",":
        column.refuse(
            doubtful & (bare.str.contains(",", literal=True) | (separator == ";")),
            "could hold a decimal mark or a thousands mark; remove thousands marks, or add a 0 after the decimals",
        )
    return "."
