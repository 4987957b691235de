import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tapeline.validation.masking import mask
from tapeline.validation.review import themes


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("On March 3, 2021, Quillon Devices, Inc. (NYSE: QDV) rose.", "On [date], [company] (NYSE: [ticker]) rose."),
        (
            "Quillon’s fiscal 2020 and FY21; QUILLON DEVICES; QDV",
            "[company]’s fiscal [date] and [date]; [company]; [ticker]",
        ),
        ("the 4th day of June, 2019, 2019-06-04, 6/4/19 and Sept. 4", "the [date], [date], [date] and [date]"),
        ("Ada B. Stone resigned. Ms. Stone’s pay ends.", "[person] resigned. Ms. [person]’s pay ends."),
        ("merged with Tarn & Company today", "merged with [company] today"),
        ("a loan from Harbor Point Bank, N.A. at www.x.example/ir", "a loan from [company] at [address]"),
        (
            "The Company may pay $2000 for 2,019 devices, or $1,999.50.",
            "The Company may pay $2000 for 2,019 devices, or $1,999.50.",
        ),
    ],
)
def test_masking(text, expected):
    assert mask(text, "QUILLON DEVICES INC /DE/", "QDV") == expected


def test_a_common_first_word_is_masked_only_in_the_whole_name():
    text = "General Widgets named a General Counsel."
    assert mask(text, "GENERAL WIDGETS CO", "A") == "[company] named a General Counsel."


@given(st.text(max_size=60), st.text(max_size=12), st.text(max_size=4))
def test_any_name_is_taken_as_text(text, company, ticker):
    assert not re.search(r"\bMay 5, 2020", mask(f"{text} ; May 5, 2020", company, ticker))


def test_themes_part_unlike_passages_and_name_them():
    texts = [f"vendor supplier contract clause {n}" for n in range(15)] + [
        f"board audit committee {n}" for n in range(15)
    ]
    found = themes(texts)
    assert len(set(found[:15])) == len(set(found[15:])) == 1
    assert "board" in found[-1] and "vendor" not in found[-1]
    assert themes(["1 2 3"] * 40) == ["all"] * 40
