"""Paragraphs, sub-headings, page furniture and cyd tags."""

import textwrap

from filing_parts import PAGE_BREAK, bold, found, item, p, prose, report, table
from hypothesis import given, settings
from hypothesis import strategies as st


def cyber(body):
    return found(report(_1C=item("1C", body)))["1C"]


def test_sub_headings_are_context_and_short_text_stays_in_the_section():
    section = cyber(bold("Strategy") + p(prose("plans"), "It works.", f"<i>Governance.</i> {prose('the board')}"))
    assert [(x.heading, x.text) for x in section.paragraphs] == [
        ("Strategy", prose("plans")),
        ("Governance", prose("the board")),
    ]
    assert section.text == f"Strategy\n\n{prose('plans')}\n\nIt works.\n\nGovernance. {prose('the board')}"


def test_a_heading_in_the_margin_and_a_paragraph_cut_into_lines():
    lines = textwrap.wrap(
        "Our Chief Information Security Officer reports each quarter to the Audit Committee. " * 3, 74
    )
    section = cyber(table(["<b>Strategy</b>", prose("plans")]) + p(*lines))
    assert [(x.heading, x.text) for x in section.paragraphs] == [
        ("Strategy", prose("plans")),
        ("Strategy", " ".join(lines)),
    ]


def test_bullets_join_their_lead_in_however_they_are_marked_up():
    lead_in, entries = (
        "Our program has these parts:",
        ["yearly training for all of our staff;", "tests of our systems by firms from outside."],
    )
    for bullets in (
        p(*(f"• {entry}" for entry in entries)),
        "<ul>" + "".join(f"<li>{entry}</li>" for entry in entries) + "</ul>",
        "".join(table(["", "•", entry]) for entry in entries),
        "".join(f'<div><span>•</span><span style="padding-left:9pt">{entry}</span></div>' for entry in entries),
    ):
        section = cyber(p(lead_in) + bullets + p(prose("more")))
        assert [x.text for x in section.paragraphs] == [" • ".join([lead_in, *entries]), prose("more")]


def test_numeric_tables_are_in_the_text_but_in_no_paragraph():
    section = cyber(table(["", "2024", "2023"], *[["Spending on tools and on training", "$", "1,200", "(30", ")"]] * 5))
    assert "Spending on tools and on training $1,200 (30)" in section.text
    assert not section.paragraphs


def test_hidden_text_is_left_out():
    assert cyber('<div style="display:none">secret</div><div style="display:none"/>' + p("Seen.")).text == "Seen."


def test_a_long_paragraph_is_split_at_sentence_ends():
    sentence = "Mr. Smith of Example Inc. leads our U.S. team and reports to the board."
    paragraphs = [x.text for x in cyber(p(" ".join([sentence] * 80))).paragraphs]
    assert len(paragraphs) == 3
    assert all(text.startswith("Mr. Smith") and text.endswith("board.") for text in paragraphs)


def test_cyd_tags_follow_their_continuations_and_flags_are_read():
    name = "CybersecurityRiskBoardOfDirectorsOversightTextBlock"
    flag = '<ix:nonNumeric name="cyd:CybersecurityRiskManagement{}Flag" format="ixt:fixed-{}">{}</ix:nonNumeric>'
    section = cyber(
        p(f'<ix:nonNumeric name="cyd:{name}" continuedAt="b">{prose("first")}</ix:nonNumeric>')
        + p(flag.format("ThirdPartyEngaged", "true", prose("untagged")))
        + f'<ix:continuation id="b" continuedAt="c">{p(prose("second"))}'
        + f"<ix:exclude>{p(prose('excluded'))}</ix:exclude></ix:continuation>"
        + '<ix:continuation id="c" continuedAt="b">'
        + p(flag.format("ProcessesIntegrated", "false", prose("third")))
        + "</ix:continuation>"
    )
    assert [x.cyd_tags for x in section.paragraphs] == [(name,), (), (name,), (), (name,)]
    assert section.cyd_flags == {"cyd_third_party_engaged": True, "cyd_processes_integrated": False}


def test_tags_find_item_1c_when_nothing_else_does():
    tagged = f'<ix:nonNumeric name="cyd:CybersecurityRiskRoleOfManagementTextBlock">{p(prose("1C"))}</ix:nonNumeric>'
    section = found(report(_1C="", _7=item("7") + tagged))["1C"]
    assert (section.text, section.method) == (prose("1C"), "cyd_tags")


WORDS = [
    "risk",
    "item",
    "board",
    "contents",
    "part",
    "page",
    "systems",
    "$1.5",
    "of",
    "and",
    "security",
    "U.S.",
    "2024",
]


@st.composite
def paragraphs(draw):
    """Paragraphs of numbered words, so that a lost, split or repeated word shows."""
    random = draw(st.randoms(use_true_random=True))
    count = iter(range(10**6))

    def sentence(length):
        return " ".join(
            ["We", *(random.choice([random.choice(WORDS), f"w{next(count)}x"]) for _ in range(length)), "now."]
        )

    lengths = st.lists(st.sampled_from([3, 18, 40, 130, 700]), min_size=1, max_size=5)
    return [" ".join(map(sentence, draw(lengths))) for _ in range(draw(st.integers(1, 5)))], random


def check_nothing_lost(section, written):
    assert section.text.split() == " ".join(written).split()
    assert " ".join(x.text for x in section.paragraphs) == " ".join(text for text in written if len(text.split()) >= 20)
    assert all(20 <= len(x.text.split()) <= 500 for x in section.paragraphs)


@settings(max_examples=60)
@given(paragraphs())
def test_no_body_text_is_lost_in_html(drawn):
    written, random = drawn
    pages = iter(range(1, 1000))

    def page_end():
        return p(f"Example Corp | 2024 Form 10-K | {next(pages)}") + PAGE_BREAK + p("Table of Contents")

    def marked_up(word):
        cut = random.randrange(len(word))
        tag = random.choice(["span", "font", "ix:nonNumeric", "a"])
        return random.choice([word, word, f"{word[:cut]}<{tag}>{word[cut:]}</{tag}>"])

    body = "".join(p(prose(f"page {name}")) + page_end() for name in "abcd") + bold("Item 1C. Cybersecurity")
    for text in written:
        words = text.split()
        cut = random.randrange(10, len(words)) if len(words) > 10 else 0  # a page ends with a full line
        halves = [words[:cut], words[cut:]] if words[cut - 1] != "now." and random.random() < 0.5 else [words]
        gap = random.choice([" ", "\n", "&nbsp;", " \r\n "])
        body += "".join(p(gap.join(map(marked_up, half))) + page_end() * (half is not halves[-1]) for half in halves)
    check_nothing_lost(found(item("1") + body + item("2") + page_end())["1C"], written)


@settings(max_examples=30)
@given(paragraphs())
def test_no_body_text_is_lost_in_plain_text(drawn):
    written, random = drawn
    body = "\n\n".join(textwrap.fill(text, random.randrange(65, 80), initial_indent="     ") for text in written)
    filing = f"FORM 10-K\n\nITEM 1. BUSINESS\n\n{body}\n\nITEM 2. PROPERTIES\n\nNone.\n"
    check_nothing_lost(found(filing.encode())["1"], written)
