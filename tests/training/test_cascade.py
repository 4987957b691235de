"""A released student as the annotator, and in front of an LLM on a loopback server."""

import csv
import io

import polars as pl
import pytest
from llm.vendors import Vendors
from training.lessons import LEVELS, RUBRIC, SETTINGS, TOPICS, filings, labelled, labelled_project

from projects import command, make_project, query, update
from tapeline.errors import TapelineError
from tapeline.fiscal_years import all_years
from tapeline.instruments.labelling import label_texts
from tapeline.instruments.preview import dry_run
from tapeline.instruments.state import instruments_state
from tapeline.report.blocks import Notice
from tapeline.report.pages.students import PAGE
from tapeline.settings.labelling import Labelling
from tapeline.settings.students import Students
from tapeline.training.lesson import read_lesson
from tapeline.training.release import release_model
from tapeline.training.school import School
from tapeline.training.splits import issuer_split

pytestmark = pytest.mark.slow

EASY = labelled(60, seed=2)
HARD = EASY.head(12).with_columns(pl.col("text").str.replace_all(r"(?i)slightly|notably|severely", "somewhat"))


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teacher")
    files = {"risk.toml": RUBRIC, "labels.csv": labelled(400).write_csv()}
    project = make_project(folder, SETTINGS + '[students]\nrubric = "risk"\nlabels = "labels.csv"\n', files)
    release_model(
        School(project.warehouse, project.settings).train(project.settings.students.rows["linear"]), folder / "out"
    )
    return folder / "out"


def truth(asked):
    text = asked.text.lower()
    return {
        "topic": next(topic for topic, words in TOPICS.items() if any(word in text for word in words)),
        "level": next((level for level, word in LEVELS.items() if word in text), "middle"),
    }


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with Vendors() as vendors:
        vendors.labels = truth
        yield vendors


def in_use(folder, released, server=None, keys=""):
    if server:
        table = ", ".join(f"{key} = {value!r}" for key, value in server.annotator("local").items())
        keys += f"\nannotators = [{{{table}}}]"
    settings = f'[inputs]\nfilings = "filings"\n[students]\nrubric = "risk"\n{SETTINGS}students = "{released}"\n{keys}'
    return make_project(folder, settings, {"risk.toml": RUBRIC, **filings(pl.concat([EASY, HARD]))})


def sources(project):
    labels = (
        "SELECT text, source, label FROM labels JOIN paragraphs ON unit_id = paragraph_id WHERE dimension = 'level'"
    )
    return query(project.home, labels).with_columns(by_student=pl.col("source").str.starts_with("student-linear-"))


def test_without_llms_the_student_labels_everything_and_teaches_nobody(tmp_path, released):
    project = in_use(tmp_path, released)
    update(project, "labels")
    labels = sources(project)
    assert len(labels) == 72 and labels["by_student"].all()
    assert EASY.join(labels, on="text").select((pl.col("level") == pl.col("label")).sum()).item() == 60
    with pytest.raises(TapelineError, match="no labelled text"):
        read_lesson(project.warehouse, project.settings)


def test_gold_test_items_of_issuers_that_the_student_learnt_from_do_not_count(tmp_path, released):
    update(project := in_use(tmp_path, released), "label_units")
    units = query(project.home, "SELECT unit_id, text FROM label_units JOIN paragraphs ON unit_id = paragraph_id")
    gold = EASY.join(units, on="text")
    table = gold.select("unit_id", rubric=pl.lit("risk"), dimension=pl.lit("topic"), label="topic")
    table.write_csv(tmp_path / "gold.csv")
    update(in_use(tmp_path, released, keys='[gold]\nfiles = "gold.csv"'), "gold_metrics")
    new = sum(issuer_split(str(cik), Students()) == "test" for cik in gold["cik"])
    [verdict] = query(project.home, "FROM reference_verdicts").to_dicts()
    assert 0 < verdict["units"] == new < 50 and f"their text or issuer: {60 - new}." in verdict["caveats"]


def test_the_llm_gets_the_hard_texts_and_an_audit_sample(tmp_path, released, server, rubric):
    project = in_use(tmp_path, released, server, "cascade = 0.95\naudit_share = 0.2")
    update(project, "label_units")
    planned = dry_run(project, rubric, list(all_years()), pilot=None, direct=False, retry=False)
    update(project, "labels", "cascade_audit")
    labels = sources(project)
    asked = set(labels.filter(~pl.col("by_student"))["text"])
    assert len(labels) == 72 and len(asked & set(HARD["text"])) >= 9 and len(asked & set(EASY["text"])) < 20
    assert server.steps["call"] == len(asked) and f"leaves {len(asked)} of those texts" in planned
    [audit] = query(project.home, "FROM cascade_audit").to_dicts()
    assert (audit["kept"], audit["agreement"]) == (72 - len(asked), 1) and 5 < audit["audited"] <= len(asked) - 9
    assert set(read_lesson(project.warehouse, project.settings).texts["text"]) == asked
    probe = label_texts(project.home, project.settings.labelling, rubric, labels["text"].to_list(), variant="repeat")
    assert probe.labels.filter(dimension="level")["source"].to_list() == labels["source"].to_list()


def test_paid_answers_outlast_a_cascade_and_a_failed_audit_is_a_headline(tmp_path, released, server):
    server.labels = lambda asked: truth(asked) | {"level": "high"}
    update(in_use(tmp_path, released, server), "labels")
    project = in_use(tmp_path, released, server, "cascade = 0.95\naudit_share = 0.5")
    assert "annotate" in update(project, "labels", "cascade_audit")
    assert server.steps["call"] == 72 and not sources(project)["by_student"].any()
    [notice] = [block for block in PAGE.blocks(project.warehouse, project.settings) if isinstance(block, Notice)]
    assert notice.headline and "short of the stated 95.0%" in notice.text


def test_a_student_that_cannot_serve_is_refused_before_any_call(released, server):
    keys = {
        "rubrics": str(released.parent / "risk.toml"),
        "annotators": server.annotator("local"),
        "students": released,
    }
    causes = {
        "no threshold gives 99.9%": {"cascade": 0.999},
        "training may replace it": {"students": released.parent / "home/students/risk/linear"},
        "rubrics does not list": {"rubrics": "cyber"},
        "two students of risk": {"students": [released, released]},
        "not a student's folder": {"students": released.parent},
    }
    for cause, changes in causes.items():
        with pytest.raises(TapelineError, match=cause):
            instruments_state(Labelling(**keys | changes))


def test_a_student_of_the_local_model_cannot_stand_in_for_llms(tmp_path, server):
    project = labelled_project(tmp_path, '[students]\nrubric = "risk"\n')
    student = School(project.warehouse, project.settings).train(project.settings.students.rows["linear"])
    release_model(student, tmp_path / "out")
    with pytest.raises(TapelineError, match="learnt from the local model"):
        instruments_state(in_use(tmp_path, tmp_path / "out", server, "cascade = 0.9").settings.labelling)


def test_classify_takes_a_student_by_name_or_folder(tmp_path, released):
    EASY.with_row_index("id").write_csv(tmp_path / "texts.csv")
    rubric, home = released.parent / "risk.toml", released.parent / "home"
    for student in ("linear", released):
        done = command("classify", rubric, tmp_path / "texts.csv", "--student", student, "--home", home)
        assert [row["level"] for row in csv.DictReader(io.StringIO(done.stdout))] == EASY["level"].to_list()
    wrong = command("classify", "cyber", tmp_path / "texts.csv", "--student", released)
    assert wrong.returncode == 1 and "learnt the rubric 'risk', not 'cyber'" in wrong.stderr
