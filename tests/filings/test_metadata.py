"""Headers, covers, and the files that are refused."""

import gzip
from contextlib import suppress
from datetime import UTC, date, datetime

import pytest
from filing_parts import PAGE_BREAK, SIGNATURES, WHOLE, document, item, report, texts
from hypothesis import given, settings
from hypothesis import strategies as st

from projects import submission
from tapeline.filings import source
from tapeline.filings import submission as sgml
from tapeline.filings.extract import extract
from tapeline.filings.metadata import describe, form_family, parse_header
from tapeline.filings.source import UnusableFiling, read_filing

ACCESSION = "0000000001-24-000001"
FILING = submission(ACCESSION).encode()


def fact(name, text, context="c"):
    return f'<ix:nonNumeric contextRef="{context}" name="dei:{name}">{text}</ix:nonNumeric>'


@pytest.mark.parametrize(("accepted", "hour"), [("20240301163000", 21), ("20240701163000", 20)])
def test_acceptance_is_new_york_time(accepted, hour):
    metadata = describe(submission(ACCESSION, accepted=accepted, year_end="0930").encode())
    assert metadata.accepted_at == datetime(2024, int(accepted[4:6]), 1, hour, 30, tzinfo=UTC)
    assert (metadata.accession, metadata.cik, metadata.form, metadata.fiscal_year_end) == (ACCESSION, 1, "8-K", "0930")
    assert metadata.is_submission


@pytest.mark.parametrize(("filed", "items"), [("20040820", ("12", "5")), ("20040823", ("2.02", "8.01"))])
def test_item_titles_become_the_codes_of_their_day(filed, items):
    header = f"ACCESSION NUMBER: {ACCESSION}\nCONFORMED SUBMISSION TYPE: 8-K\nFILED AS OF DATE: {filed}\n"
    titles = "ITEM INFORMATION:\t\nITEM INFORMATION: Results of Operations and Financial Condition\n"
    titles += "ITEM INFORMATION: Other events\n"
    assert parse_header(header + titles).items == items


def test_the_tagged_layout_with_co_filers():
    filer = "<FILER>\n<COMPANY-DATA>\n<CONFORMED-NAME>{}\n<CIK>{:010d}\n<ASSIGNED-SIC>4911\n</COMPANY-DATA>\n</FILER>\n"
    header = (
        f"<SEC-HEADER>\n<ACCESSION-NUMBER>{ACCESSION}\n<TYPE>8-K\n<ITEMS>7.01\n<ITEMS>9.01\n<FILING-DATE>20240301\n"
    )
    metadata = parse_header(header + filer.format("Parent", 9) + filer.format("Subsidiary", 2))
    assert (metadata.cik, metadata.ciks, metadata.company, metadata.sic) == (9, (9, 2), "Parent", "4911")
    assert (metadata.items, metadata.filing_date, metadata.accepted_at) == (("7.01", "9.01"), date(2024, 3, 1), None)


def test_the_inline_xbrl_cover():
    cover = (
        fact("DocumentType", "10-K")
        + fact("EntityCentralIndexKey", "0000000042")
        + fact("DocumentFiscalYearFocus", 2025)
        + fact("DocumentPeriodEndDate", fact("CurrentFiscalYearEndDate", "January&#160;26") + ", 2025")
        + fact("Security12bTitle", "Warrants to buy common stock", "w")
        + fact("TradingSymbol", "EXW", "w")
        + fact("Security12bTitle", "Class A Common Stock", "a")
        + fact("TradingSymbol", "<b>EX</b>", "a")
        + fact("EntityCommonStockSharesOutstanding", "1,000", "a")
        + fact("EntityCommonStockSharesOutstanding", "200", "b")
    )
    metadata = describe(document(cover))
    assert (metadata.cik, metadata.ticker, metadata.shares_outstanding, metadata.is_submission) == (
        42,
        "EX",
        1200,
        False,
    )
    assert (metadata.period, metadata.fiscal_year, metadata.fiscal_year_end) == (date(2025, 1, 26), 2025, "0126")


def test_a_cover_in_words():
    metadata = describe(
        b"FORM 10-K/A\nFor the fiscal year ended June 30, 1999\nExample Corp.\n-----\n(Exact name of registrant)\n"
    )
    assert (metadata.form, metadata.period, metadata.company) == ("10-K/A", date(1999, 6, 30), "Example Corp.")


@pytest.mark.parametrize("newline", [b"\r\n", b"\r"])
def test_line_endings(newline):
    assert describe(FILING.replace(b"\n", newline)) == describe(FILING)


def test_form_families():
    forms = ["10-K405/A", "10ksb", "10-KT", "10-Q/A", "8-K12B", "NT 10-K", "20-F", None]
    assert list(map(form_family, forms)) == ["10-K", "10-K", "10-K", "10-Q", "8-K", None, None, None]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b" \n", "empty"),
        (FILING[:-60], "truncated"),
        (document(report())[:-400], "truncated"),
        (gzip.compress(FILING)[:-30], "truncated"),
        (b"\x1f\x8b" + b"not gzip" * 9, "damaged gzip"),
        (b"%PDF-1.7 FORM 10-K", "binary"),
        (bytes(range(256)), "binary"),
        (b"<html><title>SEC.gov | Request Rate Threshold Exceeded</title>Form 10-K</html>", "SEC error page: Request"),
        (b"<?xml version='1.0'?>\n<Error><Code>NoSuchKey</Code></Error>", "SEC error page"),
        (b"ticker,date\nEX,2024-01-02\n", "not a filing"),
        (submission(ACCESSION, form="DEF 14A").encode(), "Form DEF 14A"),
        (document("<div>" * 200_000 + "</div>" * 200_000), "past a limit: HTML elements nest"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_files_are_refused_with_a_reason(tmp_path, content, reason):
    (tmp_path / "filing").write_bytes(content)
    with pytest.raises(UnusableFiling, match=reason):
        extract(tmp_path / "filing")


def test_size_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "MAX_FILE_BYTES", 34 * source.MEGABYTE)
    monkeypatch.setattr(sgml, "MAX_DOCUMENT_BYTES", 100)
    megabyte, path = gzip.compress(b"a" * source.MEGABYTE), tmp_path / "filing.gz"
    path.write_bytes(megabyte * 34)
    assert len(read_filing(path)) == 34 * source.MEGABYTE
    path.write_bytes(megabyte * 35)
    with pytest.raises(UnusableFiling, match="decompressed file is over 34 MB"):
        read_filing(path)
    with pytest.raises(UnusableFiling, match="a document is over"):
        extract(FILING)


def test_unclosed_tags_within_the_limit_are_read():
    assert texts("<div>" * 3000 + report()) == WHOLE


PIECES = [
    *("<table>", "<tr>", "<td>", "</td>", "</table>", "<p>", "<b>", "</b>", "<br>", "<li>", "<pre>"),
    *("<PAGE>", "\n\n", PAGE_BREAK),
    *("Item ", "Items ", "1", "1A", "7", "5.02", "X", " and ", "-", ".", "(a)", "•", " ", "\u200b"),
    *("PART II", "Risk Factors", "None"),
    *("Table of Contents", "See pages 1-2 of the Annual Report.", item("1"), item("7", ""), SIGNATURES),
]  # fmt: skip


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=40), st.sampled_from(["10-K", "10-Q", "8-K"]), st.booleans())
def test_a_jumble_gives_sections_or_a_refusal_and_never_a_crash(pieces, form, is_html):
    with suppress(UnusableFiling):
        items = [
            section.item
            for section in extract(document("".join(pieces)) if is_html else "".join(pieces).encode(), form)
        ]
        assert len(items) == len(set(items))


@pytest.mark.parametrize(("printed", "shares"), [("1.5", 1_500_000_000_000), ("15,000,000", None)])
def test_a_scale_of_trillions(printed, shares):
    fact = f'<ix:nonFraction name="dei:EntityCommonStockSharesOutstanding" scale="12">{printed}</ix:nonFraction>'
    assert describe(f"<p>FORM 10-K</p>{fact}".encode()).shares_outstanding == shares
