"""The host's side: handing out chunks, and saying in one line why none comes back."""

import logging
import pickle
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from tapeline.compute import Workers
from tapeline.errors import TapelineError
from tapeline.extras import require_extra

if TYPE_CHECKING:
    from distributed import Client, Future

SECONDS_BETWEEN_LOOKS = 1


@dataclass(frozen=True)
class DaskCluster:
    address: str
    wait_seconds: float
    """How long the scheduler may be out of reach, or without a worker."""

    @contextmanager
    def applying(self, function: Callable[[Any], Any]) -> Iterator[Workers]:
        with self._connect() as client:
            yield _Job(self, client, function).workers

    def _connect(self) -> Client:
        require_extra("cluster", "[compute] scheduler", "distributed")
        from distributed import Client

        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it logs a traceback for what is said below
        warnings.filterwarnings("ignore", "Sending large graph|Mismatched versions")
        try:
            return Client(self.address, timeout=self.wait_seconds, set_as_default=False)
        except (OSError, TypeError, RuntimeError) as error:  # the last two for TLS that is not set up, or demanded
            cause = str(error.__cause__ or error).rpartition(">: ")[2].partition("\n")[0] or "no answer"
            raise self.fault(f"cannot be reached: {cause}") from error

    def fault(self, what: str) -> TapelineError:
        return TapelineError(f"[compute] the cluster at {self.address} {what}")


class _Job:
    """One function on the cluster. Dask runs a lost worker's chunks again on another."""

    def __init__(self, cluster: DaskCluster, client: Client, function: Callable[[Any], Any]) -> None:
        from tapeline.cluster.parcels import pack

        self._cluster, self._client = cluster, client
        self._threads, self._looked, self._staffed = 0, 0.0, time.monotonic()
        while not self._count():
            time.sleep(0.1)
        # A task and not scattered data, so that it outlives the workers that hold it.
        self._function = client.submit(bytes, pack(function), pure=False)
        self._name = getattr(getattr(function, "func", function), "__name__", "tapeline").lstrip("_")
        self.workers = Workers(lambda: max(self._count(), 1), self._start)

    def _count(self) -> int:
        """The threads of all workers, which may come and go."""
        if time.monotonic() - self._looked > SECONDS_BETWEEN_LOOKS or not self._threads:
            with self._in_touch():
                self._threads, self._looked = sum(self._client.nthreads().values()), time.monotonic()
            if self._threads:
                self._staffed = self._looked
            elif self._looked - self._staffed > self._cluster.wait_seconds:
                raise self._cluster.fault(f"has had no worker for {self._cluster.wait_seconds:g} s; start one")
        return self._threads

    def _start(self, chunk: list[Any]) -> Callable[[], list[Any]]:
        from tapeline.cluster.parcels import pack
        from tapeline.cluster.worker import software

        arguments = (software(), str(self._function.key).encode(), self._function, pack(chunk))
        with self._in_touch():
            # Results are taken in order. Dask would shuffle the chunks that it is given within a tenth of a second.
            future = self._client.submit(_checked_run(), *arguments, key=f"{self._name}-{uuid4().hex}", fifo_timeout=0)
        return lambda: self._wait(future)

    def _wait(self, future: Future) -> list[Any]:
        done = threading.Event()
        future.add_done_callback(lambda _: done.set())
        while not done.wait(SECONDS_BETWEEN_LOOKS):
            self._count()
        with self._in_touch():
            answer = future.result()
        if isinstance(answer, str):
            raise self._cluster.fault(answer)
        return pickle.loads(answer)

    @contextmanager
    def _in_touch(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError
        from distributed.comm import CommClosedError

        if self._client.status != "running":
            raise self._cluster.fault("was lost; run again, which keeps what is done")
        try:
            yield
        except KilledWorker as error:
            raise self._cluster.fault("lost every worker that tried one task; they may need more memory") from error
        except (CancelledError, ClosedClientError, CommClosedError) as error:
            raise self._cluster.fault("was lost; run again, which keeps what is done") from error


def _checked_run() -> Callable[..., bytes | str]:
    """The task. Being nested it is pickled whole, so a worker with another Tapeline, or none, can still refuse it."""

    def task(wanted: dict[str, str], name: bytes, function: bytes, chunk: bytes) -> bytes | str:
        from distributed import get_worker

        worker = get_worker()
        try:
            from tapeline.cluster.worker import software
        except ImportError as error:
            return f"has a worker, {worker.address}, without this Tapeline: {error}"
        for part, own in software().items():
            if own != wanted.get(part, own):
                return (
                    f"has a worker, {worker.address}, whose results could differ: {part} is {own} there and "
                    f"{wanted[part]} here; install the same and restart it"
                )
        from tapeline.cluster.worker import run

        return run(name.decode(), function, chunk, worker.local_directory)

    return task
