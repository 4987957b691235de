"""Tables as files: CSV that is safe to open in a spreadsheet, and Stata."""

import warnings
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from tapeline.errors import TapelineError

# Apostrophes already in front count too, so that taking one off always gives back the original.
FORMULA = r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])"
SIGNED_NUMBER = r"^[+-]\d+(\.\d+)?$"
STATA_LABEL = 80  # characters


def escape_formulas(text: pl.Expr) -> pl.Expr:
    """Put an apostrophe before text that a spreadsheet would run."""
    is_formula = text.str.contains(f"^{FORMULA}") & ~text.str.contains(SIGNED_NUMBER)
    return pl.when(is_formula).then("'" + text).otherwise(text)


def unescape_formulas(text: pl.Expr) -> pl.Expr:
    return text.str.replace(f"^'({FORMULA})", "$1")


def csv_text(frame: pl.DataFrame, *, include_header: bool = True) -> str:
    """`frame` as CSV, for standard output."""
    return _for_spreadsheets(frame).write_csv(include_header=include_header)


def write_csv(frame: pl.DataFrame, path: Path, *, for_excel: bool = False) -> None:
    """Write UTF-8 CSV. `for_excel` adds the byte-order mark without which Excel garbles accents and curly quotes."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            _for_spreadsheets(frame).write_csv(file, include_bom=for_excel)
    except OSError as error:
        raise TapelineError(f"{path}: cannot be written: {error.strerror or error}") from error


def _for_spreadsheets(frame: pl.DataFrame) -> pl.DataFrame:
    names = pl.select(escape_formulas(pl.lit(pl.Series(frame.columns, dtype=pl.String)))).to_series()
    return pl.DataFrame([_flat(column).alias(name) for column, name in zip(frame, names, strict=True)])


def _flat(column: pl.Series) -> pl.Series:
    column = _as_text(column)
    if column.dtype in (pl.String, pl.Categorical, pl.Enum):
        return pl.select(escape_formulas(pl.lit(column.cast(pl.String)))).to_series()
    return column


def _as_text(column: pl.Series) -> pl.Series:
    """Neither format has lists, structs, bytes or durations, so they are written as text."""
    if column.dtype.is_nested():
        cell = pl.struct(v=column).struct.json_encode().str.strip_prefix('{"v":').str.strip_suffix("}")
        return pl.select(pl.when(column.is_not_null()).then(cell)).to_series().alias(column.name)
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    return column.dt.to_string() if column.dtype == pl.Duration else column


def write_stata(frame: pl.DataFrame, path: Path, title: str, descriptions: Mapping[str, str]) -> None:
    """Write a file for Stata 14 or later. The same rows always give the same bytes.

    Stata has no booleans, lists, time zones or infinity: they become 0 and 1, JSON, UTC and a missing value.
    """
    dates = {name: "td" if kind == pl.Date else "tc" for name, kind in frame.schema.items() if kind.is_temporal()}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of each name that Stata reserves, which gets an underscore
        pl.DataFrame([*map(_for_stata, frame)]).to_pandas().to_stata(
            path,
            version=118,
            write_index=False,
            convert_dates=dates,
            time_stamp=datetime(2000, 1, 1, tzinfo=UTC),
            data_label=title[:STATA_LABEL],
            variable_labels={name: text[:STATA_LABEL] for name, text in descriptions.items()},
        )


def _for_stata(column: pl.Series) -> pl.Series:
    column = _as_text(column)
    if column.dtype == pl.String:
        return column.fill_null("")
    if column.dtype == pl.Datetime:
        return column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if column.dtype.is_float():
        return column.set(column.is_infinite().fill_null(False), None)
    return column.cast(pl.Int8) if column.dtype == pl.Boolean else column
