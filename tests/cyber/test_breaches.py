from datetime import date, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tapeline.cyber.breaches import breach_outcomes, distinct_breaches, last_day_covered
from tapeline.cyber.names import match, read_reviews
from tapeline.errors import TapelineError
from tapeline.market.directory import Directory
from tapeline.warehouse.tables.cyber import NOTICES

FILED = date(2024, 3, 1)
ISSUERS = Directory(
    [
        (1, "FACEBOOK INC"),
        (1, "Meta Platforms, Inc."),
        (2, "PROGRESSIVE CORP/OH/"),
        (3, "AT&T INC."),
        (4, "V F CORP"),
        (5, "First Bancorp"),
        (6, "FIRST BANCORP /NC/"),
        (7, "McDONALD’S CORPORATION"),
        (8, "COCA COLA CO"),
    ]
)


def day(offset):
    return None if offset is None else FILED + timedelta(offset)


def notices(*days):
    """Each is (first day, last day, day of the report), counted from the 10-K."""
    return NOTICES.frame(
        {"cik": 1, "began_from": day(first), "began_until": day(last), "reported_date": day(reported)}
        for first, last, reported in days
    )


def outcome(*days, end=1000):
    filings = pl.DataFrame({"accession": ["a"], "cik": [1], "filing_date": [FILED]})
    return breach_outcomes(filings, distinct_breaches(notices(*days), 60), 365, day(end)).row(0, named=True)


def matched(*names, reviews=None):
    rows = NOTICES.frame({"name": name, "stated_cik": cik} for name, cik in names)
    linked, matches = match(rows, ISSUERS, reviews or {})
    by_name = dict(linked.select("name", "cik").rows())
    return [by_name[name] for name, _ in names], matches


@pytest.mark.parametrize(
    ("days", "is_breached"),
    [
        ([], False),
        ([(1, 1, 40)], True),
        ([(365, 365, 500)], True),
        ([(366, 366, 400)], False),
        ([(0, 0, 40)], False),
        ([(-20, -20, 100)], False),  # reported later, but begun earlier
        ([(-20, -20, 100), (None, None, 110)], False),  # and so was another state's undated notice of it
        ([(None, None, -5), (None, None, 80)], False),  # an update on an earlier breach
        ([(None, None, 110)], True),
        ([(None, None, 30)], None),
        ([(-60, 305, None)], None),  # known only by its year
        ([(-60, 305, None), (100, 100, 120)], True),
    ],
)
def test_only_a_breach_that_surely_began_later_counts(days, is_breached):
    row = outcome(*days)
    assert row["is_breached"] is is_breached
    assert (row["reason"] is None) == (is_breached is not None)


def test_an_earlier_breach_is_one_that_had_been_reported():
    assert outcome((-90, -90, -1))["had_breach"]
    assert not outcome((-90, -90, 1))["had_breach"]


def test_a_filing_that_the_records_cannot_follow_is_left_out_even_if_breached():
    assert outcome((5, 5, 30), end=364)["is_breached"] is None
    assert outcome(end=None)["reason"] == "There are no breach records"
    assert last_day_covered(notices((5, 5, 30), (40, 70, None)), None) == day(40)
    assert last_day_covered(notices((5, 5, 30)), day(20)) == day(20)
    assert last_day_covered(notices(), day(20)) is None


def test_neither_a_later_8k_nor_a_mistyped_year_extends_the_records():
    listed = notices((5, 5, 30), (40, 40, 70)).with_columns(source=pl.lit("prc.csv"))
    filed = notices((None, None, 400)).with_columns(source=pl.lit("8-K"), accession=pl.lit("8-K"))
    assert last_day_covered(pl.concat([listed, filed]), None) == day(70)
    assert last_day_covered(filed, None) == day(400)
    assert last_day_covered(pl.concat([listed, notices((None, None, 9000))]), None) == day(70)


def test_notices_of_one_breach_are_merged_and_do_not_chain():
    found = distinct_breaches(notices((10, 10, 50), (12, 12, 45), (None, None, 15), (200, 200, 230)), 60)
    assert found.select("began_from", "notices").rows() == [(day(10), 3), (day(200), 1)]
    assert distinct_breaches(notices(*((None, None, 25 * n) for n in range(6))), 60).height == 2


@given(st.lists(st.tuples(st.none() | st.integers(-400, 400), st.integers(0, 200)), max_size=8), st.randoms())
def test_merging_keeps_every_notice_in_any_order(drawn, random):
    days = [(began, began, (began or 0) + lag) for began, lag in drawn]
    found = distinct_breaches(notices(*days), 60)
    assert found["notices"].sum() == len(days)
    assert found.equals(distinct_breaches(notices(*random.sample(days, len(days))), 60))


def test_the_same_name_matches_however_it_is_written():
    names = ["Facebook, Inc.", "The Progressive Corporation", "AT & T", "VF Corp.", "McDonalds", "Coca-Cola Company"]
    assert matched(*((name, None) for name in names))[0] == [1, 2, 3, 4, 7, 8]


def test_a_likely_match_is_offered_and_not_used():
    names = ["AT&T Services, Inc.", "Progressive LLC", "Meta Platform", "First Bancorp", "Town of Dover", "Inc."]
    ciks, matches = matched(*((name, None) for name in names))
    assert ciks == [None] * 6
    assert sorted(matches["cik"]) == [1, 2, 3, 5, 6]


def test_a_review_overrides_every_other_match(tmp_path):
    path = tmp_path / "matches.csv"
    path.write_text(
        "Name;CIK;Accept\nAT&T Services;3;yes\nfirst\xa0 bancorp;6;Y\nProgressive;2;no\nWrongly Coded;4;no\n"
        "Instagram;1;yes\nFacebook;1;\n"
    )
    names = [("AT&T Services", None), ("First Bancorp", None), ("Progressive", None), ("Wrongly Coded", 4)]
    names += [("Instagram", 8), ("Facebook", None), ("Rightly Coded", 4), ("Not A Filer Here", 99)]
    assert matched(*names, reviews=read_reviews([path]))[0] == [3, 6, None, None, 1, 1, 4, None]


def test_reviews_that_contradict_each_other_are_refused(tmp_path):
    (path := tmp_path / "matches.csv").write_text("name,cik,accept\nFirst Bancorp,5,yes\nFirst Bancorp,6,yes\n")
    with pytest.raises(TapelineError, match=r"matches\.csv: row 3 contradicts"):
        read_reviews([path])
