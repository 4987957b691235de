"""The ladder and the proof, on markets with a known leak."""

from dataclasses import replace
from functools import cache

import polars as pl
import pytest

from tapeline.settings.triage import Triage
from tapeline.simulation.leaks import leaky_market
from tapeline.stats.ranking import average_precision, roc_auc
from tapeline.triage.dataset import scored_dataset
from tapeline.triage.design import POINT_IN_TIME, RUNGS, Design
from tapeline.triage.evaluation import evaluate
from tapeline.triage.ladder import survivorship
from tapeline.triage.proof import cut_dates, prove
from tapeline.warehouse.sql_files import SqlFile

SETTINGS = Triage()


@cache
def rung_scores(plant, stage):
    return evaluate(scored_dataset(leaky_market(plant), RUNGS[stage - 1].design, SETTINGS), SETTINGS)


def fall(plant, stage):
    upper, lower = (rung_scores(plant, s) for s in (stage, stage + 1))
    return average_precision(upper["material"], upper["score"]) - average_precision(lower["material"], lower["score"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("plant", "stage"), [("shared outcomes", 1), ("event-day moves", 2), ("survivors", 3), ("intraday news", 4)]
)
def test_each_planted_leak_lifts_its_own_rung(plant, stage):
    assert fall(plant, stage) > max(fall("nothing", stage), 0) + 0.15


@pytest.mark.slow
def test_with_no_signal_the_last_rung_scores_the_base_rate():
    rows = rung_scores("nothing", 5)
    assert average_precision(rows["material"], rows["score"]) == pytest.approx(rows["material"].mean(), abs=0.03)
    assert roc_auc(rows["material"], rows["score"]) == pytest.approx(0.5, abs=0.04)


@pytest.mark.slow
def test_a_true_signal_survives_the_last_rung():
    rows = rung_scores("signal", 5)
    assert average_precision(rows["material"], rows["score"]) > 0.9
    assert rung_scores("intraday news", 4)["is_impossible"].all()
    assert not rung_scores("intraday news", 5)["is_impossible"].any()


SMALL = Triage(least_training=150)


@pytest.fixture(scope="module")
def proven():
    inputs = leaky_market("intraday news", issuers=12)
    scores = evaluate(scored_dataset(inputs, POINT_IN_TIME, SMALL).where(pl.int_range(pl.len()) < 280), SMALL)
    [cut] = cut_dates(scores, [0.6])

    def proof(design=POINT_IN_TIME, sql=None, scores=scores):
        given = replace(inputs, sql_models=[SqlFile("mine", "", {}, ("events", "returns"), sql)] if sql else [])
        *_, row = prove(given, [cut], design, scores, SMALL)
        return row

    return proof, scores


def test_the_last_rung_passes_the_proof(proven):
    row = proven[0]()
    assert row["passed"] and row["changed_scores"] == 0 and row["decisions"] > 150


def test_the_proof_notices_a_changed_score(proven):
    proof, scores = proven
    row = proof(scores=scores.with_columns(pl.col("score") + 1e-12 * (pl.int_range(pl.len()) == 0)))
    assert not row["passed"] and row["changed_scores"] == 1


@pytest.mark.parametrize(
    ("design", "symptom"),
    [
        (Design(is_shuffled=True), "changed_training"),
        (Design(last_trailing_day=0), "changed_features"),
        (Design(is_todays_universe=True), "changed_filings"),
        (Design(entry="filing_date"), "changed_features"),
    ],
)
def test_each_leak_alone_fails_the_proof(proven, design, symptom):
    row = proven[0](design)
    assert not row["passed"] and row[symptom]


@pytest.mark.parametrize(
    "peek",
    [
        "SELECT accession, ret AS x FROM events e JOIN returns r ON r.security = e.security AND date = entry_date",
        "SELECT accession, count(*) OVER (PARTITION BY cik) AS x FROM events",
        "SELECT accession, size_bytes / avg(size_bytes) OVER () AS x FROM events",
        "SELECT accession, year(max(date)) AS x FROM events JOIN returns USING (security) GROUP BY 1",
    ],
    ids=["entry-day return", "count of all time", "scaled by the whole sample", "still listed"],
)
def test_a_sql_feature_that_peeks_is_named(proven, peek):
    assert proven[0](sql=peek)["changed_features"] == ["mine.x"]


def test_a_rare_flag_that_peeks_is_found_away_from_the_usual_cuts(proven):
    crash = """SELECT accession, EXISTS (FROM returns r WHERE r.security = e.security AND date = entry_date
        AND ret < -0.042) AS x FROM events e"""
    row = proven[0](sql=crash)
    assert row["changed_features"] == ["mine.x"] and row["cut_date"] != cut_dates(proven[1], [0.6])[0]


def test_a_reused_ticker_does_not_count_as_a_former_member():
    def frame(**columns):
        return pl.DataFrame(columns).with_columns(pl.col("^.*_date$").cast(pl.String).str.to_date())

    membership = frame(ticker=["STI", "KO"], start_date=["1996-01-02"] * 2, end_date=["2019-12-09", None])
    filings = {"accession": ["a", "b"], "ticker": ["KO", "STI"], "security": ["KO", "STI"]}
    is_tested, note = survivorship(frame(**filings, entry_date=["2015-01-05", "2024-03-01"]), membership)
    assert not is_tested and "cannot measure survivorship" in note and "0 of the 1 tickers" in note
    assert survivorship(frame(**filings, entry_date=["2015-01-05", "2018-03-01"]), membership)[0]
