"""A loopback EDGAR that fails on request, and projects that can reach nothing else."""

import time
from collections import defaultdict
from datetime import timedelta

import pytest

from projects import make_project, submission
from tapeline.edgar import client
from tapeline.edgar.lists import today
from tapeline.simulation.edgar_server import LoopbackEdgar, Reply

IDENTITY = "Test Suite tests@example.org"

RATE_PAGE = b"<html><head><title>SEC.gov | Request Rate Threshold Exceeded</title></head></html>"
OUTAGE_PAGE = b"<html><head><title>Maintenance</title></head><body>We will be back shortly.</body></html>"


def cut(reply):
    """The connection ends halfway through the body."""
    return Reply(reply.body[: len(reply.body) // 2], headers={"Content-Length": str(len(reply.body))})


BLOCKS = {
    "403": lambda _: Reply(RATE_PAGE, 403),
    "429": lambda _: Reply(b"", 429),
    "block with 200": lambda _: Reply(RATE_PAGE),
}
FAULTS = BLOCKS | {
    "503": lambda _: Reply(OUTAGE_PAGE, 503),
    "html with 200": lambda _: Reply(OUTAGE_PAGE),
    "empty": lambda _: Reply(b""),
    "short": lambda reply: Reply(reply.body[:-40]),
    "cut": cut,
}


class FakeEdgar(LoopbackEdgar):
    def __init__(self, tickers=None):
        super().__init__(tickers or {"ONE": 1, "TWO": 2, "BRK-B": 3})
        self.log = []
        self.recorded = {}
        """Bodies by the end of their address, served in place of the made-up ones."""
        self.faults = defaultdict(list)
        """By part of an address: functions that each spoil one reply."""
        self.not_in_feed = set()

    def answer(self, target):
        self.log.append((time.time(), target))
        reply = next((Reply(body) for end, body in self.recorded.items() if target.endswith(end)), None)
        reply = reply or super().answer(target)
        for part, faults in list(self.faults.items()):
            if part in target and faults:
                return faults.pop(0)(reply)
        return reply

    def in_feed(self):
        return [filing for filing in super().in_feed() if filing.accession not in self.not_in_feed]

    def asked(self, part=""):
        return [target for _, target in self.log if part in target]

    def project(self, folder, edgar='tickers = ["ONE"]', rest="", files=None):
        """Prices are never downloaded, and EDGAR is this server."""
        lines = dict(line.split(" = ", 1) for line in f"requests_per_second = 9\n{edgar}".splitlines() if line)
        keys = "\n".join(f"{key} = {value}" for key, value in lines.items())
        settings = f'[market]\nsource = "none"\n[edgar]\nidentity = "{IDENTITY}"\nurl = "{self.url}"\n{keys}\n{rest}'
        return make_project(folder, settings, files)


@pytest.fixture
def sec(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("EDGAR_LOCAL_DATA_DIR", str(tmp_path / "edgartools"))
    monkeypatch.delenv("EDGAR_IDENTITY", raising=False)
    monkeypatch.setattr(client, "FIRST_BACKOFF_SECONDS", 0)
    with FakeEdgar() as server:
        monkeypatch.setenv("EDGAR_BASE_URL", server.url)
        monkeypatch.setenv("EDGAR_DATA_URL", server.url)
        yield server


def number(n, year=24):
    return f"0000000001-{year}-{n:06d}"


def dated(n, day, clock="163000", **options):
    """Filing n, of `day` (YYYYMMDD), by an issuer whose year ends in December."""
    return submission(number(n), **{"filed": day, "accepted": day + clock, "year_end": "1231"} | options)


def days_ago(days):
    return f"{today() - timedelta(days):%Y%m%d}"
