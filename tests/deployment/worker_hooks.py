"""Preloaded by the tests' Dask workers. It keeps them off the host's files, and kills them at chosen tasks."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from distributed import WorkerPlugin


class Killer(WorkerPlugin):
    """The first worker to start a task of each named function dies, and leaves a file that says so."""

    def transition(self, key, start, finish, **_):
        function = key.rpartition("-")[0]
        if finish == "executing" and function in os.environ["KILL_AT"].split():
            with suppress(FileExistsError):
                Path(os.environ["KILLED"], function).touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)


def keep_off_the_host(event, arguments):
    if event in ("open", "os.listdir", "os.scandir") and str(arguments[0]).startswith(os.environ["HOST_DISK"]):
        raise RuntimeError(f"a worker reached for {arguments[0]}")


async def dask_setup(worker):
    sys.addaudithook(keep_off_the_host)
    await worker.plugin_add(Killer(), name="killer")
