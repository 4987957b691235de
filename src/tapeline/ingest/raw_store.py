"""Raw filings, kept once by content hash: compressed, unchanged and outside the database."""

import hashlib
from pathlib import Path

from isal import igzip

from tapeline.atomic import replacing


def raw_path(home: Path, sha256: str) -> Path:
    return home / "raw" / sha256[:2] / f"{sha256}.gz"


def store_raw(home: Path, data: bytes) -> str:
    """Keep `data`, and return its hash."""
    sha256 = hashlib.sha256(data).hexdigest()
    path = raw_path(home, sha256)
    if not path.exists():
        with replacing(path) as scratch:
            scratch.write_bytes(igzip.compress(data, mtime=0))
    return sha256
