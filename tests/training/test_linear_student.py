"""Training, the assets, the page and the release, with the student that needs no extra."""

import csv
import io
import subprocess
import sys

import polars as pl
import pytest
from training.lessons import RUBRIC, SETTINGS, labelled, labelled_project

from projects import command, make_project, query
from tapeline.errors import TapelineError
from tapeline.graph.nodes import all_nodes
from tapeline.graph.run import materialize
from tapeline.project import open_project
from tapeline.report.pages.students import PAGE
from tapeline.settings.root import Settings
from tapeline.training.lesson import pretraining_texts, read_lesson
from tapeline.training.release import release_dataset, release_model
from tapeline.training.school import School
from tapeline.training.splits import issuer_split
from tapeline.training.trained import TrainedStudent

FROM_FILE = '[students]\nrubric = "risk"\nlabels = "labels.csv"\n'


def from_file(folder, table):
    project = make_project(folder, SETTINGS + FROM_FILE, {"risk.toml": RUBRIC, "labels.csv": table})
    return School(project.warehouse, project.settings)


def linear(school):
    return school.train(school.settings.students.rows["linear"])


def test_a_student_learns_from_a_file_and_is_trained_again_only_when_that_changes(tmp_path, capsys):
    texts, new = labelled(300), labelled(50, seed=1)
    student = linear(from_file(tmp_path, texts.write_csv()))
    found = student.predict(new["text"].to_list())
    assert found["topic"].labels == new["topic"].to_list() and found["level"].labels == new["level"].to_list()

    capsys.readouterr()
    retyped = texts.select(
        Level=pl.col("level").str.to_uppercase(), CIK=pl.format("00{}", "cik"), Topic="topic", Text="text"
    )
    assert linear(from_file(tmp_path, "My labels\n\n" + retyped.write_csv(separator=";"))).name == student.name
    assert "Training" not in capsys.readouterr().err
    assert linear(from_file(tmp_path, texts.head(280).write_csv())).name != student.name
    assert len(query(tmp_path / "home", "FROM student_trainings")) == 2


def test_a_released_student_labels_alike_and_keeps_to_its_rubric(tmp_path, rubric):
    student, texts = linear(from_file(tmp_path, labelled(300).write_csv())), ["a storm", "a bond, severely"]
    release_model(student, tmp_path / "out")
    copy = TrainedStudent.load(tmp_path / "out").for_rubric(rubric)
    assert copy.name == student.name and (copy.logits(texts) == student.logits(texts)).all()
    card = (tmp_path / "out/README.md").read_text()
    assert card.startswith("---\n") and "| labels.csv | 600 |" in card and "| `topic` | macro_f1 | 1.000" in card
    assert r"Risk \| \<b\>" in card
    with pytest.raises(TapelineError, match="already holds"):
        release_model(student, tmp_path / "out")
    with pytest.raises(TapelineError, match="has changed"):
        copy.for_rubric(type(rubric)(**rubric.model_dump() | {"instructions": "Be strict."}))


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("text,topic,level\nA storm.,wether,low\n", "row 2: 'wether' is not a known topic; did you mean 'weather'"),
        ("text,topic\nA storm.,weather\n", "level"),
        ("text,topic,level\nA storm.,,\n", "has no labelled text"),
        ("text,topic,level\nA storm.,weather,low\n", "too little to learn topic"),
    ],
)
def test_a_table_that_cannot_teach_is_refused(tmp_path, table, cause):
    with pytest.raises(TapelineError, match=cause):
        linear(from_file(tmp_path, table))


def test_an_issuer_has_one_name_and_unknown_gold_items_stop_training(tmp_path):
    table = "text,cik,ticker,topic,level\nA storm.,7,ABC,weather,low\nA loan.,,abc,money,low\nA bond.,,xyz,money,low\n"
    assert from_file(tmp_path, table).lesson.texts["issuer"].to_list() == ["7", "7", "XYZ"]
    gold = {"gold.csv": "rubric,unit_id,dimension,label\nrisk,abc123,topic,money\n"}
    project = make_project(tmp_path, f'{SETTINGS}{FROM_FILE}[gold]\nfiles = "gold.csv"\n', gold)
    with pytest.raises(TapelineError, match="1 gold test items, such as abc123"):
        read_lesson(project.warehouse, project.settings)


def test_no_row_is_an_asset_by_default():
    assert not [node for node in all_nodes(Settings()) if node.name.startswith("trained_")]
    asked = [node.name for node in all_nodes(Settings(students={"train": "ensemble"}))]
    order = ["trained_modernbert_contrastive", "trained_ensemble", "student_scores", "report"]
    assert [name for name in asked if name in order] == order and "trained_deberta" in asked


@pytest.mark.slow
def test_nothing_of_a_gold_test_item_is_trained_on(tmp_path):
    texts = labelled(360)
    gold_cik, copier = [cik for cik in range(1, 61) if issuer_split(str(cik), Settings().students) == "train"][:2]
    item = texts.filter(cik=gold_cik)["text"][0]
    texts = pl.concat([texts, texts.filter(cik=copier).head(1).with_columns(text=pl.lit(f"Also {item}"))])
    project = labelled_project(tmp_path, '[students]\nrubric = "risk"\n', texts)
    assert item in read_lesson(project.warehouse, project.settings).training["text"]

    unit = project.warehouse.read("SELECT paragraph_id FROM paragraphs WHERE text = $item", item=item).item()
    gold = {"gold.csv": f"rubric,unit_id,dimension,label,split\nrisk,{unit},topic,money,test\n"}
    project = make_project(tmp_path, project.config.read_text() + '[gold]\nfiles = "gold.csv"\n', gold)
    lesson = read_lesson(project.warehouse, project.settings)
    prose = pretraining_texts(project.warehouse, project.settings, lesson, 10**6)
    assert set(prose) == set(lesson.split("train")["text"]) and len(prose) > 150
    banned = {*texts.filter(cik=gold_cik)["text"], f"Also {item}"}
    assert not banned & {*prose, *lesson.training["text"], *lesson.split("calibration")["text"]}
    assert 900 < len(" ".join(pretraining_texts(project.warehouse, project.settings, lesson, 1000)).split()) <= 1000

    release_dataset(project.warehouse, project.settings, tmp_path / "out")
    parts = {path.stem: pl.read_parquet(path) for path in (tmp_path / "out/data").iterdir()}
    assert sum(map(len, parts.values())) == 361 and item in parts["test"]["text"]
    assert not set(parts["train"]["cik"]) & {*parts["test"]["cik"], *parts["validation"]["cik"]}


@pytest.mark.slow
def test_a_row_of_the_settings_is_an_asset_with_scores_and_a_page(tmp_path):
    project = labelled_project(tmp_path, '[students]\nrubric = "risk"\ntrain = "linear"\n')
    done = materialize(project, targets=["student_metrics"])
    assert (done.failures, done.gaps) == ([], []) and "trained_linear" in done.recomputed
    assert materialize(project, targets=["student_metrics"]).recomputed == []
    assert query(project.home, "FROM student_metrics WHERE metric = 'macro_f1'")["value"].to_list() == [1, 1]
    names = [getattr(block, "name", None) for block in PAGE.blocks(project.warehouse, project.settings)]
    assert {"ablation_risk", "thresholds_risk", "student_reliability_risk_level"} <= set(names)


@pytest.mark.slow
def test_a_run_with_no_labels_yet_says_so_and_goes_on(tmp_path):
    done = materialize(make_project(tmp_path, '[students]\ntrain = "linear"\n'), targets=["student_metrics"])
    assert done.failures == [] and "has no labelled text for cyber" in done.gaps[0]


@pytest.mark.slow
def test_the_commands_train_and_release_and_leave_the_settings_alone(tmp_path):
    project = labelled_project(tmp_path)
    project.remember()
    done = command("train", "risk", "--home", project.home)
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [(row["dimension"], row["macro_f1"]) for row in rows] == [("topic", "1.000"), ("level", "1.000")], (
        done.stderr
    )
    assert open_project(project.home).settings == project.settings
    for what in (["model", "linear"], ["dataset"]):
        out = tmp_path / what[0]
        assert command("release", *what, out, "--rubric", "risk", "--home", project.home).returncode == 0
        assert "model-labelled" in (out / "README.md").read_text()
    wrong = command("train", "risk", "--student", "linaer", "--home", project.home)
    assert (wrong.returncode, wrong.stderr) == (1, "error: options: no student 'linaer'; did you mean 'linear'?\n")


@pytest.mark.slow
def test_without_the_extra_the_linear_student_trains_and_an_encoder_says_what_is_missing(tmp_path):
    from_file(tmp_path, labelled(120).write_csv())
    hidden = (
        "import sys; sys.modules.update(transformers=None, onnxruntime=None); from tapeline.cli import main; main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", hidden, "train", "--student", "linear", "--student", "minilm"],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        check=False,
    )
    assert "Training linear" in done.stderr and done.stderr.endswith('pip install ".[neural]"\n')
