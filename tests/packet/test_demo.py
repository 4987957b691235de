"""The demo: the same tables from a second run, and a packet of every study."""

import re
import shutil

import polars as pl
import pytest
from packet.packets import change_table, cover_tracks, files_with, run_notebook, stata

from projects import command, query
from tapeline.packet.compare import compare_homes
from tapeline.packet.contents import LICENSED
from tapeline.packet.manifest import Digest, read_manifest
from tapeline.packet.verify import verify

pytestmark = pytest.mark.slow

WITHOUT_PRICES = {"labels", "gold_metrics", "reactions", "corrected_estimates", "cyber_tests", "leakage_ladder"}
WITH_PRICES = {"events", "cars", "study_events", "car_tests", "robustness_models"}
WITH_THE_REST = {"tone", "non_gaap_tone", "lawsuit_ladder", "accruals_recovery", "breach_outcomes", "gold_labels"}


@pytest.fixture(scope="module")
def exported(demo_home, tmp_path_factory):
    done = command("export", out := tmp_path_factory.mktemp("out") / "packet", "--home", demo_home)
    assert (done.returncode, done.stdout) == (0, f"{out}\n"), done.stderr
    return out


def test_a_second_run_from_nothing_gives_identical_tables(demo_home, tmp_path):
    done = command("demo", "--home", tmp_path / "again")
    assert done.returncode == 0, done.stderr
    assert list(map(str, compare_homes(demo_home, tmp_path / "again"))) == []


def test_licensed_inputs_are_only_named_by_hash(demo_home, exported):
    manifest, inputs = read_manifest(exported), demo_home / "simulated"
    assert manifest.withheld == list(LICENSED)
    assert manifest.inputs["inputs/prices/1/prices.parquet"] == Digest.of(inputs / "prices.parquet")
    assert not (exported / "inputs").exists()
    held = [
        "SELECT ret FROM returns WHERE ret <> 0",
        "SELECT ret FROM market_returns",
        "SELECT inverse_assets FROM discretionary_accruals WHERE reason IS NULL",
        "SELECT top_words FROM tone_categories WHERE contains(top_words, ',')",
        "SELECT name FROM breach_notices WHERE cik IS NULL",
    ]
    assert files_with(exported, *(str(query(demo_home, f"{sql} ORDER BY 1 LIMIT 1").item()) for sql in held)) == set()
    assert pl.read_parquet(exported / "tables" / "lawsuits.parquet")["outcome"].is_null().all()
    assert files_with(exported, str(demo_home)) == set()


def test_every_table_says_that_it_is_simulated(exported):
    for path in exported.glob("tables/*"):
        assert pl.read_parquet(path, columns=["simulated"])["simulated"].all(), path
    assert all(pl.read_csv(path, infer_schema=False)["simulated"].eq("true").all() for path in exported.glob("csv/*"))
    assert stata(exported, "reactions")["simulated"].all()
    assert all("(simulated data)}" in path.read_text() for path in exported.glob("latex/*"))


def test_the_notebook_runs_and_agrees(exported):
    printed = run_notebook(exported)
    assert "SIMULATED" in printed
    assert [int(count) > 1 for count in re.findall(r"(\d+) figures agree", printed)] == [True] * 3


def test_supplied_inputs_are_found_by_hash_and_recompute_their_tables(demo_home, exported, tmp_path):
    """Membership is kept back, or triage would be fitted a third time."""
    shutil.copytree(demo_home / "simulated", tmp_path / "mine", ignore=shutil.ignore_patterns("filings", "members*"))
    (tmp_path / "mine" / "prices.parquet").rename(tmp_path / "mine" / "renamed")
    done = verify(exported, [tmp_path / "mine"])
    assert done.faults == []
    assert {*done.recomputed} >= WITHOUT_PRICES | WITH_PRICES | WITH_THE_REST
    assert done.given["ladder_1_naive"] == "in need of the input files: membership"


def test_without_prices_a_changed_result_is_named_and_a_last_digit_is_not(exported, tmp_path):
    packet = shutil.copytree(exported, tmp_path / "packet")
    precision = pl.read_parquet(packet / "tables" / "leakage_ladder.parquet")["average_precision"]
    change_table(packet, "leakage_ladder", pl.col("stage") == 1, average_precision=precision[0] * (1 + 1e-12))
    change_table(packet, "leakage_ladder", pl.col("stage") == 5, average_precision=precision[4] + 1e-5)
    cover_tracks(packet)
    done = verify(packet)
    values = f"{precision[4] + 1e-5} in the packet, {precision[4]} in the recomputation"
    assert done.faults == [f"leakage_ladder [stage=5] average_precision: {values}"]
    assert {*done.recomputed} >= WITHOUT_PRICES and {*done.given} >= WITH_PRICES | WITH_THE_REST
