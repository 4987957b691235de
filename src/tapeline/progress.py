"""Progress on stderr: a bar in a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Iterable, Iterator

SECONDS_BETWEEN_LINES = 5


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def track[T](items: Iterable[T], label: str, total: int) -> Iterator[T]:
    if sys.stderr.isatty():
        import rich.console
        import rich.progress

        yield from rich.progress.track(items, label, total, console=rich.console.Console(stderr=True), transient=True)
        return
    last = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        if time.monotonic() - last > SECONDS_BETWEEN_LINES:
            say(f"  {label}: {done:,} of {total:,}")
            last = time.monotonic()
