"""Pickles that carry their files: a path that goes in comes out as the path of a copy."""

import io
import pickle
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import cloudpickle

from tapeline.fingerprint import files_under


def pack(value: Any) -> bytes:
    class Packer(cloudpickle.Pickler):
        def persistent_id(self, part: Any) -> tuple[str, dict[str, bytes]] | None:
            return (part.name, _contents(part)) if isinstance(part, Path) else None

    Packer(parcel := io.BytesIO()).dump(value)
    return parcel.getvalue()


def unpack(parcel: bytes, scratch: Path) -> Any:
    """The value, with its files written under `scratch`."""

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, carried: tuple[str, dict[str, bytes]]) -> Path:
            name, contents = carried
            copy = Path(tempfile.mkdtemp(dir=scratch), name)
            for relative, data in contents.items():
                (copy / relative).parent.mkdir(parents=True, exist_ok=True)
                (copy / relative).write_bytes(data)
            return copy

    return Unpacker(io.BytesIO(parcel)).load()


def _contents(path: Path) -> dict[str, bytes]:
    if path.is_dir():
        return {file.relative_to(path).as_posix(): file.read_bytes() for file in files_under(path)}
    with suppress(OSError):  # the worker then finds it missing, and one lost filing does not stop the rest
        return {".": path.read_bytes()}
    return {}
