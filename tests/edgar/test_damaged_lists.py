"""A damaged list is read, or fails as a request does, which is with ValueError."""

import gzip
import json
import re
from contextlib import suppress

import polars as pl
import pytest
from mutation import mutants

from tapeline.edgar import archive, lists
from tapeline.filings import source

ACCESSION = "0000320193-24-000005"
INDEX = f"CIK|Company Name|Form Type|Date Filed|File Name\n----\n320193|A|8-K|20240201|edgar/data/1/{ACCESSION}.txt\n"
FEED = f"""<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>8-K - Apple (0000320193) (Filer)</title>
<summary> &lt;b>Filed:&lt;/b> 2024-02-01 &lt;b>AccNo:&lt;/b> {ACCESSION} &lt;b>Size:&lt;/b> 4 KB</summary>
<updated>2024-02-01T16:30:30-05:00</updated></entry></feed>"""
FILING = {"accessionNumber": ACCESSION, "filingDate": "2024-02-01", "reportDate": "2024-02-01", "form": "8-K"}
FILING |= {"acceptanceDateTime": "2024-02-01T16:30:30.000Z", "size": 4096, "isXBRL": 1, "isInlineXBRL": 1}
FILING |= dict.fromkeys(["act", "fileNumber", "filmNumber", "items", "primaryDocument", "primaryDocDescription"], "")
LISTS = {
    "index": (lists.parse_index, INDEX),
    "feed": (lambda body: lists.parse_feed(body).filings, FEED),
    "submissions": (lists.parse_page, json.dumps({name: [value] for name, value in FILING.items()})),
    "tickers": (lists.parse_tickers, '{"0": {"cik_str": 320193, "ticker": "NA"}}'),
}


@pytest.mark.parametrize("name", LISTS)
def test_a_mutated_list_is_read_or_refused(name):
    parse, body = LISTS[name]
    assert parse(body.encode()).height == 1
    for damaged in mutants(body.encode(), ("<entry>", "8-K/A", "0001-01-01", "-1", "true"), 100):
        with suppress(ValueError):
            rows = parse(damaged)
            assert isinstance(rows, pl.DataFrame)
            assert rows.height <= 1


@pytest.mark.parametrize("name", LISTS)
def test_a_number_too_large_for_its_column(name):
    parse, body = LISTS[name]
    with pytest.raises(ValueError, match="not EDGAR's"):
        parse(re.sub(r"320193(?!-)|4096", "9" * 50, body).encode())


def test_long_runs_and_deep_nesting():
    assert lists.parse_feed(FEED.replace("(Filer)", " - " * 10**5).encode()).filings.is_empty()
    with pytest.raises(ValueError, match="not EDGAR's page"):
        lists.parse_page(b"[" * 10**5)
    with pytest.raises(ValueError, match="page of headers"):
        archive._header_and_parts(ACCESSION, b"<PRE>&lt;SEC-HEADER&gt;" * 10**5)


def test_an_index_is_limited_after_unpacking(monkeypatch):
    monkeypatch.setattr(source, "MAX_FILE_BYTES", 2**20)
    with pytest.raises(ValueError, match="not EDGAR's index"):
        lists.parse_index(gzip.compress(INDEX.encode() + b"\n" * 2**25 + b"\n", 1))
