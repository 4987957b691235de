"""Batches that run long, expire, fail, or answer with the wrong keys."""

import json
import shutil
from datetime import datetime, timedelta

import pytest
from llm.study import TEXTS, TRUTH

from tapeline.errors import TapelineError
from tapeline.llm.dispatch import open_dispatches
from tapeline.llm.provider import TIMEOUT_SECONDS

pytestmark = pytest.mark.slow

VENDORS = ["anthropic", "gemini", "openai"]


@pytest.mark.parametrize("provider", VENDORS)
def test_an_open_batch_is_left_for_a_later_run(study, server, provider):
    server.are_batches_held = True
    study.use(provider).label()
    assert "6 requests are in open batches" in study.label().gaps[1]
    server.are_batches_held = False
    done = study.label()
    assert (done.labels["label"].to_list(), done.gaps, server.steps["create"]) == (TRUTH, [], 1)


@pytest.mark.parametrize("provider", [*VENDORS, "azure"])
def test_the_finished_part_of_an_expired_batch_is_kept(study, server, provider):
    late = TEXTS if provider == "gemini" else TEXTS[4:]  # Gemini gives nothing of an expired batch
    server.fate = lambda asked: "expired" if asked.text in late else "ok"
    study.use(provider).label()
    server.fate, server.asked = lambda asked: "ok", []
    assert study.label().labels["label"].to_list() == TRUTH
    assert (sorted(asked.text for asked in server.asked), study.most_bills) == (late, 1)


@pytest.mark.parametrize("fault", ["500 after", "drop"])
@pytest.mark.parametrize("provider", [*VENDORS, "azure"])
def test_a_batch_created_despite_an_error_is_found_and_not_sent_again(study, server, provider, fault):
    study.use(provider)
    server.faults["create"], server.are_batches_held = [fault], True
    study.label()
    # Batches of the same size follow it, so that it is on the listing's second page.
    for variant in ("a", "b"):
        study.label([f"{variant} {text}" for text in TEXTS], variant=variant)
    server.are_batches_held = False
    assert study.label().labels["label"].to_list() == TRUTH
    assert (server.steps["create"], study.most_bills) == (3, 1)


@pytest.mark.parametrize("provider", VENDORS)
def test_a_batch_that_is_not_listed_yet_is_given_time(study, server, provider):
    del study.settings["listing_delay_seconds"]
    server.faults["create"], server.are_batches_listed_late = ["500 after"], True
    study.use(provider).label()
    assert study.label().labels["label"].null_count() == len(TEXTS)
    server.are_batches_listed_late = False
    assert (study.label().labels["label"].to_list(), server.steps["create"]) == (TRUTH, 1)


def test_a_slow_failure_to_create_does_not_use_up_that_time(study, server, monkeypatch):
    from tapeline.llm.openai_api import OpenAI

    create, waited = OpenAI.create, []

    class Clock(datetime):
        @staticmethod
        def now(zone):
            return datetime.now(zone) + timedelta(seconds=sum(waited))

    def slowly(*arguments):
        waited.append(TIMEOUT_SECONDS)
        return create(*arguments)

    monkeypatch.setattr("tapeline.llm.batches.datetime", Clock)
    monkeypatch.setattr(OpenAI, "create", slowly)
    test_a_batch_that_is_not_listed_yet_is_given_time(study, server, "openai")


@pytest.mark.parametrize("status", [429, 500])
@pytest.mark.parametrize("provider", VENDORS)
def test_a_batch_that_was_never_created_is_sent_by_the_next_run(study, server, provider, status):
    server.faults["create"] = [status]
    assert "planted fault" in study.use(provider).label().gaps[-1]
    assert server.steps["create"] == 1
    assert (study.label().labels["label"].to_list(), study.most_bills) == (TRUTH, 1)


def test_somebody_elses_batch_of_the_same_size_is_not_taken_for_ours(study, server, tmp_path, empty_home):
    ours, study.home = study.home, shutil.copytree(empty_home, tmp_path / "other")
    study.use("anthropic").label([f"Only other things, {n}." for n in range(len(TEXTS))])
    study.home, server.faults["create"] = ours, [500]
    study.label()
    assert study.label().labels["label"].to_list() == TRUTH
    assert {line["outcome"] for line in study.log} == {"ok"}


@pytest.mark.parametrize("provider", VENDORS)
def test_a_failed_download_loses_nothing(study, server, provider):
    server.faults["results"] = [403]
    assert "cannot be read" in study.use(provider).label().gaps[-1]
    assert (study.label().labels["label"].to_list(), server.steps["create"]) == (TRUTH, 1)


def test_unknown_repeated_and_missing_keys_give_no_labels(study, server):
    def tamper(lines):
        first, second, *rest = (json.loads(line) for _, line in sorted(lines, key=lambda line: line[1]))
        wrong = [first, second | {"custom_id": first["custom_id"]}, second | {"custom_id": "stranger"}, *rest]
        return [("ok", json.dumps(line)) for line in wrong]

    server.tamper = tamper
    texts = TEXTS[:4]
    labels = study.use("anthropic").label(texts).labels["label"].to_list()
    assert labels.count(None) == 2
    assert all(label in (None, truth) for label, truth in zip(labels, TRUTH, strict=False))
    assert len((study.home / "audit" / "unmatched.jsonl").read_text().splitlines()) == 3


def test_a_reply_of_an_unknown_shape_is_logged_whole(study, server):
    server.tamper = lambda lines: [(fate, line.replace('"usage"', '"renamed"')) for fate, line in lines]
    study.use("anthropic").label(TEXTS[:1])
    [line] = study.log
    assert (line["outcome"], "renamed" in line["raw"]) == ("invalid", True)


def test_a_batch_is_collected_after_its_annotator_has_left_the_settings(study, server):
    server.are_batches_held = True
    study.use("anthropic").label()
    server.are_batches_held = False
    study.use("openai").label()
    assert len(study.read("FROM annotations WHERE annotator LIKE 'anthropic/%'")) == len(TEXTS)


def test_a_batch_that_the_vendor_does_not_know_stays_open_until_its_results_must_be_gone(study, server):
    server.are_batches_held = True
    study.use("openai").label()
    server.batches.clear()
    assert "no such batch" in study.label().gaps[-1]
    [dispatch] = open_dispatches(study.home)
    dispatch.model_copy(update={"created_at": dispatch.created_at - timedelta(days=50)}).save(study.home)
    server.are_batches_held = False
    assert study.label().labels["label"].to_list() == TRUTH


def test_an_unattended_run_gives_up_on_what_keeps_failing_and_a_person_can_resume(study, server):
    server.fate = lambda asked: "error"
    for _ in range(4):
        study.use("anthropic").label(is_unattended=True)
    assert server.steps["create"] == 3
    server.fate = lambda asked: "ok"
    assert study.label().labels["label"].to_list() == TRUTH


@pytest.mark.parametrize(("damage", "cause"), [(lambda log: b"", "shorter"), (lambda log: log + b"{]\n", "damaged")])
def test_a_damaged_log_stops_all_spending(study, server, damage, cause):
    study.use("anthropic").label(TEXTS[:2])
    log = study.home / "audit" / "calls.jsonl"
    log.write_bytes(damage(log.read_bytes()))
    with pytest.raises(TapelineError, match=rf"calls\.jsonl.*{cause}"):
        study.label()
    assert len(server.asked) == 2
