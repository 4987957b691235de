"""Reports that keep their own order, with the kinds of index that filers print."""

import pytest
from filing_parts import PAGE_BREAK, SIGNATURES, TITLES, bold, found, p, prose, table

# Each page: the name in its footer, and its body.
PAGES = [
    ("Our Business", bold("Fundamentals of Our Business", 18) + p(prose("us"))),
    ("MD&A", bold("Management's Discussion and Analysis", 18) + p(prose("sales"))),
    ("MD&A", bold("Liquidity", 14) + p(prose("cash"))),
    ("MD&A", bold("Critical Accounting Estimates", 14) + p(prose("estimates"))),
    ("Other", bold("Other Key Information", 18) + bold("Risk Factors", 14) + p(prose("rivals"))),
    ("Other", p(prose("suppliers")) + bold("Sales and Marketing", 14) + p(prose("customers"))),
    ("Other", bold(TITLES["7A"], 14) + p(prose("markets")) + bold("Interest Rates") + p(prose("rates"))),
    ("Other", bold("Cybersecurity", 14) + p(prose("defences")) + bold("Governance") + p(prose("the board"))),
    ("Other", p(prose("training")) + bold("Properties", 14) + p(prose("plants"))),
]
BODY = "".join(body + table([name, number]) + PAGE_BREAK for number, (name, body) in enumerate(PAGES, 1))
RANGES = {"1": "1", "1A": "5-6", "1B": "None", "1C": "8-9", "2": "9", "7": "2-4", "7A": "7"}


def rows(label, pages):
    return [
        [label.format(code), TITLES[code], pages(where) if where[0].isdigit() else where]
        for code, where in RANGES.items()
    ]


WITH_SUB_ROWS = rows("Item {}.", "Pages {}".format)
WITH_SUB_ROWS[5:6] = [["Item 7.", TITLES["7"] + ":"], ["Results of operations", "Page 2"], ["Liquidity", "Pages 3-4"]]


@pytest.mark.parametrize(
    "body",
    [
        BODY + table(*rows("Item {}.", "Pages {}".format)),
        BODY + table(*WITH_SUB_ROWS),
        BODY + table(*rows("Item {}", lambda where: f"Page {where[0]}")),
        table(*rows("{}.", lambda where: where.replace("-", "–"))) + PAGE_BREAK + BODY,
        BODY,
    ],
    ids=["ranges", "sub-rows", "first pages", "bare numbers in front", "no index"],
)
def test_sections_are_found_whatever_the_index(body):
    sections = found(body + SIGNATURES)
    expected = {
        "1A": ["rivals", "suppliers"],
        "1C": ["defences", "the board", "training"],
        "7": ["sales", "cash", "estimates"],
        "7A": ["markets", "rates"],
    }
    for code, topics in expected.items():
        assert [paragraph.text for paragraph in sections[code].paragraphs] == list(map(prose, topics)), code
        assert not any(map(str.isdigit, sections[code].text))
