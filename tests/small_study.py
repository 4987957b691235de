"""A small study with every kind of input, a loopback EDGAR and loopback LLMs. Its files are those of format_1/."""

import multiprocessing
import os
import sys
import tarfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from fake_edgar import FakeEdgar
from llm.vendors import KEYS, Vendors

FORMAT_1 = Path(__file__).parent / "platform" / "format_1"
YEARS = "2023-2025"
SLOW_IMPORTS = ("tapeline", "dagster", "edgar", "anthropic", "openai", "sklearn", "scipy", "statsmodels", "matplotlib")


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


class Forked:
    """A function in a process of its own. The process is a fork of one that has imported what this one has, as fifty
    fresh starts would spend minutes on imports."""

    def __init__(self, function, *arguments):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([name for name in sys.modules if name.partition(".")[0] in SLOW_IMPORTS])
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


def cli(arguments, errors=None):
    """The command line in this process, which it ends."""
    from tapeline.cli import main

    if errors:
        os.dup2(os.open(errors, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    sys.argv = ["tapeline", *map(str, arguments)]
    main()
