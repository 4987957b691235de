"""The sensors' ticks, called as the daemon calls them, and the runs that they ask for."""

from datetime import timedelta

import dagster as dg
import pytest
from fake_edgar import FAULTS, dated, days_ago, number

from projects import make_project, query, update
from tapeline.edgar import lists
from tapeline.graph.factory import build_definitions
from tapeline.sensors import attempts
from tapeline.sensors.new_filings import PREPARED, per_filing_nodes
from tapeline.settings.root import Settings

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class Daemon:
    def __init__(self, project, sensor="edgar_sensor"):
        self.project, self.definitions = project, build_definitions(project)
        self.sensor = self.definitions.resolve_sensor_def(sensor)
        self.instance = dg.DagsterInstance.ephemeral()

    def tick(self):
        return self.sensor(dg.build_sensor_context(instance=self.instance))

    def launch(self, request, job=None):
        """Returns the assets whose bodies ran."""
        job = self.definitions.resolve_job_def(job or request.job_name)
        result = job.execute_in_process(QUIET, self.instance, tags=request.tags)
        made = [event.materialization for event in result.get_asset_materialization_events()]
        return {one.asset_key.to_user_string() for one in made if one.metadata["recomputed"].value}

    def record(self, request, status):
        self.instance.add_run(dg.DagsterRun(request.job_name, tags=request.tags, status=status))


def watching(sec, folder, began_days_ago=0, edgar='tickers = ["ONE"]\npoll_seconds = 1'):
    project = sec.project(folder, edgar)
    began = lists.today() - timedelta(began_days_ago)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lists, "today", lambda: began)
        update(project, *PREPARED)
    return Daemon(project)


def noticed(daemon):
    rows = query(daemon.project.home, "SELECT accession, noticed_in FROM edgar_notices").rows()
    return {int(accession[-6:]): source for accession, source in rows}


def test_the_job_reaches_scores_and_leaves_prices_and_studies_alone():
    names = {name for node in per_filing_nodes(["edgar_listings"], Settings()) for name in node.assets}
    assert names >= {"edgar_downloads", "filing_catalog", "paragraphs", "filings", "events", "labels", "live_scores"}
    assert not names & {"market_downloads", "returns", "cars", "triage_model", "report", "documents", "issuer_tickers"}


def test_the_sensors_and_the_schedule_are_on_only_when_they_have_something_to_watch(sec, tmp_path):
    def running(project):
        definitions = build_definitions(project)
        automation = [*definitions.sensors, *definitions.schedules]
        late = [spec for spec in definitions.resolve_all_asset_specs() if spec.freshness_policy]
        return {one.name for one in automation if one.default_status.value == "RUNNING"}, bool(late)

    mine = {"edgar_sensor", "nightly_schedule", "publisher"}
    on, has_policies = running(sec.project(tmp_path / "on"))
    assert on >= mine and "folder_sensor" not in on and has_policies
    on, has_policies = running(make_project(tmp_path / "off", ""))
    assert not on & mine and not has_policies


def test_an_evening_filing_that_enters_the_feed_late_and_deep_is_noticed(sec, tmp_path):
    sec.release(*(dated(1000 + n, days_ago(0), "090000", cik=2) for n in range(150)), dated(1, days_ago(0), "100000"))
    sec.release(*(dated(2000 + n, days_ago(1), "120000", cik=2) for n in range(250)))
    daemon = watching(sec, tmp_path, edgar='tickers = ["ONE"]\nforms = "8-K"')
    daemon.tick()
    assert noticed(daemon) == {1: "feed"}
    sec.release(dated(2, days_ago(0), accepted=f"{days_ago(1)}212400"))
    sec.log.clear()
    daemon.tick()
    assert noticed(daemon) == {1: "feed", 2: "feed"}
    assert len(sec.asked("getcurrent")) == 2  # it reads back to the afternoon before, and no further


def test_days_offline_are_caught_up_from_the_daily_indexes_even_through_a_fault(sec, tmp_path):
    sec.release(*(dated(n, days_ago(n)) for n in (1, 4, 9, 12)), dated(20, days_ago(4), cik=2))
    sec.not_in_feed = set(sec.filings)
    daemon = watching(sec, tmp_path, began_days_ago=10)
    sec.faults[f"master.{days_ago(4)}"] = [FAULTS["html with 200"]] * 3
    daemon.tick()
    assert noticed(daemon) == {9: "daily_index"}
    daemon.tick()
    assert noticed(daemon) == dict.fromkeys([9, 4, 1], "daily_index")
    assert len(sec.asked(f"master.{days_ago(9)}")) == 1


def test_a_block_is_reported_and_no_tick_asks_during_it(sec, tmp_path):
    daemon = watching(sec, tmp_path)
    sec.log.clear()
    sec.faults["getcurrent"] = [FAULTS["403"]]
    assert all("blocked" in daemon.tick().skip_message for _ in range(2))
    assert len(sec.asked()) == 1


def test_failed_runs_are_retried_a_bounded_number_of_times_and_again_with_the_next_filing(sec, tmp_path):
    sec.release(dated(1, days_ago(0)))
    daemon = watching(sec, tmp_path)
    keys = []
    while isinstance(request := daemon.tick(), dg.RunRequest):
        keys.append(request.run_key)
        daemon.record(request, dg.DagsterRunStatus.FAILURE)
    assert len(set(keys)) == len(keys) == attempts.MAX_ATTEMPTS
    sec.release(dated(2, days_ago(0)))
    daemon.record(daemon.tick(), dg.DagsterRunStatus.STARTED)
    assert daemon.tick().skip_message == "A run is under way."


@pytest.mark.slow
def test_a_new_accession_becomes_labelled_rows_and_nothing_else_is_fetched(sec, tmp_path):
    sec.release(dated(1, days_ago(30)))
    daemon = Daemon(project := sec.project(tmp_path))
    assert daemon.launch(daemon.tick()) >= set(PREPARED)
    update(project, "labels", years=[int(days_ago(30)[:4])])
    assert daemon.tick().skip_message == "No new filings."

    sec.release(dated(2, days_ago(0)), dated(3, days_ago(0), cik=2))
    request = daemon.tick()
    sec.log.clear()
    sec.faults[".txt"] = [FAULTS["cut"]] * 3
    daemon.launch(request)
    retry = daemon.tick()
    assert retry.run_key != request.run_key
    assert "labels" in daemon.launch(retry)
    assert {target[-24:] for target in sec.asked("/Archives/edgar/data")} == {f"{number(2)}.txt"}
    assert not sec.asked("submissions")
    labels = query(project.home, "SELECT accession, label FROM labels WHERE rubric = 'event_type' ORDER BY ALL")
    assert labels.rows() == [(number(1), "earnings"), (number(2), "earnings")]
    assert daemon.tick().skip_message == "No new filings."

    daemon.record(retry, dg.DagsterRunStatus.FAILURE)  # as if it had died after `filings`
    assert isinstance(daemon.tick(), dg.RunRequest)


@pytest.mark.slow
def test_a_late_report_of_an_old_year_gets_a_run_for_that_year(sec, tmp_path):
    sec.release(dated(1, days_ago(0), form="10-K", period="20191231"))
    daemon = watching(sec, tmp_path)
    for _ in range(2):
        daemon.launch(daemon.tick())
    assert query(daemon.project.home, "SELECT fiscal_year FROM events").rows() == [(2019,)]
    assert daemon.tick().skip_message == "No new filings."


@pytest.mark.slow
def test_the_nightly_run_finds_what_the_feed_missed_and_fetches_no_history(sec, tmp_path):
    sec.release(dated(1, days_ago(1)), dated(2, days_ago(200)))
    daemon = watching(sec, tmp_path, began_days_ago=3)
    schedule = daemon.definitions.resolve_schedule_def("nightly_schedule")
    assert schedule.execution_timezone == "America/New_York"
    assert "report" in daemon.launch(schedule(dg.build_schedule_context()), "nightly")
    assert query(daemon.project.home, "SELECT accession FROM events").rows() == [(number(1),)]
    assert query(daemon.project.home, "SELECT missed FROM edgar_days").rows() == [(1,)]


@pytest.mark.slow
def test_a_watched_folder_works_the_same_way(tmp_path):
    settings = '[inputs]\nfilings = "in"\n[edgar]\nwatch_files = true'
    project = make_project(tmp_path, settings, {"in/1.txt": dated(1, "20190301")})
    update(project, "labels", "events")
    daemon = Daemon(project, "folder_sensor")
    assert daemon.tick().skip_message == "No new files."
    (tmp_path / "in" / "2.txt").write_text(dated(2, "20200301"))
    daemon.launch(daemon.tick())
    assert query(project.home, "SELECT count(*) FROM labels WHERE rubric = 'event_type'").item() == 2
    assert daemon.tick().skip_message == "No new files."
