"""Declaring an asset: what it writes, what it reads, and which settings it depends on."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tapeline.progress import track
from tapeline.settings.root import Settings
from tapeline.warehouse.schema import Table
from tapeline.warehouse.store import Warehouse


@dataclass
class Step:
    """What an asset's body works with."""

    settings: Settings
    warehouse: Warehouse
    """It can read the tables that the asset declares. `$years` is bound to the list below."""
    years: list[int]
    """The fiscal years to bring up to date; all of them for an asset that is not partitioned."""
    resources: Any
    metadata: dict[str, Any] = field(default_factory=dict)
    """Shown on the asset in the Dagster UI."""
    gaps: list[str] = field(default_factory=list)
    """Work left undone, such as failed downloads. The run goes on, says it was incomplete, and the next one retries."""

    @property
    def home(self) -> Path:
        return self.warehouse.home

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Sequence[Item], label: str, **options: Any
    ) -> Iterator[Result]:
        """`map` in order on the compute resource, showing progress. `options` are those of `parallel_map`."""
        return track(self.resources.compute.map(function, items, **options), label, len(items))


@dataclass(frozen=True)
class Node:
    name: str
    description: str
    group: str
    body: Callable[[Step], None]
    writes: tuple[Table, ...]
    reads: tuple[str, ...] = ()
    peeks: tuple[str, ...] = ()
    uses: Callable[[Settings], Any] = lambda _: None
    always: Callable[[Settings], bool] = lambda _: False
    by_year: bool = False
    resources: tuple[str, ...] = ()
    makes: str | None = None
    kinds: tuple[str, ...] = ("python", "duckdb")

    @property
    def assets(self) -> list[str]:
        return [table.name for table in self.writes] or [self.name]


def asset(
    *writes: Table,
    reads: Sequence[str] = (),
    peeks: Sequence[str] = (),
    uses: Callable[[Settings], Any] = Node.uses,
    always: Callable[[Settings], bool] = Node.always,
    by_year: bool = False,
    resources: Sequence[str] = (),
    makes: str | None = None,
) -> Callable[[Callable[[Step], None]], Node]:
    """Declare the function that fills the tables `writes`. Its docstring is what a researcher reads in the UI.

    The body runs only when a table in `reads`, the value of `uses` or Tapeline's code has changed.

    Args:
        reads: The upstream tables, which give the lineage.
        peeks: Tables that the body reads but whose changes must not make it run, such as one downstream.
        uses: The settings that shape the result. A path among them stands for the files under it.
        always: Whether to run every time, for a body that asks the outside world.
        by_year: Partition by fiscal year. Every table in `writes` then has a fiscal_year column.
        resources: Modules of resources/ that the body uses, beside the warehouse and compute.
        makes: A file in the home that the body writes. The body runs when it is missing.
    """

    def declare(body: Callable[[Step], None]) -> Node:
        return Node(
            name=body.__name__,
            description=inspect.getdoc(body) or "",
            group=body.__module__.rpartition(".")[2],
            body=body,
            writes=writes,
            reads=tuple(reads),
            peeks=tuple(peeks),
            uses=uses,
            always=always,
            by_year=by_year,
            resources=tuple(resources),
            makes=makes,
        )

    return declare
