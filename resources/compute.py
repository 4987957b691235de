"""Where the heavy work of a step runs."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import dagster as dg

from tapeline.cluster.client import DaskCluster
from tapeline.compute import parallel_map
from tapeline.project import Project
from tapeline.settings.compute import Compute


class ComputeResource(dg.ConfigurableResource):
    """The Dask cluster at `scheduler`, or else a pool of local processes: one per core unless `workers` is set."""

    workers: int | None = None
    scheduler: str | None = None
    wait_seconds: float = Compute().wait_seconds

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Sequence[Item], **options: Any
    ) -> Iterator[Result]:
        cluster = DaskCluster(self.scheduler, self.wait_seconds) if self.scheduler else None
        return parallel_map(function, items, self.workers, cluster=cluster, **options)


def resource(project: Project) -> ComputeResource:
    return ComputeResource(**project.settings.compute.model_dump(exclude={"postgres"}))
