from datetime import date

import pytest
from fake_edgar import dated, number

from projects import make_project, query, update
from tapeline.edgar.amendments import citations


@pytest.mark.parametrize(
    "text",
    [
        "This amends the Current Report on Form 8-K filed by Example, Inc. with the SEC on March 1, 2024 (the Report).",
        "On March 1, 2024, Example Corp. (the “Company”) filed a Current Report on Form 8‑K to report an incident.",
        "It amends our Form 8-K dated February 27, 2024, and furnished on Mar. 1, 2024, on the February 26, 2024 sale.",
        "The Company filed a report on Form 8-K with the Commission on March 1,\n2024. It closed on May 2, 2024.",
    ],
)
def test_the_filing_date_is_told_from_other_dates(text):
    assert citations(text) == ([], [date(2024, 3, 1)])


def test_the_date_of_another_form_is_no_citation():
    assert citations("This Form 8-K should be read with the Form 10-K filed on March 1, 2024.") == ([], [])


def test_an_amendment_is_linked_only_where_one_report_fits(tmp_path):
    def amendment(n, text, period="20240101"):
        return dated(n, "20250115", form="8-K/A", period=period, body=f"<p>{text}</p>")

    filings = [
        dated(1, "20240301", period="20240228"),
        dated(2, "20240401", period="20240329"),
        dated(3, "20240401", period="20240401"),
        dated(4, "20240301", cik=2),
        amendment(11, "This amends the Form 8-K filed on March 1, 2024."),
        amendment(12, "This amends the Form 8-K filed on April 1, 2024."),
        amendment(13, "This amends the Form 8-K filed on April 1, 2024.", period="20240329"),
        amendment(14, f"This amends the report with accession number {number(3)}."),
        amendment(15, "Financial statements are attached.", period="20240228"),
        amendment(16, "This amends the Form 8-K filed on May 5, 2020.", period="20240228"),
    ]
    project = make_project(tmp_path, '[inputs]\nfilings = "in"', {f"in/{n}.txt": f for n, f in enumerate(filings)})
    update(project, "amendments")
    links = query(project.home, "SELECT original_accession, basis FROM amendments ORDER BY accession").rows()
    assert links == [
        (number(1), "cited_date"),
        (None, None),
        (number(2), "cited_date"),
        (number(3), "cited_accession"),
        (number(1), "same_event_date"),
        (None, None),
    ]
