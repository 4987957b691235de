"""Gathering a home's status. Nothing here writes, waits for a run, or imports Dagster or Polars."""

from pathlib import Path

from tapeline.errors import TapelineError
from tapeline.graph.outcomes import is_held
from tapeline.home import DEFAULT_SETTINGS
from tapeline.project import Project, read_project
from tapeline.status import assets, inputs, labels, spending
from tapeline.status.snapshot import read_snapshot
from tapeline.status.summary import Status
from tapeline.warehouse.store import Warehouse

QUERIES = assets.QUERIES | inputs.QUERIES | labels.QUERIES | spending.QUERIES


def survey(home: Path) -> Status:
    status, warehouse = Status(home), Warehouse(home.expanduser().resolve())
    status.is_running = any(map(is_held, (warehouse.live.parent / "locks").glob("run-*.lock")))
    status.has_warehouse = warehouse.live.exists() or warehouse.published.exists()
    project = _project(status)
    if status.has_warehouse:
        snapshot = read_snapshot(warehouse, QUERIES)
        status.as_of = snapshot.as_of
        assets.survey(status, warehouse, project, snapshot)
        inputs.survey(status, snapshot)
        spending.survey(status, warehouse.home, project, snapshot)
        labels.survey(status, project, snapshot)
    elif project:
        status.suggest("run", "makes the warehouse and the report")
    elif not status.failed:
        status.suggest("demo", "runs everything on a simulated market", in_home=False)
        status.suggest("init", f"writes a commented {DEFAULT_SETTINGS} for your own data", in_home=False)
    return status


def _project(status: Status) -> Project | None:
    """None if the settings cannot be read, or there are none."""
    try:
        project = read_project(status.home)
    except TapelineError as error:
        status.fail("settings", f"The settings cannot be used: {error}")
        return None
    status.is_simulated = project.settings.simulated
    return project if project.config or project.overrides else None
