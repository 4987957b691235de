"""Hashes that say whether work must be done again: of code, of settings and of the files that settings name."""

import hashlib
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from tapeline.errors import TapelineError
from tapeline.home import is_home


def files_under(path: Path) -> Iterator[Path]:
    """The file itself, or every file below the folder in name order. Links are followed.

    Hidden files are left out, and so is a Tapeline home that lies in the folder.
    """
    if not path.exists():
        raise TapelineError(f"{path}: no such file or folder")
    seen: set[Path] = set()

    def walk(entry: Path) -> Iterator[Path]:
        if not entry.is_dir():
            yield entry
        elif entry.resolve() not in seen:
            seen.add(entry.resolve())
            for child in sorted(entry.iterdir(), key=lambda child: child.name):
                if not child.name.startswith(".") and child.name != "__pycache__" and not is_home(child):
                    yield from walk(child)

    yield from walk(path)


def file_state(path: Path) -> str:
    """Changes when the file does. It holds the change time, which `cp -p` and `rsync -t` cannot set back."""
    try:
        status = path.stat()
    except OSError as error:
        return str(error.strerror)
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def fingerprint(value: Any) -> str:
    """A hash of plain values and settings. A path stands for the present state of the files under it."""

    def plain(part: Any) -> Any:
        if isinstance(part, Path):
            return [(str(file), file_state(file)) for file in files_under(part)]
        return dict(part) if isinstance(part, BaseModel) else str(part)

    return hashlib.sha256(json.dumps(value, default=plain, sort_keys=True).encode()).hexdigest()[:16]


@cache
def code_version(subpackage: str = "") -> str:
    """A hash of the source and data files of all Tapeline, or of one of its packages such as "filings"."""
    digest = hashlib.sha256()
    for file in files_under(Path(__file__).parent / subpackage):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
