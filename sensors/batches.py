"""Collecting LLM batches as they end, so that no run has to wait for them."""

from collections.abc import Iterator

import dagster as dg
from filelock import Timeout

from tapeline.graph.factory import EVERYTHING
from tapeline.graph.run import year_tags
from tapeline.llm.dispatch import has_open_dispatches
from tapeline.llm.orders import COLLECTED_TAG, RUBRIC_TAG
from tapeline.project import Project

SECONDS_PER_TICK = 30  # Dagster allows 60


def definitions(project: Project) -> dg.Definitions:
    @dg.sensor(job_name=EVERYTHING, minimum_interval_seconds=60, default_status=dg.DefaultSensorStatus.RUNNING)
    def llm_batches() -> Iterator[dg.RunRequest | dg.SkipReason]:
        """Logs the replies of batches that have ended, then starts a run to take the work further."""
        if not has_open_dispatches(project.home):
            yield dg.SkipReason("No batch is open.")
            return
        from tapeline.llm.batches import collect
        from tapeline.llm.ledger import open_ledger

        try:
            with open_ledger(project.home, wait=False) as ledger:
                done = collect(ledger, project.settings.labelling, seconds=SECONDS_PER_TICK)
        except Timeout:
            yield dg.SkipReason("A run is calling the LLMs, and collects the batches itself.")
            return
        if not done.closed:
            yield dg.SkipReason("; ".join(done.troubles.values()) or f"{len(ledger.batches)} batches are still open.")
        for scope, dispatch in {dispatch.scope: dispatch for dispatch in done.closed}.items():
            # A probe's batch belongs to no year. Any year that has been run serves to start the assets that span them.
            years = (
                scope.years
                or project.warehouse.read("SELECT max(fiscal_year) FROM consensus").drop_nulls().to_series().to_list()
            )
            if years:
                tags = {**year_tags(years), COLLECTED_TAG: "true"} | (
                    {RUBRIC_TAG: scope.rubric} if scope.rubric else {}
                )
                yield dg.RunRequest(run_key=dispatch.id, tags=tags)

    return dg.Definitions(sensors=[llm_batches])
