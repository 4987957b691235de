"""Dagster's own storage, which lives in the home so that the CLI's runs show in the UI."""

import json
import time
from datetime import timedelta
from pathlib import Path

import dagster as dg
from filelock import FileLock, Timeout

from tapeline.atomic import replacing
from tapeline.warehouse.store import Warehouse

LONGEST_START = timedelta(minutes=10)
"""A run takes its lock seconds after it is launched. One with no lock after this long was killed on the way."""

OURS = "# Tapeline rewrites this file. To keep your own changes, delete this line.\n"
INSTANCE_SETTINGS = """\
telemetry:
  enabled: false
nux:
  enabled: false
# Capturing stdout and stderr starts two processes for every run.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
event_log_storage:
  module: tapeline.graph.event_log
  class: EventLog
  config:
    base_dir: {event_logs}
"""


def dagster_home(home: Path) -> Path:
    return home / "dagster"


def open_instance(home: Path) -> dg.DagsterInstance:
    folder = dagster_home(home)
    with Warehouse(home).lock("dagster"):  # two first runs would both create the SQLite tables
        file = folder / "dagster.yaml"
        # Written every time, as it holds an absolute path and the home may have been moved.
        if not file.exists() or file.read_text(encoding="utf-8").startswith(OURS):
            event_logs = json.dumps(str(folder / "history" / "runs"), ensure_ascii=False)
            with replacing(file) as scratch:
                scratch.write_text(OURS + INSTANCE_SETTINGS.format(event_logs=event_logs), encoding="utf-8")
        instance = dg.DagsterInstance.from_config(str(folder))
        reap_killed_runs(instance, home)
    return instance


def run_lock(home: Path, run_id: str) -> FileLock:
    """Held by a run while it works, and removed when it ends. One that is there and free marks a killed run."""
    return Warehouse(home).lock(f"run-{run_id}")


def reap_killed_runs(instance: dg.DagsterInstance, home: Path) -> None:
    """Mark killed runs as failed. Dagster would count them as running, and hold a place in its queue, for ever."""
    statuses = [dg.DagsterRunStatus(name) for name in ("NOT_STARTED", "STARTING", "STARTED", "CANCELING")]
    for record in instance.get_run_records(dg.RunsFilter(statuses=statuses)):
        lock = run_lock(home, record.dagster_run.run_id)
        if Path(lock.lock_file).exists() or _silence(instance, record) > LONGEST_START:
            try:
                with lock.acquire(blocking=False):
                    instance.report_run_failed(record.dagster_run, "The run's process was killed.")
            except Timeout:
                continue
            Path(lock.lock_file).unlink(missing_ok=True)


def _silence(instance: dg.DagsterInstance, record: dg.RunRecord) -> timedelta:
    """The time since a run last gave a sign of life."""
    latest = instance.get_records_for_run(record.dagster_run.run_id, limit=1, ascending=False).records
    return timedelta(seconds=time.time() - (latest[0].timestamp if latest else record.update_timestamp.timestamp()))
