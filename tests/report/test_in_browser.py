import csv
import re
import shutil

import duckdb
import pytest
from report.reading import reading

from browser import needs_browser
from projects import query
from shared_data import needs_data
from tapeline.assets.report import report
from tapeline.graph.node import Step
from tapeline.project import open_project

pytestmark = [pytest.mark.slow, needs_browser]

PHONE = 390
NOT_A_NUMBER = r"\b(nan|NaN|inf|Infinity|undefined|null|None)\b"
STUDIES = ("event-study", "triage", "cyber", "tone", "lawsuits", "peers", "accruals")
HOSTILE = '=1+1<script>alert(1)</script><img src=x onerror=alert(2)>");alert(3);//\\input{x}'


def check(place, facts, *, simulated):
    assert not re.search(NOT_A_NUMBER, facts["figures"]) and not re.search(r"\b(nan|NaN)\b", facts["text"]), place
    assert facts["width"] <= PHONE and not facts["alerts"] and all(facts["marks"]), place
    assert len(facts["ids"]) == len(set(facts["ids"])), place
    assert ("Simulated data." in facts["text"]) == simulated, place
    assert all(("(simulated data)" in caption) == simulated for caption in facts["captions"]), place


@pytest.mark.parametrize("name", ["demo_home", pytest.param("real_home", marks=needs_data)])
def test_every_page_and_link_works_from_disk_on_a_phone(request, name):
    home = request.getfixturevalue(name)
    with reading(home, width=PHONE) as reader:
        pages = {file.name: reader.open(file.name) for file in sorted(reader.folder.glob("*.html"))}
        assert len(pages) >= 10 and sum(len(facts["marks"]) for facts in pages.values()) >= 10
        views = {}

        def follow(place, facts):
            check(place, facts, simulated=name == "demo_home")
            for address, text in facts["links"]:
                file, _, fragment = address.removeprefix("./").partition("#")
                file = file or place.partition("#")[0]
                if file == "issuers.html":
                    views.setdefault(fragment, text)
                elif not address.startswith("https://www.sec.gov/"):
                    assert (reader.folder / file).is_file(), (place, address)
                    assert not fragment or fragment in pages[file]["ids"], (place, address)

        for file, facts in pages.items():
            follow(file, facts)
        from_tables = dict(views)
        for fragment, text in from_tables.items():
            follow(f"issuers.html#{fragment}", facts := reader.view(fragment))
            if fragment.startswith("list="):  # a count opens exactly what it counts
                assert re.match(r"N = ([\d,]+)", facts["captions"][0])[1] == text, fragment
        assert sum(fragment.startswith("list=") for fragment in from_tables) > 50
        further = sorted(views.keys() - from_tables.keys())
        for fragment in further[:: len(further) // 60]:
            follow(f"issuers.html#{fragment}", reader.view(fragment))
    for study in (page for page in STUDIES if f"{page}.html" in pages):
        assert {"Method", "Sample", "Limits"} <= set(pages[f"{study}.html"]["headings"]), study


def test_a_reader_goes_from_a_class_mean_to_a_filing_and_its_label(demo_home):
    events = query(
        demo_home,
        """SELECT accession, company, car, source FROM study_events JOIN labels ON unit_id = event_id
           JOIN filings USING (accession)
           WHERE study = 'event_type' AND study_events.label = 'agreement' AND reason IS NULL ORDER BY car""",
    )
    accession, company, car, source = events.row(0)
    with reading(demo_home) as reader:
        page = reader.page
        reader.open("event-study.html")
        row = page.locator("#reaction-event_type tr", has_text="agreement")
        mean = row.locator("td").nth(3).inner_text()
        row.get_by_role("link").click()
        assert page.inner_text("tfoot td") == f"Mean of {events.height:,}"
        assert mean.startswith(page.locator("tfoot td").nth(5).inner_text())
        page.get_by_role("button", name="CAR, points").click()
        page.locator("tbody tr").first.get_by_role("link", name=accession).click()
        page.wait_for_selector(".passage")
        text = page.inner_text("main")
        assert f"{100 * car:.2f}".replace("-", "−") in text and "Counted under agreement" in text
        assert f"Given by {source}" in text
        page.get_by_role("link", name=company).click()
        page.wait_for_selector("svg circle")
        page.go_back()
        page.go_back()
        page.wait_for_selector("th[aria-sort]")  # the list is as it was left
        reader.view("")
        page.get_by_role("searchbox").fill(company.lower())
        assert page.locator("tbody td:first-child").all_inner_texts() == [company]
        for fragment in ("issuer=1", "issuer=9000001&filing=x", "list=../directory"):
            assert reader.view(fragment)["alerts"] == 1


def test_a_name_or_filing_with_a_script_or_a_formula_stays_text(demo_home, tmp_path):
    home = shutil.copytree(demo_home, tmp_path / "home", ignore=shutil.ignore_patterns("report", "raw", "dagster"))
    project = open_project(home)
    with duckdb.connect(project.warehouse.live) as database:
        texts = database.sql("""
            SELECT table_name, column_name FROM duckdb_columns() WHERE data_type = 'VARCHAR' AND NOT internal
                AND column_name IN ('company', 'heading', 'title', 'text')""")
        for table, column in texts.fetchall():
            database.execute(f"UPDATE {table} SET {column} = ?", [HOSTILE])
    with project.warehouse.kept_open():
        report.body(Step(project.settings, project.warehouse, [], None))
    [(cik, accession)] = query(demo_home, "SELECT cik, accession FROM cyber_scores ORDER BY ALL LIMIT 1").rows()

    with reading(home) as reader:
        for name in ("queue", "cyber", "tone", "lawsuits", "peers"):
            facts = reader.open(f"{name}.html")
            assert HOSTILE in facts["text"] and not reader.page.locator("script, img").count(), name
        listed = next(address for address, _ in facts["links"] if "#list=" in address).partition("#")[2]
        for fragment in ("", listed, f"issuer={cik}", f"issuer={cik}&filing={accession}"):
            assert HOSTILE in reader.view(fragment)["text"]
            assert not reader.page.locator("#view script, img").count()
        assert reader.page.inner_text(".passage p") == HOSTILE
    assert not any("<" in file.read_text() for file in (home / "report" / "data").rglob("*.js"))
    tables = home / "report" / "tables"
    cells = [cell for file in tables.glob("*.csv") for row in csv.reader(file.read_text().splitlines()) for cell in row]
    assert f"'{HOSTILE}" in cells and not any(cell.startswith("=") for cell in cells)
    latex = "".join(file.read_text() for file in tables.glob("*.tex"))
    assert r"\textbackslash{}input\{x\}" in latex and r"\input" not in latex and "<script" not in latex
