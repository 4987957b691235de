"""Dagster's own storage, in the home or in PostgreSQL. The CLI shares it, so its runs show in the UI."""

import json
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import dagster as dg
from filelock import FileLock, Timeout

from tapeline.atomic import replacing
from tapeline.errors import TapelineError
from tapeline.extras import require_extra
from tapeline.project import open_project
from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse

LONGEST_START = timedelta(minutes=10)
"""A run takes its lock seconds after it is launched. One with no lock after this long was killed on the way."""

OURS = "# Tapeline rewrites this file. To keep your own changes, delete this line.\n"
INSTANCE_SETTINGS = """\
# Unset, a run prints each of its thousands of events. The UI shows them all the same.
python_logs:
  python_log_level: WARNING
telemetry:
  enabled: false
nux:
  enabled: false
# Capturing stdout and stderr starts two processes for every run.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
"""
IN_THE_HOME = """\
event_log_storage:
  module: tapeline.graph.event_log
  class: EventLog
  config:
    base_dir: {event_logs}
"""
IN_POSTGRES = """\
storage:
  postgres:
    postgres_url: {url}
"""
SECONDS_TO_CONNECT = 10


def dagster_home(home: Path) -> Path:
    return home / "dagster"


def open_instance(home: Path, settings: Settings | None = None) -> dg.DagsterInstance:
    """By default with the settings that the home remembers."""
    folder, postgres = dagster_home(home), (settings or open_project(home).settings).compute.postgres
    with Warehouse(home).lock("dagster"):  # two first runs would both create the tables
        file = folder / "dagster.yaml"
        # Written every time, as it holds an absolute path and the home may have been moved.
        if not file.exists() or file.read_text(encoding="utf-8").startswith(OURS):
            storage = _storage(folder, postgres)
            with replacing(file) as scratch:
                scratch.write_text(OURS + INSTANCE_SETTINGS + storage, encoding="utf-8")
        elif postgres:
            raise TapelineError(f"[compute] postgres: {file} is your own, so name the database there, or delete it")
        instance = dg.DagsterInstance.from_config(str(folder))
        reap_killed_runs(instance, home)
    return instance


def _storage(folder: Path, postgres: str | None) -> str:
    if postgres:
        return IN_POSTGRES.format(url=json.dumps(_reached(postgres), ensure_ascii=False))
    return IN_THE_HOME.format(event_logs=json.dumps(str(folder / "history" / "runs"), ensure_ascii=False))


def _reached(postgres: str) -> str:
    """The URL as SQLAlchemy takes it, once the database has answered. Dagster would retry, and log each failure."""
    require_extra("postgres", "[compute] postgres", "dagster_postgres")
    import psycopg2

    try:
        with closing(psycopg2.connect(postgres, connect_timeout=SECONDS_TO_CONNECT)) as connection:
            cursor = connection.cursor()
            cursor.execute(
                "SELECT to_regclass('runs') IS NOT NULL OR current_schema() IS NOT NULL"
                " AND has_schema_privilege(current_schema(), 'CREATE')"
            )
            [(may_create,)] = cursor.fetchall()
    except psycopg2.Error as error:
        raise TapelineError(f"[compute] postgres: {str(error).splitlines()[0]}") from error
    if not may_create:
        raise TapelineError("[compute] postgres: the user may not create tables; make it the database's owner")
    return f"postgresql+psycopg2://{postgres.partition('://')[2]}"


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
