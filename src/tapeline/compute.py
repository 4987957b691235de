"""Spreading work over this machine's cores or a cluster. Workers compute; the caller commits."""

import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol

# Starting the workers costs about as much as this many ordinary filings take in one process.
WORTH_A_POOL = 24
NEVER = sys.maxsize
"""As `worth_a_pool`, for work that uses every core of a machine by itself."""
LARGEST_CHUNK = 16


@dataclass(frozen=True)
class Workers:
    """Processes that are ready to apply one function."""

    count: Callable[[], int]
    start: Callable[[list[Any]], Callable[[], list[Any]]]
    """Hands out a chunk of items, and returns the call that waits for their results."""


class Cluster(Protocol):
    def applying(self, function: Callable[[Any], Any]) -> AbstractContextManager[Workers]: ...


@dataclass(frozen=True)
class Loaded[Item](Sequence[Item]):
    """Large items that are made only as their turn comes, so that few are in memory at once."""

    load: Callable[[Any], Item]
    keys: Sequence[Any]

    def __len__(self) -> int:
        return len(self.keys)

    def __iter__(self) -> Iterator[Item]:
        return map(self.load, self.keys)

    def __getitem__(self, place: Any) -> Any:
        return Loaded(self.load, self.keys[place]) if isinstance(place, slice) else self.load(self.keys[place])


def parallel_map[Item, Result](
    function: Callable[[Item], Result],
    items: Sequence[Item],
    workers: int | None = None,
    worth_a_pool: int = WORTH_A_POOL,
    cluster: Cluster | None = None,
    anywhere: bool = False,
) -> Iterator[Result]:
    """`map` in order, holding only a few results at a time, on `workers` processes (all cores by default).

    Work that can run `anywhere` goes to the cluster, if there is one. Such work writes nothing and reads only its own
    arguments; a path among those is sent as a copy of the file or folder. Each call of `function` gets one item, so how
    the items are shared out cannot change a result.
    """
    cluster = cluster if anywhere else None
    if not items or (not cluster and (len(items) < worth_a_pool or workers == 1)):
        yield from map(function, items)
        return
    with cluster.applying(function) if cluster else nullcontext(_local(function, workers)) as pool:
        size = 1 if isinstance(items, Loaded) else max(1, min(LARGEST_CHUNK, len(items) // (8 * pool.count())))
        ahead = 1 if isinstance(items, Loaded) else 3
        waiting, running = iter(items), deque[Callable[[], list[Result]]]()
        while chunk := list(islice(waiting, size)):
            running.append(pool.start(chunk))
            while len(running) > ahead * pool.count():
                yield from running.popleft()()
        while running:
            yield from running.popleft()()


def _local(function: Callable[[Any], Any], workers: int | None) -> Workers:
    import loky

    count = workers or loky.cpu_count()
    # loky neither forks, which can hang Polars, nor imports the user's script again. Idle workers leave by themselves.
    executor = loky.get_reusable_executor(count, timeout=10)
    warnings.filterwarnings("ignore", "A worker stopped while")  # one left as work arrived, and loky replaces it
    return Workers(lambda: count, lambda chunk: executor.submit(apply, function, chunk).result)


def apply[Item, Result](function: Callable[[Item], Result], chunk: Sequence[Item]) -> list[Result]:
    return [function(item) for item in chunk]
