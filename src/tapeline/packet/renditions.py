"""The tables again for people: CSV, Stata and the report's LaTeX. Each is a function of the packet's Parquet files."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path

import pandas as pd
import polars as pl

from tapeline.assets.report import PAGES
from tapeline.packet.compare import SHOWN_ROWS, Difference, Mismatch
from tapeline.packet.contents import PARQUET_ONLY, parquet_file, shipped_tables
from tapeline.packet.manifest import Digest
from tapeline.report.blocks import DataTable, marked
from tapeline.report.latex import latex_table
from tapeline.settings.root import Settings
from tapeline.tabular.write import write_csv, write_stata
from tapeline.warehouse.schema import Table
from tapeline.warehouse.store import Warehouse

MOST_ROWS = 1_000_000
"""About what a spreadsheet holds. A longer table stays in Parquet, which is written without holding it in memory."""


def write_renditions(source: Path, out: Path, *, simulated: bool) -> Iterator[tuple[Table, str]]:
    """Write CSV and Stata from the Parquet files in `source`, and yield each file's name once it is there."""
    for folder in ("csv", "stata"):
        (out / folder).mkdir(exist_ok=True)
    for table in shipped_tables():
        path = source / parquet_file(table.name)
        if table.name in PARQUET_ONLY or not path.exists():
            continue
        if len(rows := pl.read_parquet(path, columns=table.names, n_rows=MOST_ROWS + 1, glob=False)) > MOST_ROWS:
            continue
        rows = rows.with_columns(simulated=True) if simulated else rows
        write_csv(rows, out / (name := f"csv/{table.name}.csv"), for_excel=True)
        yield table, name
        descriptions = {column.name: column.description for column in table.columns}
        write_stata(rows, out / (name := f"stata/{table.name}.dta"), table.description, descriptions)
        yield table, name


def rendition_mismatch(table: Table, name: str, packet: Path, again: Path) -> Mismatch | None:
    """Another version of a library may write other bytes, so then the cells decide."""
    if Digest.of(packet / name) == Digest.of(again / name):
        return None
    shipped, expected = _cells(packet / name), _cells(again / name)
    if shipped.columns != expected.columns or len(shipped) != len(expected):
        shapes = (f"{len(rows):,} rows of {', '.join(rows.columns)}" for rows in (shipped, expected))
        return Mismatch(name, 1, [Difference({}, "shape", *shapes)])
    unequal = pl.DataFrame([_unequal(a, b) for a, b in zip(shipped, expected, strict=True)])
    places = unequal.select(pl.any_horizontal(pl.all()).arg_true()).to_series()
    keys = [expected.columns[table.names.index(part)] for part in table.key]
    differences = [
        Difference({key: expected[row, key] for key in keys}, column, shipped[row, column], expected[row, column])
        for row in places.head(SHOWN_ROWS)
        for column in unequal.columns
        if unequal[row, column]
    ]
    return Mismatch(name, len(places), differences) if len(places) else None


def _cells(path: Path) -> pl.DataFrame:
    if path.suffix == ".csv":
        return pl.read_csv(path, infer_schema=False, glob=False)
    return pl.from_pandas(pd.read_stata(path)).cast(pl.String)


def _unequal(a: pl.Series, b: pl.Series) -> pl.Series:
    is_same_number = a.cast(pl.Float64, strict=False) == b.cast(pl.Float64, strict=False)
    return a.ne_missing(b) & ~is_same_number.fill_null(False)


def latex_tables(warehouse: Warehouse, settings: Settings, *, is_whole: bool) -> dict[str, str]:
    """The report's tables by their files' names. Where rows are withheld, one that cannot be made is passed over."""
    found, faults = {}, () if is_whole else (Exception,)
    for page in PAGES:
        with suppress(*faults):
            for table in (block for block in page.blocks(warehouse, settings) if isinstance(block, DataTable)):
                with suppress(*faults):
                    found[f"latex/{table.name}.tex"] = latex_table(marked(table) if settings.simulated else table)
    return found


def latex_mismatch(name: str, shipped: str, expected: str) -> Mismatch | None:
    pairs = enumerate(zip_longest(shipped.splitlines(), expected.splitlines()), 1)
    unequal = [Difference({"line": number}, "text", a, b) for number, (a, b) in pairs if a != b]
    return Mismatch(name, len(unequal), list(islice(unequal, SHOWN_ROWS))) if unequal else None
