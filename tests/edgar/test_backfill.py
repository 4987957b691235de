import signal
import subprocess
from pathlib import Path

import pytest
from fake_edgar import FAULTS, IDENTITY, dated, days_ago, number

from browser import wait_for
from projects import TAPELINE, command, make_project, query, submission, update
from tapeline.edgar.lists import today
from tapeline.errors import TapelineError
from tapeline.ingest.raw_store import raw_path
from tapeline.simulation import edgar_server
from tapeline.simulation.edgar_server import NO_SUCH_FILE

THREE_YEARS = [
    dated(1, "20220601"),
    dated(2, "20230215", form="10-K", period="20221231"),
    dated(3, "20230601"),
    dated(4, "20240215", form="10-K", period="20231231"),
    dated(5, "20240601"),
    dated(6, "20240801", form="10-Q", period="20240630"),
    dated(7, "20240601", cik=2),
    dated(8, "20240602", form="4"),
]


def held(project, table="filing_catalog"):
    return sorted(int(accession[-6:]) for accession in query(project.home, f"FROM {table}")["accession"])


def downloaded(sec):
    return sorted(int(target[-10:-4]) for target in sec.asked(".txt"))


def fetch(project, years=None):
    return update(project, "filing_catalog", years=years)


def test_only_the_years_companies_and_forms_that_were_asked_for_are_downloaded(sec, tmp_path):
    sec.release(*THREE_YEARS)
    project = sec.project(tmp_path)
    fetch(project, [2023])
    assert downloaded(sec) == held(project) == [3, 4]
    assert "filing_catalog" not in fetch(project, [2023])
    assert downloaded(sec) == [3, 4]


def test_with_no_years_only_last_year_and_later_are_downloaded(sec, tmp_path, capsys):
    year = today().year
    sec.release(dated(1, f"{year - 2}0601"), dated(2, f"{year - 1}0601"), dated(3, days_ago(0)))
    fetch(sec.project(tmp_path))
    assert downloaded(sec) == [2, 3]
    assert f"fiscal years {year - 1}-{year + 1} are fetched" in capsys.readouterr().err


def test_without_companies_nothing_is_asked_and_nothing_runs_twice(sec, tmp_path):
    project = sec.project(tmp_path, "")
    fetch(project)
    assert (fetch(project), sec.asked()) == ([], [])


@pytest.mark.slow
def test_a_retailer_that_names_its_year_after_the_start_gets_that_year(sec, tmp_path):
    def annual(n, year):
        focus = f'<ix:nonNumeric name="dei:DocumentFiscalYearFocus" contextRef="c">{year}</ix:nonNumeric>'
        return dated(n, f"{year + 1}0320", form="10-K", period=f"{year + 1}0131", year_end="0131", body=focus)

    sec.release(annual(1, 2022), annual(2, 2023), annual(3, 2024))
    sec.release(dated(4, "20220601", year_end="0131"), dated(5, "20230601", year_end="0131"))
    project = sec.project(tmp_path)
    update(project, "filings", years=[2023])
    assert held(project, "filings") == [2, 5]
    assert downloaded(sec) == [1, 2, 5]  # the first report showed how the issuer names its years


@pytest.mark.slow
def test_a_changed_year_end_does_not_hide_an_earlier_year(sec, tmp_path):
    sec.release(*THREE_YEARS[:4], dated(9, "20250901", form="10-K", period="20250630", year_end="0630"))
    project = sec.project(tmp_path)
    fetch(project, [2022])
    assert held(project) == [1, 2]


@pytest.mark.slow
def test_all_filers_come_from_the_indexes_and_a_joint_filing_is_one(sec, tmp_path, monkeypatch):
    monkeypatch.setattr(edgar_server, "RECENT_FILINGS", 3)
    second = "\tCOMPANY DATA:\n\t\tCOMPANY CONFORMED NAME:\tSUBSIDIARY\n\t\tCENTRAL INDEX KEY:\t0000000077\n"
    sec.release(*THREE_YEARS, dated(9, "20240701").replace("</SEC-HEADER>", f"FILER:\n{second}</SEC-HEADER>"))
    project = sec.project(tmp_path, "all_filers = true")
    fetch(project, [2024])
    assert downloaded(sec) == held(project) == [5, 7, 9]
    joint = query(project.home, f"SELECT cik, filer_ciks FROM edgar_downloads WHERE accession = '{number(9)}'")
    assert joint.rows() == [(1, ["1", "77"])]
    assert sec.asked("-submissions-001")


@pytest.mark.slow
def test_the_sample_follows_the_settings_and_nothing_is_downloaded_twice(sec, tmp_path):
    sec.release(*THREE_YEARS)
    for companies, expected in [('tickers = "one"', [5]), ("ciks = [2]", [7]), ('tickers = "ONE, TWO"', [5, 7])]:
        project = sec.project(tmp_path, companies)
        fetch(project, [2024])
        assert held(project) == expected
    assert downloaded(sec) == [5, 7]


@pytest.mark.slow
def test_members_are_fetched_for_their_spells_by_the_users_links(sec, tmp_path):
    sec.release(*THREE_YEARS, dated(9, "20230601", cik=55), dated(10, "20230601", cik=2))
    files = {
        "members.csv": "ticker,start_date,end_date\nONE,2024-01-01,\nTWO,2020-01-01,2023-12-31\nGONE,2020-01-01,\n",
        "links.csv": "cik,ticker,start_date,end_date\n55,TWO,2010-01-01,2023-12-31\n",
    }
    inputs = '[inputs]\nmembership = "members.csv"\nlinks = "links.csv"'
    project = sec.project(tmp_path, "members = true", inputs, files)
    fetch(project, [2023, 2024])
    assert held(project) == [4, 5, 9]
    assert query(project.home, "SELECT named_as FROM edgar_universe WHERE cik IS NULL").rows() == [("GONE",)]


@pytest.mark.slow
def test_a_delisted_company_stays_in_the_sample_and_a_slip_is_refused(sec, tmp_path):
    sec.release(*THREE_YEARS)
    fetch(project := sec.project(tmp_path), [2024])
    del sec.tickers["ONE"]
    fetch(project, [2024])
    assert held(project) == [5]
    with pytest.raises(TapelineError, match="EDGAR lists no ticker ONEE"):
        fetch(sec.project(tmp_path, 'tickers = ["ONEE"]'), [2024])


@pytest.mark.slow
def test_a_header_without_a_time_leaves_the_time_unknown(sec, tmp_path):
    sec.release(dated(1, "20240301").replace("<ACCEPTANCE-DATETIME>20240301163000\n", ""))
    project = sec.project(tmp_path)
    update(project, "events", years=[2024])
    assert query(project.home, "SELECT public_at, is_time_known FROM events").rows() == [(None, False)]


@pytest.mark.slow
def test_a_filing_that_stays_absent_is_withdrawn_and_still_asked_for(sec, tmp_path):
    sec.release(dated(1, "20240301"))
    sec.faults[".txt"] = [lambda _: NO_SUCH_FILE] * 3
    project = sec.project(tmp_path)
    states = []
    for _ in range(4):
        update(project, "edgar_downloads", years=[2024])
        states.append(query(project.home, "SELECT status FROM edgar_downloads").item())
    assert states == ["pending", "pending", "withdrawn", "stored"]


@pytest.mark.slow
def test_new_code_reads_the_raw_copies_and_fetches_only_one_that_is_gone(sec, tmp_path, monkeypatch):
    sec.release(*THREE_YEARS)
    fetch(project := sec.project(tmp_path), [2023])
    before = query(project.home, "FROM filing_catalog ORDER BY accession")
    raw_path(project.home, before["document_sha256"][0]).unlink()
    monkeypatch.setattr("tapeline.edgar.downloads.reader_version", lambda: "newer")
    fetch(project, [2023])
    assert query(project.home, "FROM filing_catalog ORDER BY accession").equals(before)
    assert downloaded(sec) == [3, 3, 4]


def test_issuers_hold_the_latest_facts(tmp_path):
    files = {
        "in/a.txt": submission(number(1), filed="20230301", company="OLD NAME", year_end="0630"),
        "in/b.txt": submission(number(2), filed="20240301", company="NEW NAME"),
    }
    update(project := make_project(tmp_path, '[inputs]\nfilings = "in"', files), "issuers")
    assert query(project.home, "SELECT cik, company, fiscal_year_end FROM issuers").rows() == [(1, "NEW NAME", "0630")]


def test_a_missing_identity_is_one_line_and_no_prompt(sec, tmp_path):
    done = command("run", "--tickers", "ONE", "--home", tmp_path / "home", cwd=tmp_path, stdin=subprocess.DEVNULL)
    assert (done.returncode, done.stderr.count("\n"), sec.asked()) == (1, 1, [])
    assert '--identity "Name email"' in done.stderr


@pytest.mark.slow
def test_through_every_fault_and_a_kill_the_tables_are_those_of_a_clean_run(sec, tmp_path):
    sec.release(*(dated(n, f"{2022 + n % 3}06{1 + n % 28:02d}", cik=1 + n % 2) for n in range(40)), *THREE_YEARS[1:4:2])

    def run(name, years, *more):
        sec.project(tmp_path / name, "pause_seconds = 0.5")
        where = ["--config", tmp_path / name / "tapeline.toml", "--home", tmp_path / name / "home"]
        return ["run", *where, "--tickers", "one,two", "--years", years, "--identity", IDENTITY, *more]

    clean = command(*run("clean", "2022-2024"))
    assert clean.returncode == 0, clean.stderr
    assert Path(clean.stdout.strip()).is_file()

    sec.log.clear()
    with subprocess.Popen([TAPELINE, *run("rough", "2022-2024")], stderr=subprocess.DEVNULL) as killed:
        wait_for(lambda: len(sec.asked(".txt")) >= 25)
        killed.send_signal(signal.SIGKILL)
    for n, fault in enumerate(FAULTS.values()):
        sec.faults[number(2 + 3 * n)] = [fault] * 3
    sec.faults[number(23)] = [FAULTS["html with 200"]] * 3
    rough = command(*run("rough", "2024", "--asset", "filings"))
    assert rough.returncode == 3 and "filing(s) are still to be downloaded" in rough.stderr
    assert number(23) not in query(tmp_path / "rough" / "home", "FROM filings")["accession"]

    sec.faults.clear()
    assert command(*run("rough", "2022-2024")).returncode == 0
    for table in ("edgar_listings", "edgar_downloads", "filings", "paragraphs", "events", "issuers", "rejects"):
        rows = [query(tmp_path / name / "home", f"FROM {table} ORDER BY ALL") for name in ("clean", "rough")]
        assert rows[0].equals(rows[1]), table
    assert len(query(tmp_path / "rough" / "home", "FROM filings")) == 40
