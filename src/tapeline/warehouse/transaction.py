"""Reading and writing tables inside one transaction.

A query takes its values as keyword arguments: a Polars frame is visible as a table of that name, and anything else is
bound to `$name`. Values are never pasted into SQL.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import duckdb
import polars as pl

from tapeline.warehouse.lineage import tables_in
from tapeline.warehouse.schema import Table


def _same(columns: Iterable[str], left: str, right: str) -> str:
    return " AND ".join(f'{left}."{name}" IS NOT DISTINCT FROM {right}."{name}"' for name in columns)


class Transaction:
    """A write that changes a table raises its revision, which is how later steps know that they have work to do."""

    def __init__(
        self, connection: duckdb.DuckDBPyConnection, values: Mapping[str, Any], hidden: frozenset[str] = frozenset()
    ) -> None:
        self._connection = connection
        self._values = values
        self._hidden = hidden

    def read(self, sql: str, /, **values: Any) -> pl.DataFrame:
        self._refuse_undeclared(sql, values)
        with self._bound(sql, values) as parameters:
            return self._connection.sql(sql, params=parameters).pl()

    def execute(self, sql: str, /, **values: Any) -> list[tuple[Any, ...]]:
        """Rows as tuples. Tables are changed with the methods below, which keep their revisions."""
        self._refuse_undeclared(sql, values)
        return self._execute(sql, **values)

    def replace(self, table: Table, rows: pl.DataFrame | str, /, where: str = "true", **values: Any) -> None:
        """Make `rows` (a frame or a SELECT) the whole of the table, or of the part that `where` picks out.

        A row with the same key is replaced wherever it lies. Rows that stay the same are not touched.
        """
        self._refuse_history(table)
        name = table.name
        self._refuse_undeclared(f"FROM {name} WHERE {where}", values)
        self._stage(table, rows, values)
        self._execute(
            f"""CREATE OR REPLACE TEMP TABLE _held AS SELECT rowid AS id FROM {name} WHERE {where}
                UNION SELECT {name}.rowid FROM {name} SEMI JOIN _new ON {_same(table.key, name, "_new")}""",
            **values,
        )
        removed = self._count("SELECT count(*) FROM _held") and self._count(
            f"""DELETE FROM {name} WHERE rowid IN (
                    SELECT _id FROM (SELECT rowid AS _id, * FROM {name} WHERE rowid IN (FROM _held)) AS _old
                    ANTI JOIN _new ON {_same(table.names, "_old", "_new")})"""
        )
        self._revise(table, removed + self._insert_new_keys(table))

    def upsert(self, table: Table, rows: pl.DataFrame | str, /, **values: Any) -> None:
        """Add rows, in place of any with the same key."""
        self.replace(table, rows, "false", **values)

    def append(self, table: Table, rows: pl.DataFrame | str, /, **values: Any) -> None:
        """Add the rows whose keys are new and leave the rest as they are, so that doing it twice does no harm."""
        self._stage(table, rows, values)
        self._revise(table, self._insert_new_keys(table))

    def delete(self, table: Table, /, where: str, **values: Any) -> None:
        self._refuse_history(table)
        self._refuse_undeclared(f"FROM {table.name} WHERE {where}", values)
        self._revise(table, self._count(f"DELETE FROM {table.name} WHERE {where}", **values))

    def _stage(self, table: Table, rows: pl.DataFrame | str, values: Mapping[str, Any]) -> None:
        if isinstance(rows, pl.DataFrame):
            values = {"_frame": rows.select(table.names)}
            rows = "FROM _frame"
        self._refuse_undeclared(f"FROM {table.name}, (\n{rows}\n)", values)
        # NaN would pass a null check and then poison every average.
        picked = (
            f"""nullif("{c.name}"::DOUBLE, 'nan')""" if c.type == "DOUBLE" else f'"{c.name}"' for c in table.columns
        )
        self._connection.execute(f"CREATE OR REPLACE TEMP TABLE _new ({table.definition})")
        self._execute(f"INSERT INTO _new SELECT {', '.join(picked)} FROM (\n{rows}\n)", **values)
        key = ", ".join(f'"{name}"' for name in table.key)
        if repeated := self._execute(f"SELECT {key} FROM _new GROUP BY ALL HAVING count(*) > 1 LIMIT 1"):
            raise ValueError(f"two rows for {table.name} have the key {repeated[0]}")

    def _insert_new_keys(self, table: Table) -> int:
        name = table.name
        key = ", ".join(f'_new."{column}"' for column in table.key)
        return self._count(
            f"INSERT INTO {name} SELECT * FROM _new ANTI JOIN {name} ON {_same(table.key, '_new', name)} ORDER BY {key}"
        )

    def _count(self, sql: str, /, **values: Any) -> int:
        return int(self._execute(sql, **values)[0][0])

    def _execute(self, sql: str, /, **values: Any) -> list[tuple[Any, ...]]:
        with self._bound(sql, values) as parameters:
            return self._connection.execute(sql, parameters).fetchall()

    def _revise(self, table: Table, changed_rows: int) -> None:
        if changed_rows:
            self._connection.execute("UPDATE meta.revisions SET revision = revision + 1 WHERE name = ?", [table.name])

    @staticmethod
    def _refuse_history(table: Table) -> None:
        if table.is_history:
            raise ValueError(f"{table.name} is a record of what happened, and can only be appended to")

    def _refuse_undeclared(self, select: str, values: Mapping[str, Any]) -> None:
        if not self._hidden:
            return
        frames = {name for name, value in values.items() if isinstance(value, pl.DataFrame)}
        if undeclared := self._hidden & tables_in(select) - frames:
            raise ValueError(f"the query reads {', '.join(sorted(undeclared))}, which the asset does not declare")

    @contextmanager
    def _bound(self, sql: str, values: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
        values = {**self._values, **values}
        frames = {name: value for name, value in values.items() if isinstance(value, pl.DataFrame)}
        for name, frame in frames.items():
            self._connection.register(name, frame.to_arrow())
        yield {name: values[name] for name in self._connection.extract_statements(sql)[0].named_parameters}
        for name in frames:
            self._connection.unregister(name)
