"""Three real LLMs' stored replies, replayed through consensus and scored against people's ratings.

The data are SubjECTive-QA (Pardawala et al., gtfintechlab/SubjECTive-QA, CC BY 4.0).
"""

import polars as pl
import pytest

from shared_data import DATA, needs_data
from tapeline.instruments.consensus import consensus
from tapeline.instruments.rubric import Rubric
from tapeline.validation.comparison import compare
from tapeline.validation.references import Reference

pytestmark = needs_data

GPT, LLAMA, MIXTRAL = "gpt-4o", "meta-llama/Llama-3-8b-chat-hf", "mistralai/Mixtral-8x7B-Instruct-v0.1"
SPECIFIC = {
    "name": "specific",
    "kind": "ordinal",
    "question": "How specific is the answer?",
    "labels": [{"name": level, "definition": ""} for level in "012"],
    "pass_marks": {"weighted_kappa": 0.6},
}
RUBRIC = Rubric(name="answers", title="Answers", unit="paragraph", sections=[{"form": "8-K"}], dimensions=[SPECIFIC])


@pytest.fixture(scope="module")
def votes():
    replies = pl.read_parquet(DATA / "labels" / "subjective_qa_llm_responses.parquet").filter(feature="specific")
    # The replies are free text, so they are read as their authors read them.
    label = pl.col("authors_parsed_rating").cast(pl.String)
    return replies.select(
        unit_id="row", dimension="feature", annotator="model", label=label, confidence=pl.lit(None, pl.Float64)
    )


def validated(labels, votes=None):
    people = pl.read_parquet(DATA / "labels" / "subjective_qa_test.parquet").rename({"row": "unit_id"})
    answers = people.select("unit_id", reference=pl.col("specific").cast(pl.String), weight=1.0)
    units = people.select("unit_id", issuer="ticker", **dict.fromkeys(["year", "industry", "length"], pl.lit("all")))
    found = compare(
        RUBRIC, "v", [Reference("people", "specific", "test", 3, "people", answers, ())], units, labels, votes
    )
    whole = [row for row in found.metrics if row["breakdown"] in ("overall", "annotator")]
    f1 = {row["part"]: row for row in whole if row["metric"] == "weighted_f1"}
    return f1, found.verdicts[0]


@pytest.mark.parametrize(("model", "published"), [(GPT, 0.471), (LLAMA, 0.494), (MIXTRAL, 0.431)])
def test_each_model_alone(votes, model, published):
    f1, verdict = validated(consensus(votes.filter(annotator=model)))
    print(model, f1["all"], verdict["summary"])
    assert (round(f1["all"]["value"], 3), f1["all"]["units"]) == (published, 550)
    assert verdict["outcome"] == "missed"


def test_two_annotators_with_all_three_as_judges(votes):
    labels = consensus(votes.filter(pl.col("annotator") != MIXTRAL), votes, judges=3)
    f1, verdict = validated(labels, votes)
    print(f1["all"], verdict["summary"], verdict["caveats"], labels["agreement"].value_counts())
    assert [round(f1[model]["value"], 3) for model in (GPT, LLAMA, MIXTRAL)] == [0.471, 0.494, 0.431]
    three_ways = votes.group_by("unit_id").agg(pl.col("label").n_unique()).filter(label=3)
    assert f1["all"]["units"] == 550 - len(three_ways) < 550
    assert f"the models gave no label: {len(three_ways)}." in verdict["caveats"]
