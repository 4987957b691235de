"""Reading a few queries' rows from the warehouse, without changing it or waiting for a run."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import duckdb

from tapeline.errors import TapelineError
from tapeline.warehouse.store import FORMAT_VERSION, OFFLINE, Warehouse

PATIENCE_SECONDS = 0.4
"""A run lets go of the live file soon after each transaction, and this is longer than that takes."""

Rows = Mapping[str, list[tuple[Any, ...]]]


@dataclass(frozen=True)
class Snapshot:
    rows: Rows
    as_of: str | None = None
    """As in `Status`."""


def read_snapshot(warehouse: Warehouse, queries: Mapping[str, str]) -> Snapshot:
    """From the live file if it is free, and else from the published copy. `connect` would publish, which writes."""
    is_busy = False
    if warehouse.live.exists():
        try:
            with warehouse.lock("live").acquire(timeout=PATIENCE_SECONDS):
                return Snapshot(_read(warehouse.live, queries))
        except TimeoutError:
            is_busy = True
        except OSError:  # in a home that cannot be written no lock can be taken, and no run can be under way
            return Snapshot(_read(warehouse.live, queries))
    if not warehouse.published.exists():
        return Snapshot(defaultdict(list), "never")
    made = datetime.fromtimestamp(warehouse.published.stat().st_mtime, UTC)
    return Snapshot(_read(warehouse.published, queries), f"{made:%Y-%m-%d %H:%M} UTC" if is_busy else None)


def _read(file: Path, queries: Mapping[str, str]) -> Rows:
    rows: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
    try:
        with duckdb.connect(file, read_only=True, config=OFFLINE) as connection:
            [(version,)] = connection.execute("SELECT version FROM meta.format").fetchall()
            if version > FORMAT_VERSION:
                raise TapelineError(f"{file} has format version {version}, and needs a newer Tapeline")
            for name, query in queries.items():
                with suppress(duckdb.CatalogException):  # the next run adds the tables that an older home lacks
                    rows[name] = connection.execute(query).fetchall()
    except duckdb.Error as error:
        raise TapelineError(f"cannot open {file}: {str(error).splitlines()[0]}") from error
    return rows
