"""Dagster's records in PostgreSQL, under the command line, the daemon and the UI."""

import httpx2
import pytest
from deployment.servers import PASSWORD, needs_postgres, postgres_server
from fake_edgar import dated, days_ago, number

from browser import browser_page, needs_browser, tapeline_ui, wait_for
from projects import command, make_project, submission

pytestmark = [pytest.mark.slow, needs_postgres]


@pytest.fixture
def database(monkeypatch):
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    with postgres_server() as url:
        yield url


def runs(database):
    import psycopg2

    connection = psycopg2.connect(database)
    with connection.cursor() as cursor:
        cursor.execute("SELECT pipeline_name, status, run_id FROM runs ORDER BY id")
        found = cursor.fetchall()
    connection.close()
    return found


@needs_browser
def test_a_run_the_sensor_and_the_ui_share_the_database(database, sec, host):
    project = sec.project(host, 'tickers = ["ONE"]\npoll_seconds = 3', f'[compute]\npostgres = "{database}"')
    done = command("run", "--config", project.config, "--home", project.home, "--asset", "trading_days")
    assert done.returncode == 0, done.stderr
    [(_, status, first)] = runs(database)
    assert status == "SUCCESS"

    sec.release(dated(1, days_ago(0)))
    with (host / "ui.log").open("w") as log, tapeline_ui(project.home, stdout=log, stderr=log) as address:
        wait_for(lambda: ("new_accessions", "SUCCESS") in [run[:2] for run in runs(database)], 300)
        with browser_page() as page:
            page.goto(f"{address}/runs")
            for run_id in (first, runs(database)[1][2]):
                page.get_by_text(run_id[:8]).first.wait_for()
        shown = httpx2.post(f"{address}/graphql", json={"query": "{instance {info}}"}, trust_env=False).text
    assert project.warehouse.read("SELECT accession FROM labels")["accession"].to_list() == [number(1)]
    assert "Postgres" in shown and PASSWORD not in shown + done.stderr
    assert not list((project.home / "dagster").rglob("*.db"))
    assert not [file for file in host.rglob("*") if file.is_file() and PASSWORD.encode() in file.read_bytes()]


def test_a_database_that_refuses_gives_one_line(database, host, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", "a-wrong-one")
    settings = f'[inputs]\nfilings = "a.txt"\n[compute]\npostgres = "{database}"'
    project = make_project(host, settings, {"a.txt": submission("0000000001-24-000001")})
    done = command("run", "--config", project.config, "--home", project.home)
    [said] = done.stderr.splitlines()
    assert done.returncode == 1 and "password authentication failed" in said and "a-wrong-one" not in said
