"""A Dask cluster and a PostgreSQL server of the tests' own, on 127.0.0.1."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from signal import SIGKILL

import pytest

from browser import free_port, wait_for
from projects import TAPELINE

INITDB = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
PASSWORD = "kept-out-of-sight"

needs_dask = pytest.mark.skipif(not find_spec("distributed") and not os.environ.get("CI"), reason="no extra `cluster`")
needs_postgres = pytest.mark.skipif(
    not (INITDB and find_spec("dagster_postgres")) and not os.environ.get("CI"),
    reason="PostgreSQL or the extra `postgres` is not installed",
)


class Cluster(ExitStack):
    """The commands of docs/deployment.md. No worker can open a file under `host_disk`."""

    def __init__(self, folder, host_disk):
        super().__init__()
        self.folder, self.host_disk, self.killed, port = folder, host_disk, folder / "killed", free_port()
        self.killed.mkdir(parents=True)
        self.address, ready = f"tcp://127.0.0.1:{port}", folder / "scheduler.json"
        self.scheduler = self._dask("scheduler", "--port", port, "--scheduler-file", ready)
        wait_for(ready.exists)

    def add_workers(self, count=1, *, kill_at=(), restarted=False, **environment):
        hooks = {"KILL_AT": " ".join(kill_at), "KILLED": str(self.killed), "HOST_DISK": str(self.host_disk)}
        options = ["--nthreads", 1, "--nanny" if restarted else "--no-nanny", "--local-directory", self.folder]
        options += ["--preload", Path(__file__).with_name("worker_hooks.py")]
        return [self._dask("worker", self.address, *options, **hooks, **environment) for _ in range(count)]

    def settings(self, wait_seconds=120):
        return f'\n[compute]\nscheduler = "{self.address}"\nwait_seconds = {wait_seconds}\n'

    def deaths(self):
        return {file.name for file in self.killed.iterdir()}

    def _dask(self, *arguments, **environment):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        log = self.enter_context((self.folder / "dask.log").open("a"))
        process = subprocess.Popen(
            [TAPELINE.with_name("dask"), *map(str, arguments), *local],
            env=os.environ | environment,
            cwd=self.folder,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        self.callback(end, process)
        return process


def end(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, SIGKILL)
    process.wait()


@contextmanager
def postgres_server():
    """Yields the URL of a database that asks for PASSWORD. PostgreSQL refuses to run as root."""
    user, port, programs = {"user": "nobody"} if os.geteuid() == 0 else {}, free_port(), Path(INITDB).resolve().parent
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        if user:
            shutil.chown(folder, "nobody")
        Path(folder, "password").write_text(PASSWORD)

        def run(program, *arguments):
            subprocess.run([programs / program, "-D", "data", *arguments], cwd=folder, check=True, **user)

        run("initdb", "-U", "tapeline", "--auth=scram-sha-256", "--pwfile=password", "-E", "UTF8", "--no-sync")
        run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            yield f"postgresql://tapeline@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
