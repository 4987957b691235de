"""The ways that filers set out the items of a 10-K or 10-Q."""

import functools
import operator

import pytest
from filing_parts import (
    PAGE_BREAK,
    SIGNATURES,
    TITLES,
    WHOLE,
    bold,
    document,
    found,
    item,
    p,
    prose,
    report,
    table,
    texts,
)

from projects import submission
from tapeline.filings.extract import extract

CYBER = p(prose("1C"))


@pytest.mark.parametrize(
    "section",
    [
        table(["<b>ITEM&nbsp;1C.</b>", "", "<b>CYBERSECURITY</b>"]) + CYBER,
        table(["Item", "1C.", "Cybersecurity"]) + CYBER,
        table(["Item 1C.", p("Cybersecurity") + CYBER]),
        table([bold("Item 1C. Cybersecurity") + CYBER]),
        bold("Item 1C.") + bold("Cybersecurity") + CYBER,
        bold("Item") + bold("1C. Cybersecurity") + CYBER,
        p(f"<b>Item 1C.<br>Cybersecurity</b><br>{prose('1C')}"),
        p(f"<b>Item 1C. Cybersecurity.</b> {prose('1C')}"),
        p(f"Item 1C - Cybersecurity: {prose('1C')}"),
        p(f"ITEM 1C. CYBERSECURITY {prose('1C')}"),
        p('<span>Item 1C</span><span style="padding-left:12pt">Cybersecurity</span>') + CYBER,
        p('IT<a name="x"></a>EM 1C. C<font size="1">YBERSECURITY</font>') + CYBER,
        *(
            bold(heading) + CYBER
            for heading in (
                "I T E M  1 C .  C Y B E R S E C U R I T Y",
                "item 1c. cybersecurity",
                "Item 1(c) Cybersecurity",
                "Item 1.C. Cyber Security",
                "Item 1-C: Cybersecurity Disclosures",
                "Item IC. Cybersecurity",
                "ITEM 1C | Cybersecurity",
                "Item 1C—Information Security",
                "Part I, Item 1C. Cybersecurity",
                "1C. Cybersecurity",
                "Item 1B. Cybersecurity",
                "Cybersecurity",
                "Item 1.C. Information Security",
                "Item 106. Cybersecurity",
                "Itme 1C. Cybersecurity",
                "12BItem 1C. Cybersecurity",
                "• Item 1C. Cybersecurity",
                "Table of Contents Item 1C. Cybersecurity",
            )
        ),
    ],
)
def test_heading_styles(section):
    assert texts(report(_1C=section)) == WHOLE


@pytest.mark.parametrize("with_pages", [True, False])
@pytest.mark.parametrize(
    "layout",
    [
        lambda rows: table(*rows),
        lambda rows: p(*map(" ".join, rows)),
        lambda rows: p(*functools.reduce(operator.iadd, rows, [])),
    ],
)
def test_contents_pages_are_passed_over(layout, with_pages):
    rows = [
        [f"Item {code}.", title, *[str(3 * page)] * with_pages] for page, (code, title) in enumerate(TITLES.items(), 1)
    ]
    assert texts(layout(rows) + report()) == WHOLE
    assert texts(layout(rows) + p(prose("forecasts")) + report() + layout(rows)) == WHOLE


@pytest.mark.parametrize(
    "header",
    [
        lambda code, page: p("PART I", f"Item {code}"),
        lambda code, page: bold(f"Item {code}. {TITLES[code]}"),
        lambda code, page: bold(f"Item {code}. {TITLES[code]} (continued)"),
        lambda code, page: table([f"{TITLES[code].upper()}", "Table of Contents"]),
        lambda code, page: table(["Example 2024 Form 10-K", f"Item {code}. {TITLES[code]}", page]),
    ],
)
def test_running_headers_neither_open_an_item_nor_stay_in_it(header):
    """Each item begins half-way down a page whose header already names it."""
    pages = [item("1")]
    for code in ("1A", "1C", "2"):
        pages += [header(code, len(pages) + 1) + p(prose("the item before")) + item(code)]
        pages += [header(code, len(pages) + 1) + p(prose("more"))]
    sections = texts(PAGE_BREAK.join(pages) + SIGNATURES)
    assert (
        sections["1C"]
        == sections["1A"].replace("1A", "1C")
        == "\n\n".join(map(prose, ["1C", "more", "the item before"]))
    )


def test_a_sub_heading_that_reads_like_more_title_stays_in_the_text():
    section = found(report(_1C=item("1C", bold("Cybersecurity Risk Management and Strategy") + CYBER)))["1C"]
    assert section.title == "Item 1C. Cybersecurity"
    assert section.text.startswith("Cybersecurity Risk Management and Strategy")


def test_combined_items_keep_their_text_once():
    sections = found(
        report(
            _1=bold("Items 1 and 2. Business and Properties") + p(prose("1")),
            _2="",
            _7=bold(f"Items 7. and 7A. {TITLES['7']} and {TITLES['7A']}") + p(prose("7")),
            _7A="",
        )
    )
    assert (sections["1"].text, sections["1A"].text, sections["7"].text) == (prose("1"), prose("1A"), prose("7"))
    assert {(sections[code].status, sections[code].method) for code in ("2", "7A")} == {("by_reference", "combined")}


def test_two_headings_over_one_text():
    sections = found(report(_7=item("7", ""), _7A=item("7A", p(prose("7")))))
    assert (sections["7"].text, sections["7A"].status) == (prose("7"), "by_reference")


@pytest.mark.parametrize(
    "layout",
    [
        {"_1B": item("1B", p(f"{prose('1B')} <b>Item 1C. Cybersecurity</b>")), "_1C": CYBER},
        {"_1B": p(f"<b>Item 1B. {TITLES['1B']}</b> {prose('1B')} Item 1C. Cybersecurity {prose('1C')}"), "_1C": ""},
        {"_2": bold("Item 2. our plants") + p(prose("2"))},
        {"_7A": bold("Item 7.A. Market Risks") + p(prose("7A"))},
    ],
)
def test_an_odd_heading_still_ends_the_item_above(layout):
    assert texts(report(**layout)) == WHOLE


def test_two_headings_on_one_line():
    sections = texts(report(_7=bold(f"Item 6. [Reserved] Item 7. {TITLES['7']}") + p(prose("7"))))
    assert sections == WHOLE | {"6": ""}


@pytest.mark.parametrize(
    "lines",
    [
        ["In accordance with the requirements of ASC 350, we tested goodwill, as a fall in sales caused us to."],
        ["Under Section 13(r) of the Exchange Act we must disclose dealings that our affiliates caused."],
        ["<b>Executive Officers</b>", "Our chief of security has 30 years of experience."],
        ["We list our plants in Part I. Item 2. Properties has their sizes."],
    ],
)
def test_prose_that_resembles_a_boundary_ends_nothing(lines):
    sections = texts(report(_1C=item("1C", CYBER + p(*lines, prose("more"))), _2=""))
    assert sections["1C"].endswith(prose("more"))


def test_accounts_without_item_8s_heading_are_no_part_of_item_7a():
    accounts = bold("Report of Independent Registered Public Accounting Firm") + p(prose("8"))
    assert texts(report(_8=accounts + bold("Item 9B. Other Information") + p("None."))) == WHOLE | {"9B": "None."}


def test_items_out_of_order():
    assert texts(report(_1C="", _2=item("2") + item("1C"))) == WHOLE


def test_a_risk_factor_named_cybersecurity_is_not_item_1c():
    sections = found(report(_1A=item("1A", p("<i>Cybersecurity</i>", prose("hackers"))), _1B="", _1C=""))
    assert "1C" not in sections


def test_the_list_of_officers_is_no_part_of_the_item_above():
    officers = bold("Information About Our Executive Officers") + table(["Name", "Age"], ["The President", "58"])
    sections = texts(report(_1C=item("1C") + officers + bold("PART II")))
    assert sections["1C"] == prose("1C")
    assert sections["4A"] == "Name Age\n\nThe President 58"


def test_titles_alone():
    assert texts("".join(bold(title) + p(prose(code)) for code, title in TITLES.items()) + SIGNATURES) == WHOLE


def test_a_small_business_form_is_numbered_as_a_10k():
    body = item("1") + bold("Item 6. Management's Discussion and Analysis or Plan of Operation") + p(prose("plans"))
    sections = texts(body + bold("Item 7. Financial Statements") + p(prose("accounts")), "10-KSB")
    assert (sections["7"], sections["8"]) == (prose("plans"), prose("accounts"))


ANNUAL_REPORT = (
    bold("To Our Shareholders", 14)
    + p(prose("the year"))
    + bold("Financial Review", 14)
    + p(prose("sales"))
    + bold("Market Risk")
    + p(prose("rates"))
    + bold("Outlook")
    + p(prose("plans"))
    + bold("Report of Independent Registered Public Accounting Firm")
    + p(prose("the audit"))
)
POINTERS = {
    "_7": item("7", p("The “Financial Review” in our Annual Report is incorporated by reference.")),
    "_7A": item("7A", p("See “Financial Review – Market Risk” in our Annual Report.")),
}
MDA = list(map(prose, ["sales", "rates", "plans"]))


def test_a_reference_is_followed_into_exhibit_13():
    filing = submission("0000000001-24-000001", form="10-K", body=report(**POINTERS))
    assert found(filing.encode())["7"].status == "by_reference"
    exhibit = f"<DOCUMENT>\n<TYPE>EX-13\n<TEXT>\n<html>{ANNUAL_REPORT}</html>\n</TEXT>\n</DOCUMENT>\n</SEC-DOCUMENT>"
    sections = found(filing.replace("</SEC-DOCUMENT>", exhibit).encode())
    assert (sections["7"].status, sections["7"].method) == ("present", "exhibit_13")
    assert [paragraph.text for paragraph in sections["7"].paragraphs] == MDA
    assert sections["7A"].text == prose("rates")


def test_mda_printed_behind_the_signatures():
    sections = found(report(**POINTERS) + ANNUAL_REPORT)
    assert sections["7"].status == "by_reference"
    assert [paragraph.text for paragraph in sections["7-ANNEX"].paragraphs] == MDA


@pytest.mark.parametrize(
    ("code", "text", "status"),
    [
        ("1C", "Not applicable.", "not_applicable"),
        ("1A", "As a smaller reporting company, we are not required to provide this information.", "not_applicable"),
        (
            "7A",
            "We bear interest rate risk on our loans. For a discussion, see “Market Risk” in Item 7.",
            "by_reference",
        ),
        ("1C", "Refer to Operational Risk on pages 147-150 for a discussion of cybersecurity risk.", "by_reference"),
        ("1C", "Our president watches over our one computer. See Item 1A, Risk Factors, for more.", "present"),
        ("7A", "We have no debt and no foreign sales.", "present"),
        ("7A", "For a discussion of market risk see Item 7.", "by_reference"),
        ("7", "The information is on pages 20 through 45 of the Annual Report.", "by_reference"),
        ("7A", "A rise of 100 basis points would cost us $2 million. See Note 7 for more.", "present"),
        ("7A", "We are a smaller reporting company.", "not_applicable"),
        ("1C", "We are a smaller reporting company with no formal program. Our board oversees the risk.", "present"),
        ("1C", "We have no formal program. Any incident would be disclosed in this report.", "present"),
        ("1C", "A vendor hosts our data. Insurance is not required by our lenders, and we carry none.", "present"),
    ],
)
def test_status(code, text, status):
    assert found(report(**{f"_{code}": item(code, p(text))}))[code].status == status


def test_missing_items_are_reported():
    statuses = {section.item: section.status for section in extract(document(report(_1C="")))}
    assert (statuses["1C"], statuses["9A"], statuses["2"]) == ("not_found", "not_found", "present")


def test_a_10q_is_read_by_part():
    headings = {
        "I-1": "PART I</b></p><p><b>Item 1. Financial Statements",
        "I-2": "Item 2. Review of the Quarter",
        "II-1": "PART II. OTHER INFORMATION</b></p><p><b>Item 1. Legal Proceedings",
        "II-1A": "Item 1A. Risk Factors",
        "II-2": "Item 2. Buybacks",
    }
    body = "".join(bold(heading) + p(prose(code)) for code, heading in headings.items())
    assert texts(body + SIGNATURES, "10-Q") == {code: prose(code) for code in headings}


def test_risk_factors_are_cut_out_of_a_shared_heading():
    body = p(prose("1")) + bold("Risk Factors") + p(prose("1A")) + bold("Properties") + p(prose("2"))
    sections = found(report(_1=bold("Items 1, 1A and 2. Business, Risk Factors and Properties") + body, _1A="", _2=""))
    assert sections["1"].text == f"{prose('1')}\n\nProperties\n\n{prose('2')}"
    assert (sections["1A"].text, sections["1A"].method, sections["2"].status) == (prose("1A"), "title", "by_reference")


@pytest.mark.parametrize("entry", ["<li>{}</li>", "<li><b>{}</b></li>"])
def test_headings_that_are_list_entries(entry):
    items = (f"<ol>{entry.format(f'Item {code}. {title}')}</ol>{p(prose(code))}" for code, title in TITLES.items())
    assert texts("".join(items) + SIGNATURES) == WHOLE
    assert texts(entry.format("Item 8.01 Other Events") + p(prose("news")), "8-K") == {"8.01": prose("news")}


def test_an_unnumbered_item_1c_out_of_order():
    stray = bold("Cybersecurity") + p(prose("1C"))
    assert texts(report(_1C="", _2=item("2") + stray)) == WHOLE
    # Among the risk factors it is one of them, unless the contents list the item.
    body = report(_1C="", _1A=item("1A") + stray)
    contents = table(*([f"Item {code}.", title, page] for page, (code, title) in enumerate(TITLES.items(), 1)))
    assert "1C" not in texts(body)
    assert texts(contents + body) == WHOLE
    assert "1C" not in texts(contents + report(_1C="", _1A=item("1A") + stray + bold("Weather") + p(prose("rain"))))
