import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tapeline.instruments.reading import MAX_CHARACTERS, SECTION_BREAK, filing_text


@pytest.mark.parametrize(
    "mention",
    [
        "Item 2.02",
        "ITEM\xa05.02(e)",
        "item2.02",
        "Items 2.02 and 7.01",
        "Items 1.01, 2.03, and 9.01",
        "Item 2.02, “Results of Operations and Financial Condition”",
        "Item 1.01 (Entry into a Material Definitive Agreement)",
        "Item 2.02 of Form 8-K, Results of Operations and Financial Condition",
        "Item 5.02 Departure of Directors or Certain Officers; Election of Directors",
        "Section 5 - Corporate Governance and Management",
    ],
)
def test_a_mention_of_an_item_is_hidden_with_its_caption(mention):
    assert filing_text([("2.02", f"See {mention} above.")]) == "See [item] above."


def test_other_numbers_and_words_stay():
    text = "Earnings were $2.02 a share. Section 5.02 of the plan and Item 404(a) cover its results of operations."
    assert filing_text([("2.02", text)]) == text


def test_the_text_does_not_depend_on_the_item_codes():
    assert filing_text([("2.02", "A."), ("9.01", "B.")]) == filing_text([("5.02", "A."), ("8.01", "B.")])


def test_exhibits_follow_items_and_empty_sections_vanish():
    sections = [("EX-99.1", "Release."), ("2.02", "Results."), ("9.01", " ")]
    assert filing_text(sections).split(SECTION_BREAK) == ["Results.", "Release."]
    assert filing_text([]) == ""


def test_long_sections_share_the_room_that_short_ones_leave():
    text = filing_text([("1.01", "a" * 10**6), ("5.02", "She resigned."), ("EX-99.1", "b" * 10**6)])
    first, short, exhibit = text.split(SECTION_BREAK)
    assert short == "She resigned."
    assert len(first) == len(exhibit) > MAX_CHARACTERS / 2 - 20


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.integers(1, 1500), max_size=20))
def test_the_text_is_bounded_holds_every_section_and_no_item(lengths):
    text = filing_text([("8.01", "Q" + "see Item 2.02. " * length) for length in lengths])
    assert len(text) <= MAX_CHARACTERS
    assert text.count("Q") == len(lengths)
    assert not re.search(r"\d", text)
