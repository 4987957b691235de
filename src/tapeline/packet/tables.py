"""A packet's Parquet tables: copying them out of a warehouse, and into one."""

from collections.abc import Collection
from pathlib import Path

import duckdb
import polars as pl

from tapeline.errors import TapelineError
from tapeline.packet.compare import literal
from tapeline.packet.contents import FILING_TEXT, parquet_file
from tapeline.packet.privacy import MESSAGE_COLUMNS, Scrubber
from tapeline.warehouse.schema import Table
from tapeline.warehouse.store import Warehouse

# A row group is held in memory while it is written, and a section can be a megabyte.
TEXT_ROWS_PER_GROUP = 2048


def write_table(
    connection: duckdb.DuckDBPyConnection,
    table: Table,
    blank: Collection[str],
    scrub: Scrubber,
    packet: Path,
    *,
    simulated: bool,
) -> None:
    """In the order of its key, without secrets, and with nulls in the columns `blank`."""
    is_text = table.name in FILING_TEXT
    picked: list[str] = []
    joins: list[str] = []
    for column in table.columns:
        value = f'{table.name}."{column.name}"'
        if column.name in blank:
            value = f"NULL::{column.type}"
        elif (
            column.type == "VARCHAR" and not is_text and len(found := _scrubbed(connection, table, column.name, scrub))
        ):
            connection.register(view := f"scrubbed_{len(joins)}", found.to_arrow())
            joins.append(f"LEFT JOIN {view} ON {view}.held = {value}")
            value = f"coalesce({view}.shipped, {value})"
        picked.append(f'{value} AS "{column.name}"')
    picked += ["true AS simulated"] * simulated
    key = ", ".join(str(table.names.index(name) + 1) for name in table.key)
    rows = f"SELECT {', '.join(picked)} FROM {table.name} {' '.join(joins)} {'' if is_text else f'ORDER BY {key}'}"
    groups = f", ROW_GROUP_SIZE {TEXT_ROWS_PER_GROUP}" if is_text else ""
    connection.execute(f"COPY ({rows}) TO {literal(packet / parquet_file(table.name))} (COMPRESSION zstd{groups})")


def _scrubbed(connection: duckdb.DuckDBPyConnection, table: Table, column: str, scrub: Scrubber) -> pl.DataFrame:
    """The column's values that must change, each with what it becomes."""
    is_message = bool({column, f"{table.name}.{column}"} & MESSAGE_COLUMNS)
    signs = ["/", *scrub.secrets]  # the first stands for the folders, of which there can be thousands
    suspect = "true" if is_message else " OR ".join(f"contains(value, {literal(sign)})" for sign in signs)
    query = f'SELECT DISTINCT value FROM (SELECT "{column}" AS value FROM {table.name}) WHERE value NOT NULL AND'
    clean = scrub.message if is_message else scrub.known
    pairs = ((value, clean(value)) for (value,) in connection.execute(f"{query} ({suspect})").fetchall())
    return pl.DataFrame([p for p in pairs if p[0] != p[1]], {"held": pl.String, "shipped": pl.String}, orient="row")


def shipped_rows(home: Path, table: Table) -> str:
    """What follows FROM to read a table as the packet has it, from the link in `home`."""
    path = home / parquet_file(table.name)
    if not path.exists():
        return f"(FROM {table.name} LIMIT 0)"
    columns = ", ".join(f'"{column.name}"::{column.type} AS "{column.name}"' for column in table.columns)
    return f"(SELECT {columns} FROM read_parquet({literal(path)}, hive_partitioning = false))"


def load_table(warehouse: Warehouse, table: Table, where: str = "true") -> None:
    """Make a scratch warehouse's table the packet's. Its revisions are never looked at, so they are not kept."""
    try:
        with warehouse.transaction() as transaction:
            transaction.execute(f"DELETE FROM {table.name}")
            transaction.execute(f"INSERT INTO {table.name} FROM {shipped_rows(warehouse.home, table)} WHERE {where}")
    except duckdb.Error as error:
        cause = str(error).splitlines()[0].replace(f"{warehouse.home}/", "")
        raise TapelineError(f"{parquet_file(table.name)} cannot be read as that table: {cause!r}") from error
