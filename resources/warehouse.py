"""The project that a run works on: its home, its settings and its warehouse."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import dagster as dg

from tapeline.graph.instance import run_lock
from tapeline.project import Project


class WarehouseResource(dg.ConfigurableResource):
    """The DuckDB warehouse in a project's home."""

    project: dg.ResourceDependency[Project]

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        if context.run is None:  # a sensor's tick
            yield self
            return
        lock = run_lock(self.project.home, context.run.run_id)
        with lock:
            try:
                yield self
            finally:
                Path(lock.lock_file).unlink(missing_ok=True)


def resource(project: Project) -> WarehouseResource:
    return WarehouseResource(project=project)
