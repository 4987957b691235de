"""CSV output that is safe to open in a spreadsheet."""

from pathlib import Path

import polars as pl

from tapeline.errors import TapelineError

# Apostrophes already in front count too, so that taking one off always gives back the original.
FORMULA = r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])"
SIGNED_NUMBER = r"^[+-]\d+(\.\d+)?$"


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
    """CSV has no lists, structs, bytes or durations, so they are written as text."""
    if column.dtype.is_nested():
        cell = pl.struct(v=column).struct.json_encode().str.strip_prefix('{"v":').str.strip_suffix("}")
        column = pl.select(pl.when(column.is_not_null()).then(cell)).to_series()
    elif column.dtype == pl.Binary:
        column = column.bin.encode("hex")
    elif column.dtype == pl.Duration:
        column = column.dt.to_string()
    if column.dtype in (pl.String, pl.Categorical, pl.Enum):
        return pl.select(escape_formulas(pl.lit(column.cast(pl.String)))).to_series()
    return column
