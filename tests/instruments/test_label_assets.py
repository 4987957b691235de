from datetime import UTC, datetime
from pathlib import Path

import pytest

from projects import EARNINGS, make_project, query, submission, update
from tapeline.instruments.corpus import given_corpus
from tapeline.instruments.local_labels import local_votes
from tapeline.instruments.rubric import load_rubric
from tapeline.instruments.units import text_hash, unit_texts
from tapeline.students.linear import LocalModel
from tapeline.students.local import local_model
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.gold import CORRECTIONS

PADDING = "and this sentence runs on for more than the twenty words that it takes to make a paragraph of it."
BREACH = f"On March 3 we detected a ransomware attack on our network, {PADDING}"
STORMS = f"Hurricanes and floods made worse by Climate Change could damage our coastal plants, {PADDING}"
SHORT = "The Board oversees cybersecurity risk."


def item(code, title, *paragraphs):
    return f"<p><b>Item {code} {title}</b></p>" + "".join(f"<p>{text}</p>" for text in paragraphs)


def files(*bodies, form="8-K", start=1):
    return {
        f"filings/{n}.txt": submission(f"0000000001-24-{n:06d}", form=form, body=body)
        for n, body in enumerate(bodies, start)
    }


@pytest.fixture
def predicted(monkeypatch):
    """The texts that a local model is asked about."""
    seen, predict = [], LocalModel.predict
    monkeypatch.setattr(
        LocalModel, "predict", lambda self, texts, ciks=None: seen.extend(texts) or predict(self, texts, ciks)
    )
    return seen


@pytest.mark.slow
def test_each_rubric_reads_what_its_scope_names(tmp_path):
    annual = (
        item("1A.", "Risk Factors", STORMS, f"We sell hydrocarbons to a few customers, {PADDING}")
        + item("1C.", "Cybersecurity", SHORT)
        + item("2.", "Properties", f"Our carbon plant is leased, {PADDING}")
    )
    others = [item("8.01", "Other Events", text) for text in (BREACH, f"The Board declared a dividend, {PADDING}")]
    climate = (Path(__file__).parents[2] / "docs" / "climate_risk.toml").read_text()
    project = make_project(
        tmp_path,
        '[inputs]\nfilings = "filings"\n[labelling]\nrubrics = ["event_type", "cyber", "climate.toml"]',
        files(*others) | files(annual, form="10-K", start=3) | {"climate.toml": climate},
    )
    update(project, "study_labels")
    assert query(project.home, "FROM labels ANTI JOIN study_labels USING (rubric, unit_id, dimension)").is_empty()
    units = query(project.home, "FROM label_units ORDER BY accession")

    def texts(name, path=None):
        mine = units.filter(rubric=name)
        found = mine.join(unit_texts(project.warehouse, load_rubric(path or name), mine["unit_id"]), on="unit_id")
        assert list(map(text_hash, found["text"])) == found["text_hash"].to_list()
        return found.sort("accession")["text"].to_list()

    assert texts("cyber") == [BREACH, SHORT]
    assert texts("climate_risk", tmp_path / "climate.toml") == [STORMS]
    assert texts("event_type") == [BREACH, f"The Board declared a dividend, {PADDING}"]
    labels = dict(query(project.home, "SELECT dimension, list(label ORDER BY accession) FROM labels GROUP BY 1").rows())
    assert (labels["risk"], labels["category"]) == (["physical"], ["incident_disclosure", "board_governance"])


@pytest.mark.slow
def test_only_new_text_is_labelled_and_a_correction_holds_while_its_text_does(tmp_path, predicted):
    settings = '[inputs]\nfilings = "filings"\n[labelling]\nrubrics = "event_type"'
    project = make_project(tmp_path, settings, files(EARNINGS, EARNINGS))
    update(project, "labels")
    assert (len(predicted), update(project, "labels")) == (1, [])

    units = query(project.home, "SELECT rubric, unit_id, text_hash FROM label_units ORDER BY unit_id").to_dicts()
    said = [(units[0], "agreement"), (units[0], "other"), (units[1], "a label that the rubric has dropped")]
    rows = [
        unit | {"dimension": "event_type", "label": label, "corrected_at": datetime(2025, 1, day, tzinfo=UTC)}
        for day, (unit, label) in enumerate(said, 1)
    ]
    with project.warehouse.transaction() as transaction:
        transaction.append(CORRECTIONS, CORRECTIONS.frame(rows))

    def labels():
        update(project, "labels")
        return query(project.home, "SELECT label, agreement FROM labels ORDER BY unit_id").rows()

    assert labels() == [("other", "corrected"), ("earnings", "single")]
    resignation = item(
        "5.02", "Departure of Directors or Certain Officers", f"Our Chief Financial Officer resigned, {PADDING}"
    )
    make_project(tmp_path, settings, files(resignation))
    (tmp_path / "filings" / "2.txt").unlink()
    assert (labels(), len(predicted)) == ([("executive_change", "single")], 2)


def test_a_training_issuers_text_is_labelled_by_the_model_that_never_saw_it(tmp_path):
    rubric = load_rubric("event_type")
    model = local_model(rubric)
    ciks, texts = [min(model.folds), None], ["The company will hold a meeting about its results."] * 2
    expected = model.predict(texts, ciks)["event_type"].probabilities.max(axis=1)
    assert expected[0] != pytest.approx(expected[1], abs=1e-5)
    for _ in ("predicted", "stored"):
        votes = local_votes(Warehouse(tmp_path), rubric, model, given_corpus(texts, ciks)).sort("unit_id")
        assert votes["confidence"].to_list() == pytest.approx(expected, abs=1e-6)
