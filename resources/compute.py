"""Where the heavy work of a step runs."""

from collections.abc import Callable, Iterator, Sequence

import dagster as dg

from tapeline.compute import Item, Result, parallel_map
from tapeline.project import Project


class ComputeResource(dg.ConfigurableResource):
    """A pool of local processes; one per core unless `workers` is set."""

    workers: int | None = None

    def map(self, function: Callable[[Item], Result], items: Sequence[Item], **options: int) -> Iterator[Result]:
        return parallel_map(function, items, self.workers, **options)


def resource(project: Project) -> ComputeResource:
    return ComputeResource(workers=project.settings.compute.workers)
