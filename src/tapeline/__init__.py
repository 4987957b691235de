"""Turn SEC filings into validated measurements, and test them against the market."""

# Some annotations name modules that are not imported, and a notebook's help would fail on evaluating them.
from __future__ import annotations

import importlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tapeline.errors import TapelineError

if TYPE_CHECKING:
    import duckdb

    from tapeline.events.api import event_study
    from tapeline.filings.extract import extract
    from tapeline.tone.scoring import score_tone
    from tapeline.words.search import search

__all__ = ["TapelineError", "connect", "event_study", "extract", "score_tone", "search"]

# Loaded on first use, so that the command line starts quickly.
_MODULE_OF = {
    "event_study": "tapeline.events.api",
    "extract": "tapeline.filings.extract",
    "score_tone": "tapeline.tone.scoring",
    "search": "tapeline.words.search",
}


def connect(home: str | os.PathLike[str]) -> duckdb.DuckDBPyConnection:
    """A read-only DuckDB connection to the warehouse in `home` as it is now. It never blocks a run."""
    from tapeline.warehouse.store import Warehouse

    return Warehouse(Path(home).expanduser().resolve()).connect()


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'tapeline' has no attribute '{name}'")
    return getattr(importlib.import_module(_MODULE_OF[name]), name)
