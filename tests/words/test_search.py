import math
from datetime import UTC, date, datetime, timedelta

import duckdb
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tapeline
from projects import command, make_project, submission, update
from tapeline.errors import TapelineError
from tapeline.words.search import index_terms, query_terms, ranked_passages

DAY = date(2024, 3, 1)
LAST_SECOND = datetime(2024, 3, 2, 4, 59, 59, tzinfo=UTC)  # of that day in New York
SCHEMA = {"text": pl.String, "filing_date": pl.Date, "public_at": pl.Datetime("us", "UTC")}
CONNECTION = duckdb.connect(config={"threads": 1})


def ranked(filings, query, as_of=DAY, **options):
    """Each filing is (text, filing_date, public_at), and has one paragraph."""
    rows = pl.DataFrame(filings, schema=SCHEMA, orient="row").with_row_index("cik", 1)
    key, form = pl.col("cik").cast(pl.String), pl.lit("8-K")
    rows = rows.with_columns(accession=key, paragraph_id=key, company=key, heading=key, item=key, form=form)
    rows = rows.with_columns(form_family=form).hstack(index_terms(rows["text"]))
    for name in ("filings", "search_passages"):
        CONNECTION.register(name, rows.to_arrow())
    CONNECTION.register("paragraphs", rows.select("paragraph_id", "accession", "item", "heading", "text").to_arrow())
    return ranked_passages(CONNECTION, query, as_of, **options)


def texts(*words):
    return [(text, DAY, None) for text in words]


TEXT = st.lists(st.sampled_from(["breach", "breaches", "ransom", "the", "loss", "—"]), max_size=6).map(" ".join)
GAP = st.integers(0, 10**6)
EARLIER = st.one_of(
    st.tuples(TEXT, st.just(DAY), GAP.map(lambda gap: LAST_SECOND - timedelta(seconds=gap))),
    st.tuples(TEXT, st.dates(date(2000, 1, 1), DAY), st.none()),
)
LATER = st.one_of(
    st.tuples(TEXT, st.just(DAY), GAP.map(lambda gap: LAST_SECOND + timedelta(seconds=gap + 1))),
    st.tuples(TEXT, st.none() | st.dates(DAY + timedelta(1), date(2030, 1, 1)), st.none()),
)


@settings(max_examples=40)
@given(
    st.lists(EARLIER, max_size=5), st.lists(LATER, min_size=1, max_size=5), st.sampled_from(["breach", "breach loss"])
)
def test_adding_later_filings_never_changes_a_fenced_search(earlier, later, query):
    earlier = [*texts("a breach"), *earlier]
    before = ranked(earlier, query)
    assert len(before) and ranked(earlier + later, query).equals(before)
    assert not ranked(earlier + later, query, None).equals(before)  # without the fence, they do


@settings(max_examples=25)
@given(st.integers(1, 86_399), st.lists(st.tuples(TEXT, st.none() | GAP), min_size=1, max_size=4))
def test_nor_do_that_days_later_or_untimed_filings_change_a_search_as_of_an_instant(seconds, added):
    instant = LAST_SECOND - timedelta(seconds=seconds)
    earlier = [("a breach", DAY, instant), ("breach loss", DAY - timedelta(1), None)]
    later = [(text, DAY, None if gap is None else instant + timedelta(seconds=gap + 1)) for text, gap in added]
    before = ranked(earlier, "breach loss", instant)
    assert len(before) == 2 and ranked(earlier + later, "breach loss", instant).equals(before)


def test_scores_are_those_of_bm25():
    rows = ranked(texts("Breach, breaches loss", "breach", "gain gain"), "the breach")
    rarity = math.log(1 + (3 - 2 + 0.5) / (2 + 0.5))
    expected = [rarity * n * 2.2 / (n + 1.2 * (0.25 + 0.75 * length / 2)) for n, length in [(1, 1), (2, 3)]]
    assert rows["score"].to_list() == pytest.approx(expected)


def test_a_phrase_keeps_its_order_and_a_word_matches_whole():
    filings = texts("no material weaknesses", "weakness of material", "immaterial weakness", "Log4j in COVID-19")
    assert ranked(filings, '"material weakness"')["cik"].to_list() == [1]
    assert ranked(filings, "material")["cik"].to_list() == [1, 2]
    assert ranked(filings, "covid-19 log4j'); DROP TABLE filings; --")["cik"].to_list() == [4]


def test_an_instant_leaves_out_that_days_filings_of_unknown_time():
    at = datetime(2024, 3, 1, 14, 0, tzinfo=UTC)
    filings = [("loss", DAY, at), ("loss", DAY, at + timedelta(hours=1)), ("loss", DAY, None)]
    assert ranked(filings, "loss", "2024-03-01T09:30")["cik"].to_list() == [1]
    assert ranked(filings, "loss", "2024-03-01")["cik"].to_list() == [1, 2, 3]


def test_a_filter_leaves_the_scores_alone():
    filings = texts("loss", "a loss", "gain")
    assert ranked(filings, "loss", cik=2, form="8-k").equals(ranked(filings, "loss").tail(1))


def test_bad_queries_and_dates_are_refused():
    with pytest.raises(TapelineError, match="no words"):
        query_terms(' "" ?')
    with pytest.raises(TapelineError, match="the limit is 64"):
        query_terms(" ".join(map(str, range(65))))
    with pytest.raises(TapelineError, match="'01/02/2024' is not a date"):
        ranked(texts("loss"), "loss", "01/02/2024")


def test_the_command_and_its_twin_agree_and_a_later_run_changes_neither(tmp_path):
    def filed(number, day):
        return {f"filings/{number}.txt": submission(f"0000000001-24-00000{number}", filed=day, accepted=f"{day}163000")}

    project = make_project(tmp_path, '[inputs]\nfilings = "filings"\n', filed(1, "20240301"))
    update(project, "search_passages", "filings")
    before = tapeline.search("earnings", "2024-03-01", home=project.home)
    update(
        make_project(tmp_path, '[inputs]\nfilings = "filings"\n', filed(2, "20240304")), "search_passages", "filings"
    )
    assert len(before) == 1 and len(tapeline.search("earnings", home=project.home)) == 2
    done = command("search", "earnings", "--as-of", "2024-03-01", "--home", project.home, "--format", "jsonl")
    assert done.stdout == before.write_ndjson()
