"""The pages of tone, lawsuits, peers and accruals on inputs too small for a result."""

from projects import make_project, submission, update
from tapeline.report.blocks import Notice
from tapeline.report.pages import accruals, lawsuits, peers, tone
from tapeline.report.site import write_report

PAGES = [tone.PAGE, lawsuits.PAGE, peers.PAGE, accruals.PAGE]
SETTINGS = '[inputs]\nfilings = "filings"\n[lawsuits]\nfiles = "cases.csv"\n[accruals]\nfiles = "firms.csv"\n'
MDA = "Our EBITDA showed a gain for the year, which offset a loss on the sale of the plant that we closed in spring. "
BODY = f"<p><b>Item 7. Management's Discussion and Analysis</b></p><p>{MDA}Sales fell.</p>"
FILES = {
    "filings/1.txt": submission("0000000001-24-000001", form="10-K", body=BODY),
    "cases.csv": "company,class_start,class_end,outcome\nExample Corp,2024-01-01,2024-12-31,settled\n",
    "firms.csv": "gvkey,fyear,at,sale,rect,ppegt,ib,oancf\n1,2020,1,1,1,1,1,1\n",
    "negative.txt": "loss\n",
}


def notices(project):
    update(project, *{table for page in PAGES for table in page.reads})
    pages = [(page, list(page.blocks(project.warehouse, project.settings))) for page in PAGES]
    write_report(project.home / "report", pages, simulated=False)
    return {page.name: " ".join(b.text for b in blocks if isinstance(b, Notice)) for page, blocks in pages}


def test_each_page_says_why_it_has_no_result(tmp_path):
    said = notices(make_project(tmp_path, SETTINGS, FILES))
    assert "no word list" in said["tone"] and "[dictionaries]" in said["lawsuits"] and "10 firms" in said["accruals"]
    said = notices(make_project(tmp_path, SETTINGS + '[dictionaries]\nown = "negative.txt"\n'))
    assert not said["tone"] and "3 settled" in said["lawsuits"] and "no resolved_date: 1" in said["lawsuits"]
