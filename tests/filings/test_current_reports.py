"""8-Ks: items, exhibits, boilerplate and cyber incidents."""

import pytest
from filing_parts import SIGNATURES, bold, found, p, prose, table, texts

from projects import submission

NEWS = "The board named a new treasurer."
OFFICERS = "Departure of Directors or Certain Officers; Election of Directors"
FURNISHED = (
    "This information shall not be deemed “filed” for purposes of Section 18 of the Securities Exchange Act of 1934, "
    "or otherwise subject to the liabilities of that section."
)
SAFE_HARBOUR = (
    "This report contains forward-looking statements, which involve risks and uncertainties. Actual results may "
    "differ materially, for example after a cyberattack that we have experienced."
)


@pytest.mark.parametrize(
    "body",
    [
        p(f"Item 5.02. Departure of Directors or Certain Officers; Election of Directors. {NEWS}"),
        p(f"ITEM 5.02(c) ELECTION OF DIRECTORS {NEWS}"),
        p(f"<b>Item 5.02 A new officer</b> {NEWS}"),
        p(f"Item 5.02 Appointment of a Treasurer. {NEWS}"),
        bold("Item 5.02")
        + bold("Departure of Directors or Certain Officers; Election of Directors;")
        + bold("Appointment of Certain Officers")
        + p(NEWS),
        bold("Section 5 - Corporate Governance and Management")
        + table(["Item 5.02", "Election of Directors"])
        + p(NEWS),
        bold("5.02 Election of Directors") + p(NEWS),
        *(
            bold(f"{number} {OFFICERS}") + p(NEWS)
            for number in ("Item 502.", "Item 05.02", "Section 5.02", "☐ Item 5.02")
        ),
        bold("Item 5.02") + p(NEWS, "[Signature page follows]"),
        p("Item 5.02 Election of Directors", "SIGNATURES", "(Exact name of registrant)")
        + bold("Item 5.02 Election of Directors")
        + p(NEWS),
    ],
)
def test_the_heading_is_hidden_and_the_item_stops_at_the_signatures(body):
    [section] = found(body + SIGNATURES + bold("Item 8.01 Other Events") + p("An exhibit."), "8-K").values()
    assert (section.item, section.text, section.label_text, section.paragraphs) == ("5.02", NEWS, NEWS, ())


def test_the_list_of_exhibits_can_follow_the_signatures():
    body = bold("Item 8.01 Other Events") + p(NEWS) + SIGNATURES + bold("Item 9.01 Exhibits") + p("99.1 Release")
    assert texts(body, "8-K") == {"8.01": NEWS, "9.01": "99.1 Release"}


def test_items_before_august_2004():
    filing = b"FORM 8-K\n\nItems 1-4. None.\n\nITEM 5 - OTHER EVENTS\n\nWe won.\n\nItem 7. Exhibits\n\n99 Release\n"
    statuses = {code: section.status for code, section in found(filing).items()}
    assert statuses == dict.fromkeys("1234", "not_applicable") | {"5": "present", "7": "present"}


def test_items_that_repeat_stack_or_point():
    body = (
        bold("Item 8.01 Other Events")
        + p("First.")
        + bold("Item 1.05 Material Cybersecurity Incidents")
        + bold("Item 7.01 Regulation FD Disclosure")
        + p("Shared.")
        + bold("Item 2.03 Creation of a Direct Financial Obligation")
        + p("Item 8.01 above is incorporated by reference.")
        + bold("Item 8.01 Other Events")
        + p("Second.")
    )
    sections = found(body + SIGNATURES, "8-K")
    assert [(s.item, s.status) for s in sections.values()] == [
        ("8.01", "present"),
        ("1.05", "by_reference"),
        ("7.01", "present"),
        ("2.03", "by_reference"),
    ]
    assert sections["8.01"].text == "First.\n\nSecond."
    assert sections["1.05"].is_cyber_incident


def test_headings_on_one_line_with_the_text():
    filing = b"FORM 8-K\nItem 8.01 Other Events. We won a suit. Item 9.01 Financial Statements and Exhibits. One."
    assert texts(filing) == {"8.01": "We won a suit.", "9.01": "One."}


@pytest.mark.parametrize("joiner", ["; ", " and ", "</b></p><p>and</p><p><b>"])
def test_two_titles_over_one_text(joiner):
    heading = bold(f"Item 2.02 Results of Operations and Financial Condition{joiner}Item 7.01 Regulation FD Disclosure")
    assert texts(heading + p(NEWS) + SIGNATURES, "8-K") == {"2.02": "", "7.01": NEWS}


def test_an_item_of_regulation_s_k_is_no_heading():
    note = "Item 601(b)(2) Schedules Are Omitted."
    assert texts(bold("Item 9.01 Exhibits") + p(note) + bold("SIGNATURE") + p("The Secretary"), "8-K") == {"9.01": note}


def test_a_report_with_no_heading_keeps_its_text():
    news = "The company dropped its former name."
    body = p("(Exact name of registrant)", "Emerging growth company ☐", news) + SIGNATURES
    [section] = found(body, "8-K").values()
    assert (section.item, section.label_text, section.is_doubtful) == ("BODY", news, True)
    header = "ITEM INFORMATION: Other Events\n</SEC-HEADER>"
    assert texts(submission("0000000001-24-000001", body=body).replace("</SEC-HEADER>", header).encode()) == {
        "8.01": news
    }


@pytest.mark.parametrize(("code", "is_incident"), [("7.01", True), ("2.02", False)])
def test_an_incident_told_only_in_the_press_release(code, is_incident):
    exhibit = f"<DOCUMENT>\n<TYPE>EX-99.1\n<TEXT>\n{p('We detected ransomware today.')}\n</TEXT>\n</DOCUMENT>\n"
    filing = (
        f"<SEC-HEADER></SEC-HEADER>\n<DOCUMENT>\n<TYPE>8-K\n<TEXT>{bold(f'Item {code}')}{p(NEWS)}</TEXT></DOCUMENT>"
    )
    assert found(f"{filing}\n{exhibit}".encode())["EX-99.1"].is_cyber_incident is is_incident


def test_ex_99_exhibits_are_sections_and_other_attachments_are_not():
    attached = {
        "EX-10.1": p(prose("a contract")),
        "EX-99.1": p(prose("earnings")),
        "EX-99.2": "<PDF>\nbegin 644 a.pdf\nM)5!$",
    }
    exhibits = "".join(
        f"<DOCUMENT>\n<TYPE>{kind}\n<TEXT>\n{text}\n</TEXT>\n</DOCUMENT>\n" for kind, text in attached.items()
    )
    sections = texts(
        submission("0000000001-24-000001").replace("</SEC-DOCUMENT>", exhibits + "</SEC-DOCUMENT>").encode()
    )
    assert list(sections) == ["2.02", "EX-99.1"]
    assert sections["EX-99.1"] == prose("earnings")


def test_boilerplate_is_marked_and_news_that_shares_its_paragraph_is_kept():
    body = p(f"{prose('sales')} {FURNISHED}", FURNISHED) + bold("Forward-Looking Statements") + p(SAFE_HARBOUR, NEWS)
    section = found(bold("Item 7.01 Regulation FD Disclosure") + body + SIGNATURES, "8-K")["7.01"]
    assert [paragraph.is_boilerplate for paragraph in section.paragraphs] == [False, True, True]
    assert section.label_text == f"{prose('sales')}\n\n{NEWS}"
    assert SAFE_HARBOUR in section.text


@pytest.mark.parametrize(
    ("code", "text", "is_incident"),
    [
        ("1.05", "We update our earlier report.", True),
        ("8.01", "On May 3 we detected unauthorized access to some of our systems.", True),
        ("8.01", "We were the target of a ransomware attack.", True),
        ("7.01", "We issued a press release regarding a cybersecurity incident.", True),
        ("8.01", "In May 2024 we took systems offline in response to a cybersecurity incident.", True),
        ("8.01", "We became aware that someone had gained access to our network without authorization.", True),
        ("8.01", "We identified anomalous activity within our network.", True),
        ("8.01", "We obtained a contract to supply ransomware protection.", False),
        ("8.01", "We obtained insurance for losses from a cyber incident.", False),
        ("8.01", "Our results could suffer if we experienced a cyberattack.", False),
        ("8.01", "We have not experienced a data breach.", False),
        ("8.01", "We announced the purchase of a maker of cybersecurity software.", False),
        ("8.01", "We issued a press release announcing a product that stops ransomware.", False),
        ("7.01", f"{NEWS}</p><p>{SAFE_HARBOUR}", False),
        ("2.02", "Profit fell after we experienced a cyberattack.", False),
    ],
)
def test_cyber_incidents(code, text, is_incident):
    assert found(bold(f"Item {code}") + p(text) + SIGNATURES, "8-K")[code].is_cyber_incident is is_incident
