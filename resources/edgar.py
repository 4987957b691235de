"""EDGAR, and what a run asks of it."""

from typing import TYPE_CHECKING, Literal

import dagster as dg

from tapeline.errors import TapelineError
from tapeline.project import Project
from tapeline.settings.edgar import SEC
from tapeline.settings.root import Settings

if TYPE_CHECKING:
    from tapeline.edgar.client import EdgarClient


class EdgarResource(dg.ConfigurableResource):
    """The SEC's site. `task` is backfill (the run's fiscal years), notices (only what the sensor noticed) or reconcile
    (what the daily index adds, and every download that is pending).
    """

    task: Literal["backfill", "notices", "reconcile"] = "backfill"

    def client(self, settings: Settings, seconds: float | None = None) -> "EdgarClient":
        from tapeline.edgar.client import EdgarClient

        if settings.simulated and settings.edgar.site == SEC:
            raise TapelineError("this home holds simulated data, and real filings cannot join it; give another --home")
        return EdgarClient(settings.edgar, seconds)


def resource(_: Project) -> EdgarResource:
    return EdgarResource()
