"""Spreading work over processes. Workers compute; the caller commits."""

import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Starting the workers costs about as much as this many ordinary filings take in one process.
WORTH_A_POOL = 24
LARGEST_CHUNK = 16


def parallel_map(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    workers: int | None = None,
    worth_a_pool: int = WORTH_A_POOL,
) -> Iterator[Result]:
    """`map` in order on `workers` processes (all cores by default), holding only a few results at a time."""
    if len(items) < worth_a_pool or workers == 1:
        yield from map(function, items)
        return
    import loky

    workers = workers or loky.cpu_count()
    # loky neither forks, which can hang Polars, nor imports the user's script again. Idle workers leave by themselves.
    executor: Executor = loky.get_reusable_executor(workers, timeout=10)
    warnings.filterwarnings("ignore", "A worker stopped while")  # one left as work arrived, and loky replaces it
    size = max(1, min(LARGEST_CHUNK, len(items) // (8 * workers)))
    running: deque[Future[list[Result]]] = deque()
    for start in range(0, len(items), size):
        running.append(executor.submit(_apply, function, items[start : start + size]))
        if len(running) > 3 * workers:
            yield from running.popleft().result()
    while running:
        yield from running.popleft().result()


def _apply(function: Callable[[Item], Result], chunk: Sequence[Item]) -> list[Result]:
    return [function(item) for item in chunk]
