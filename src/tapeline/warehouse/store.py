"""The live database and its published copy.

DuckDB lets one process write, and any open reader blocks it. So the live file is private: it is opened behind an OS
lock, which a killed process releases, for one short transaction at a time. People open the published copy.
"""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
from filelock import FileLock, Timeout

from tapeline.atomic import replacing
from tapeline.errors import TapelineError
from tapeline.progress import say
from tapeline.warehouse.lease import Lease
from tapeline.warehouse.schema import Table, registry

if TYPE_CHECKING:
    import polars as pl

    from tapeline.warehouse.transaction import Transaction

FORMAT_VERSION = 1

_LEASES: dict[Path, Lease] = {}

OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
# A checkpoint would merge row groups of section text in memory, which then grows with the number of filings.
NO_MERGING: dict[str, Any] = {"max_vacuum_tasks": 0}
# Closing does this too, but says nothing if it fails, as on a full disk. The file alone would then lack committed rows.
FOLD_IN = "CHECKPOINT"


@dataclass(frozen=True)
class Warehouse:
    home: Path
    values: Mapping[str, Any] = field(default_factory=dict)
    """Bound in every query that names them, such as `$years`."""
    hidden: frozenset[str] = frozenset()
    """Tables that queries may not read. An asset that read an undeclared table would miss its changes."""

    @property
    def live(self) -> Path:
        return self.home / "store" / "live.duckdb"

    @property
    def published(self) -> Path:
        return self.home / "warehouse.duckdb"

    def lock(self, name: str, *, thread_local: bool = True) -> FileLock:
        """A lock shared by every process that uses this home."""
        return FileLock(self.home / "store" / "locks" / f"{name}.lock", poll_interval=0.01, thread_local=thread_local)

    @contextmanager
    def turn(self, name: str, work: str) -> Iterator[None]:
        """Hold a lock that another process may keep for hours, and say so, or the wait would look like a hang."""
        lock = self.lock(name)
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            say(f"Waiting for another Tapeline process to finish {work}.")
            held = lock.acquire()
        with held:
            yield

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """All of the block's writes, or none. Every other process waits meanwhile, so compute outside it."""
        from tapeline.warehouse.transaction import Transaction

        lease = _LEASES.get(self.home)
        with lease.connection() if lease else self._locked() as connection:
            connection.begin()
            yield Transaction(connection, self.values, self.hidden)
            connection.commit()

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        """Within the block, this process's transactions share a connection while they follow each other closely."""
        lease = _LEASES[self.home] = Lease(self._locked)
        try:
            yield
        finally:
            _LEASES.pop(self.home, None)
            lease.release()

    @contextmanager
    def _locked(self) -> Iterator[duckdb.DuckDBPyConnection]:
        with self.lock("live", thread_local=False), self._open() as connection:  # a lease ends on its timer's thread
            yield connection

    def read(self, sql: str, /, **values: Any) -> pl.DataFrame:
        with self.transaction() as transaction:
            return transaction.read(sql, **values)

    def replace(self, table: Table, rows: pl.DataFrame | str, /, where: str = "true", **values: Any) -> None:
        with self.transaction() as transaction:
            transaction.replace(table, rows, where, **values)

    def replace_all(self, parts: Mapping[Table, Iterable[pl.DataFrame]], where: str = "true") -> None:
        """The same for several tables in one transaction, each from any number of frames."""
        import polars as pl

        with self.transaction() as transaction:
            for table, frames in parts.items():
                empty = table.frame()
                typed = (rows.select(table.names).cast(empty.schema) for rows in frames)
                transaction.replace(table, pl.concat([empty, *typed]), where)

    def publish(self, *, force: bool = False) -> None:
        """Swap in a copy of the live file, unless the copy is current. Those who have the old one open keep it."""
        if self._is_published() and not force:
            return
        with self.lock("live"):
            with self._open() as connection:
                connection.execute(FOLD_IN)  # a killed writer leaves its write-ahead log
            for abandoned in self.home.glob(f".{self.published.name}.*.part"):
                abandoned.unlink()
            with replacing(self.published) as copy:
                shutil.copy2(self.live, copy)
                copy.chmod(0o444)  # a table saved in the copy would be lost at the next swap
                _log_of(self.published).unlink(missing_ok=True)

    def refuse_newer(self) -> None:
        """Raise for a home of a newer format, before a command writes anything else in it."""
        if self.live.exists() and os.access(self.live.parent, os.W_OK):
            with self.transaction():
                pass
        elif self.published.exists():
            self._open_published().close()

    def connect(self) -> duckdb.DuckDBPyConnection:
        """A read-only connection to the tables as they are now."""
        if not (self.live.exists() or self.published.exists()):
            raise TapelineError(f"{self.home} holds no warehouse; make one with `tapeline run` or `tapeline demo`")
        if not (self.live.exists() and os.access(self.live.parent, os.W_OK)):  # another's home, or the copy alone
            return self._open_published()
        self.publish()
        try:
            return self._open_published()
        except duckdb.IOException:  # another program has the copy open for writing
            self.publish(force=True)
            return self._open_published()

    def _open_published(self) -> duckdb.DuckDBPyConnection:
        # Within a process DuckDB reuses an open database by path, which after a swap would serve the old rows.
        with ExitStack() as scratch:
            try:
                folder = scratch.enter_context(tempfile.TemporaryDirectory(dir=self.live.parent))
                os.link(self.published, alias := Path(folder) / self.published.name)
            except OSError:  # a home that cannot be written, or a drive without hard links
                folder = scratch.enter_context(tempfile.TemporaryDirectory())
                shutil.copyfile(self.published, alias := Path(folder) / self.published.name)
            connection = duckdb.connect(alias, read_only=True, config=OFFLINE | {"temp_directory": f"{folder}.tmp"})
        self._check_format(connection)
        connection.execute("SET GLOBAL TimeZone = 'UTC'")
        return connection

    def _is_published(self) -> bool:
        if not self.published.exists() or _log_of(self.live).exists():
            return False
        live, copy = self.live.stat(), self.published.stat()
        return (live.st_mtime_ns, live.st_size) == (copy.st_mtime_ns, copy.st_size)

    def _open(self) -> duckdb.DuckDBPyConnection:
        if not self.live.exists() and self.published.exists():
            # An empty store would be published over the only copy of the gold labels and the other records.
            with replacing(self.live) as restored:
                shutil.copyfile(self.published, restored)
        elif not self.live.exists():
            with replacing(self.live) as empty, duckdb.connect(empty, config=OFFLINE) as connection:
                connection.execute(f"""
                    CREATE SCHEMA meta;
                    CREATE TABLE meta.format AS SELECT {FORMAT_VERSION} AS version;
                    CREATE TABLE meta.revisions (name VARCHAR, revision BIGINT);
                    CREATE TABLE meta.stamps (asset VARCHAR, fiscal_year INTEGER, stamp VARCHAR);
                    {FOLD_IN}""")
        try:
            connection = duckdb.connect(self.live, config=OFFLINE | NO_MERGING)
        except duckdb.IOException as error:
            raise TapelineError(f"cannot open {self.live}: {str(error).splitlines()[0]}") from error
        self._check_format(connection)
        connection.execute("SET TimeZone = 'UTC'")
        _create_new_tables(connection)
        return connection

    def _check_format(self, connection: duckdb.DuckDBPyConnection) -> None:
        [(version,)] = connection.execute("SELECT version FROM meta.format").fetchall()
        if version > FORMAT_VERSION:
            connection.execute("PRAGMA disable_checkpoint_on_shutdown")  # a write-ahead log stays as it is
            connection.close()
            raise TapelineError(
                f"{self.home} has format version {version}, and this Tapeline reads {FORMAT_VERSION}; upgrade Tapeline"
            )


def _log_of(database: Path) -> Path:
    return database.with_name(f"{database.name}.wal")


def _create_new_tables(connection: duckdb.DuckDBPyConnection) -> None:
    present = {name for (name,) in connection.execute("SELECT name FROM meta.revisions").fetchall()}
    if new := [table for table in registry().values() if table.name not in present]:
        connection.begin()
        for table in new:
            connection.execute(f"CREATE TABLE {table.name} ({table.definition})")
        connection.execute("INSERT INTO meta.revisions SELECT unnest(?), 0", [[table.name for table in new]])
        connection.commit()
