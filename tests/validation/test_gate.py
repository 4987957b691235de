"""The graph from gold files to study_labels: the headline, blocking, looks and freezes."""

import polars as pl
import pytest
from validation.reports import CLASSES, accession, one, reports, resettled, status, tapeline, truth

from projects import query, update
from shared_data import needs_data
from tapeline.instruments.rubric import BUILT_IN

pytestmark = pytest.mark.slow

HEADLINE = """SELECT value, ci_low, ci_high, reference FROM gold_metrics
              WHERE rubric = 'event_type' AND dimension = 'event_type' AND metric = '{}'"""
GOLD = '[gold]\nfiles = "gold.csv"\n'
LOOKS = "SELECT count(*) FROM test_looks"


def gold_file(numbers, label_of=truth, chance=1.0):
    rows = (f"event_type,{accession(n)},event_type,{label_of(n)},person,{chance}\n" for n in numbers)
    return {"gold.csv": "rubric,unit_id,dimension,label,source,inclusion_probability\n" + "".join(rows)}


def half_wrong(n):
    return truth(n) if n < 40 else CLASSES[(n + 1) % 4]


def test_ten_filings_run_and_are_marked_not_validated(tmp_path):
    project = reports(tmp_path, 10)
    done = tapeline("run", "--config", project.config, "--home", project.home)
    assert done.exit_code == 0, done.stderr
    assert status(project)[0] == "not_validated"
    assert one(project, "SELECT count(*), min(status), max(status) FROM study_labels") == (10, *["not_validated"] * 2)
    overview = project.report.read_text(encoding="utf-8")
    assert "too few to validate" in overview and "own item numbers" in overview


def test_a_miss_blocks_and_only_a_pass_lifts_it(tmp_path):
    project = reports(tmp_path, 80)
    update(project, "study_labels")
    wilson = 80 / (80 + 1.96**2)  # the lower bound of 80 agreements in 80
    assert one(project, HEADLINE.format("macro_f1")) == (1, pytest.approx(wilson, abs=1e-4), 1, "filer_items")
    assert status(project)[0] == "validated" and "gold" not in status(project)[1]

    project = resettled(tmp_path, GOLD, gold_file(range(80), half_wrong))
    done = tapeline("run", "--config", project.config, "--home", project.home)
    assert done.exit_code == 0 and "kept out of the studies" in done.stderr, done.stderr
    assert one(project, HEADLINE.format("kappa"))[::3] == (pytest.approx(1 / 3), "gold.csv")
    assert (status(project)[0], one(project, "SELECT count(*) FROM study_labels")) == ("failed", 0)
    assert "Blocked from the studies" in project.report.read_text(encoding="utf-8")
    assert one(project, LOOKS) == 2

    project = resettled(tmp_path, "")
    update(project, "study_labels")
    assert (status(project)[0], one(project, "SELECT count(*) FROM study_labels")) == ("failed", 0)

    project = resettled(tmp_path, GOLD, gold_file(range(80)))
    update(project, "study_labels")
    assert (status(project)[0], one(project, "SELECT count(*) FROM study_labels")) == ("validated", 80)
    assert "missed the pass mark: 1" in status(project)[1]

    project = resettled(tmp_path, GOLD, gold_file(reversed(range(80))))
    assert update(project, "study_labels") == ["gold_labels"]
    with project.warehouse.transaction() as transaction:  # as after an upgrade, when every asset runs again
        transaction.execute("DELETE FROM meta.stamps")
    assert "gold_metrics" in update(project, "study_labels")
    assert one(project, LOOKS) == 3


def test_a_version_that_follows_returns_is_marked_and_old_labels_stay_out(tmp_path):
    rubric = (BUILT_IN / "event_type.toml").read_text(encoding="utf-8")
    own = '[labelling]\nrubrics = "event_type.toml"\n'
    reports(tmp_path, 12)

    def reword(word):
        return resettled(tmp_path, own, {"event_type.toml": rubric.replace("does this report", word)})

    update(reword("first"), "label_status")
    project = reword("second")
    update(project, "study_labels")
    assert "revised" not in status(project)[1]
    assert one(project, "SELECT count(*) FROM freezes WHERE cause = 'returns'") == 1

    project = reword("third")
    update(project, "study_labels", years=[2023])  # the filings are of 2024, and keep the second version's labels
    assert one(project, "SELECT (SELECT count(*) FROM labels), (SELECT count(*) FROM study_labels)") == (12, 0)
    update(project)
    assert "revised after seeing returns" in status(project)[1]
    versions = pl.read_csv(project.home / "report" / "tables" / "versions_event_type.csv")
    assert versions["is_revised"].to_list() == [False, False, True]


def test_a_file_is_a_probability_sample_only_if_its_chances_fit_the_units(tmp_path):
    reports(tmp_path, 80)
    for chance, framed in [(0.5, 80), (0.95, 0), ("", 0)]:
        project = resettled(tmp_path, GOLD, gold_file([*range(40), 999], chance=chance))
        update(project, "gold_labels")
        assert one(project, "SELECT count(*) FROM gold_frames") == framed
        assert one(project, "SELECT units, labelled FROM gold_sets") == (41, 40)


def test_the_demo_has_one_headline_from_its_gold_file(demo_home):
    for metric in ("macro_f1", "kappa"):
        [(value, low, high, reference)] = query(demo_home, HEADLINE.format(metric)).rows()
        assert low < value < high and reference == "gold.csv"


@needs_data
def test_the_real_headline_equals_scikit_learns(real_home):
    from sklearn.metrics import cohen_kappa_score, f1_score

    from tapeline.validation.filer_items import filer_class

    rows = query(real_home, "SELECT * FROM labels JOIN filings USING (accession) WHERE rubric = 'event_type'")
    pairs = rows.select("label", filer=filer_class(pl.col("items"), pl.col("filing_date"))).drop_nulls()
    both = pairs["filer"].to_list(), pairs["label"].to_list()
    for metric, expected in {"macro_f1": f1_score(*both, average="macro"), "kappa": cohen_kappa_score(*both)}.items():
        [(value, low, high, reference)] = query(real_home, HEADLINE.format(metric)).rows()
        assert low < value < high and (value, reference) == (pytest.approx(expected), "filer_items")
