"""What runs on a cluster's worker."""

import platform
import tempfile
import threading
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import cloudpickle

from tapeline.cluster.parcels import unpack
from tapeline.compute import apply
from tapeline.fingerprint import code_version

# Those whose release can change a row that a worker computes.
LIBRARIES = (
    "numpy",
    "onnxruntime",
    "polars",
    "py-rust-stemmers",
    "scikit-learn",
    "scipy",
    "selectolax",
    "tokenizers",
    "torch",
    "transformers",
)

_kept = threading.local()


@cache
def software() -> dict[str, str]:
    """The versions that must be the host's. The first call fixes them, as a process keeps the code that it imported."""
    found = {"Tapeline's code": code_version(), "Python": ".".join(platform.python_version_tuple()[:2])}
    for name in LIBRARIES:
        with suppress(PackageNotFoundError):  # an extra; work that needs it says so
            found[name] = version(name).partition("+")[0]
    return found


def run(name: str, function: bytes, chunk: bytes, scratch: str) -> bytes:
    """Apply a packed function to a packed chunk. The function is kept under its name, with any model that it loads."""
    if getattr(_kept, "name", None) != name:
        _kept.folder = tempfile.TemporaryDirectory(dir=scratch)  # which removes the one before
        _kept.function, _kept.name = unpack(function, Path(_kept.folder.name)), name
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        results: list[Any] = apply(_kept.function, unpack(chunk, Path(folder)))
        return cloudpickle.dumps(results)
