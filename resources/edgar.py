"""EDGAR, and what a run asks of it."""

from typing import TYPE_CHECKING

import dagster as dg

from tapeline.errors import TapelineError
from tapeline.project import Project
from tapeline.settings.edgar import SEC
from tapeline.settings.root import Settings

if TYPE_CHECKING:
    from tapeline.edgar.client import EdgarClient


TASK_TAG = "tapeline/edgar"
SENSOR_TAG = "dagster/sensor_name"


class EdgarResource(dg.ConfigurableResource):
    """The SEC's site. The run's tag tapeline/edgar says what to ask of it: backfill (the run's fiscal years), notices
    (only what the sensor noticed) or reconcile (what the daily index adds, and every download that is pending).
    """

    task: str = "backfill"

    def create_resource(self, context: dg.InitResourceContext) -> EdgarResource:
        tags = context.run.tags if context.run else {}
        # Only a person asks for years. A run that any sensor starts, such as after an LLM batch, fetches none.
        return EdgarResource(task=tags.get(TASK_TAG, "notices" if SENSOR_TAG in tags else self.task))

    def client(self, settings: Settings, seconds: float | None = None) -> EdgarClient:
        from tapeline.edgar.client import EdgarClient

        if settings.simulated and settings.edgar.site == SEC:
            raise TapelineError("this home holds simulated data, and real filings cannot join it; give another --home")
        return EdgarClient(settings.edgar, seconds)


def resource(_: Project) -> EdgarResource:
    return EdgarResource()
