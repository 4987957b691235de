"""The project that a run works on: its home, its settings and its warehouse."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import dagster as dg
from pydantic import PrivateAttr

from tapeline.graph.instance import run_lock
from tapeline.project import Project


class WarehouseResource(dg.ConfigurableResource):
    """The DuckDB warehouse in a project's home."""

    project: dg.ResourceDependency[Project]
    _run_tags: Mapping[str, str] = PrivateAttr(default_factory=dict)

    @property
    def run_tags(self) -> Mapping[str, str]:
        """The tags of the run in progress, by which a sensor tells a step how to work."""
        return self._run_tags

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        if context.run is None:  # a sensor's tick
            yield self
            return
        self._run_tags = context.run.tags
        lock = run_lock(self.project.home, context.run.run_id)
        with lock, self.project.warehouse.kept_open():
            try:
                yield self
            finally:
                Path(lock.lock_file).unlink(missing_ok=True)


def resource(project: Project) -> WarehouseResource:
    return WarehouseResource(project=project)
