import shutil

import polars as pl
import pytest

from projects import query, update
from shared_data import DATA, SHARED, needs_data
from tapeline.project import open_project
from tapeline.triage.audit import compare, resolved

pytestmark = [pytest.mark.slow, needs_data]


def test_the_ranking_beats_the_reference_recipe_on_its_own_events(real_home):
    recipe = pl.read_parquet(DATA / "expected" / "seed_recipe_scores.parquet")
    both = recipe.join(query(real_home, "FROM ranking_scores"), on="accession", suffix="_ours")
    assert len(both) >= 0.9 * len(recipe)
    assert (both["entry_date"] == both["entry_date_ours"]).all()
    assert both["material"].eq_missing(both["material_ours"]).mean() >= 0.99
    found = compare(resolved(both), {"recipe": "score", "ours": "score_ours"}, 2000)
    [ours] = [row for row in found if (row["name"], row["metric"]) == ("ours", "average_precision")]
    assert ours["value"] >= 0.462 and ours["difference"] >= 0.04 and ours["difference_low"] > 0


def test_only_the_last_rung_is_free_of_hindsight(real_home):
    ladder = query(
        real_home,
        """SELECT stage, impossible_entries > 0, is_tested, bool_and(passed)
           FROM leakage_ladder JOIN lookahead_proof USING (stage) GROUP BY ALL ORDER BY stage""",
    )
    assert ladder.rows() == [(stage, stage < 5, stage != 4, stage == 5) for stage in range(1, 6)]


def test_the_sp_500_file_shows_that_the_sample_is_of_survivors(real_home, tmp_path):
    home = shutil.copytree(real_home, tmp_path / "home", ignore=shutil.ignore_patterns("dagster"))
    spells = {"membership": str(DATA / "market" / "reference" / "sp500_ticker_start_end.csv")}
    update(open_project(home, SHARED / "real-study.toml", {"inputs": spells}), "leakage_ladder")
    is_tested, note = query(home, "SELECT is_tested, note FROM leakage_ladder WHERE stage = 4").row(0)
    assert not is_tested and "survivor-heavy sample cannot measure survivorship" in note
    # The file's STI is SunTrust. The issuer that has the ticker now was never a member.
    sti = query(home, "FROM events LEFT JOIN ladder_5_point_in_time_entry USING (accession) WHERE ticker = 'STI'")
    assert len(sti) and sti["score"].is_null().all()
