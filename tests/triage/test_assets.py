"""Triage's assets, pages and command, on a warehouse that holds a simulated market."""

import io
import shutil
import subprocess
import sys
from datetime import UTC, date, datetime

import numpy as np
import polars as pl
import pytest
from triage.triage_homes import changed, load, project_with, run_triage

from projects import command, make_project, query
from tapeline.assets import triage as triage_assets
from tapeline.errors import TapelineError
from tapeline.project import open_project
from tapeline.simulation.leaks import leaky_market
from tapeline.triage import pretrained
from tapeline.triage.dataset import scored_dataset
from tapeline.triage.design import POINT_IN_TIME
from tapeline.triage.inputs import read_inputs
from tapeline.triage.queue import SCORED
from tapeline.triage.stored import StoredModel
from tapeline.warehouse.tables.labels import LABELS
from tapeline.warehouse.tables.text import SECTIONS
from tapeline.warehouse.tables.validation import LABEL_STATUS

MARKET = leaky_market("signal", issuers=10)
TRAINED_TO = date(2021, 6, 1)


def until(day):
    return changed(
        MARKET,
        events=MARKET["events"].filter(pl.col("entry_date") < day),
        **{name: MARKET[name].filter(pl.col("date") < day) for name in ("returns", "market_returns")},
    )


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    project = project_with(tmp_path_factory.mktemp("trained"), until(TRAINED_TO))
    assert run_triage(project) is None
    assert run_triage(project, "report") is None
    return project


@pytest.fixture
def own_copy(trained, tmp_path):
    shutil.copytree(trained.home, tmp_path / "home")
    return open_project(tmp_path / "home")


@pytest.mark.slow
def test_every_8k_is_scored_or_has_a_reason(trained):
    counts = query(
        trained.home, "SELECT accession FROM ranking_scores UNION ALL SELECT accession FROM triage_exclusions"
    )
    assert sorted(counts["accession"]) == sorted(until(TRAINED_TO)["events"]["accession"])
    assert query(trained.home, "SELECT stage FROM leakage_ladder ORDER BY 1")["stage"].to_list() == [1, 2, 3, 4, 5]
    verdicts = query(trained.home, "SELECT bool_and(passed) AS ok FROM lookahead_proof GROUP BY stage ORDER BY stage")
    assert verdicts["ok"].to_list() == [False, False, False, True, True]  # every filing here precedes its open
    overview = trained.report.read_text()
    assert "Measured from the open instead" in overview and "The leakage ladder" in overview


@pytest.mark.slow
def test_the_queue_lists_a_day_in_order_with_reasons_and_links(trained):
    day = query(
        trained.home,
        "SELECT entry_date FROM ranking_scores GROUP BY 1 HAVING bool_or(is_earnings) ORDER BY count(*) DESC, 1",
    )[0, 0]
    done = command("queue", "--home", trained.home, "--date", day, "--format", "csv")
    rows = pl.read_csv(io.StringIO(done.stdout))
    assert len(rows) > 1 and rows["probability"].is_sorted(descending=True) and rows["simulated"].all()
    first = rows.row(0, named=True)
    assert first["items"] == "2.02,9.01" and first["reasons"]
    cik, folder = int(first["accession"][:10]), first["accession"].replace("-", "")
    assert first["url"] == f"https://www.sec.gov/Archives/edgar/data/{cik}/{folder}/{first['accession']}-index.htm"
    assert "(simulated data)" in command("queue", "--home", trained.home).stdout
    missing = command("queue", "--home", trained.home, "--date", "2030-01-01")
    assert missing.returncode == 1 and "the nearest day with one is 2021-05" in missing.stderr


@pytest.mark.slow
def test_live_scores_equal_the_evaluations_features_and_are_never_rewritten(own_copy, monkeypatch):
    class Clock(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime(2021, 8, 2, 14, tzinfo=UTC)  # half an hour after that day's open

    monkeypatch.setattr(triage_assets, "datetime", Clock)
    earlier = query(own_copy.home, "FROM live_scores")["accession"]
    one_issuer = (pl.col("entry_date") < TRAINED_TO) | (pl.col("security") == "S002")
    load(own_copy, changed(MARKET, events=MARKET["events"].filter(one_issuer)))
    run_triage(own_copy, "live_scores")
    live = query(own_copy.home, "FROM live_scores ORDER BY entry_date").filter(
        ~pl.col("accession").is_in(earlier.implode())
    )
    assert len(live) > 5 and (live["is_before_open"] == (live["entry_date"] > date(2021, 8, 2))).all()
    assert (live["prices_through"] < live["entry_date"]).all() and (live["trained_through"] < TRAINED_TO).all()

    model = StoredModel.from_json(query(own_copy.home, "SELECT model FROM triage_model").item())
    whole = scored_dataset(MARKET, POINT_IN_TIME, own_copy.settings.triage)
    same = whole.where(pl.col("accession").is_in(live["accession"].implode()))
    assert live["score"].to_numpy() == pytest.approx(model.ranker.predict(same.matrix(model.features)))

    load(own_copy, MARKET)
    assert run_triage(own_copy) is None
    assert query(own_copy.home, "SELECT trained_through FROM triage_model").item() > live["trained_through"][0]
    after = query(own_copy.home, "FROM live_scores ORDER BY entry_date")
    assert after.filter(pl.col("accession").is_in(live["accession"].implode())).equals(live)
    shown = own_copy.warehouse.read(SCORED).join(live.select("accession", "is_before_open"), on="accession")
    assert len(shown) == len(live)
    assert set(shown.select("is_before_open", "scored").rows()) == {(True, "live"), (False, "walk-forward")}
    run_triage(own_copy, "report")
    record = pl.read_csv(own_copy.home / "report" / "tables" / "live_track_record.csv")
    assert record["events"].item() == live["is_before_open"].sum()


@pytest.mark.slow
def test_a_new_filing_without_prices_is_scored_without_scikit_learn(own_copy):
    new = MARKET["events"].sort("entry_date").tail(1).with_columns(security=None, ticker=pl.lit("S000"))
    load(own_copy, changed(until(TRAINED_TO), events=pl.concat([until(TRAINED_TO)["events"], new])))
    script = """if True:
        import sys, pathlib
        from tapeline.assets.triage import live_scores
        from tapeline.graph.execute import run_node
        from tapeline.project import open_project
        run_node(live_scores, open_project(pathlib.Path(sys.argv[1])), None, None)
        assert not {"sklearn", "scipy"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script, own_copy.home], check=True)
    row = query(own_copy.home, "FROM live_scores").row(
        by_predicate=pl.col("accession") == new["accession"][0], named=True
    )
    assert row["caveat"] == "not linked to a security" and 0 < row["probability"] < 1 and row["volatility_low"] is None


@pytest.mark.slow
@pytest.mark.parametrize(("comparison", "is_published"), [(">", True), (">=", False)])
def test_scores_are_published_only_if_a_users_feature_passes_the_proof(tmp_path, comparison, is_published):
    sql = f"""SELECT accession, abs(ret) AS last_move FROM {{{{ ref('events') }}}} AS e
        ASOF JOIN {{{{ ref('returns') }}}} AS r ON e.security = r.security AND e.entry_date {comparison} r.date"""
    project = project_with(tmp_path, until(TRAINED_TO), 'sql_features = "features"', {"features/mine.sql": sql})
    failure = run_triage(project)
    assert query(project.home, "FROM ranking_scores").is_empty() != is_published
    if is_published:
        assert "your SQL" in query(project.home, "FROM feature_ablations")["name"]
    else:
        assert failure[0] == "last_rung_sees_no_future" and "mine.last_move" in failure[1][0]["changed_features"]


@pytest.mark.slow
@pytest.mark.parametrize("lacking", ["prices", "opens and volume", "times", "one class"])
def test_poor_inputs_give_a_report_that_says_why(tmp_path, lacking):
    inputs = until(date(2020, 9, 1))
    bars, events = inputs["returns"], inputs["events"]
    extras = ["volume", "overnight_ret", "high_low_range", "dollar_volume"]
    tables, triage, said = {
        "prices": ({"returns": bars.clear(), "events": events.head(10)}, "", "a first fold needs 250"),
        "opens and volume": ({"returns": bars.with_columns(**dict.fromkeys(extras))}, "", "The prices have no opens"),
        "times": (
            {"events": events.with_columns(public_at=None, entry_date=pl.col("entry_date").dt.add_business_days(1))},
            "",
            "no filing has an acceptance time",
        ),
        "one class": ({}, "material_sd = 50", "base rate of 0.000"),
    }[lacking]
    project = project_with(tmp_path, changed(inputs, **tables), triage)
    assert run_triage(project) is None
    run_triage(project, "report")
    assert said in (project.home / "report" / "triage.html").read_text()


def test_only_new_or_changed_texts_are_embedded(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(pretrained, "embed", lambda _, texts: asked.append(texts) or np.ones((len(texts), 3)))
    project = project_with(tmp_path, changed(MARKET, returns=MARKET["returns"].clear()), 'embedding_model = "any"')
    for texts in (["one", "two"], ["one", "changed"]):
        rows = [
            {"accession": accession, "item": "8.01", "position": 0, "label_text": text, "words": 1}
            for accession, text in zip(MARKET["events"]["accession"], texts, strict=False)
        ]
        project.warehouse.replace(SECTIONS, SECTIONS.frame(rows))
        assert run_triage(project, "filing_embeddings") is None
    assert asked == [["one", "two"], ["changed"]]
    assert query(project.home, "SELECT len(vector) FROM filing_embeddings").to_series().to_list() == [3, 3]


@pytest.mark.parametrize("sql", ["SELECT 1", "FROM {{ ref('study_labels') }}"])
def test_a_new_filing_has_its_labels_unless_they_are_blocked(tmp_path, sql):
    project = project_with(tmp_path, until(date(2019, 6, 1)), 'sql_features = "mine.sql"', {"mine.sql": sql})
    new = project.warehouse.read("SELECT accession, security FROM events LIMIT 1")
    keys = [{"rubric": "r", "dimension": name} for name in ("validated", "failed")]
    project.warehouse.replace(LABELS, LABELS.frame(key | {"accession": new["accession"][0]} for key in keys))
    project.warehouse.replace(LABEL_STATUS, LABEL_STATUS.frame(key | {"status": key["dimension"]} for key in keys))
    labels = read_inputs(project.warehouse, project.settings.triage, only=new)["study_labels"]
    assert labels["dimension"].to_list() == ["validated"]


def test_a_misspelt_source_of_features_is_an_error(tmp_path):
    project = make_project(tmp_path, "[triage]\ntrained_through = {event_typ = 2020-01-01}")
    with pytest.raises(TapelineError, match="did you mean 'event_type'"):
        run_triage(project, "ladder_1_naive")
