"""Keeping the live file open between transactions that follow each other closely.

Opening it and checkpointing it on closing cost more than most transactions. It is given up as soon as the process turns
to other work, and at intervals if it does not, so that others wait little longer than they would without this.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

import duckdb

IDLE_SECONDS = 0.3
LONGEST_SECONDS = 2.0


class Lease:
    def __init__(self, opened: Callable[[], AbstractContextManager[duckdb.DuckDBPyConnection]]) -> None:
        self._opened = opened
        self._turn = threading.RLock()
        self._held = ExitStack()
        self._connection: duckdb.DuckDBPyConnection | None = None
        self._since = 0.0
        self._timer: threading.Timer | None = None

    @contextmanager
    def connection(self) -> Iterator[duckdb.DuckDBPyConnection]:
        with self._turn:
            if self._timer:
                self._timer.cancel()
            if self._connection and time.monotonic() - self._since > LONGEST_SECONDS:
                self.release()
                time.sleep(0.03)  # long enough for a process that polls the lock to take it
            if not self._connection:
                self._connection, self._since = self._held.enter_context(self._opened()), time.monotonic()
            try:
                yield self._connection
            except BaseException:
                self.release()  # which rolls the transaction back
                raise
            self._timer = threading.Timer(IDLE_SECONDS, self.release)
            self._timer.start()

    def release(self) -> None:
        with self._turn:
            if self._timer:
                self._timer.cancel()
            self._connection = None
            self._held.close()
