"""What the features of features.py share: their inputs, their clocks and their table."""

import importlib
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType

import polars as pl
from meter import TAPELINE, metered

from tapeline.graph.run import materialize
from tapeline.project import Project, open_project
from tapeline.simulation.market import write_inputs

HEADING = f"{'Seconds':<58}{'CLI':>8}{'Dagster':>9}{'Python':>9}   Peer, beside Python"


@dataclass(frozen=True)
class Row:
    job: str
    cli: float | None = None
    """From the process's start to its end."""
    dagster: float | None = None
    """From the run's start to its end, as Dagster's UI shows it."""
    python: float | None = None
    """One call in a process that has made its imports."""
    peer: tuple[str, float | None] | None = None
    """Its name and time, or None for a time if it is not installed."""

    def __str__(self) -> str:
        cli, dagster, python = (_shown(seconds) for seconds in (self.cli, self.dagster, self.python))
        beside = ""
        if self.peer:
            name, seconds = self.peer
            beside = f"{name}: {_shown(seconds)}, {seconds / self.python:.1f}x" if seconds else f"{name}: not installed"
        return f"  {self.job:<56}{cli:>8}{dagster:>9}{python:>9}   {beside}".rstrip()


def _shown(seconds: float | None) -> str:
    return "" if seconds is None else f"{seconds:.{3 if seconds < 0.1 else 2 if seconds < 10 else 1}f}"


def timed(work: Callable[..., object], *arguments: object, **options: object) -> float:
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def best(work: Callable[..., object], *arguments: object, **options: object) -> float:
    """The quicker of two calls, which leaves out the first one's imports. Work of many seconds is done once."""
    first = timed(work, *arguments, **options)
    return first if first > 5 else min(first, timed(work, *arguments, **options))


def command(*arguments: object) -> float:
    return metered(TAPELINE, *arguments).seconds


@dataclass
class Bench:
    shared: Path
    scratch: Path
    peers: Path | None

    @property
    def data(self) -> Path:
        return self.shared / "data"

    @cached_property
    def studies(self) -> dict[str, Path]:
        """The small and the large settings file."""
        return {
            "simulated demo": write_inputs(self.scratch / "simulated"),
            "real study": self.shared / "real-study.toml",
        }

    def project(self, study: str, through: str = "python") -> Project:
        return open_project(self.scratch / through / study, self.studies[study])

    def home_with(self, study: str, *assets: str) -> Path:
        if failures := materialize(project := self.project(study), targets=assets).failures:
            sys.exit("\n".join(failures))
        return project.home

    def texts(self, count: int) -> tuple[list[str], Path]:
        """Real Item 1C paragraphs, each made distinct, and a CSV file of them."""
        real = pl.read_parquet(self.data / "labels" / "cyber_paragraphs.parquet", columns=["text"])
        rows = real.sample(count, with_replacement=True, seed=0).with_row_index("id")
        rows = rows.with_columns(text=pl.format("{} ({})", "text", "id"))
        rows.write_csv(file := self.scratch / f"texts-{count}.csv")
        return rows["text"].to_list(), file

    def peer(self, name: str) -> ModuleType | None:
        if self.peers and str(self.peers) not in sys.path:
            sys.path.append(str(self.peers))  # last, so that Tapeline keeps its own libraries
        try:
            return importlib.import_module(name)
        except ModuleNotFoundError:
            return None
