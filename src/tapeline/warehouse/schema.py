"""The schema registry: one declaration of a table drives its DDL, its checks, its Dagster metadata and its docs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

from tapeline.discovery import declared

if TYPE_CHECKING:
    import polars as pl

SqlType = Literal["VARCHAR", "INTEGER", "BIGINT", "DOUBLE", "BOOLEAN", "DATE", "TIMESTAMPTZ", "VARCHAR[]", "DOUBLE[]"]


@dataclass(frozen=True)
class Column:
    name: str
    type: SqlType
    description: str
    nullable: bool = False


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    key: tuple[str, ...]
    columns: tuple[Column, ...]
    is_history: bool = False
    """A record of what happened. Its rows cannot be computed again, so they are only ever appended."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def definition(self) -> str:
        """The columns as CREATE TABLE takes them. Keys are left to the writer: DuckDB's indexes slow every load."""
        return ", ".join(f'"{column.name}" {column.type}' for column in self.columns)

    def frame(self, rows: Iterable[Mapping[str, Any] | Sequence[Any]] = ()) -> pl.DataFrame:
        """Rows, as dicts or as tuples in column order, with this table's types. No rows gives the empty table."""
        import polars as pl

        types: dict[SqlType, Any] = {
            "VARCHAR": pl.String,
            "INTEGER": pl.Int32,
            "BIGINT": pl.Int64,
            "DOUBLE": pl.Float64,
            "BOOLEAN": pl.Boolean,
            "DATE": pl.Date,
            "TIMESTAMPTZ": pl.Datetime("us", "UTC"),
            "VARCHAR[]": pl.List(pl.String),
            "DOUBLE[]": pl.List(pl.Float64),
        }
        return pl.DataFrame(list(rows), schema={c.name: types[c.type] for c in self.columns}, orient="row")


@cache
def registry() -> dict[str, Table]:
    return {table.name: table for table in declared("tapeline.warehouse.tables", Table)}
