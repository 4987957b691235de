"""The nightly run, what it must keep fresh, and publishing the warehouse after it."""

from datetime import timedelta

import dagster as dg

from tapeline.fiscal_years import all_years
from tapeline.graph.run import year_tags
from tapeline.graph.stamps import Stamps
from tapeline.project import Project
from tapeline.resources.edgar import SENSOR_TAG, TASK_TAG
from tapeline.time_zone import NEW_YORK

NIGHTLY = "nightly"
# EDGAR builds the day's index from 22:00, over a few hours, and opens again at 06:00. No clock change skips 03:30.
STARTS, DEADLINE = "30 3 * * *", "0 6 * * *"
KEPT_FRESH = ("issuer_tickers", "edgar_listings", "market_downloads", "returns", "cars", "report")


def status(is_on: bool) -> str:
    return "RUNNING" if is_on else "STOPPED"


def years_in_use(project: Project) -> range:
    """From the first fiscal year that has been run, so that no earlier one is read and labelled unasked."""
    years = all_years()
    run = [year for asset, year in Stamps.read(project).stored if asset == "filings"]
    return range(min(*run, years[-3]) if run else years[0], years.stop)


def freshness(project: Project) -> dict[str, dg.FreshnessPolicy]:
    """These show as late unless they have run between midnight and 06:00 in New York, or since."""
    policy = dg.FreshnessPolicy.cron(DEADLINE, lower_bound_delta=timedelta(hours=6), timezone=NEW_YORK)
    return dict.fromkeys(KEPT_FRESH, policy) if project.settings.edgar.names_companies else {}


def definitions(project: Project) -> dg.Definitions:
    is_on = status(project.settings.edgar.names_companies or project.settings.edgar.watch_files)
    nightly = dg.define_asset_job(
        NIGHTLY,
        description="Reconcile with EDGAR's daily index, update prices, and bring the studies and report up to date.",
        run_tags={TASK_TAG: "reconcile"},
    )

    @dg.schedule(
        job=nightly, cron_schedule=STARTS, execution_timezone=NEW_YORK, default_status=dg.DefaultScheduleStatus(is_on)
    )
    def nightly_schedule() -> dg.RunRequest:
        """After EDGAR has built the day's index, and before it opens again."""
        return dg.RunRequest(tags=year_tags(years_in_use(project)))

    @dg.run_status_sensor(run_status=dg.DagsterRunStatus.SUCCESS, default_status=dg.DefaultSensorStatus(is_on))
    def publisher(context: dg.RunStatusSensorContext) -> None:
        """Swaps in warehouse.duckdb after a nightly run or a backfill. A copy for each new filing would be too slow."""
        if SENSOR_TAG not in context.dagster_run.tags:
            project.warehouse.publish()

    return dg.Definitions(jobs=[nightly], schedules=[nightly_schedule], sensors=[publisher])
