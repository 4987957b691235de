"""A tiny encoder through every path: pre-training, fine-tuning, few shots, the ensemble, int8 and the release."""

import json
import math
import re
import shutil

import numpy as np
import polars as pl
import pytest
from training.lessons import labelled, labelled_project

from projects import query, update
from tapeline.errors import TapelineError
from tapeline.settings.students import Student
from tapeline.training.heads import column_names
from tapeline.training.release import release_dataset, release_encoder, release_model
from tapeline.training.trained import TrainedStudent, student_folder

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("extra")]

NEW = labelled(60, seed=1)
TEXTS = NEW["text"].to_list()

DEBERTA = {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "position_buckets": 8, "pooler_hidden_size": 32}

ROWS = """
[students]
rubric = "risk"
train = ["few", "both"]
ablations = [
    {name = "plain", folder = "FOLDER", epochs = 5, learning_rate = 3e-3, pretrain_words = 9000, int8 = false},
    {name = "full", folder = "FOLDER", epochs = 5, learning_rate = 3e-3, pretrain_words = 9000, contrastive = 0.3},
    {name = "few", kind = "few_shot", folder = "FOLDER", shots = 30, epochs = 2, learning_rate = 1e-3, int8 = false},
    {name = "both", kind = "ensemble", members = ["plain", "full", "linear"]},
]
"""


@pytest.fixture(scope="module")
def project(encoder, tmp_path_factory):
    project = labelled_project(tmp_path_factory.mktemp("school"), ROWS.replace("FOLDER", encoder.as_posix()))
    update(project, "student_metrics")
    return project


def trained(project, name):
    return TrainedStudent.load(student_folder(project.home, "risk", name))


def small(encoder, **changes):
    return Student(name="small", folder=encoder, epochs=2, learning_rate=5e-3, batch_size=8, **changes)


@pytest.mark.parametrize("name", ["plain", "full", "few", "both"])
def test_every_kind_of_student_learns(project, name):
    for dimension, found in trained(project, name).predict(TEXTS).items():
        assert (NEW[dimension].to_numpy() == found.labels).mean() > 0.85
    assert len(query(project.home, f"FROM student_metrics WHERE student = '{name}' AND metric = 'macro_f1'")) == 2


def test_pretraining_lowers_the_held_out_loss_and_is_done_once_for_two_rows(project):
    plain, full = (trained(project, name).record.pretraining for name in ("plain", "full"))
    assert plain == full and plain.loss_after < plain.loss_before
    assert len(list(project.home.glob("students/risk/pretrained-*"))) == 1


def test_an_ensemble_is_the_mean_of_its_members_logits(project):
    both = trained(project, "both")
    mean = np.mean([trained(project, name).logits(TEXTS) for name in ("plain", "full", "linear")], axis=0)
    assert both.logits(TEXTS) == pytest.approx(mean / np.repeat(list(both.record.temperatures.values()), [2, 3]))


def test_in_int8_a_text_gets_the_same_logits_in_any_company_and_at_any_length(project):
    student, texts = trained(project, "full"), [*TEXTS[:5], "storm " * 5000, "?"]
    assert student.record.is_int8 and not trained(project, "plain").record.is_int8
    assert (student.logits(texts) == np.vstack([student.logits([text]) for text in texts])).all()


def test_the_card_of_a_released_model_holds_code_that_gives_its_probabilities(project, rubric, encoder, tmp_path):
    from transformers import pipeline

    release_model(trained(project, "both"), tmp_path / "out")
    folder = tmp_path / "out/members/full"
    code, names = re.search(r"```python\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)[1], {}
    exec(code.replace("FOLDER", folder.as_posix()).replace("The text to label.", TEXTS[0]), names)
    ours = np.hstack([found.probabilities[0] for found in TrainedStudent.load(folder).predict(TEXTS[:1]).values()])
    assert names["probabilities"] == pytest.approx(dict(zip(column_names(rubric), ours, strict=True)), abs=0.02)
    best = pipeline("text-classification", str(folder))(TEXTS[0], top_k=2)
    assert {found["label"] for found in best} == {f"topic:{NEW['topic'][0]}", f"level:{NEW['level'][0]}"}
    for file in filter(lambda path: path.is_file(), (tmp_path / "out").rglob("*")):
        assert not re.search(rb"site-packages|" + re.escape(bytes(encoder.parent)), file.read_bytes()), file
    assert TrainedStudent.load(tmp_path / "out").logits(TEXTS) == pytest.approx(trained(project, "both").logits(TEXTS))


def test_the_released_encoder_and_dataset_load_back(project, tmp_path):
    from datasets import load_dataset
    from huggingface_hub import ModelCard
    from transformers import pipeline

    release_encoder(trained(project, "full"), tmp_path / "encoder")
    assert pipeline("fill-mask", str(tmp_path / "encoder"))("bal [MASK] storm")
    assert ModelCard.load(tmp_path / "encoder/README.md").data.pipeline_tag == "fill-mask"
    release_dataset(project.warehouse, project.settings, tmp_path / "data")
    splits = load_dataset(str(tmp_path / "data"), cache_dir=str(tmp_path / "cache"))
    loaded = pl.concat(splits[name].to_polars() for name in ("train", "validation", "test"))
    stored = query(project.home, "SELECT unit_id, label FROM labels WHERE dimension = 'level'")
    assert sorted(loaded["unit_id", "level"].rows()) == sorted(stored.rows())


def test_a_stopped_run_resumes_to_the_same_weights(rubric, encoder, tmp_path, monkeypatch, capsys):
    from tapeline.training import fine_tuning, loop

    texts, student = labelled(64), small(encoder, accumulate=2)
    whole = fine_tuning.fine_tune(rubric, texts, student, tmp_path / "unused.pt").apply(TEXTS)[0]

    def stopping(steps, *_):
        yield from steps[:3]
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
        patch.setattr(loop, "track", stopping)
        fine_tuning.fine_tune(rubric, texts, student, tmp_path / "step.pt")
    assert (fine_tuning.fine_tune(rubric, texts, student, tmp_path / "step.pt").apply(TEXTS)[0] == whole).all()
    assert "resuming after step 3 of 8" in capsys.readouterr().err


def test_gradient_checkpointing_changes_no_gradient(rubric, encoder):
    import torch

    from tapeline.training.encoders import tokenize
    from tapeline.training.fine_tuning import Classifier
    from tapeline.training.loop import save_memory

    gradients, passes = [], []
    for prepare in (lambda _: None, save_memory):
        model = Classifier(rubric, small(encoder))
        prepare(model.network.train())
        model.network.bert.encoder.layer[0].attention.register_forward_pre_hook(lambda *_: passes.append(1))
        with torch.autocast("cpu", dtype=torch.bfloat16):
            logits, _ = model.forward(tokenize(model.tokenizer, TEXTS), range(8))
        logits.square().sum().backward()
        gradients.append(torch.cat([w.grad.ravel() for w in model.network.parameters() if w.requires_grad]))
    assert len(passes) == 3 and torch.allclose(*gradients)


def test_the_losses_match_their_formulas():
    import torch

    from tapeline.training.losses import contrastive_loss, ordinal_loss

    logits = torch.tensor([[0.5, 0.3, 0.2]] * 3).log()
    expected = [-math.log(0.5 * 0.8), -math.log(0.5 * 0.8), -math.log(0.5 * 0.2)]
    assert ordinal_loss(logits, torch.arange(3)).tolist() == pytest.approx(expected)
    near, far = ordinal_loss(torch.tensor([[0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]).log(), torch.tensor([0, 0]))
    assert near < far
    paired = math.log(1 + math.exp(-1 / 0.3))
    found = contrastive_loss(torch.tensor([[1.0, 0], [2, 0], [0, 1]]), torch.tensor([0, 0, 1]))
    assert found.tolist() == pytest.approx([paired, paired, 0], abs=1e-6)


@pytest.mark.parametrize(("family", "options"), {"modernbert": {"local_attention": 8}, "deberta-v2": DEBERTA}.items())
def test_the_ablation_tables_architectures_pretrain_fine_tune_and_export(rubric, encoder, tmp_path, family, options):
    from transformers import AutoConfig, AutoModelForMaskedLM, AutoTokenizer

    from tapeline.training.fine_tuning import fine_tune
    from tapeline.training.inference import int8_scorer
    from tapeline.training.pretraining import pretrain
    from tapeline.training.quantizing import try_int8

    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2, "num_hidden_layers": 2}
    marks = {f"{mark}_token_id": 0 for mark in ("pad", "bos", "eos", "cls", "sep")}
    config = AutoConfig.for_model(family, vocab_size=400, initializer_range=0.1, **sizes, **marks, **options)
    AutoModelForMaskedLM.from_config(config).save_pretrained(tmp_path / "base")
    AutoTokenizer.from_pretrained(encoder).save_pretrained(tmp_path / "base")
    loss = pretrain(TEXTS, TEXTS[:8], small(tmp_path / "base"), tmp_path / "step.pt", tmp_path / "adapted")
    assert loss.after != loss.before
    model = fine_tune(rubric, NEW, small(tmp_path / "adapted", contrastive=0.5), tmp_path / "step.pt")
    model.save(tmp_path)
    assert try_int8(rubric, model, tmp_path, TEXTS) is None
    assert int8_scorer(tmp_path, 64)(TEXTS) == pytest.approx(model.apply(TEXTS)[0], abs=0.25)


def test_a_network_that_int8_spoils_is_left_to_pytorch(rubric, project, tmp_path, monkeypatch):
    from tapeline.training import quantizing
    from tapeline.training.fine_tuning import Classifier

    model = Classifier(rubric, small(trained(project, "plain").folder))
    monkeypatch.setattr(quantizing, "_export", lambda _, path: path.touch())
    assert "export failed" in quantizing.try_int8(rubric, model, tmp_path, TEXTS)
    monkeypatch.setattr(quantizing, "int8_scorer", lambda *_: lambda texts: -model.apply(texts)[0])
    assert "would lose" in quantizing.try_int8(rubric, model, tmp_path, TEXTS)
    assert not list(tmp_path.iterdir())


def test_an_encoder_with_its_own_code_runs_it_only_on_request(rubric, encoder, project, tmp_path):
    from tapeline.training.fine_tuning import Classifier

    folder, mark = shutil.copytree(encoder, tmp_path / "own"), tmp_path / "ran"
    (folder / "own.py").write_text(
        "import pathlib\nfrom transformers import BertConfig, BertForSequenceClassification\n"
        f"pathlib.Path({str(mark)!r}).touch()\n"
        "class OwnConfig(BertConfig):\n    model_type = 'own'\n"
        "class OwnModel(BertForSequenceClassification):\n    config_class = OwnConfig\n"
    )
    classes = {"AutoConfig": "own.OwnConfig", "AutoModelForSequenceClassification": "own.OwnModel"}
    config = json.loads((folder / "config.json").read_text()) | {"model_type": "own", "auto_map": classes}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(TapelineError, match="only if"):
        Classifier(rubric, small(folder))
    claiming = trained(project, "plain").record.model_copy(update={"student": small(folder, remote_code=True)})
    with pytest.raises(TapelineError, match="TAPELINE_REMOTE_CODE"):
        TrainedStudent(folder, claiming).predict(TEXTS)
    assert not mark.exists()
    assert Classifier(rubric, small(folder, remote_code=True)).apply(TEXTS)[0].shape == (60, len(column_names(rubric)))
    assert mark.exists()


def test_a_folder_without_an_encoder_is_one_line(rubric, tmp_path):
    from tapeline.training.fine_tuning import Classifier

    with pytest.raises(TapelineError, match=r"cannot load the encoder: [^\n]+$"):
        Classifier(rubric, small(tmp_path))
