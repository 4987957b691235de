import pytest
from llm.study import TEXTS, TRUTH, gemini_dissents_on

MANY = [f"Report {n} is about earnings." for n in range(40)]


@pytest.mark.parametrize("budget", [{}, {"budget_usd": 0}])
@pytest.mark.parametrize("direct", ["no", "yes"])
def test_nothing_is_sent_without_a_budget(study, server, budget, direct):
    study.settings = dict(budget)
    assert "set [labelling] budget_usd" in study.use_panel().label(direct=direct).gaps[-1]
    assert not server.steps


@pytest.mark.parametrize("direct", ["no", "yes"])
@pytest.mark.slow
def test_the_cap_holds_over_restarts_when_every_reply_is_as_long_as_it_can_be(study, server, direct):
    study.settings["budget_usd"] = 0.02
    study.use("openai", max_output_tokens=60, price={"input": 1, "output": 20})
    for _ in range(2):
        done = study.label(MANY, direct=direct)
    per_token = 1e-6 if direct == "yes" else 0.5e-6
    billed = sum(
        (cached + fresh + 20 * output) * per_token for cached, fresh, output in (a.usage for a in server.asked)
    )
    assert 0.015 < billed <= 0.02
    assert "raise budget_usd" in done.gaps[-1]
    study.settings["budget_usd"] = 1
    assert (study.label(MANY, direct=direct).gaps, study.most_bills) == ([], 1)


@pytest.mark.slow
def test_open_batches_count_at_their_ceiling(study, server):
    study.settings["budget_usd"], server.are_batches_held = 0.03, True
    study.use("anthropic").label(MANY)
    sent = len(server.asked)
    assert 0 < sent * 1024 * 5e-6 < 0.03
    assert "when the open batches have ended" in study.label(MANY, variant="another job").gaps[-1]
    assert len(server.asked) == sent


@pytest.mark.slow
def test_only_a_few_texts_go_by_direct_call_for_a_new_filing(study, server):
    study.settings["direct_limit"] = 3
    study.use("anthropic").label(TEXTS[:2], direct="if_few")
    study.label(direct="if_few")
    assert [asked.is_batch for asked in server.asked] == [False] * 2 + [True] * 4


@pytest.mark.slow
def test_no_more_batches_are_opened_than_the_limit(study, server):
    server.are_batches_held = True
    study.use("anthropic", open_batches=1).label(TEXTS[:2])
    assert "limit of open batches" in study.label().gaps[-1]
    server.are_batches_held = False
    assert (study.label().labels["label"].to_list(), server.steps["create"]) == (TRUTH, 2)


def test_the_same_text_is_paid_for_once_and_once_more_for_each_variant(study, server):
    server.labels = gemini_dissents_on(TEXTS[0])
    first = study.use_panel().label([TEXTS[0], " ", TEXTS[1], TEXTS[0]])
    assert first.labels.select("row", "label").rows() == [(0, TRUTH[0]), (2, TRUTH[1]), (3, TRUTH[0])]
    study.label(TEXTS[:2])
    assert (len(server.asked), study.most_bills) == (2 * 2 + 3, 1)
    study.label(TEXTS[1:2], variant="repeat")
    assert len(server.asked) == 2 * 2 + 3 + 2


@pytest.mark.slow
def test_a_paid_failure_is_asked_again_only_on_request_or_with_more_room(study, server):
    server.fate = lambda asked: {TEXTS[0]: "refusal", TEXTS[1]: "cut"}[asked.text]
    study.use("anthropic").label(TEXTS[:2])
    server.fate = lambda asked: "ok"
    assert study.label(TEXTS[:2]).labels["label"].to_list() == [None, None]
    assert study.use("anthropic", max_output_tokens=2000).label(TEXTS[:2]).labels["label"].to_list() == [None, TRUTH[1]]
    assert study.label(TEXTS[:2], retry=True).labels["label"].to_list() == TRUTH[:2]
    assert len(server.asked) == 4


@pytest.mark.slow
def test_a_model_whose_replies_mostly_fail_does_not_send_every_text_to_the_judges(study, server):
    server.fate = lambda asked: "cut" if asked.vendor == "gemini" else "ok"
    done = study.use_panel().label([f"Text {n}." for n in range(60)])
    assert "60 of 60 replies of gemini/gemini-3.5-flash-lite were refused, cut or invalid" in done.gaps[-1]
    assert (len(server.asked), set(done.labels["agreement"])) == (120, {"waiting"})


@pytest.mark.slow
def test_direct_calls_stop_when_every_one_is_rejected_and_texts_that_always_fail_block_no_others(study, server):
    server.fate = lambda asked: "error"
    study.use("anthropic", concurrency=1).label(MANY, direct="yes")
    rejected = {asked.text for asked in server.asked}
    server.fate = lambda asked: "error" if asked.text in rejected else "ok"
    assert len(rejected) == study.label(MANY, direct="yes").labels["label"].null_count() == 20
