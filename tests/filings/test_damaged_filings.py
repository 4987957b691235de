"""Damaged and hostile filings are read or refused with a reason. Those that once took hours would hang the suite."""

import re
from contextlib import suppress

import pytest
from filing_parts import SIGNATURES, WHOLE, bold, document, item, p, prose, report, texts
from mutation import mutants

from projects import submission
from tapeline.filings import html_blocks
from tapeline.filings.extract import extract
from tapeline.filings.metadata import describe
from tapeline.filings.source import UnusableFiling

PIECES = (
    *(
        "<DOCUMENT>",
        "</DOCUMENT>",
        "<TEXT>",
        "<TYPE>EX-99",
        "<PAGE>",
        "<pre>",
        "<table>",
        "<td>",
        "<li>",
        "<b>",
        "<!--",
    ),
    *("Item ", "Items 1, 1A and 2", "Item 2.02", "Items 1 through 99", "PART II", "SIGNATURES", "None.", "&#xD800;"),
)
SEEDS = {
    "10-K": document(report()),
    "10-Q": document(report(), "10-Q"),
    "8-K": document(bold("Item 8.01 Other Events") + p(prose("news")) + SIGNATURES, "8-K"),
    "plain text": b"FORM 10-K\n" + re.sub(rb"<[^>]*>", b"\n", report().encode()),
    "submission": submission("0000000001-24-000001").encode(),
}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_mutated_filing_is_read_or_refused(seed):
    read = 0
    for data in mutants(SEEDS[seed], PIECES, 60):
        with suppress(UnusableFiling):
            sections = extract(data)
            assert len({section.item for section in sections}) == len(sections)
            assert all(20 <= len(each.text.split(" ")) <= 500 for section in sections for each in section.paragraphs)
            read += 1
    assert read >= 20


def test_a_character_reference_of_thousands_of_digits():
    assert describe(document(p(f"&#{'9' * 5000};"))).form == "10-K"


@pytest.mark.parametrize(
    "markup",
    ["<!--" + "dei:a'" * 10**4 + "-->", f'<ix:nonNumeric {"a" * 900} name="dei:A"></ix:nonNumeric>' * 100],
    ids=["names", "attributes"],
)
def test_long_runs_among_the_cover_facts(markup):
    assert texts(markup + report()) == WHOLE


def test_a_long_run_of_spaces_after_a_page_mark():
    assert texts(b"FORM 10-K\n\nItem 1. Business\n\n<PAGE>" + b" " * 10**6 + b"We sell.") == {"1": "We sell."}


def test_fonts_that_are_never_closed_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(html_blocks, "MAX_NESTING", 50)
    lines = "".join(f'<p><font style="top:{line}px">{prose("7")}' for line in range(200))
    assert texts(report(_7=item("7", lines)))["7"].count(prose("7")) == 200


def test_stray_end_tags_do_not_hide_deep_nesting():
    with pytest.raises(UnusableFiling, match="nest over"):
        extract(document("</div>" * 10**6 + "<div>" * 10**6))
