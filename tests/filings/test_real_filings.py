"""The real filings and headers, against their expected answers."""

import csv
import gzip
import json
import re
from collections import Counter
from datetime import datetime
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from shared_data import DATA, needs_data
from tapeline.filings.extract import extract
from tapeline.filings.incidents import reports_incident
from tapeline.filings.metadata import describe, parse_header
from tapeline.filings.source import UnusableFiling, read_filing

pytestmark = [needs_data, pytest.mark.slow]


def rows(name):
    with (DATA / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def squeezed(text):
    return re.sub(r"[^a-z0-9]", "", text.lower())


@pytest.fixture(scope="module")
def sections():
    """Each filing's sections by item, keyed by its path."""
    paths = [row["path"] for row in rows("filings/index.csv")]
    return {path: {section.item: section for section in extract(DATA / "filings" / path)} for path in paths}


def test_every_row_of_the_10k_key(sections):
    key = rows("expected/sections_10k.csv")
    assert len(key) == 223
    for row in key:
        section = sections[row["path"]][row["item"]]
        low, high = (0.5, 2.0) if row["item"].startswith("7") else (0.7, 1.3)
        assert section.status == row["status"], row
        assert squeezed(row["first_words"]) in (text := squeezed(section.text)), row
        assert squeezed(row["last_words"]) in text, row
        assert low <= len(section.text.split()) / int(row["words"]) <= high, row


def test_8k_items_equal_those_of_edgar_crawler(sections):
    paths = {row["accession"]: row["path"] for row in rows("filings/index.csv")}
    expected = pl.read_parquet(DATA / "expected/items_8k.parquet").group_by("accession").agg("item").rows()
    differences = {
        accession: difference
        for accession, items in expected
        if (difference := {item for item in sections[paths[accession]] if not item.startswith("EX-")} ^ set(items))
    }
    # This one has "Item 9. Regulation FD Disclosure" above its Item 7, and edgar-crawler reads only in order.
    assert (len(expected), differences) == (450, {"0000950109-02-005824": {"9"}})


def test_no_furniture_in_item_1c(sections):
    furniture = re.compile(
        r"(?i)table of contents|(?:form 10-K|annual report)[ |]+\d{1,3}\b|\b\d{1,3}[ |]+[\w ]{0,20}form 10-K$"
    )
    cyber = [by_item["1C"] for by_item in sections.values() if "1C" in by_item and by_item["1C"].text]
    assert len(cyber) == 56
    for section in cyber:
        assert not [line for line in section.text.split("\n\n") if line.isdigit() or furniture.search(line)]
        assert not [paragraph for paragraph in section.paragraphs if paragraph.text[0].islower()]
    assert sum(any(paragraph.cyd_tags for paragraph in section.paragraphs) for section in cyber) == 21


def test_paragraph_sizes(sections):
    every = (section for by_item in sections.values() for section in by_item.values())
    sizes = Counter(len(paragraph.text.split()) for section in every for paragraph in section.paragraphs)
    assert min(sizes) >= 20
    assert max(sizes) <= 500


def test_incident_wording_is_recognised_and_ordinary_8ks_are_not_incidents(sections):
    assert not [section for by_item in sections.values() for section in by_item.values() if section.is_cyber_incident]
    reported = pl.read_parquet(DATA / "breaches/item_105_filings.parquet")["text"].drop_nulls()
    # The rest of the file holds only a heading or the end of an item.
    whole = [" ".join(text.split()) for text in reported if len(text) > 100 and not text.startswith("Item 1.05(a)")]
    assert len(whole) == 23
    assert all(reports_incident("8.01", text) for text in whole)


def test_metadata_agrees_with_the_index():
    for row in rows("filings/index.csv"):
        metadata = describe(read_filing(DATA / "filings" / row["path"]))
        assert metadata.form == row["form"], row
        for name in ("accession", "cik", "ticker", "filing_date"):
            assert not row[name] or getattr(metadata, name) is None or str(getattr(metadata, name)) == row[name], row


def test_every_recorded_header():
    with gzip.open(DATA / "edgar_responses/sgml_headers_10k_10q.TRUNCATED.jsonl.gz") as file:
        records = list(map(json.loads, file))
    assert len(records) == 4841
    for record in records:
        metadata = parse_header(record["header_text"])
        accepted = datetime.fromisoformat(record["acceptance_datetime"]).replace(tzinfo=ZoneInfo("America/New_York"))
        assert (metadata.accession, str(metadata.cik), metadata.accepted_at) == (
            record["accession"],
            record["cik"],
            accepted,
        )


def test_recorded_error_pages():
    for path in [
        *(DATA / "edgar_responses/errors").iterdir(),
        DATA / "edgar_responses/getcurrent/count100_start5100.html",
    ]:
        with pytest.raises(UnusableFiling, match="SEC error page"):
            describe(path.read_bytes())
