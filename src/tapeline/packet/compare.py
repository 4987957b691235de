"""Comparing tables row by row, inside DuckDB, so that a large table is never held in memory."""

import tempfile
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from tapeline.warehouse.schema import Column, Table, registry
from tapeline.warehouse.store import OFFLINE, Warehouse

TOLERANCE = 1e-6
"""Of the larger number. Processors round sums differently, and an iterative fit carries that into the eighth digit."""
NEAR_ZERO = 1e-3
"""The tolerance of a number that is smaller than this is that of this one."""
SHOWN_ROWS = 20

# What a row was made from, by which code, or where its line ends in a file. They only say what work can be skipped.
_BOOKKEEPING = {"state", "made_from", "read_from", "reader", "extractor_version", "fetched_at", "log_end"}
_VERSIONED_BY_CODE = {"tone", "non_gaap_filings", "search_passages", "text_peers", "section_changes"}

Query = Callable[[str], list[tuple[Any, ...]]]


@dataclass(frozen=True)
class Difference:
    key: dict[str, Any]
    column: str | None
    """None for a row that only one side has; `left` and `right` then say which."""
    left: Any
    right: Any


@dataclass(frozen=True)
class Mismatch:
    table: str
    rows: int
    """How many rows differ."""
    differences: list[Difference]
    """Every cell that differs in the first of those rows."""

    def lines(self, left: str = "the first", right: str = "the second") -> list[str]:
        said = []
        for found in self.differences:
            key = ", ".join(f"{name}={_shown(value)}" for name, value in found.key.items())
            if found.column is None:
                said.append(f"{self.table} [{key}]: the row is only in {left if found.left else right}")
            else:
                values = f"{_shown(found.left)} in {left}, {_shown(found.right)} in {right}"
                said.append(f"{self.table} [{key}] {found.column}: {values}")
        unnamed = self.rows - len({repr(found.key) for found in self.differences})
        return said + [f"{self.table}: {unnamed:,} more rows differ"] * (unnamed > 0)

    def __str__(self) -> str:
        return "\n".join(self.lines())


def _shown(value: Any) -> str:
    """Text is quoted, so that it cannot pass for a line of ours or steer a terminal."""
    return "null" if value is None else f"{value!r:.120}" if isinstance(value, str | list) else str(value)


def mismatch(
    query: Query,
    table: Table,
    left: str,
    right: str,
    *,
    tolerance: float = 0,
    ignored: Collection[str] = (),
    shown: int = SHOWN_ROWS,
) -> Mismatch | None:
    """How two relations with the columns of `table` differ. `left` and `right` are what follows FROM."""
    skipped = {*table.key, *ignored, *_BOOKKEEPING, *(["version"] if table.name in _VERSIONED_BY_CODE else [])}
    columns = [column for column in table.columns if column.name not in skipped]
    keys = [f'coalesce(l."{name}", r."{name}")' for name in table.key]
    tests = [_differs(column, tolerance) for column in columns]
    cells = [f'{test}, l."{column.name}", r."{column.name}"' for test, column in zip(tests, columns, strict=True)]
    same_key = " AND ".join(f'l."{name}" IS NOT DISTINCT FROM r."{name}"' for name in table.key)
    unequal = f"""
        FROM (SELECT *, true AS _held FROM {left}) AS l FULL JOIN (SELECT *, true AS _held FROM {right}) AS r
        ON {same_key} WHERE {" OR ".join(["l._held IS NULL", "r._held IS NULL", *tests])}"""
    [(count,)] = query(f"SELECT count(*) {unequal}")
    if not count:
        return None
    picked = ", ".join([*keys, "l._held", "r._held", *cells])
    differences = []
    for row in query(f"SELECT {picked} {unequal} ORDER BY {', '.join(keys)} LIMIT {shown}"):
        key, (in_left, in_right, *values) = dict(zip(table.key, row, strict=False)), row[len(keys) :]
        if not (in_left and in_right):
            differences.append(Difference(key, None, bool(in_left), bool(in_right)))
            continue
        triples = zip(columns, values[0::3], values[1::3], values[2::3], strict=True)
        differences += [Difference(key, column.name, a, b) for column, differs, a, b in triples if differs]
    return Mismatch(table.name, count, differences)


def _differs(column: Column, tolerance: float) -> str:
    a, b = f'l."{column.name}"', f'r."{column.name}"'
    if column.type != "DOUBLE" or not tolerance:
        return f"({a} IS DISTINCT FROM {b})"
    # A model's confidence is stored to six decimals, so a last digit can move it by a whole one of those.
    floor = 2 if column.name == "confidence" else NEAR_ZERO
    is_close = f"isfinite({a} - {b}) AND abs({a} - {b}) <= {tolerance!r} * greatest(abs({a}), abs({b}), {floor})"
    return f"({a} IS DISTINCT FROM {b} AND NOT coalesce({is_close}, false))"


def compare_homes(first: Path, second: Path, tables: Iterable[str] | None = None) -> list[Mismatch]:
    """The tables that differ between two homes, to the last bit. By default, all but the records of what happened.

    A path inside a home is compared without the home's own place.
    """
    known = registry()
    chosen = [known[name] for name in tables] if tables is not None else [t for t in known.values() if not t.is_history]
    with tempfile.TemporaryDirectory() as spill, duckdb.connect(config=OFFLINE | {"temp_directory": spill}) as both:
        both.execute("SET TimeZone = 'UTC'")
        for side, home in (("first_home", first), ("second_home", second)):
            warehouse = Warehouse(home.resolve())
            warehouse.connect().close()  # which brings the published copy up to date
            both.execute(f"ATTACH {literal(warehouse.published)} AS {side} (READ_ONLY)")
        held = set(both.execute("SELECT database_name, table_name FROM duckdb_tables()").fetchall())

        def rows(table: Table, side: str, home: Path) -> str:
            if (side, table.name) not in held:  # the home is older than the table
                nulls = ", ".join(f'NULL::{c.type} AS "{c.name}"' for c in table.columns)
                return f"(SELECT {nulls} LIMIT 0)"
            return without_place(table, f"{side}.{table.name}", home.resolve())

        def query(sql: str) -> list[tuple[Any, ...]]:
            return both.execute(sql).fetchall()

        found = (mismatch(query, t, rows(t, "first_home", first), rows(t, "second_home", second)) for t in chosen)
        return [each for each in found if each]


def without_place(table: Table, relation: str, home: Path) -> str:
    """The relation, with the paths inside `home` made relative to it."""
    place = literal(f"{home}/")
    values = {c.name: f"replace(\"{c.name}\", {place}, '')" for c in table.columns if c.type == "VARCHAR"}
    replaced = ", ".join(f'{value} AS "{name}"' for name, value in values.items())
    return f"(SELECT * REPLACE ({replaced}) FROM {relation})" if values else relation


def literal(value: object) -> str:
    """As a SQL string, for the places that take no parameter."""
    return "'{}'".format(str(value).replace("'", "''"))
