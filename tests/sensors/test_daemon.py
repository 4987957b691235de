"""Live operation under the real daemon, as `tapeline ui` starts it."""

import os
import shutil
import signal
import threading
from contextlib import contextmanager
from functools import partial

import dagster as dg
import pytest
from fake_edgar import FAULTS, dated, days_ago, number

from browser import browser_page, free_port, needs_browser, serving, tapeline_ui, wait_for
from projects import TAPELINE, query
from tapeline.graph.instance import dagster_home
from tapeline.project import open_project
from tapeline.warehouse.store import Warehouse

pytestmark = pytest.mark.slow


def runs(home, job):
    with dg.DagsterInstance.from_config(str(dagster_home(home))) as instance:
        return instance.get_runs(dg.RunsFilter(job_name=job))


def process_of(home, run):
    with dg.DagsterInstance.from_config(str(dagster_home(home))) as instance:
        [started] = instance.all_logs(run.run_id, dg.DagsterEventType.RUN_START)
    return started.dagster_event.pid


def labelled(project):
    rows = project.warehouse.read("SELECT accession FROM labels WHERE rubric = 'event_type' ORDER BY ALL")
    return rows["accession"].to_list()


@contextmanager
def running(project):
    project.remember()
    with (project.home / "ui.log").open("w") as log, tapeline_ui(project.home, stdout=log, stderr=log) as address:
        yield address


def test_the_sensor_outlasts_faults_and_a_killed_run(sec, tmp_path):
    project = sec.project(tmp_path, 'tickers = ["ONE"]\npoll_seconds = 3\npause_seconds = 1')
    downloading, killed = threading.Event(), threading.Event()
    sec.faults["getcurrent"] = [FAULTS[name] for name in ("403", "429", "503", "html with 200")]
    sec.faults[number(1)] = [
        lambda reply: (downloading.set(), killed.wait(60), reply)[-1],
        *(FAULTS[name] for name in ("cut", "html with 200")),
    ]
    sec.release(dated(1, days_ago(0)))
    with running(project):
        assert downloading.wait(240)
        os.kill(process_of(project.home, runs(project.home, "new_accessions")[0]), signal.SIGKILL)
        killed.set()
        wait_for(lambda: runs(project.home, "new_accessions")[0].is_success, 240)
    assert [run.status.value for run in runs(project.home, "new_accessions")] == ["SUCCESS", "FAILURE"]
    assert labelled(project) == [number(1)]
    assert not sec.asked("submissions")


def test_the_live_demo_labels_and_scores_what_its_edgar_releases(demo_home, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    home, port = shutil.copytree(demo_home, tmp_path / "demo"), free_port()
    scored = "FROM edgar_notices JOIN live_scores USING (accession) JOIN labels USING (accession)"
    with (tmp_path / "ui.log").open("w") as log:
        command = [TAPELINE, "demo", "--live", "--home", home, "--port", port]
        in_background = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
        with serving(command, port, stdout=log, stderr=log, preexec_fn=in_background):
            wait_for(lambda: len(Warehouse(home).read(scored)), 240)
    assert not open_project(home).settings.edgar.is_configured


@needs_browser
def test_a_three_year_backfill_is_launched_in_the_browser(sec, tmp_path):
    sec.release(*(dated(year, f"{year}0601") for year in range(2021, 2026)))
    sec.not_in_feed = set(sec.filings)
    project = sec.project(tmp_path)
    with running(project) as address:
        with browser_page() as page:
            page.goto(f"{address}/locations/tapeline/jobs/everything")
            page.get_by_role("button", name="Materialize all").click()
            years = page.get_by_role("dialog").get_by_placeholder("ex:")
            years.fill("[2022...2024]")
            years.press("Enter")
            with page.expect_response(lambda response: "LaunchPartitionBackfill" in response.url):
                page.get_by_role("button", name="Launch backfill").click()
        wait_for(lambda: project.report.exists() and project.warehouse.published.exists(), 420)
    expected = [number(year) for year in (2022, 2023, 2024)]
    assert labelled(project) == query(project.home, "FROM events ORDER BY ALL")["accession"].to_list() == expected
    assert sorted(target[-24:-4] for target in sec.asked(".txt")) == expected
