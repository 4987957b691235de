"""A small study with every kind of input, a loopback EDGAR and loopback LLMs. Its files are those of format_1/."""

import multiprocessing
import os
import pkgutil
import resource
import sys
import tarfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import dagster as dg
import pytest
from fake_edgar import FakeEdgar
from llm.vendors import KEYS, Vendors

import tapeline
from tapeline.edgar.lists import today
from tapeline.graph.factory import build_definitions
from tapeline.graph.instance import open_instance
from tapeline.graph.nodes import all_nodes
from tapeline.packet.compare import compare_homes
from tapeline.project import open_project

FORMAT_1 = Path(__file__).parent / "platform" / "format_1"
YEARS = f"2023-{today().year}"


def answer(asked):
    """By keyword. OpenAI dissents on a quarter of the texts, which then go to the judge."""
    words = {"quarter": "earnings", "agreement": "agreement", "chief": "executive_change"}
    found = [label for word, label in words.items() if word in asked.text.lower()]
    return {"event_type": "other" if not found or (asked.vendor == "openai" and len(asked.text) % 4 == 0) else found[0]}


@dataclass
class SmallStudy:
    folder: Path
    sec: FakeEdgar
    vendors: Vendors

    @property
    def config(self):
        return self.folder / "tapeline.toml"

    def backfill(self, home):
        return ["run", "--config", self.config, "--home", home, "--years", YEARS]


@contextmanager
def small_study(scratch):
    folder = scratch / "study"
    with tarfile.open(FORMAT_1 / "files.tar.gz") as files:
        files.extractall(folder, filter="data")
    with FakeEdgar({"XAMED": 9_000_003}) as sec, Vendors() as vendors, pytest.MonkeyPatch.context() as patch:
        sec.release(*(file.read_bytes() for file in (folder / "edgar").iterdir()))
        vendors.labels = answer
        places = {
            "ANTHROPIC_BASE_URL": vendors.url,
            "OPENAI_BASE_URL": f"{vendors.url}/v1",
            "EDGAR_BASE_URL": sec.url,
            "EDGAR_DATA_URL": sec.url,
            "NO_PROXY": "127.0.0.1",
            "XDG_CACHE_HOME": scratch / "cache",
            "EDGAR_LOCAL_DATA_DIR": scratch / "edgartools",
        }
        for name, value in (KEYS | places).items():
            patch.setenv(name, str(value))
        yield SmallStudy(folder, sec, vendors)


def differences(home, other):
    """`llm_prompts` sums up the audit log, times and all, and each home has made its own calls."""
    return [str(found) for found in compare_homes(home, other) if found.table != "llm_prompts"]


class Forked:
    """A function in a process of its own. It is a fork, as fifty fresh starts would spend minutes on imports."""

    def __init__(self, function, *arguments):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(_slow_imports())
        self._news, sender = context.Pipe(duplex=False)
        self.process = context.Process(target=_announcing, args=(sender, dict(os.environ), function, arguments))
        self.process.start()
        sender.close()

    def steps(self):
        """The name and time of each asset's body as it begins."""
        while True:
            try:
                yield self._news.recv()
            except EOFError:
                return

    def wait(self):
        self.process.join(600)
        return self.process.exitcode


@cache
def _slow_imports():
    own = [module.name for module in pkgutil.walk_packages(tapeline.__path__, "tapeline.")]
    light = [name for name in own if not name.startswith(("tapeline.training.", "tapeline.definitions"))]
    return [*light, "edgar", "matplotlib.backends.backend_svg"]


def _announcing(sender, environment, function, arguments):
    from tapeline.graph import execute

    os.environ.clear()
    os.environ.update(environment)
    store_stamp = execute.store_stamp

    def announce(warehouse, node, years, stamp):
        if stamp is None:
            sender.send((node.name, time.monotonic()))
        store_stamp(warehouse, node, years, stamp)

    execute.store_stamp = announce
    function(*arguments)


def cli(arguments, errors=None, largest_file=resource.RLIM_INFINITY):
    """The command line in this process, which it ends."""
    from tapeline.cli import main

    if errors:
        os.dup2(os.open(errors, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, resource.RLIM_INFINITY))
    sys.argv = ["tapeline", *map(str, arguments)]
    main()


def cli_taking_edgar_as_read(arguments):
    """A run always asks EDGAR, and then looks at every finished asset again. This one goes straight to what is left."""
    for node in all_nodes():
        object.__setattr__(node, "always", lambda _: False)
    cli(arguments)


def unattended(config, home, job):
    """What the daemon does for the schedule, or for the sensor until it asks for no more runs."""
    definitions = build_definitions(open_project(home, config))
    with open_instance(home) as instance:
        if job == "nightly":
            schedule = definitions.resolve_schedule_def("nightly_schedule")
            definitions.resolve_job_def(job).execute_in_process(
                None, instance, tags=schedule(dg.build_schedule_context()).tags
            )
            return
        sensor = definitions.resolve_sensor_def("edgar_sensor")
        while isinstance(request := sensor(dg.build_sensor_context(instance=instance)), dg.RunRequest):
            definitions.resolve_job_def(request.job_name).execute_in_process(None, instance, tags=request.tags)
