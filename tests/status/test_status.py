"""`tapeline status`, in each state that a home can be in."""

import json
import shlex
import subprocess
import sys
import threading
from dataclasses import replace

import pytest
from llm.conftest import server  # noqa: F401
from llm.test_commands import filing, toml
from validation.reports import tapeline

from projects import make_project, update
from tapeline.errors import TapelineError
from tapeline.graph.execute import run_node
from tapeline.graph.nodes import all_nodes
from tapeline.status.survey import survey
from tapeline.warehouse.tables.edgar import EDGAR_DOWNLOADS

SETTINGS = '[inputs]\nfilings = "filings"\n[compute]\nworkers = 1\n'
FILES = {f"filings/{n}.txt": filing(n, 2024 if n < 4 else 2022) for n in range(6)}


def node(name, body):
    return replace(next(one for one in all_nodes() if one.name == name), body=body)


def entries(found, kind):
    return [entry for entry in (*found.pending, *found.failed, *found.warnings) if entry["kind"] == kind]


def on_disk(home):
    return {file: (file.stat().st_size, file.stat().st_mtime_ns) for file in home.rglob("*") if file.suffix != ".lock"}


@pytest.fixture
def project(tmp_path):
    project = make_project(tmp_path, SETTINGS, FILES)
    project.remember()
    return project


def test_an_empty_folder_stays_empty(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    said = json.loads(tapeline("status", "--json", "--home", "new").stdout)
    assert (said["state"], [step["command"] for step in said["next"]]) == ("empty", ["tapeline demo", "tapeline init"])
    assert not list(tmp_path.iterdir())
    (tmp_path / "tapeline.toml").write_text("")
    assert "\n  tapeline run --home 'new home'" in tapeline("status", "--home", "new home").stdout
    (tmp_path / "tapeline.toml").write_text("[input]")
    assert "did you mean 'inputs'" in tapeline("status", "--home", "new").stdout


def test_a_failure_is_reported_until_it_is_mended(project):
    def broken(step):
        raise TapelineError("prices.csv: \x1b[2Jrow 3 has no date")

    with pytest.raises(TapelineError):
        run_node(node("filing_index", broken), project, None, None)
    found = survey(project.home)
    assert found.state == "failed" and "filing_index: prices.csv:  [2Jrow 3 has no date" in found.as_text()
    update(project, "filing_index")
    assert survey(project.home).state == "pending" and not survey(project.home).failed

    (project.config.parent / "filings").rename(project.config.parent / "moved")
    assert "filings: no such file or folder" in entries(survey(project.home), "settings")[0]["message"]


def test_running_and_then_killed(project):
    script = (
        "import sys; from dataclasses import replace; from pathlib import Path\n"
        "from tapeline.assets.catalog import filing_index; from tapeline.graph.execute import run_node\n"
        "from tapeline.project import open_project\n"
        "run_node(replace(filing_index, body=lambda step: input('in')), open_project(Path(sys.argv[1])), None, None)"
    )
    with subprocess.Popen([sys.executable, "-uc", script, project.home], stdin=-1, stdout=-1) as run:
        assert run.stdout.read(2) == b"in"
        found = survey(project.home)
        run.kill()
    assert (found.state, entries(found, "running")[0]["asset"], found.commands) == ("running", "filing_index", {})
    found = survey(project.home)
    assert (found.state, entries(found, "killed")[0]["asset"]) == ("failed", "filing_index")
    assert list(found.commands) == [f"tapeline run --home {project.home}"]


def test_it_does_not_wait_for_a_transaction(project):
    rows = [{"accession": str(n), "status": "pending", "error": "timed out" if n else None} for n in range(3)]
    project.warehouse.replace(EDGAR_DOWNLOADS, EDGAR_DOWNLOADS.frame(rows))
    found = []

    def ask_during_a_transaction():
        with project.warehouse.transaction():
            asking = threading.Thread(target=lambda: found.append(survey(project.home)))
            asking.start()
            asking.join()

    ask_during_a_transaction()
    project.warehouse.publish()
    ask_during_a_transaction()
    assert (found[0].as_of, found[0].pending) == ("never", [])
    assert "the counts are those of" in found[1].as_text()
    assert "still to be downloaded: 3. 1 and 1 more: timed out" in found[1].as_text()


@pytest.mark.slow
def test_years_rejects_and_the_suggested_commands(project, tmp_path):
    (tmp_path / "filings" / "empty.txt").write_text("")
    update(project, years=[2024])
    assert entries(survey(project.home), "years")[0]["years"] == [2022]
    update(project)
    before, found = on_disk(project.home), survey(project.home)
    assert (found.state, on_disk(project.home)) == ("up to date", before)
    assert entries(found, "rejects")[0]["reason"] == "empty file"
    listing, draw = (shlex.split(command)[1:] for command in found.commands)
    assert "empty file" in tapeline(*listing).stdout and tapeline(*draw).exit_code == 0
    assert any(command.startswith("tapeline gold export event_type") for command in survey(project.home).commands)

    project.config.write_text(SETTINGS + "[accruals]\nleast_firms = 12\n")
    stale = entries(survey(project.home), "assets")[0]["assets"]
    assert "discretionary_accruals" in stale and "labels" not in stale

    script = (
        "import sys; from pathlib import Path; from tapeline.status.survey import survey; survey(Path(sys.argv[1]))"
    )
    script += "; assert not {'dagster', 'polars', 'scipy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script, project.home], check=True)


@pytest.mark.slow
def test_batches_refusals_and_spending(tmp_path, server, monkeypatch):  # noqa: F811
    llms = f"[labelling]\nbudget_usd = 5\nannotators = {toml([server.annotator('anthropic')])}\n"
    project = make_project(tmp_path, SETTINGS + llms, FILES)
    project.remember()
    server.are_batches_held, server.fate = True, lambda asked: "refusal" if "number 0" in asked.text else "ok"
    update(project, "labels")
    found = survey(project.home)
    assert (entries(found, "batches")[0]["requests"], entries(found, "unlabelled")[0]["count"]) == (6, 6)
    assert found.spending.spent_usd == 0 < found.spending.reserved_usd

    server.are_batches_held = False
    update(project, "labels")
    log = project.home / "audit" / "calls.jsonl"
    paid = sum(json.loads(line)["cost_usd"] for line in log.read_text().splitlines())
    found = survey(project.home)
    assert (found.spending.spent_usd, found.spending.left_usd) == pytest.approx((paid, 5 - paid), abs=1e-7)
    assert not entries(found, "batches") and not entries(found, "incomplete")
    assert (entries(found, "labels")[0]["count"], entries(found, "llm_calls")[0]["outcome"]) == (1, "refused")
    assert f"tapeline label event_type --retry --home {project.home}" in found.commands

    with log.open("a") as lines:  # as a killed run leaves it: a call that no table has yet, and half a line
        lines.write('{"cost_usd": 1}\n{"cost_u')
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    found = survey(project.home)
    assert (found.spending.spent_usd, found.spending.requests) == pytest.approx((paid + 1, 7), abs=1e-7)
    assert entries(found, "keys")[0]["keys"] == ["ANTHROPIC_API_KEY"]
