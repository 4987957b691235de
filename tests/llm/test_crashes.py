"""kill -9 after every step that touches the disk or a vendor, and several processes on one budget."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
from llm.study import TEXTS, gemini_dissents_on
from polars.testing import assert_frame_equal

from tapeline.llm.dispatch import open_dispatches

pytestmark = pytest.mark.slow


@contextmanager
def killer():
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-m", "llm.killer"], env=environment, **pipes) as process:
        yield process


def start(process, study, step, texts, direct):
    job = {"home": str(study.home), "settings": study.settings, "texts": texts, "step": step, "direct": direct}
    print(json.dumps(job), file=process.stdin, flush=True)


def crashes(study, empty_home, texts, direct="no"):
    """Kill a fresh job at each step in turn, let a second run finish it, and yield the step's name."""
    labels = study.server.labels
    clean = study.label(texts, direct=direct)
    with killer() as process:
        for step in count():
            study.home = shutil.copytree(empty_home, study.home.with_name(f"home-{step}"))
            study.server.forget()
            study.server.labels = labels
            start(process, study, step, texts, direct)
            if (status := int(process.stdout.readline())) == 0:
                return
            assert status == -signal.SIGKILL
            done = study.label(texts, direct=direct)
            assert_frame_equal(done.labels, clean.labels)
            assert (done.gaps, open_dispatches(study.home)) == ([], [])
            yield (study.home / "killed-at").read_text()


def test_a_panel_killed_at_any_step_loses_no_reply_and_pays_for_nothing_twice(study, server, empty_home):
    server.labels = gemini_dissents_on(TEXTS[0])
    study.use("anthropic", "gemini", judges=["openai"])
    steps = []
    for step in crashes(study, empty_home, TEXTS[:3]):
        assert (study.most_bills, [line["outcome"] for line in study.log]) == (1, ["ok"] * (2 * 3 + 1)), step
        steps.append(step)
    assert (steps.count("after create"), steps.count("during append"), len(steps)) == (3, 3, 28)


@pytest.mark.parametrize("provider", ["anthropic", "gemini", "openai"])
def test_only_a_direct_call_that_was_under_way_is_paid_again_and_the_budget_knows(study, server, empty_home, provider):
    study.use(provider, concurrency=1)
    paid_twice = []
    for step in crashes(study, empty_home, TEXTS[:1], "yes"):
        paid_twice += [step] * (study.most_bills - 1)
        assert len(study.log) >= server.billed.total()
    # No vendor lets the reply to a direct call be fetched again.
    assert paid_twice == ["after call", "during append"]


def test_processes_share_one_budget(study, server):
    study.settings["budget_usd"] = 0.02
    study.use("openai", max_output_tokens=60, price={"input": 1, "output": 20})
    with killer() as first, killer() as second:
        for name, process in enumerate((first, second)):
            start(process, study, -1, [f"Text {n} of job {name}." for n in range(20)], "yes")
        assert [int(process.stdout.readline()) for process in (first, second)] == [0, 0]
    assert len(study.log) == server.billed.total()
    assert 0.015 < sum(line["cost_usd"] for line in study.log) <= 0.02
