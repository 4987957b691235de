"""Each vendor's real SDK against the loopback server, by batch and by direct call."""

import json

import pytest
from llm.study import TEXTS, TRUTH
from llm.vendors import KEY, Vendors

BATCHED = ["anthropic", "gemini", "openai", "azure"]
ROUTES = [(provider, direct) for provider in BATCHED for direct in ("no", "yes")] + [("local", "no")]


@pytest.mark.parametrize(("provider", "direct"), ROUTES)
def test_replies_are_joined_by_key_and_failures_are_outcomes(study, server, provider, direct):
    fates = dict(zip(TEXTS[2:], ["refusal", "cut", "nonsense", "error"], strict=True))
    server.fate = lambda asked: fates.get(asked.text, "ok")
    done = study.use(provider).label(direct=direct)

    assert done.labels["label"].to_list() == [*TRUTH[:2], None, None, None, None]
    assert done.labels["agreement"].to_list() == ["single"] * 2 + ["failed"] * 3 + ["waiting"]
    assert "credit balance is too low" in done.gaps[1]
    assert {asked.is_batch for asked in server.asked} == {direct == "no" and provider != "local"}
    assert sorted(line["outcome"] for line in study.log) == ["cut", "error", "invalid", "ok", "ok", "refused"]
    cached, fresh, output = next(asked for asked in server.asked if asked.text == TEXTS[0]).usage
    line = next(line for line in study.log if line["labels"] and line["labels"][0]["label"] == TRUTH[0])
    assert (line["input_tokens"], line["cache_read_tokens"], line["output_tokens"]) == (cached + fresh, cached, output)

    fates.clear()
    done = study.label(direct=direct)
    assert (done.labels["label"][5], done.gaps, study.most_bills) == (TRUTH[5], [], 1)


@pytest.mark.parametrize(
    ("provider", "usd_per_million"),
    [("anthropic", (2, 0.10, 10)), ("openai", (1, 0.05, 5)), ("azure", (1, 1, 5)), ("local", (0, 0, 0))],
)
@pytest.mark.slow
def test_cost_is_the_list_price_and_half_of_it_in_a_batch(study, server, provider, usd_per_million):
    study.use(provider).label(TEXTS[:1], direct="yes")
    study.label(TEXTS[:1], variant="again")
    cached, fresh, output = server.asked[0].usage
    listed = sum(n * usd for n, usd in zip((fresh, cached, output), usd_per_million, strict=True)) / 1e6
    assert [line["cost_usd"] for line in study.log] == pytest.approx([listed, listed / 2])


@pytest.mark.slow
def test_the_log_has_the_model_that_answered_the_raw_reply_and_the_prompt(study, server):
    study.use("anthropic").label(TEXTS[:1])
    [line], [asked] = study.log, server.asked
    assert line["model"] == "claude-sonnet-5-6-20261221" == line["raw"]["model"]
    kept = (study.home / "audit" / "prompts" / f"{line['preamble_hash']}.txt").read_text()
    assert kept.startswith(asked.instructions)
    assert asked.body["system"][0]["cache_control"] == {"type": "ephemeral"}


@pytest.mark.parametrize(("model", "is_marked"), [("gpt-6.1-terra", True), ("gpt-5.4", False)])
@pytest.mark.slow
def test_openai_gets_a_cache_breakpoint_only_from_models_that_take_one(study, server, model, is_marked):
    study.use("openai", model=model).label(TEXTS[:1], direct="yes")
    assert ("prompt_cache_breakpoint" in json.dumps(server.asked[0].body)) == is_marked


@pytest.mark.slow
def test_gemini_results_may_come_inline(study, server):
    server.is_gemini_inline = True
    assert study.use("gemini").label().labels["label"].to_list() == TRUTH
    assert server.steps["results"] == 0


@pytest.mark.parametrize("provider", [*BATCHED, "local"])
@pytest.mark.slow
def test_a_throttled_or_overloaded_call_is_repeated(study, server, provider):
    server.faults["call"] = [429, 503]
    done = study.use(provider, concurrency=1).label(direct="yes")
    assert (done.labels["label"].to_list(), server.steps["call"], study.most_bills) == (TRUTH, len(TEXTS) + 2, 1)


@pytest.mark.parametrize("provider", BATCHED)
@pytest.mark.slow
def test_a_dropped_call_is_counted_at_its_ceiling_and_not_repeated_by_the_sdk(study, server, provider):
    server.faults["call"] = ["drop"]
    study.use(provider).label(TEXTS[:1], direct="yes")
    [line] = study.log
    assert (line["outcome"], server.steps["call"]) == ("lost", 1)
    assert line["cost_usd"] > 1024 * 2.5e-6


@pytest.mark.parametrize(("provider", "direct"), ROUTES[:-1])
@pytest.mark.slow
def test_a_rejected_key_stops_the_annotator_and_is_written_nowhere(study, server, monkeypatch, provider, direct):
    secret = "sk-wrong-but-secret"
    monkeypatch.setenv("MY_KEY", secret)
    done = study.use(provider, key_env="MY_KEY", concurrency=1).label(direct=direct)
    assert "Incorrect API key provided" in done.gaps[-1]
    assert server.steps["call"] + server.steps["create"] == 1
    assert secret not in str(done.gaps)
    assert not [path for path in study.home.rglob("*") if path.is_file() and secret.encode() in path.read_bytes()]


@pytest.mark.slow
def test_a_local_server_needs_no_budget_and_is_not_given_the_openai_key(study, server):
    study.settings = {"local_only": True}
    assert study.use("local").label().labels["label"].to_list() == TRUTH
    assert KEY not in server.last_key


@pytest.mark.slow
def test_a_prompt_that_a_local_server_cuts_gives_no_label(study, server):
    server.fate = lambda asked: "prompt cut"
    done = study.use("local").label(TEXTS[:1])
    assert done.labels["label"].to_list() == [None]
    assert "cut the prompt to 200 tokens" in done.gaps[1]


@pytest.mark.slow
def test_a_prompt_that_cannot_fit_is_not_sent(study, server):
    done = study.use("local", context_tokens=4096).label([TEXTS[0], "word " * 3000])
    assert (done.labels["label"].to_list(), len(server.asked)) == ([TRUTH[0], None], 1)
    assert "would not fit the 4,096 tokens" in done.gaps[-1]


@pytest.mark.parametrize(("model", "cause"), [("gemini-2.5-flash", "now served by"), ("gemni-3", "no price is known")])
@pytest.mark.slow
def test_a_rerouted_or_unknown_model_is_not_called(study, server, model, cause):
    assert cause in study.use("gemini", model=model).label().gaps[-1]
    assert not server.steps


def test_a_local_server_is_reached_without_the_environments_proxy(study, monkeypatch):
    with Vendors() as proxy:
        for name in ("http_proxy", "HTTP_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert study.use("local").label(TEXTS[:1]).labels["label"].to_list() == TRUTH[:1]
    assert not proxy.steps
