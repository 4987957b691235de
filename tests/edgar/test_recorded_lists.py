"""The parsers against replies that the SEC really gave."""

import gzip
import json
import re
from datetime import date, datetime
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from fake_edgar import FAULTS, IDENTITY

from projects import query, submission, update
from shared_data import DATA, needs_data
from tapeline.edgar import limiter, lists
from tapeline.edgar.client import EdgarClient, Unavailable
from tapeline.filings.metadata import parse_header
from tapeline.settings.edgar import Edgar
from tapeline.simulation.edgar_server import Reply

pytestmark = needs_data
RECORDED = DATA / "edgar_responses"
NEW_YORK = ZoneInfo("America/New_York")
READ = r"(?:8-K|10-K|10-Q)[\w/]*"


@pytest.fixture
def client(sec):
    with EdgarClient(Edgar(identity=IDENTITY, url=sec.url, requests_per_second=9)) as client:
        yield client


@pytest.mark.parametrize(
    "name",
    [
        "daily_index/master.20240102.idx",
        "daily_index/master.20250418.idx",
        "full_index/1993_QTR4_master.idx",
        "full_index/2023_QTR1_xbrl.idx",
    ],
)
def test_an_index_gives_every_report_in_it(name):
    body = (RECORDED / name).read_bytes()
    expected = set(re.findall(rf"(?m)^(\d+)\|.*\|{READ}\|[\d-]+\|.*/(.*)\.txt", body.decode("latin-1")))
    for sent in (body, gzip.compress(body)):
        rows = lists.parse_index(sent)
        assert sorted(rows.select(pl.col("cik").cast(str), "accession").rows()) == sorted(expected)
    assert expected
    with pytest.raises(ValueError, match="not EDGAR's index"):
        lists.parse_index(body[:-10])


def test_the_directory_lists_days_on_which_the_exchange_was_not_the_guide():
    days = lists.parse_directory((RECORDED / "daily_index/2023_QTR1_listing_index.json").read_bytes())
    assert (days[0], days[-1], len(days)) == (date(2023, 1, 3), date(2023, 3, 31), 62)


@pytest.mark.parametrize("path", sorted((RECORDED / "getcurrent").glob("*.atom")), ids=lambda path: path.name)
def test_a_feed_page_gives_every_report_in_it(path):
    text, page = path.read_text("latin-1"), lists.parse_feed(path.read_bytes())
    assert set(page.filings["accession"]) == set(re.findall(rf'term="{READ}"/>\s*<id>.*?=([\d-]+)', text))
    assert page.entries == text.count("<entry>")
    assert page.filings["size_bytes"].null_count() == 0


@pytest.mark.parametrize("fault", ["503", "html with 200", "empty", "short"])
def test_a_failed_feed_is_not_a_quiet_day(sec, client, fault):
    sec.faults["getcurrent"] = [FAULTS[fault]] * 3
    with pytest.raises(Unavailable):
        list(lists.current_feed(client, "8-K"))


def test_every_recorded_issuer_parses():
    for path in (RECORDED / "submissions").glob("CIK??????????.json"):
        recent, _, _ = lists.parse_submissions(path.read_bytes())
        assert recent["accession"].to_list() == json.loads(path.read_bytes())["filings"]["recent"]["accessionNumber"]


def test_older_pages_are_read_when_the_years_need_them(sec, client):
    pages = sorted((RECORDED / "submissions").glob("CIK0001318605*"))
    sec.recorded = {path.name: path.read_bytes() for path in pages}
    assert lists.submissions(client, 1318605, date(2024, 1, 1))["filing_date"].min().year == 2024
    assert len(sec.asked()) == 1
    annual = lists.submissions(client, 1318605, date(2000, 1, 1)).filter(form="10-K")
    assert sorted(annual["period"].dt.year())[:14] == list(range(2010, 2024))


def test_the_ticker_file_keeps_the_common_stock_first():
    rows = lists.parse_tickers((RECORDED / "company_tickers.json").read_bytes())
    assert rows.filter(cik=1652044).sort("listed_order")["ticker"].to_list()[:2] == ["GOOGL", "GOOG"]


def test_the_recorded_headers_all_parse():
    with gzip.open(RECORDED / "sgml_headers_10k_10q.TRUNCATED.jsonl.gz", "rt") as lines:
        records = [json.loads(line) for line in lines]
    assert len(records) == 4841
    for record in records:
        header = parse_header(record["header_text"])
        accepted = header.accepted_at and header.accepted_at.astimezone(NEW_YORK).replace(tzinfo=None).isoformat()
        assert (header.accession, header.form, str(header.filing_date), accepted) == (
            *(record[key] for key in ("accession", "form", "filing_date")),
            record["acceptance_datetime"] or None,
        )


@pytest.mark.slow
@pytest.mark.parametrize("variant", ["eastern_2025-11", "mixed_2025-06-20", "utc_2025-04"])
def test_accepted_at_is_the_true_instant_whichever_clock_the_json_keeps(sec, tmp_path, monkeypatch, variant):
    monkeypatch.setattr(limiter.Limiter, "take_turn", lambda _: True)
    truth = pl.read_csv(DATA / "expected" / "acceptance_times_two_clocks.csv").unique("accession")
    files = list((RECORDED / "submissions_by_clock" / variant).iterdir())
    ciks = sorted({int(path.name[3:13]) for path in files})
    expected, served = {}, {}
    for path in files:
        listed = json.loads(path.read_bytes())
        arrays = listed["filings"]["recent"] if "filings" in listed else listed
        served |= dict(zip(arrays["accessionNumber"], arrays["acceptanceDateTime"], strict=True))
        sec.recorded[path.name] = path.read_bytes()
    # Older pages that were not recorded.
    sec.faults["-submissions-"] = [lambda r: r if r.status == 200 else Reply(b'{"accessionNumber": []}')] * 100
    for row in truth.filter(pl.col("accession").is_in(served), pl.col("form").str.contains(f"^{READ}$")).to_dicts():
        instant = datetime.fromisoformat(row["acceptance_et"]).replace(tzinfo=NEW_YORK)
        filed, accepted = row["filing_date"].replace("-", ""), f"{instant:%Y%m%d%H%M%S}"
        sec.release(submission(row["accession"], cik=row["cik"], form=row["form"], filed=filed, accepted=accepted))
        expected[row["accession"]] = instant
    project = sec.project(tmp_path, f'ciks = {ciks}\nforms = ["8-K", "10-K", "10-Q"]\nyears = "2000-2026"')
    update(project, "filings")
    assert dict(query(project.home, "SELECT accession, accepted_at FROM filings").rows()) == expected
    misleading = sum(datetime.fromisoformat(served[accession]) != instant for accession, instant in expected.items())
    assert expected
    assert misleading or not variant.startswith(("eastern", "mixed"))
