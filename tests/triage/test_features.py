from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from triage.triage_homes import changed

from tapeline.errors import TapelineError
from tapeline.settings.triage import Triage
from tapeline.simulation.leaks import leaky_market
from tapeline.triage.dataset import scored_dataset
from tapeline.triage.design import POINT_IN_TIME
from tapeline.triage.inputs import sql_models
from tapeline.triage.sample import build_sample

MARKET = leaky_market("signal", issuers=2)
OWN = MARKET["events"].filter(security="S000").sort("entry_date")


def features(inputs=MARKET, **settings):
    dataset = scored_dataset(inputs, POINT_IN_TIME, Triage(**settings))
    return dataset.events.with_columns(pl.Series(f"f:{name}", f.values) for name, f in dataset.features.items())


def of(rows, number):
    return rows.row(by_predicate=pl.col("accession") == OWN["accession"][number], named=True)


def test_the_label_is_the_market_models_two_day_move():
    bars = MARKET["returns"].filter(security="S000")
    stock, market = bars["ret"].to_numpy(), MARKET["market_returns"]["ret"].to_numpy()
    row = of(features(), 9)
    day = bars["date"].search_sorted(row["entry_date"])
    line, (squares, *_) = np.polyfit(market[day - 140 : day - 20], stock[day - 140 : day - 20], 1, full=True)[:2]
    car = (stock - np.polyval(line, market))[day : day + 2].sum()
    assert row["z"] == pytest.approx(car / np.sqrt(2 * squares / 118))
    assert row["resolved_date"] == bars["date"][day + 1]


@pytest.mark.parametrize(("days_later", "counted"), [(0, 0), (1, 0), (2, 1)])
def test_history_holds_only_outcomes_that_have_ended(days_later, counted):
    calendar = MARKET["trading_days"]
    later = calendar.row(calendar["date"].search_sorted(OWN["entry_date"][0]) + days_later, named=True)
    second = OWN[1].with_columns(
        entry_date=later["date"], filing_date=later["date"], public_at=later["open_at"] - timedelta(hours=1)
    )
    rows = features(changed(MARKET, events=pl.concat([OWN[0], second])))
    assert of(rows, 1)["f:past_count_any"] == counted
    expected = (min(abs(of(rows, 0)["z"]), 6) * counted + 0.8) / (counted + 1)
    assert of(rows, 1)["f:past_reaction_any"] == pytest.approx(expected)


@pytest.mark.parametrize("fate", ["delisted", "bad print"])
def test_what_follows_entry_never_decides_whether_a_filing_is_scored(fate):
    entry, bars = OWN["entry_date"][20], MARKET["returns"]
    misprinted = bars.with_columns(ret=pl.when(date=entry).then(99).otherwise("ret"))
    row = of(
        features(changed(MARKET, returns=bars.filter(pl.col("date") < entry) if fate == "delisted" else misprinted)), 20
    )
    assert row["material"] is None and row["f:residual_1"] == of(features(), 20)["f:residual_1"]


def test_a_later_dividend_or_split_changes_no_feature():
    """Vendors rescale all earlier rows, which the look-ahead proof cannot see."""
    rescaled = MARKET["returns"].with_columns(pl.col("dollar_volume") * 0.6, pl.col("volume") * 4)
    assert_frame_equal(features(changed(MARKET, returns=rescaled)), features())


def test_a_filing_that_is_left_out_has_its_reason():
    inputs = changed(MARKET, returns=MARKET["returns"].filter(pl.col("date") > date(2019, 1, 1)))
    assert set(build_sample(inputs, POINT_IN_TIME, Triage()).events["left_out"]) == {
        None,
        "not in the index",
        "no price in the five days before entry",
        "under 60 days to estimate the market model",
    }


def test_novelty_is_against_earlier_filings_and_a_filing_without_text_is_kept():
    texts = ["alpha beta gamma delta", "Delta, gamma, beta; ALPHA.", "alpha beta omega sigma"]
    sections = pl.DataFrame({"accession": OWN["accession"][:3], "item": "8.01", "words": [4, 4, 8], "text": texts})
    rows = [of(features(changed(MARKET, sections=sections)), number) for number in range(4)]
    assert [row["f:novelty"] for row in rows] == pytest.approx([np.nan, 0, 0.5, np.nan], nan_ok=True)
    assert rows[2]["f:relative_words"] == 2


@pytest.mark.parametrize(
    ("settings", "used"),
    [
        ({}, [False, False]),
        ({"trained_through": dict.fromkeys(["tone", "embeddings"], OWN["filing_date"][0])}, [False, True]),
        ({"allow_model_hindsight": True}, [True, True]),
    ],
)
def test_a_models_features_start_after_its_training_data(settings, used):
    filings = OWN.select("accession").head(2)
    inputs = changed(
        MARKET,
        study_labels=filings.with_columns(rubric=pl.lit("tone"), dimension=pl.lit("tone"), label=pl.lit("dark")),
        filing_embeddings=filings.with_columns(vector=pl.Series([[1.0, 0.0], [0.6, 0.8]])),
    )
    rows = [of(features(inputs, **settings), number) for number in range(2)]
    assert [row["f:label:tone.tone=dark"] == 1 for row in rows] == used
    assert [not np.isnan(row["f:embedding_1"]) for row in rows] == used
    assert rows[1]["f:embedding_novelty"] == pytest.approx(0.4 if used[1] else np.nan, nan_ok=True)


def with_sql(folder, text):
    (folder / "mine.sql").write_text(text)
    return features(replace(MARKET, sql_models=sql_models(Triage(sql_features=[folder]))))


def test_a_sql_feature_joins_by_accession(tmp_path):
    rows = with_sql(tmp_path, "SELECT accession AS Accession, cik * 1.5 AS x, cik > 1 AS y FROM {{ ref('events') }};")
    assert (rows["f:mine.x"] == rows["cik"] * 1.5).all() and (rows["f:mine.y"] == rows["cik"] - 1).all()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("SELECT accession, close FROM {{ ref('prices') }}", "cannot read 'prices'"),
        ("SELECT accession, cik FROM events", "named like {{ ref"),
        ("SELECT accession, company FROM {{ ref('events') }}", "company is String"),
        ("SELECT cik, 1 FROM {{ ref('events') }}", "must select accession"),
        ("SELECT 'a' AS accession, cik FROM {{ ref('events') }}", "more than one row for a"),
        ("SELECT accession, nothing_such FROM {{ ref('events') }}", "nothing_such"),
        ("FROM read_csv('FOLDER/own.csv')", "disabled"),
        ("SELEC 1", "syntax error"),
        ("", "one SELECT"),
    ],
)
def test_a_faulty_sql_feature_is_one_line_that_names_the_file(tmp_path, text, cause):
    (tmp_path / "own.csv").write_text("accession,x\na,1\n")
    with pytest.raises(TapelineError, match=r"mine\.sql") as raised:
        with_sql(tmp_path, text.replace("FOLDER", str(tmp_path)))
    assert cause in str(raised.value) and "\n" not in str(raised.value)


def test_a_sql_feature_that_reads_labels_is_held_to_the_same_fence(tmp_path):
    sql = "SELECT accession, 1 AS x FROM {{ ref('events') }} ANTI JOIN {{ ref('study_labels') }} USING (accession)"
    assert with_sql(tmp_path, sql)["f:mine.x"].is_nan().all()
