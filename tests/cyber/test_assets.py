import pytest

from projects import make_project, query, submission, update
from shared_data import needs_data
from tapeline.report.pages.cyber import PAGE
from tapeline.report.site import write_report

ITEM_1C = (
    "<p><b>Item 1C. Cybersecurity</b></p><p>Our Chief Information Security Officer has 22 years of experience in "
    "security, holds the CISSP certification, and reports to our Chief Executive Officer on the program.</p>"
    "<p><b>Item 2. Properties</b></p><p>We lease our office.</p>"
)
FILES = {
    "filings/a.txt": submission("0000000001-24-000001", form="10-K", period="20231231", body=ITEM_1C),
    "index.csv": "accession,cik,form,items,filing_date\n0000000001-24-000002,1,8-K,1.05,2024-01-02\n",
    "breaches.csv": "name,breach_date,reported_date\nExample <b>Services</b>,2024-06-01,2024-07-01\n"
    "Another Firm,2025-06-01,2025-07-01\n",
    "matches.csv": "name,cik,accept\n",
}
SETTINGS = """
[inputs]
filings = "filings"
filing_index = "index.csv"
breaches = "breaches.csv"
[cyber]
matches = "matches.csv"
"""


def page(project):
    write_report(
        project.home / "report", [(PAGE, list(PAGE.blocks(project.warehouse, project.settings)))], simulated=False
    )
    return (project.home / "report" / "cyber.html").read_text()


@pytest.mark.slow
def test_one_filing_gives_counts_and_a_match_is_reviewed_through_the_report(tmp_path):
    project = make_project(tmp_path, SETTINGS, FILES)
    update(project, "cyber_tests")
    read, html = project.warehouse.read, page(project)
    assert read("SELECT count(estimate), bool_and(reason IS NOT NULL) FROM cyber_tests").row(0) == (0, True)
    assert "Too few observations: 1 of 1 filings" in html
    assert "Not validated" in html
    assert "Example &lt;b&gt;Services" in html
    assert read("SELECT is_breached, had_breach FROM breach_outcomes").rows() == [(False, True)]
    assert read("SELECT reason FROM incident_reactions").item().startswith("No CAR")

    offered = (project.home / "report" / "tables" / "breach-matches.csv").read_text()
    (tmp_path / "matches.csv").write_text(offered.replace(",1,,", ",1,yes,"))
    assert update(project, "cyber_tests") == ["breaches", "cyber_outcomes", "cyber_validity"]
    assert read("SELECT is_breached FROM breach_outcomes").item()

    (tmp_path / "filings" / "a.txt").write_text(submission("0000000001-24-000003"))
    update(project, "cyber_tests")
    assert read("FROM cyber_benchmarks").is_empty()
    assert "0 of 0 filings" in page(project)


@pytest.mark.slow
@needs_data
def test_the_real_study_says_what_it_cannot_test(real_home):
    tests = query(real_home, "FROM cyber_tests WHERE verdict IS NOT NULL").rows_by_key("test", named=True, unique=True)
    for name in ("breach", "reaction"):
        assert tests[name]["estimate"] is None
        assert tests[name]["reason"].startswith("Too few observations")
    scores = query(real_home, "FROM cyber_scores WHERE reason IS NULL")
    assert scores.height == scores["specificity"].count() == scores["boilerplate"].count() > 50
    # Apple's cover for fiscal 2024 says $2,628,553,000,000.
    assert scores.filter(cik=320193, fiscal_year=2024)["public_float"].item() == 2_628_553_000_000
    assert query(real_home, "SELECT min(kappa) FROM cyd_agreement").item() > 0.5
