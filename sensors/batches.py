"""Collecting LLM batches as they end, so that no run has to wait for them."""

from collections.abc import Iterator

import dagster as dg
from filelock import Timeout

from tapeline.graph.factory import EVERYTHING
from tapeline.graph.run import year_tags
from tapeline.llm.dispatch import Dispatch, Scope, has_open_dispatches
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
        follow_ups = {scope: dispatch.id for dispatch in done.closed if (scope := _follow_up(project, dispatch))}
        for scope, key in follow_ups.items():
            tags = {**year_tags(scope.years or ()), COLLECTED_TAG: "true"}
            yield dg.RunRequest(run_key=key, tags=tags | ({RUBRIC_TAG: scope.rubric} if scope.rubric else {}))

    return dg.Definitions(sensors=[llm_batches])


def _follow_up(project: Project, dispatch: Dispatch) -> Scope | None:
    """What the run after this batch may send: no more than was asked of the run that sent it."""
    if dispatch.scope.years:
        return dispatch.scope
    # A probe's batch belongs to no year. Any year that has been run serves to start the assets that span them.
    # A probe does not count its attempts, so a batch that brought nothing waits for the next run, or it would loop.
    year = project.warehouse.read(
        """SELECT max(fiscal_year) FROM consensus WHERE rubric = $rubric AND EXISTS (
               FROM llm_calls WHERE starts_with(call_id, $id) AND outcome NOT IN ('error', 'expired', 'lost'))""",
        rubric=dispatch.rubric,
        id=dispatch.id,
    ).item()
    return Scope(years=(year, year), rubric=dispatch.rubric) if year else None
