"""Writing a folder for the user, whole or not at all, and never over anything of theirs."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tapeline.errors import TapelineError


@contextmanager
def new_folder(out: Path) -> Iterator[Path]:
    """A scratch folder that becomes `out` only when it is whole."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise TapelineError(f"{out}: already holds something; give a new or empty folder")
    if (out := out.resolve()) == Path.cwd():
        raise TapelineError(f"{out}: the folder is replaced whole, so it cannot be the one that you are in")
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".tapeline-") as scratch:
        (folder := Path(scratch) / "whole").mkdir()
        yield folder
        if out.exists():
            out.rmdir()
        folder.rename(out)
