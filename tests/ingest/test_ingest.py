import gzip
from datetime import UTC, date, datetime

import pytest

from projects import EARNINGS, make_project, query, submission, update
from tapeline.ingest.index import read_index
from tapeline.ingest.raw_store import raw_path

SETTINGS = '[inputs]\nfilings = "filings"\n'
WITH_INDEX = SETTINGS + 'filing_index = "filings/index.csv"\n'
A, B, C = (f"0000000001-24-00000{n}" for n in (1, 2, 3))
BARE = f"<html><body><p>FORM 8-K</p>{EARNINGS}</body></html>"


def filings(project, columns="*"):
    update(project, "filings", "rejects")
    return query(project.home, f"SELECT {columns} FROM filings ORDER BY accession")


def test_one_accession_in_many_files_is_one_filing_and_its_raw_copy_is_unchanged(tmp_path):
    full = submission(A).encode()
    folder = f"filings/sec-edgar-filings/exmp/8-K/{A}"
    files = {"filings/a.txt.gz": gzip.compress(full), f"{folder}/full-submission.txt": full}
    project = make_project(tmp_path, SETTINGS, files | {f"{folder}/primary-document.html": BARE})
    [filing] = filings(project).to_dicts()
    assert (filing["accession"], filing["cik"], filing["ticker"], filing["items"]) == (A, 1, "EXMP", "2.02")
    assert filing["accepted_at"] == filing["public_at"] == datetime(2024, 3, 1, 21, 30, tzinfo=UTC)
    assert gzip.decompress(raw_path(project.home, filing["document_sha256"]).read_bytes()) == full


def test_an_index_describes_bare_documents_and_a_header_outranks_it(tmp_path):
    index = f"""path,accession,cik,form,filing_date,accepted_at,items
bare.htm,{B},7,8-K,2024-03-04,2024-03-01 18:00:00,
full.txt,{A},99,8-K,2024-01-01,2024-01-01 09:00:00,
,{C.replace("-", "")},7,8-k,2024-05-06,,Item 5.02; Item 9.01
"""
    files = {"filings/index.csv": index, "filings/bare.htm": BARE, "filings/full.txt": submission(A)}
    columns = "cik, filing_date, public_at, items, document_sha256 IS NOT NULL"
    assert filings(make_project(tmp_path, WITH_INDEX, files), columns).rows() == [
        (1, date(2024, 3, 1), datetime(2024, 3, 1, 21, 30, tzinfo=UTC), "2.02", True),
        (7, date(2024, 3, 4), datetime(2024, 3, 4, 11, tzinfo=UTC), "2.02", True),
        (7, date(2024, 5, 6), None, "5.02,9.01", False),
    ]


def test_unusable_input_is_rejected_with_a_reason_and_stops_nothing(tmp_path):
    files = {
        "filings/good.txt": submission(A),
        "filings/empty.txt": "",
        "filings/cut.txt.gz": gzip.compress(submission(B).encode())[:90],
        "filings/undated.htm": BARE,
        "filings/.DS_Store": b"\0",
        "filings/index.csv": "accession,path,filing_date\n12-34,,2024-01-02\n,gone.htm,2024-01-02\n",
    }
    project = make_project(tmp_path, WITH_INDEX, files)
    (tmp_path / "filings" / "dangling.txt").symlink_to(tmp_path / "nowhere")
    (tmp_path / "filings" / "loop").symlink_to(tmp_path / "filings")
    assert filings(project)["accession"].to_list() == [A]
    reasons = dict(query(project.home, "SELECT parse_path(source)[-1], reason FROM rejects").rows())
    assert len(reasons) == 6
    assert "empty" in reasons["empty.txt"] and "truncated" in reasons["cut.txt.gz"]
    assert "no filing date" in reasons["undated.htm"]
    assert reasons["index.csv, row 2"] == "'12-34' is not an accession number"
    assert "no usable document" in reasons["index.csv, row 3"]


def test_changed_and_removed_files_are_followed(tmp_path):
    project = make_project(tmp_path, SETTINGS, {"filings/a.txt": submission(A), "filings/b.txt": submission(B)})
    assert len(filings(project)) == 2
    (tmp_path / "filings" / "a.txt").unlink()
    (tmp_path / "filings" / "b.txt").write_text(submission(B, year_end="0131"))
    assert filings(project, "accession, fiscal_year").rows() == [(B, 2025)]


def test_a_home_inside_the_filings_folder_is_not_read_as_filings(tmp_path):
    project = make_project(tmp_path, '[inputs]\nfilings = "."', {"a.txt": submission(A)})
    update(project, "filings")
    assert update(project, "filings") == []


YEARS = [
    # form, filed, period, year end, fiscal year, basis
    ("8-K", "20241105", "20241104", "0928", 2025, "year_end"),
    ("8-K", "20240920", "20240920", "0928", 2024, "year_end"),
    ("8-K", "20250102", "20241230", "1231", 2025, "year_end"),
    ("8-K", "20241105", "20241104", "", 2024, "calendar"),
    ("10-K", "20250220", "20241231", "1231", 2024, "year_end"),
    ("10-K", "20231103", "20230930", "0928", 2023, "year_end"),
    ("10-K", "20210222", "20210103", "0103", 2020, "year_end"),
    ("10-K", "20210222", "20210102", "1231", 2020, "year_end"),
    ("10-Q", "20240202", "20231230", "0928", 2024, "year_end"),
    ("10-K", "20250220", "20241231", "", 2024, "calendar"),
]


def test_fiscal_years(tmp_path):
    files = {
        f"filings/{n}.txt": submission(
            f"{n:010d}-24-000001", cik=n, form=form, filed=filed, period=period, year_end=end
        )
        for n, (form, filed, period, end, *_) in enumerate(YEARS, start=1)
    }
    found = filings(make_project(tmp_path, SETTINGS, files), "fiscal_year, fiscal_year_basis")
    assert found.rows() == [case[-2:] for case in YEARS]


def test_a_filing_borrows_its_issuers_year_end(tmp_path):
    files = {
        "filings/a.txt": submission(A, year_end="0630"),
        "filings/index.csv": f"accession,cik,form,filing_date\n{B},1,8-K,2023-08-01\n{C},2,8-K,2023-08-01\n",
    }
    assert filings(make_project(tmp_path, WITH_INDEX, files))["fiscal_year"].to_list() == [2024, 2024, 2023]


@pytest.mark.parametrize(
    ("written", "codes"),
    [("2.02,9.01", "2.02,9.01"), ("2,02", "2.02"), ("5,7", "5,7"), (",,", None), ("2.02 | 7.01", "2.02,7.01")],
)
def test_item_codes_as_people_write_them(tmp_path, written, codes):
    (tmp_path / "index.csv").write_text(f'Accession Number;Items\n{A};"{written}"\n')
    assert read_index(tmp_path / "index.csv")["items"].to_list() == [codes]
