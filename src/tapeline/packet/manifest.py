"""The manifest: every file of a packet and every input of the study, by SHA-256."""

import hashlib
import os
import platform
from collections.abc import Iterator
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ValidationError

from tapeline.errors import TapelineError
from tapeline.fingerprint import code_version
from tapeline.packet.contents import LICENSED, MANIFEST

FORMAT = 1
LIBRARIES = ("duckdb", "polars", "numpy", "scipy", "scikit-learn", "statsmodels", "pandas", "exchange-calendars")
LARGEST_MANIFEST = 100_000_000


def _inside(path: str) -> str:
    if "\0" in path or {"", ".", ".."} & set(path.split("/")):
        raise ValueError(f"{path!r} is not a path inside the packet")
    return path


def _is_licensed(kind: str) -> str:
    if kind not in LICENSED:
        raise ValueError(f"{kind!r} is no kind of licensed input")
    return kind


Inside = Annotated[str, AfterValidator(_inside)]


class Digest(BaseModel):
    bytes: int
    sha256: str

    @classmethod
    def of(cls, path: Path) -> Digest:
        with path.open("rb") as file:
            return cls(bytes=path.stat().st_size, sha256=hashlib.file_digest(file, "sha256").hexdigest())


class Manifest(BaseModel):
    format: int = FORMAT
    exported_at: datetime
    simulated: bool
    versions: dict[str, str]
    out_of_date: list[str]
    """The assets that were out of date in the home."""
    withheld: list[Annotated[str, AfterValidator(_is_licensed)]]
    """The kinds of licensed input that the study used and the packet lacks."""
    inputs: dict[Inside, Digest]
    """The study's input files, by the paths in the packet's settings. Those that it holds are in `files` too."""
    rows: dict[str, int]
    """Of each table in the home, including those that are withheld. An empty table has no file."""
    files: dict[Inside, Digest] = {}

    def write(self, packet: Path) -> None:
        (packet / MANIFEST).write_text(f"{self.model_dump_json(indent=2)}\n", encoding="utf-8")


def read_manifest(packet: Path) -> Manifest:
    path = packet / MANIFEST
    if path.is_symlink() or not path.is_file() or path.stat().st_size > LARGEST_MANIFEST:
        raise TapelineError(f"{packet}: not a packet's folder, as it has no {MANIFEST}; unpack an archive first")
    try:
        manifest = Manifest.model_validate_json(path.read_bytes())
    except ValidationError as error:
        fault = error.errors()[0]
        raise TapelineError(f"{path}: damaged at {list(fault['loc'])}: {fault['msg']}") from error
    if manifest.format > FORMAT:
        raise TapelineError(f"{path}: format {manifest.format}, and this Tapeline reads {FORMAT}; upgrade Tapeline")
    return manifest


def versions() -> dict[str, str]:
    own = {"tapeline": metadata.version("tapeline"), "code": code_version(), "python": platform.python_version()}
    return own | {name: metadata.version(name) for name in LIBRARIES}


def digests(packet: Path) -> dict[str, Digest]:
    """Every file but the manifest. Hidden ones, which file managers and Jupyter leave behind, are never read."""
    names = sorted(path.relative_to(packet).as_posix() for path in _plain_files(packet))
    return {name: Digest.of(packet / name) for name in names if name != MANIFEST}


def _plain_files(folder: Path) -> Iterator[Path]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith("."):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _plain_files(Path(entry.path))
            elif entry.is_file(follow_symlinks=False):
                yield Path(entry.path)
            else:
                raise TapelineError(f"{entry.path!r} is a link or a device; a packet holds only plain files")


def file_faults(manifest: Manifest, found: dict[str, Digest]) -> Iterator[str]:
    for name in sorted({*manifest.files, *found}):
        if name not in found:
            yield f"{name!r} is missing"
        elif name not in manifest.files:
            yield f"{name!r} is not in the manifest"
        elif found[name] != manifest.files[name] or found[name] != manifest.inputs.get(name, found[name]):
            yield f"{name!r} has changed: its SHA-256 is not the manifest's"
