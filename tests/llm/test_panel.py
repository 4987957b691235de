import shutil

import pytest
from llm.study import CLASSES, RUBRIC, TEXTS, TRUTH, gemini_dissents_on
from llm.vendors import KEYS, first_label_named
from polars.testing import assert_frame_equal

from tapeline.instruments.rubric import load_rubric


def test_judges_see_only_disputes_and_no_majority_gives_no_label(study, server):
    usual = gemini_dissents_on(*TEXTS[:2])
    split = dict(zip(["anthropic", "gemini", "openai"], CLASSES, strict=False))
    server.labels = lambda a: {"event_type": split[a.vendor]} if a.is_judge and a.text == TEXTS[1] else usual(a)
    done = study.use_panel().label()
    assert done.labels["agreement"].to_list() == ["judged", "disputed", *["consensus"] * 4]
    assert (done.labels["label"].to_list(), done.gaps) == ([TRUTH[0], None, *TRUTH[2:]], [])
    judged = [asked for asked in server.asked if asked.is_judge]
    assert sorted(asked.text for asked in judged) == sorted(TEXTS[:2] * 3)
    assert len({asked.instructions for asked in server.asked}) == 1


@pytest.mark.slow
def test_a_dimension_that_was_agreed_is_not_reopened_by_the_judges(study, server):
    def labels(asked):
        if asked.is_judge:
            return {"category": "none_other", "specificity": "3"}
        return {"category": "management_role", "specificity": "2" if asked.vendor == "gemini" else "3"}

    server.labels = labels
    done = study.use_panel().label(["Our CISO reports to the CTO."], load_rubric("cyber"))
    assert done.labels.select("label", "agreement").rows() == [("management_role", "consensus"), ("3", "judged")]
    assert "category:" not in server.asked[-1].message


@pytest.mark.slow
def test_a_text_that_one_annotator_refuses_goes_to_the_judges(study, server):
    server.fate = lambda asked: "refusal" if asked.vendor == "anthropic" else "ok"
    [row] = study.use_panel().label(TEXTS[:1]).labels.to_dicts()
    assert (row["label"], row["agreement"]) == (TRUTH[0], "judged")
    assert row["source"] == "gemini/gemini-3.8-flash, openai/gpt-6.2-sol"


@pytest.mark.slow
def test_an_annotators_outage_is_waited_out_and_not_judged(study, server):
    server.fate = lambda asked: "error" if asked.vendor == "gemini" else "ok"
    assert set(study.use_panel().label().labels["agreement"]) == {"waiting"}
    assert not any(asked.is_judge for asked in server.asked)


def test_one_key_is_enough_and_the_second_adds_only_its_own_calls(study, server, monkeypatch, capsys):
    with monkeypatch.context() as environment:
        environment.delenv("GEMINI_API_KEY")
        environment.delenv("OPENAI_API_KEY")
        done = study.use_panel().label()
    assert (done.labels["label"].to_list(), set(done.labels["agreement"]), done.gaps) == (TRUTH, {"single"}, [])
    assert "without the models that need GEMINI_API_KEY" in capsys.readouterr().err
    assert (set(study.label().labels["agreement"]), study.most_bills) == ({"consensus"}, 1)


@pytest.mark.slow
def test_with_no_key_the_variables_are_named(study, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert study.use("anthropic").label().gaps[-1] == "event_type: ANTHROPIC_API_KEY must be set"


@pytest.mark.slow
def test_a_changed_model_or_rubric_relabels_only_what_it_affects(study, server):
    study.use("anthropic", "gemini").label()
    study.settings["annotators"][1] = server.annotator("openai")
    server.asked = []
    study.label()
    assert [asked.vendor for asked in server.asked] == ["openai"] * len(TEXTS)
    definition = RUBRIC.model_dump()
    study.label(rubric=type(RUBRIC).model_validate(definition | {"title": "Another title"}))
    assert len(server.asked) == len(TEXTS)
    study.label(rubric=type(RUBRIC).model_validate(definition | {"instructions": "Other instructions."}))
    assert len(server.asked) == 3 * len(TEXTS)
    assert len(study.read("FROM annotations")) == 5 * len(TEXTS)


@pytest.mark.parametrize("direct", ["no", "yes"])
@pytest.mark.slow
def test_labels_rebuilt_from_the_audit_log_alone_are_identical(study, server, monkeypatch, tmp_path, direct):
    server.labels = gemini_dissents_on(TEXTS[0]) if direct == "no" else first_label_named
    server.fate = lambda asked: "refusal" if asked.text == TEXTS[2] else "ok"
    before = study.use_panel().label(direct=direct)
    tables = {name: study.read(f"FROM {name} ORDER BY ALL") for name in ("annotations", "llm_calls")}

    (tmp_path / "new" / "audit").mkdir(parents=True)
    shutil.copy(study.home / "audit" / "calls.jsonl", tmp_path / "new" / "audit")
    study.home = tmp_path / "new"
    server.forget()
    for name in KEYS:
        monkeypatch.delenv(name)
    after = study.label()
    assert_frame_equal(after.labels, before.labels, check_exact=True)
    for name, rows in tables.items():
        assert_frame_equal(study.read(f"FROM {name} ORDER BY ALL"), rows, check_exact=True)
    assert (after.gaps, dict(server.steps)) == ([], {})
