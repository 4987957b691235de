"""Drawn sets, review and probes, through the library."""

import polars as pl
import pytest
from llm.conftest import server  # noqa: F401
from llm.test_commands import toml
from validation.reports import CLASSES, accession, fill, number_in, one, reports, resettled, status, truth

from projects import query, update
from tapeline.errors import TapelineError
from tapeline.instruments.rubric import load_rubric
from tapeline.validation import coding, review
from tapeline.validation.sheets import write_sheets
from tapeline.validation.trial import trial

pytestmark = pytest.mark.slow

RUBRIC = load_rubric("event_type")


def draw(project, size=120, name="main"):
    update(project, "filings", "gold_labels")
    return coding.draw(project.warehouse, RUBRIC, name, size, ["event_type"], "root", 0.5, None)


def filled(project, name, sheet, label_of=truth):
    path = write_sheets({name: sheet}, RUBRIC, project.home.parent, "csv")[0]
    fill(path, label_of)
    return path


def code(project, coder, label_of=truth, source="person", file=None):
    path = filled(project, file or coder, coding.coding_sheet(project.warehouse, RUBRIC, "main", coder), label_of)
    return coding.import_sheets(project.warehouse, RUBRIC, [path], None, source)


def wrong(n):
    return CLASSES[(n + 1) % 4]


def test_a_test_split_stays_sealed_and_retiring_it_lifts_no_block(tmp_path):
    project = reports(tmp_path, 120)
    draw(project)
    with pytest.raises(TapelineError, match="already has a gold set 'main'"):
        draw(project)
    assert code(project, "a", lambda n: wrong(n) if n % 5 else None, "model") == 96
    update(project, "gold_labels")
    with pytest.raises(TapelineError, match="it takes 95%"):
        trial(project, RUBRIC, "main")
    assert code(project, "a", wrong, "model", file="again") == 24

    update(project, "label_status")
    assert one(project, "SELECT count(*) FROM reference_metrics WHERE reference = 'main' AND split = 'test'") == 0
    assert "The test split of main is sealed" in status(project)[1]
    [verdict] = trial(project, RUBRIC, "main").verdicts
    assert verdict["outcome"] == "missed" and "model-labelled" in verdict["summary"]
    coding.retire(project.warehouse, RUBRIC, "main")
    update(project, "label_status")
    assert (status(project)[0], one(project, "SELECT count(*) FROM gold_labels")) == ("failed", 0)


def test_sheets_are_imported_all_or_none(tmp_path):
    project = reports(tmp_path, 30)
    draw(project, 20)
    sheet = coding.coding_sheet(project.warehouse, RUBRIC, "main", "a")
    good, copied = filled(project, "good", sheet), filled(project, "copied", sheet, wrong)
    foreign = filled(project, "foreign", sheet.with_columns(pl.col("item_code") + "0"))
    for other, message in [(foreign, "is not in any gold set"), (copied, "both name the coder a")]:
        with pytest.raises(TapelineError, match=message):
            coding.import_sheets(project.warehouse, RUBRIC, [good, other], None, "person")
    assert one(project, "SELECT count(*) FROM gold_codings") == 0
    assert coding.import_sheets(project.warehouse, RUBRIC, [good], None, "person") == 20
    assert coding.import_sheets(project.warehouse, RUBRIC, [copied], "b", "person") == 20
    code(project, "c")
    update(project, "coder_agreement")
    agreed = dict(query(project.home, "SELECT coders, value FROM coder_agreement WHERE metric = 'agreement'").rows())
    assert agreed == pytest.approx({"a and b": 0, "a and c": 1, "b and c": 0, "all": 1 / 3})


def test_corrections_override_labels_and_never_touch_a_test_split_or_a_score(tmp_path):
    project = reports(tmp_path, 60)
    update(project, "label_status")
    before = query(project.home, "FROM gold_metrics ORDER BY ALL")
    early = review.review_sheet(project.warehouse, RUBRIC, "r", 1.01, 100)
    assert len(early) == 60 and early["theme"].n_unique() == 4
    tested = set(draw(project, 30).filter(split="test")["unit_id"])
    queue = review.review_sheet(project.warehouse, RUBRIC, "r", 1.01, 100)
    assert {accession(number_in(text)) for text in queue["passage"]} == {accession(n) for n in range(60)} - tested

    path = filled(project, "early", early, wrong)
    assert review.import_corrections(project.warehouse, RUBRIC, path, None, "person") == (60 - len(tested), len(tested))
    assert review.import_corrections(project.warehouse, RUBRIC, path, None, "person")[0] == 0
    update(project, "study_labels")
    labels = dict(query(project.home, "SELECT unit_id, label FROM study_labels").rows())
    assert labels == {accession(n): truth(n) if accession(n) in tested else wrong(n) for n in range(60)}
    assert query(project.home, "FROM gold_metrics ORDER BY ALL").equals(before)
    assert review.review_sheet(project.warehouse, RUBRIC, "r", 1.01, 100).is_empty()


def test_llm_probes_cutoffs_and_disputes(tmp_path, server):  # noqa: F811
    def labels(asked):
        n = number_in(asked.text)
        recalls_the_company = n % 4 == 0 and "Quillon" not in asked.text
        is_wrong = recalls_the_company or (asked.vendor, n) == ("gemini", 3) or (asked.vendor == "openai" and n < 12)
        return {"event_type": wrong(n) if is_wrong else truth(n)}

    server.labels = labels
    seats = [
        server.annotator("anthropic", batch=False, training_cutoff="2024-01-11"),
        server.annotator("gemini", batch=False),
    ]
    llms = f"[labelling]\nbudget_usd = 20\nannotators = {toml(seats)}\n"
    project = reports(tmp_path, 24, llms)
    drawn = draw(project, 8)
    assert not server.asked
    code(project, "a")
    update(project, "gold_labels")
    trial(project, RUBRIC)
    assert len(server.asked) == 2 * len(drawn.filter(split="development"))
    coding.retire(project.warehouse, RUBRIC, "main")
    update(project, "probe_agreement")
    assert len(server.asked) == 2 * 24  # no unit was paid for twice, and no probe ran unasked
    [doubt] = review.review_sheet(project.warehouse, RUBRIC, "r", 0, 10)["in_doubt"]
    assert doubt == "event_type: earnings or other (disputed)"

    other = f"other_vendor = {toml(server.annotator('openai', batch=False))}\n"
    project = resettled(tmp_path, llms + other + '[gold]\nllm_probes = ["masked", "repeat"]\n')
    update(project)
    same = dict(query(project.home, "SELECT probe, value FROM probe_agreement WHERE metric = 'agreement'").rows())
    assert same == pytest.approx({"repeat": 1, "masked": 17 / 23, "other_vendor": 12 / 23})
    assert len(server.asked) == 7 * 24
    assert one(project, "SELECT count(*) FROM labels") == 23
    parts = (
        "SELECT units FROM reference_metrics WHERE breakdown = 'cutoff' AND part LIKE 'anthropic%' AND metric = 'kappa'"
    )
    assert query(project.home, f"{parts} ORDER BY part")["units"].to_list() == [10, 14]
    page = (project.home / "report" / "validation.html").read_text(encoding="utf-8")
    assert "10 of 24 units were filed before the training cutoff" in page and "by annotator" in page
