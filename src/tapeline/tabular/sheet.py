"""Opening a CSV, Parquet or Excel file as a header and the cells under it, before any cell is interpreted."""

import csv
import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

import polars as pl

from tapeline.errors import TapelineError
from tapeline.tabular.cells import shown
from tapeline.tabular.dates import iso_dates
from tapeline.tabular.text import as_utf8, unreadable

ROW = "row"
SEPARATORS = ",;\t|"
HEADER_SEARCH_ROWS = 100
MAX_BYTES = 2**31  # unpacked; Parquet is read by column and has no limit


@dataclass(frozen=True)
class Wanted:
    """What the caller can tell from a row that may be the header."""

    score: Callable[[Sequence[str]], int]
    """How much it looks like the header. The first row with the highest score is taken."""
    types: Callable[[Sequence[str]], Mapping[int, pl.DataType]] = lambda _: {}
    """The columns that should hold numbers or dates. Those plainly written skip the detour through text."""


@dataclass(frozen=True)
class Sheet:
    """`cells` has the column ROW, counted as a spreadsheet shows it, and a column "0", "1", ... per heading."""

    path: Path
    header: tuple[str, ...]
    cells: pl.LazyFrame
    format: Literal["csv", "excel", "frame"]
    separator: str | None = None


def read_sheet(path: Path, wanted: Wanted) -> Sheet:
    """Open a table. Its format is told by its first bytes, as names are often wrong."""
    try:
        with path.open("rb") as file:
            magic = file.peek(4)[:4]
            if magic == b"PAR1":
                return frame_sheet(path, pl.scan_parquet(path, glob=False, hive_partitioning=False))
            if magic == b"\xd0\xcf\x11\xe0":
                return _excel(path, wanted)
            if magic == b"PK\x03\x04":
                return _zipped(path, wanted)
            data = (gzip.GzipFile(fileobj=file) if magic[:2] == b"\x1f\x8b" else file).read(MAX_BYTES + 1)
            return delimited_sheet(path, data, wanted)
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, pl.exceptions.PolarsError) as error:
        raise unreadable(path, error) from error


def _too_large(path: Path) -> TapelineError:
    return TapelineError(f"{path}: larger than {MAX_BYTES / 2**30:g} GiB unpacked; split it or save it as Parquet")


def frame_sheet(name: Path | str, frame: pl.DataFrame | pl.LazyFrame) -> Sheet:
    """Columns that already have types. Messages call the table `name`."""
    header = tuple(frame.collect_schema())
    cells = frame.lazy().select(pl.nth(i).alias(str(i)) for i in range(len(header)))
    return Sheet(Path(name), header, cells.with_row_index(ROW, 1), "frame")


def _zipped(path: Path, wanted: Wanted) -> Sheet:
    with zipfile.ZipFile(path) as archive:
        members = [m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith("__MACOSX")]
        if sum(member.file_size for member in members) > MAX_BYTES:
            raise _too_large(path)
        if {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
            return _excel(path, wanted)
        if len(members) != 1 or members[0].flag_bits & 1:
            raise TapelineError(f"{path}: a zip archive must hold one CSV file, with no password; unpack it")
        return delimited_sheet(path, archive.read(members[0]), wanted)


def _excel(path: Path, wanted: Wanted) -> Sheet:
    """The worksheet whose header fits best."""
    import fastexcel

    try:
        book = fastexcel.read_excel(path.read_bytes())

        def load(name: str, kind: Literal["string", "float"]) -> pl.DataFrame:
            return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind).to_polars()

        found = [
            (wanted.score(row), name, number, row, grid)
            for name in book.sheet_names
            for grid in [load(name, "string")]
            for number, row in enumerate(grid.head(HEADER_SEARCH_ROWS).fill_null("").rows(), 1)
            if any(row)
        ]
        if not found:
            raise TapelineError(f"{path}: the workbook is empty")
        _, name, number, header, texts = max(found, key=lambda candidate: candidate[0])
        for score, other, _, row, grid in found:
            if score and row == header and not grid.equals(texts):
                raise TapelineError(
                    f"{path}: the worksheets {shown(name)} and {shown(other)} have the same header; "
                    "put their rows on one worksheet, or save each as a file"
                )
        numbers = load(name, "float")
    except fastexcel.FastExcelError as error:
        raise unreadable(path, error) from error

    def in_full(text: pl.Series, value: pl.Series) -> pl.Expr:
        # As text, fastexcel rounds a number to nine places and gives every date a time of day.
        rounded = text.cast(pl.Float64, strict=False) != value
        plain = text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
        return pl.when(rounded & value.is_finite()).then(value.cast(pl.String)).otherwise(plain)

    cells = pl.select(in_full(*pair).alias(str(i)) for i, pair in enumerate(zip(texts, numbers, strict=True)))
    return Sheet(path, tuple(header), cells.with_row_index(ROW, 1).slice(number).lazy(), "excel")


def delimited_sheet(path: Path, data: bytes, wanted: Wanted) -> Sheet:
    """Text whose cells are separated by one of SEPARATORS. Messages call it `path`."""
    if len(data) > MAX_BYTES:
        raise _too_large(path)
    data = as_utf8(data)
    if not data or data.isspace():
        raise TapelineError(f"{path}: the file is empty")
    lines = list(islice(io.BytesIO(data), HEADER_SEARCH_ROWS))
    csv.field_size_limit(MAX_BYTES - 1)
    found = [
        (wanted.score(row[-1]), *row) for row in _first_rows([line[:100_000].decode(errors="ignore") for line in lines])
    ]
    _, number, last_line, separator, header = max(found, key=lambda c: (c[0], -c[1] if c[0] else len(c[4]), len(c[4])))
    start, types = sum(map(len, lines[:last_line])), wanted.types(header)
    texts = dict.fromkeys(map(str, range(len(header))), pl.String)
    # Where cells are separated by semicolons, 1.234 may be a thousand and more.
    numbers = {str(i): pl.Float64 for i, dtype in types.items() if dtype == pl.Float64 and separator != ";"}
    cells = None
    # Polars takes well-formed CSV, and `csv` what was typed by hand.
    if data.find(b'"', start) < 0 or pl.Series([data[start:]]).cast(pl.String).str.contains(_well_quoted(separator))[0]:
        cells = _well_formed(data, last_line, separator, [texts | numbers] * bool(numbers) + [texts])
    if cells is None:
        records = _records(path, data[start:].decode(), separator, len(header), number + 1)
        cells = pl.DataFrame(list(records), schema=texts, orient="row")
    cells = pl.DataFrame([_if_plain(column, types.get(i)) for i, column in enumerate(cells)])
    return Sheet(path, tuple(header), cells.with_row_index(ROW, number + 1).lazy(), "csv", separator)


def _first_rows(lines: Sequence[str]) -> Iterator[tuple[int, int, str, list[str]]]:
    """Each reading of each line as a header: its first and last line, its separator and its cells."""
    for number, line in enumerate(lines, 1):
        for separator in [mark for mark in SEPARATORS if mark in line] or ",":
            cells, height = next(csv.reader([line], delimiter=separator, skipinitialspace=True), []), 1
            if line.count('"') % 2:  # a heading that was wrapped in a spreadsheet goes on in the next line
                reader = csv.reader(lines[number - 1 :], delimiter=separator, skipinitialspace=True, strict=True)
                with suppress(csv.Error):
                    cells, height = next(reader), reader.line_num
            yield number, number + height - 1, separator, cells


def _well_formed(
    data: bytes, skipped: int, separator: str, schemas: Sequence[Mapping[str, type[pl.DataType]]]
) -> pl.DataFrame | None:
    for schema in schemas:
        with suppress(pl.exceptions.PolarsError):  # a number like $1, or a ragged row for `csv` to accept or name
            return pl.read_csv(
                data, has_header=False, skip_lines=skipped, separator=separator, schema=schema, missing_columns="insert"
            )
    return None


def _if_plain(column: pl.Series, dtype: pl.DataType | None) -> pl.Series:
    """Whole numbers in digits alone, and dates as YYYY-MM-DD, in their type. Any other column as it is."""
    if dtype not in (pl.Date, pl.Int64):
        return column
    values = iso_dates(column) if dtype == pl.Date else column.cast(pl.Int64, strict=False)
    return values if values is not None and values.null_count() == column.null_count() else column


def _well_quoted(separator: str) -> str:
    """RFC 4180: a quotation mark opens a cell, closes it or is doubled."""
    edge = f"\\x{ord(separator):02x}\\n"
    cell = f'(?:"(?:[^"]|"")*"|[^"{edge}]*)'
    return f"\\A{cell}(?:[{edge}]{cell})*\\z"


def _records(path: Path, text: str, separator: str, width: int, row: int) -> Iterator[list[str]]:
    try:
        for cells in csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True):
            if any(cell.strip() for cell in cells[width:]):
                raise TapelineError(
                    f"{path}: row {row} has {len(cells)} cells but the header has {width}; "
                    f"put a cell that holds {separator!r} in double quotes"
                )
            yield cells[:width] + [""] * (width - len(cells))
            row += 1
    except csv.Error as error:
        raise TapelineError(
            f'{path}: row {row}: a quoted cell does not end properly; write a quotation mark inside one as ""'
        ) from error
