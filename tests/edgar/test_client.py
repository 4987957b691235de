import subprocess
import sys
import time

import pytest
from fake_edgar import BLOCKS, FAULTS, IDENTITY, dated, number

from shared_data import DATA, needs_data
from tapeline.edgar import archive
from tapeline.edgar.archive import fetch_filing
from tapeline.edgar.client import FAILURES_IN_AN_OUTAGE, Absent, EdgarClient, Stopped, Unavailable
from tapeline.edgar.lists import company_tickers
from tapeline.errors import TapelineError
from tapeline.filings.extract import extract
from tapeline.filings.metadata import describe
from tapeline.settings.edgar import Edgar
from tapeline.simulation.edgar_server import NO_SUCH_FILE, Reply

FILING = dated(1, "20240301")


def client_of(sec, **settings):
    return EdgarClient(Edgar(identity=IDENTITY, url=sec.url, **{"requests_per_second": 9} | settings))


def with_exhibits(filing, **exhibits):
    parts = (
        f"<DOCUMENT>\n<TYPE>{kind}\n<SEQUENCE>{n}\n<FILENAME>{name}.htm\n<TEXT>\n{text}\n</TEXT>\n</DOCUMENT>\n"
        for n, (name, (kind, text)) in enumerate(exhibits.items(), start=2)
    )
    return filing.replace("</SEC-DOCUMENT>", "".join(parts) + "</SEC-DOCUMENT>")


LARGE = with_exhibits(
    FILING,
    contract=("EX-10.1", "x" * 5000),
    release=("EX-99.1", "<html><body><p>Revenue rose in every segment &amp; region.</p></body></html>"),
)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_reply_is_never_taken_for_the_filing(sec, fault):
    sec.release(FILING)
    sec.faults[".txt"] = [FAULTS[fault]]
    with client_of(sec, pause_seconds=0.01) as client:
        assert fetch_filing(client, number(1), 1).submission == FILING.encode()
    assert len(sec.asked()) == 2


def test_another_filing_is_refused(sec):
    sec.recorded[".txt"] = dated(2, "20240301").encode()
    with client_of(sec) as client, pytest.raises(Unavailable, match="not the filing that was asked for"):
        fetch_filing(client, number(1), 1)


@pytest.mark.parametrize("block", BLOCKS)
def test_a_block_stops_every_client(sec, block):
    sec.faults["tickers"] = [BLOCKS[block]]
    for _ in range(2):
        with client_of(sec) as client, pytest.raises(Stopped, match="blocked a request, so none is sent before"):
            company_tickers(client)
    assert len(sec.asked()) == 1
    assert 590 < client.limiter.pause_left() <= 600


def test_a_short_pause_is_waited_out_and_retry_after_lengthens_it(sec):
    sec.faults["tickers"] = [lambda _: Reply(b"", 429, {"Retry-After": "1"})]
    with client_of(sec, pause_seconds=0.1) as client:
        assert len(company_tickers(client)) == 3
    assert sec.log[1][0] - sec.log[0][0] >= 1


def test_a_missing_file_is_no_block_and_is_not_retried(sec):
    with client_of(sec) as client, pytest.raises(Absent):
        fetch_filing(client, number(1), 1)
    assert (len(sec.asked()), client.limiter.pause_left()) == (1, 0)


def test_an_outage_ends_the_requests(sec):
    sec.faults[""] = [FAULTS["503"]] * 1000
    with client_of(sec) as client:
        client.limiter = type(client.limiter)(client.limiter.folder, 1000)
        results = list(client.map(lambda n: fetch_filing(client, number(n), 1), range(100)))
    assert all("HTTP 503" in str(result) for result in results)
    assert len(sec.asked()) < 6 * FAILURES_IN_AN_OUTAGE


@needs_data
def test_the_recorded_error_pages(sec):
    def ask(name, status):
        sec.faults[""] = [lambda _: Reply((DATA / "edgar_responses" / name).read_bytes(), status)] * 3
        with client_of(sec) as client:
            company_tickers(client)

    with pytest.raises(Absent):
        ask("errors/403_full_index_future_quarter.xml", 403)
    with pytest.raises(Absent):
        ask("errors/AccessDenied_daily_index_holiday_20240101.xml", 200)
    with pytest.raises(Unavailable, match="not EDGAR's tickers"):
        ask("getcurrent/count100_start5100.html", 200)
    with pytest.raises(TapelineError, match="refused the identity"):
        ask("errors/undeclared_automated_tool.html", 403)
    with pytest.raises(Stopped):
        ask("errors/rate_threshold_exceeded.html", 200)


@pytest.mark.parametrize("listed_bytes", [None, 3000, 10**8])
def test_a_large_submission_is_kept_as_the_parts_that_are_read(sec, monkeypatch, listed_bytes):
    monkeypatch.setattr(archive, "WHOLE_BYTES", 2000)
    sec.release(LARGE)
    with client_of(sec) as client:
        fetched = fetch_filing(client, number(1), 1, listed_bytes)
    assert b"xxx" not in fetched.submission and not fetched.is_whole
    assert describe(fetched.submission) == describe(LARGE.encode())
    assert extract(fetched.submission) == extract(LARGE.encode())
    assert [section.item for section in extract(fetched.submission)] == ["2.02", "EX-99.1"]
    assert not sec.asked("contract") and bool(sec.asked(".txt")) == (listed_bytes != 10**8)


@pytest.mark.parametrize(
    ("part", "fault"), [("headers", lambda _: NO_SUCH_FILE), ("release.htm", FAULTS["html with 200"])]
)
def test_the_whole_submission_serves_when_a_part_cannot_be_trusted(sec, part, fault):
    sec.release(LARGE)
    sec.faults[part] = [fault]
    with client_of(sec) as client:
        assert fetch_filing(client, number(1), 1, 10**8).submission == LARGE.encode()


@needs_data
def test_the_recorded_page_of_headers(sec):
    accession = "0001493152-25-029712"
    page = DATA / "edgar_responses" / "filing_index" / f"{accession}-index-headers.html"
    inline = b'<html xmlns:ix="http://www.xbrl.org/2013/inlineXBRL"><body>Prospectus</body></html>'
    sec.recorded = {page.name: page.read_bytes(), "form424b5.htm": inline}
    with client_of(sec) as client:
        said = describe(fetch_filing(client, accession, 749647, 10**8).submission)
    assert (said.cik, said.sic, said.accepted_at.isoformat()) == (749647, "2834", "2025-12-31T13:15:19+00:00")


ASK = """
import sys
from tapeline.edgar.client import EdgarClient
from tapeline.settings.edgar import Edgar
with EdgarClient(Edgar(identity="Test Suite tests@example.org", url=sys.argv[1], pause_seconds=2)) as client:
    print(flush=True), input()
    assert list(client.map(lambda n: client.get(f"/{sys.argv[2]}/{n}/x", bytes), range(16))) == [b"ok"] * 16
"""


@pytest.mark.slow
def test_four_processes_share_the_limit_and_the_pause(sec):
    sec.recorded["/x"] = b"ok"
    blocked_at = []
    sec.faults["/2/7/"] = [lambda reply: blocked_at.append(time.time()) or BLOCKS["429"](reply)]
    processes = [
        subprocess.Popen([sys.executable, "-c", ASK, sec.url, str(n)], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        for n in range(4)
    ]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
        process.stdin.close()
    assert [process.wait(120) for process in processes] == [0] * 4
    times = sorted(moment for moment, _ in sec.log)
    assert len(times) == 65
    assert 6 <= max(sum(start <= moment < start + 1 for moment in times) for start in times) < 10
    assert not [moment for moment in times if 0.5 < moment - blocked_at[0] < 2]
