"""How each node's last attempt went, if not well. It is a file, so `tapeline status` needs no Dagster to read it."""

import fcntl
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from tapeline.atomic import replacing
from tapeline.errors import TapelineError


@dataclass
class Attempt:
    node: str
    parts: tuple[int, int]
    """The first and last fiscal year that it covered; zeros for a node that is not partitioned."""
    started_at: str
    has_ended: bool = False
    """False while it runs, and after it was killed."""
    failures: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@contextmanager
def recording(home: Path, node: str, parts: Sequence[int]) -> Iterator[Attempt]:
    """Keep the attempt on disk unless it ends with nothing to report. The caller holds the node's locks."""
    attempt = Attempt(node, (min(parts), max(parts)), datetime.now(UTC).isoformat(timespec="seconds"))
    for earlier in attempts(home, node):
        if min(parts) <= earlier.parts[0] and earlier.parts[1] <= max(parts):
            _path(home, earlier).unlink(missing_ok=True)
    _save(home, attempt)
    try:
        yield attempt
    except Exception as error:
        attempt.failures.append(str(error) if isinstance(error, TapelineError) else f"{type(error).__name__}: {error}")
        attempt.has_ended = True
        with suppress(OSError):  # on a full disk, the error that the user needs is the first
            _save(home, attempt)
        raise
    attempt.has_ended = True
    if attempt.failures or attempt.gaps or attempt.warnings:
        _save(home, attempt)
    else:
        _path(home, attempt).unlink()


def attempts(home: Path, node: str = "*") -> list[Attempt]:
    found = []
    for path in sorted(_folder(home).glob(f"{node}.*.json")):
        with suppress(FileNotFoundError):  # it has just ended well
            found.append(Attempt(**json.loads(path.read_bytes())))
    return found


def is_held(lock_file: Path) -> bool:
    """Whether a live process holds one of the home's locks. Unlike taking the lock, it writes nothing."""
    try:
        with lock_file.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def _save(home: Path, attempt: Attempt) -> None:
    with replacing(_path(home, attempt)) as scratch:
        scratch.write_text(json.dumps(asdict(attempt)), encoding="utf-8")


def _path(home: Path, attempt: Attempt) -> Path:
    return _folder(home) / f"{attempt.node}.{attempt.parts[0]}-{attempt.parts[1]}.json"


def _folder(home: Path) -> Path:
    return home / "store" / "outcomes"
