"""The one reader of users' tables. A file gives the same result however it was saved, or an error that says why not."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Literal

import polars as pl

from tapeline.errors import TapelineError
from tapeline.tabular.cells import Column, shown
from tapeline.tabular.dates import INSTANT, DateOrder, refuse_half_converted, to_dates, to_instants
from tapeline.tabular.numbers import to_integers, to_numbers
from tapeline.tabular.sheet import ROW, Sheet, Wanted, read_sheet
from tapeline.tabular.text import unreadable
from tapeline.tabular.write import unescape_formulas

Kind = Literal["text", "integer", "number", "date", "instant", "boolean"]

DTYPES: dict[Kind, pl.DataType] = {
    "text": pl.String(),
    "integer": pl.Int64(),
    "number": pl.Float64(),
    "date": pl.Date(),
    "instant": INSTANT,
    "boolean": pl.Boolean(),
}
# Never applied to text, unless its field asks: NA is a ticker, and "none" can be a label.
NOT_AVAILABLE = ("na", "n/a", "#n/a", "<na>", "nan", "null", ".")  # as R, Excel, pandas, SQL and Stata write it
MISSING = (*NOT_AVAILABLE, "nat", "none", "-", "--", "–", "—")
# White space, and what comes unseen with text from a web page or with files that were joined end to end.
BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\u200b\u200e\u200f\ufeff\x1a"
FOOTER = r"(?:Grand )?Totals?:?|```"
TRUTHS = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True) | dict.fromkeys(
    ["false", "f", "no", "n", "0", "0.0"], False
)


@dataclass(frozen=True)
class Field:
    """A column to read. Headings match without regard to case, spaces or punctuation; the name wins over aliases."""

    name: str
    kind: Kind
    aliases: tuple[str, ...] = ()
    required: bool = True
    """The column must be there. Its cells may still be empty: see `require_values`."""
    missing: tuple[str, ...] = ()
    """More spellings of an empty cell, in lower case."""

    @cached_property
    def keys(self) -> list[str]:
        return [heading_key(name) for name in (self.name, *self.aliases)]


def read_table(path: Path | str, fields: Sequence[Field], *, date_order: DateOrder | None = None) -> pl.DataFrame:
    """Read CSV or TSV (plain, gzipped or zipped), Parquet or Excel into `fields` and `row`, the row in the file.

    Text is trimmed, and an empty cell is null. A row that is empty in every field is dropped. `date_order` says how to
    read 01/02/2024; without it the file's other dates must prove the order.
    """
    return typed(open_table(path, fields), fields, date_order=date_order)


def open_table(path: Path | str, fields: Sequence[Field]) -> Sheet:
    """Find the header that best fits `fields`, for a caller that looks at it before calling `typed`."""
    return read_sheet(Path(path), wanted(fields))


def wanted(fields: Sequence[Field]) -> Wanted:
    owners = {key: field for field in fields for key in field.keys}

    def score(row: Sequence[str]) -> int:
        named = {owners.get(heading_key(cell)) for cell in row if not cell.replace(".", "").isdigit()}
        return sum(1 + field.required for field in named if field)

    return Wanted(score, partial(plain_types, fields=fields))


def plain_types(header: Sequence[str], fields: Sequence[Field]) -> dict[int, pl.DataType]:
    """The type of each column that is read only as numbers, only as whole numbers or only as dates."""
    found = positions(header, fields)
    kinds: dict[int, set[Kind]] = {}
    for field in fields:
        for position in found.get(field.name, ()):
            kinds.setdefault(position, set()).add(field.kind)
    return {i: DTYPES[kind] for i, (kind, *more) in kinds.items() if not more and kind in ("number", "integer", "date")}


@lru_cache(maxsize=4096)
def heading_key(heading: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", heading).casefold())


def positions(header: Sequence[str], fields: Sequence[Field]) -> dict[str, list[int]]:
    """For each field that `header` has, the columns under its best heading."""
    columns: dict[str, list[int]] = {}
    for position, heading in enumerate(header):
        columns.setdefault(heading_key(heading), []).append(position)
    return {f.name: found for f in fields if (found := next((columns[k] for k in f.keys if k in columns), None))}


def typed(sheet: Sheet, fields: Sequence[Field], *, date_order: DateOrder | None = None) -> pl.DataFrame:
    """The second half of `read_table`."""
    if any(field.name == ROW for field in fields):
        raise ValueError(f"'{ROW}' is the row number; read a column of that name through an alias")
    found = positions(sheet.header, fields)
    _require_columns(sheet, fields, found)
    cells = _tidy_cells(sheet, sorted({position for group in found.values() for position in group}))
    rows = cells[ROW].cast(pl.Int64)
    columns = {f: _column(sheet, f, [cells[str(i)] for i in found[f.name]], rows) for f in fields if f.name in found}
    numeric = [column for field, column in columns.items() if field.kind in ("integer", "number")]
    dated = [column for field, column in columns.items() if field.kind in ("date", "instant")]
    for column in dated if sheet.format == "excel" else ():
        refuse_half_converted(column)
    converters: dict[Kind, Callable[[Column], pl.Series]] = {
        "text": _to_text,
        "integer": partial(to_integers, beside=numeric, separator=sheet.separator),
        "number": partial(to_numbers, beside=numeric, separator=sheet.separator),
        "date": partial(to_dates, beside=dated, order=date_order),
        "instant": partial(to_instants, beside=dated, order=date_order),
        "boolean": _to_booleans,
    }

    filled = [
        converters[field.kind](column).alias(field.name)
        for field, column in columns.items()
        if column.values.null_count() < len(rows)
    ]
    table = _without_empty_rows(pl.DataFrame([*filled, rows]))
    absent = [pl.Series(f.name, dtype=DTYPES[f.kind]).clear(table.height) for f in fields if f.name not in table]
    return table.hstack(absent)[[*(field.name for field in fields), ROW]]


def refuse_rows(path: Path | str, table: pl.DataFrame, faulty: pl.Expr, column: str, cause: str) -> None:
    """Raise for the first row of a `read_table` result where `faulty` holds. `cause` follows the cell's value."""
    Column(Path(path), column, table[column], table[ROW]).refuse(table.select(faulty).to_series(), cause)


def require_values(path: Path | str, table: pl.DataFrame, columns: Iterable[str]) -> None:
    """Raise for the first empty cell in `columns` of a `read_table` result."""
    for name in columns:
        if table[name].has_nulls():
            row = table[ROW].filter(table[name].is_null())[0]
            raise TapelineError(f"{path}: row {row} has no {name}; fill it in or delete the row")


def _require_columns(sheet: Sheet, fields: Sequence[Field], found: dict[str, list[int]]) -> None:
    absent = [field for field in fields if field.name not in found and (field.required or not found)]
    if absent:
        field = next((field for field in absent if field.required), absent[0])
        others = f" (or {', '.join(field.aliases[:4])})" if field.aliases else ""
        headings = ", ".join(shown(heading) for heading in sheet.header[:12]) + ", ..." * (len(sheet.header) > 12)
        raise TapelineError(f"{sheet.path}: no column '{field.name}'{others}; its header has {headings or 'nothing'}")


def _tidy_cells(sheet: Sheet, wanted: Sequence[int]) -> pl.DataFrame:
    """The wanted columns, trimmed, without the rows that are no part of the data."""
    names = list(map(str, wanted))
    try:
        cells = sheet.cells.select(ROW, *names).collect()
    except pl.exceptions.PolarsError as error:
        raise unreadable(sheet.path, error) from error
    if texts := [name for name, dtype in cells.schema.items() if dtype in (pl.String, pl.Categorical, pl.Enum)]:
        cells = cells.with_columns(pl.col(texts).cast(pl.String).str.strip_chars(BLANKS))
        cells = cells.with_columns(
            pl.when(pl.col(name) != "").then(name) for name in texts if (cells[name] == "").any()
        )
    cells = _without_empty_rows(cells)
    if sheet.format == "frame" or len(wanted) == 1:
        return cells
    if all(cells[name].dtype == pl.String for name in names):  # joining files end to end repeats the header
        cells = cells.filter(~pl.all_horizontal(pl.col(str(i)).eq_missing(sheet.header[i].strip()) for i in wanted))
    return cells.head(-1) if cells.height and _is_footer(cells.row(-1)[1:]) else cells


def _without_empty_rows(table: pl.DataFrame) -> pl.DataFrame:
    if any(not column.has_nulls() for column in table if column.name != ROW):
        return table
    if table.columns == [ROW]:
        return table.clear()
    return table.filter(~pl.all_horizontal(pl.exclude(ROW).is_null()))


def _is_footer(row: Sequence[object]) -> bool:
    """A totals row has a label and sums. A word list's "total" has other text beside it."""
    label, *rest = row
    is_sum = [cell is None or re.fullmatch(r"[\W\d]+", str(cell)) for cell in rest]
    return re.fullmatch(FOOTER, str(label)) is not None and all(is_sum)


def _column(sheet: Sheet, field: Field, copies: Sequence[pl.Series], rows: pl.Series) -> Column:
    values, heading = copies[0], sheet.header[int(copies[0].name)].strip()
    if not all(values.equals(copy) for copy in copies[1:]):
        raise TapelineError(f"{sheet.path}: {len(copies)} columns are headed {shown(heading)}; rename all but one")
    column = Column(sheet.path, heading, values, rows)
    if not _can_hold(values.dtype, field.kind):
        column.refuse(values.is_not_null(), f"is stored as {values.dtype}, which cannot be read as {field.kind}")
    if values.dtype != pl.String:
        has_nan = values.dtype.is_float() and math.isnan(values.sum())  # a sum is far quicker than a query
        return replace(column, values=values.fill_nan(None)) if has_nan else column
    if sheet.format != "frame" and any(values.str.starts_with(mark).any() for mark in "'="):
        # ="007" is how a CSV file makes a spreadsheet keep the zeros.
        cell = unescape_formulas(pl.first().str.replace('^="([^"]+)"$', "$1"))
        values = values.to_frame().select(cell.str.strip_chars()).to_series()
    if spellings := field.missing if field.kind == "text" else MISSING + field.missing:
        is_missing = pl.first().str.contains("(?i)^(?:" + "|".join(map(pl.escape_regex, spellings)) + ")$")
        values = values.to_frame().select(pl.when(~is_missing).then(pl.first())).to_series()
    return replace(column, values=values)


def _can_hold(dtype: pl.DataType, kind: Kind) -> bool:
    if isinstance(dtype, pl.List):
        return kind == "text" and not dtype.inner.is_nested()
    if dtype in (pl.Date, pl.Datetime):
        return kind in ("text", "date", "instant")
    return dtype.is_numeric() or dtype in (pl.String, pl.Boolean, pl.Null)


def _to_text(column: Column) -> pl.Series:
    values = column.values
    if values.dtype == pl.List:
        return values.cast(pl.List(pl.String)).list.join(",")
    text = values.cast(pl.String)
    # pandas stores ids as floats as soon as one is missing.
    return text.str.strip_suffix(".0") if values.dtype.is_float() else text


def _to_booleans(column: Column) -> pl.Series:
    words = column.values.cast(pl.String).str.to_lowercase()
    truths = words.replace_strict(TRUTHS, default=None, return_dtype=pl.Boolean)
    return column.refuse_unread(truths, "is neither true nor false; write true, false, yes, no, 1 or 0")
