import pytest

from projects import make_project
from tapeline.edgar.universe import read_companies
from tapeline.errors import TapelineError
from tapeline.resources.edgar import EdgarResource
from tapeline.settings.edgar import Edgar


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.txt", "Ticker\r\nBRK.B, 0000320193\r\n\r\n"),
        ("list.csv", "My sample\nCIK;Symbol;Name\n0000320193;AAPL;Apple\n;BRK.B;Berkshire\n"),
    ],
)
def test_a_file_names_companies_by_cik_or_ticker(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_companies(tmp_path / name) == ([320193], ["BRK.B"])


def test_a_file_that_names_none_is_refused(tmp_path):
    (tmp_path / "list.csv").write_text("cik,ticker\n")
    with pytest.raises(TapelineError, match=r"list\.csv: it names no company"):
        read_companies(tmp_path / "list.csv")


def test_the_identity_is_one_line_of_a_header_and_may_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("EDGAR_IDENTITY", "Test\r\nSuite tests@example.org")
    assert Edgar(tickers="one").user_agent == "Test Suite tests@example.org"


def test_a_mirror_serves_the_data_api_too(monkeypatch):
    monkeypatch.delenv("EDGAR_DATA_URL", raising=False)
    assert Edgar(url="http://127.0.0.1:9/").data_site == "http://127.0.0.1:9"


def test_real_filings_cannot_join_a_simulated_home(tmp_path, monkeypatch):
    monkeypatch.delenv("EDGAR_BASE_URL", raising=False)
    with pytest.raises(TapelineError, match="holds simulated data"):
        EdgarResource().client(make_project(tmp_path, "simulated = true").settings)
