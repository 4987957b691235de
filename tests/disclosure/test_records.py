"""The appendix says what a home's records say, whatever the settings have since become."""

import re

import polars as pl
import pytest
from llm.conftest import server  # noqa: F401
from llm.test_commands import toml
from validation.reports import CLASSES, accession, number_in, reports, resettled, truth
from validation.test_workflow import code

from projects import query, update
from tapeline.disclosure.markdown import appendix
from tapeline.disclosure.prompts import sent_prompts
from tapeline.disclosure.word_cards import word_list_cards
from tapeline.errors import TapelineError
from tapeline.instruments.labelling import label_directly
from tapeline.instruments.rubric import BUILT_IN, load_rubric
from tapeline.project import open_project
from tapeline.validation import coding
from tapeline.validation.trial import trial

pytestmark = pytest.mark.slow

WORDING = (BUILT_IN / "event_type.toml").read_text(encoding="utf-8")
CUTOFFS = {"anthropic": "2024-01-05", "gemini": "2024-01-20"}
CLAIMS_OF_PEOPLE = re.compile(r"(?i)hand[- ]|by people|\(a person|human")


def reworded(sentence):
    return {"rubric.toml": WORDING.replace("Decide from the text", f"{sentence} Decide from the text")}


def threat(text, name):
    """The Checked and found cells of the first threat of that name."""
    return next(line for line in text.splitlines() if line.startswith(f"| {name}")).split(" | ")[1:3]


def test_llms_three_wordings_and_a_model_labelled_gold_set(tmp_path, server):  # noqa: F811
    def labels(asked):
        n = number_in(asked.text)
        return {"event_type": CLASSES[(n + (asked.vendor == "gemini" and not asked.is_judge and n < 2)) % 4]}

    server.labels = labels
    seats = [server.annotator("anthropic", training_cutoff="2024-01-11"), server.annotator("gemini", batch=False)]
    settings = (
        f'[labelling]\nrubrics = "rubric.toml"\nbudget_usd = 20\nannotators = {toml(seats)}\n'
        f"judges = {toml([server.annotator('openai', batch=False)])}\n"
        '[gold]\nllm_probes = ["masked"]\n[disclosure]\nother_ai_use = "An LLM <b>edited</b> the prose."\n'
    )
    reports(tmp_path, 24)
    project = resettled(tmp_path, settings, reworded("A pilot ``` <script>."))
    label_directly(project, load_rubric(tmp_path / "rubric.toml"), ["A pilot, in notice 7."])
    update(resettled(tmp_path, settings, reworded("The first wording.")), "study_labels")
    project = resettled(tmp_path, settings, reworded("The second wording."))
    rubric = load_rubric(tmp_path / "rubric.toml")
    coding.draw(project.warehouse, rubric, "main", 24, [], "root", 1, None)
    code(project, "bot", source="model")
    update(project, "gold_labels")
    trial(project, rubric, "main")
    update(project)
    text = (project.home / "disclosure.md").read_text(encoding="utf-8")

    sent = {asked.instructions for asked in server.asked}
    assert len(sent) == 3 and all(f"text\n{instructions}\n\n{{" in text for instructions in sent)
    shown = re.findall(r"```text\n(<text-.*?)\n```", text, re.DOTALL)
    assert len(shown) == 4  # an annotator's and a judge's, but for the pilot, whose text is not in the warehouse
    assert set(shown) <= {asked.message.replace(asked.text, "[the text]") for asked in server.asked}
    prompts = query(project.home, "FROM llm_prompts")
    assert prompts["requests"].sum() == len(server.asked) and prompts["matched"].equals(prompts["rebuilt"])

    cost = sum(line["cost_usd"] for line in pl.read_ndjson(project.home / "audit" / "calls.jsonl").to_dicts())
    for fact in (
        "made by LLMs (claude-sonnet-5-6-20261221, gemini-3.5-flash-lite and gpt-6.2-sol)",
        f"{len(server.asked)} requests, logged",
        f"at a cost of \\${cost:.2f}",
        "Its units are model-labelled. Coders, as declared on import: bot (a model; coded 24).",
        "Versions tried: 2, of which 2 met returns. Further wordings that labelled texts and were never scored: 1.",
        "was first scored against the test split of main",
        "Another version met returns first",
        "2 looks at filer_items for event_type and 1 look at main",
        "10 of 24 units were filed before the training cutoff of anthropic/claude-sonnet-5-6",
        "No training cutoff is known for gemini/gemini-3.5-flash-lite and openai/gpt-6.2-sol",
        "no common label in 2 of 24 cases",
        "The authors state: An LLM \\<b\\>edited",
    ):
        assert fact in text
    assert [threat(text, name)[0] for name in ("The model knows", "Label errors go")] == ["partly", "no"]
    assert not CLAIMS_OF_PEOPLE.search(text) and "imulated" not in text
    assert server.url not in text and str(tmp_path) not in text
    page = (project.home / "report" / "disclosure.html").read_text(encoding="utf-8")
    assert "A pilot ``` &lt;script&gt;." in page and "<b>" not in page

    # With the LLMs taken out of the settings their calls are still disclosed, and they are not credited with labels.
    project = resettled(tmp_path, "", {})
    update(project, "label_status", "study_labels", "llm_prompts")
    text = appendix(project.warehouse, project.settings)
    assert "made by the classifier linear-event_type-" in text and "made by LLMs" not in text
    assert text.count("(not in use)") == 3 and all(instructions in text for instructions in sent)

    altered = project.home / "audit" / "prompts" / f"{prompts['prompt'][0]}.txt"
    altered.write_text(altered.read_text(encoding="utf-8") + " ", encoding="utf-8")
    assert sorted(row["text"] is None for row in sent_prompts(project.warehouse, {})) == [False, False, True]
    (project.home / "audit" / "calls.jsonl").unlink()
    assert {(row["prompt"], row["text"]) for row in sent_prompts(project.warehouse, {})} == {("unknown", None)}


def test_the_study_is_rerun_after_the_last_cutoff(tmp_path, server):  # noqa: F811
    server.labels = lambda asked: {"event_type": truth(number_in(asked.text))}
    seats = [server.annotator(name, training_cutoff=day) for name, day in CUTOFFS.items()]
    project = reports(tmp_path, 64, f"[labelling]\nbudget_usd = 20\nannotators = {toml(seats)}\n")
    update(project, "robustness_summary")
    later = "SELECT count(*) FROM study_events JOIN filings ON event_id = accession WHERE study = 'event_type'"
    later = query(project.home, f"{later} AND reason IS NULL AND filing_date > '2024-01-20'").item()
    rerun = query(project.home, "FROM robustness_after_cutoff WHERE outcome = 'car'")
    assert (rerun["events"].sum(), set(rerun["study"])) == (later, {"event_type"}) and later == 6
    text = appendix(project.warehouse, project.settings)
    assert "rerun on the filings after every cutoff" in threat(text, "The model knows")[1]


def test_a_word_list_is_scored_against_a_gold_set(tmp_path):
    # Of the four kinds of report the list takes resignations and, wrongly, loans for bad news.
    labels = ", ".join(f'{{ name = "{name}", definition = "{name}" }}' for name in ("bad", "plain", "good"))
    gold = dict(zip(CLASSES, ["good", "bad", "plain", "plain"], strict=True))
    files = {
        "mood.toml": 'name = "mood"\ntitle = "Mood"\nunit = "filing"\nsections = [{ form = "8-K" }]\n'
        f'dimensions = [{{ name = "tone", kind = "ordinal", question = "?", labels = [{labels}] }}]',
        "words.csv": "word,category\nresigned,negative\nlenders,negative\nearnings,positive\n",
        "gold.csv": "rubric,unit_id,dimension,label,source\n"
        + "".join(f"mood,{accession(n)},tone,{gold[truth(n)]},simulated\n" for n in range(20)),
    }
    settings = '[labelling]\nrubrics = "mood.toml"\n[gold]\nfiles = "gold.csv"\n[dictionaries]\nown = "words.csv"\n'
    reports(tmp_path, 20)
    project = resettled(tmp_path, f'{settings}[tone]\nvalidate_against = "mood.tone"\n', files)
    update(project, "word_list_metrics", "tone")
    [_, card] = word_list_cards(project.warehouse, project.settings)
    said = dict(card.items)["Validation"]
    assert "macro-F1 0.78 [" in said and "labelled by simulation, n = 20." in said  # the F1s are 2/3, 2/3 and 1
    assert re.search(r"For bad, precision is 0\.50 \[.*?\] and recall 1\.00", said)
    with pytest.raises(TapelineError, match=r"did you mean 'mood\.tone'"):
        update(resettled(tmp_path, f'{settings}[tone]\nvalidate_against = "mood.tones"\n'), "word_list_metrics")


def test_the_demo_is_marked_simulated_and_claims_no_llm(demo_home):
    text = (demo_home / "disclosure.md").read_text(encoding="utf-8")
    assert text == appendix((project := open_project(demo_home)).warehouse, project.settings)
    [f1] = query(demo_home, "SELECT value FROM gold_metrics WHERE metric = 'macro_f1'")["value"]
    assert f"Validated: macro-F1 {f1:.2f} [" in text and "labelled by simulation" in text
    assert "None is logged in this home" in text and "## Prompts" not in text and "## Word list demo_words" in text
    assert text.count("(simulated data)**") == len(re.findall(r"^\| ---", text, re.MULTILINE))
    assert threat(text, "The result is one model's quirk")[0] == "no"
    # No two simulated filings share a window, and a rerun on the same events could not have failed.
    assert re.fullmatch(r"0 of [\d,]+ events have another filing [^.]+\.", threat(text, "Other news")[1])
    assert not CLAIMS_OF_PEOPLE.search(text) and not re.search(r"\b(nan|None of|null)\b|\[1\.00, 1\.00\]", text)
