import os
from pathlib import Path

import pytest

from browser import browser_page, free_port, needs_browser, serving, tapeline_ui, wait_for
from projects import TAPELINE, make_project, query, submission
from tapeline.graph.instance import open_instance

pytestmark = [pytest.mark.slow, needs_browser]

WORKSPACE = Path(__file__).parents[2] / "workspace.yaml"


@pytest.fixture
def project(tmp_path):
    project = make_project(tmp_path, '[inputs]\nfilings = "a.txt"', {"a.txt": submission("0000000001-24-000001")})
    project.remember()
    return project


def open_lineage(page, address):
    page.goto(f"{address}/locations/tapeline/asset-groups/catalog")
    for name in ("documents", "filing_sources", "filing_catalog"):
        page.get_by_text(name, exact=True).first.wait_for()


def test_the_ui_shows_the_lineage_and_materializes_an_asset(project):
    with tapeline_ui(project.home) as address, browser_page() as page, open_instance(project.home) as instance:
        open_lineage(page, address)
        page.goto(f"{address}/assets/documents")
        page.get_by_text("Where the file is.").wait_for()
        page.get_by_role("button", name="Materialize").first.click()
        [run] = wait_for(lambda: [run for run in instance.get_runs() if run.is_finished])
        assert run.is_success
        page.reload()
        page.get_by_text("Row count").first.wait_for()
    assert query(project.home, "SELECT accession FROM documents").rows() == [("0000000001-24-000001",)]


def test_dagster_dev_shows_the_lineage(project, tmp_path):
    port = free_port()
    command = [TAPELINE.with_name("dagster"), "dev", "-w", WORKSPACE, "--port", port]
    environment = os.environ | {"TAPELINE_HOME": str(project.home), "DAGSTER_DISABLE_TELEMETRY": "1"}
    with serving(command, port, env=environment, cwd=WORKSPACE.parent) as address, browser_page() as page:
        open_lineage(page, address)
        assert page.get_by_text("issuers", exact=True).count() > 0
