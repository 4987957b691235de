"""The AI-use disclosure: a statement for the methods section, the calls and their cost, the threats and the prompts."""

from collections.abc import Iterator

from tapeline.disclosure import findings, provenance
from tapeline.disclosure.prompts import PLACEHOLDER
from tapeline.disclosure.record import Record, records
from tapeline.disclosure.threats import threat_tables
from tapeline.disclosure.wording import counted, days, dollars, listed, sentences, stated
from tapeline.report.blocks import Block, Col, DataTable, Heading, Notice, Row, Terms, Text, Verbatim
from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse

_CALLS = """
    SELECT rubric, rubric_version AS wording, if(variant = '', role, role || ', ' || variant || ' probe') AS purpose,
        annotator, model, count(*) AS requests, count(*) FILTER (outcome = 'ok') AS usable,
        min(recorded_at)::DATE AS first, max(recorded_at)::DATE AS last, sum(input_tokens)::BIGINT AS input_tokens,
        sum(output_tokens)::BIGINT AS output_tokens, max(max_output_tokens) AS max_output_tokens,
        round(sum(cost_usd), 8) AS cost_usd
    FROM llm_calls GROUP BY ALL ORDER BY rubric, min(recorded_at)::DATE, wording, purpose, annotator, model"""

_PROMPTS = """
    SELECT *, (rubric, rubric_version) IN (SELECT (rubric, rubric_version) FROM instrument_versions) AS is_present
    FROM llm_prompts ORDER BY rubric, is_present DESC, first_sent_at"""


def statement(warehouse: Warehouse, settings: Settings) -> Iterator[Block]:
    yield Heading("Statement")
    for record in records(warehouse, settings):
        yield Text(_of_rubric(record))
    other_use = stated(settings.disclosure.other_ai_use, "The authors have made no statement. No record can show it.")
    yield Terms(
        [
            ("LLM calls", _calls(warehouse)),
            *([("Other uses of models", others)] if (others := _other_models(warehouse, settings)) else []),
            ("AI in writing and code", other_use),
            ("Preregistration", stated(settings.disclosure.preregistration, "None is stated.")),
        ]
    )
    if (calls := warehouse.read(_CALLS)).is_empty():
        return
    yield Heading("Models, dates and cost")
    titles = {"rubric": "Rubric", "wording": "Wording", "purpose": "Used as", "annotator": "Asked for"}
    columns = [Col(title, name, is_text=True) for name, title in (titles | {"model": "Reply names"}).items()]
    columns += [Col("First", "first"), Col("Last", "last"), Col("Requests", "requests", ",")]
    columns += [Col("Usable", "usable", ","), Col("Cost, $", "cost_usd", ",.4f")]
    versions = [
        f"{llm.name} is now set to API version {llm.api_version}." for llm in settings.labelling.llms if llm.api_version
    ]
    notes = sentences(
        "Every request in the audit log, pilots and abandoned wordings included. Dates are those on which the replies "
        "were logged, in UTC. Cost is at list prices, and counts a request whose usage is unknown at the most that it "
        "can have cost. A name without @ asks for low reasoning effort from a hosted model. Hosted models sample at "
        "their vendor's default temperature, and a local server at 0.",
        *dict.fromkeys(versions),
    )
    yield DataTable("llm_calls", "Requests to LLMs", calls, columns, notes)


def _of_rubric(record: Record) -> str:
    rubric = record.rubric
    if not record.sources:
        return f"No model has labelled a text under the present wording of the rubric {rubric.name}."
    served = listed(sorted({model for llm in record.llms for model in llm["models"]}))
    local = [source.partition(" ")[0] for source in record.sources if "/" not in source.partition(" ")[0]]
    by = listed([*([f"LLMs ({served})"] if served else []), *(f"the classifier {name}" for name in local)])
    labelled = record.decisions.filter(record.decisions["agreement"].is_in(["consensus", "judged", "single"]))
    least = min(labelled.filter(dimension=dimension.name)["units"].sum() for dimension in rubric.dimensions)
    return sentences(
        record.settings.simulated and "On simulated data:",
        f"The labels of the rubric {rubric.name} are model-labelled data, made by {by}.",
        f"They cover {least:,} of {counted(record.units['units'], rubric.unit)}.",
        provenance.corrections(record),
        findings.validation(record),
        findings.freeze(record),
    )


def _calls(warehouse: Warehouse) -> str:
    requests, first, last, cost = warehouse.read(
        "SELECT count(*), min(recorded_at), max(recorded_at), sum(cost_usd) FROM llm_calls"
    ).row(0)
    if not requests:
        return "None is logged in this home, and nothing was spent on one."
    return (
        f"{counted(requests, 'request')}, logged {days(first, last)}, at a cost of {dollars(cost)}. Batches that are "
        "still open are not counted. The studies read the stored replies and never ask again."
    )


def _other_models(warehouse: Warehouse, settings: Settings) -> str:
    trained = warehouse.read("SELECT count(*) FROM student_trainings").item()
    embedders = warehouse.read("SELECT DISTINCT parse_filename(model) AS name FROM filing_embeddings ORDER BY ALL")
    forecasters = warehouse.read("SELECT DISTINCT forecaster FROM volatility_metrics")["forecaster"]
    by_models = warehouse.read("SELECT DISTINCT gold_set FROM gold_labels WHERE source_kind = 'model' ORDER BY ALL")
    return sentences(
        len(by_models) and f"Gold sets that are model-labelled, wholly or in part: {listed(by_models['gold_set'])}.",
        trained and f"Students trained in this home: {trained:,}.",
        len(embedders) and f"The pre-trained model {listed(embedders['name'])} embedded 8-Ks for triage.",
        "chronos" in forecasters and "A pre-trained Chronos model was compared as a forecaster of volatility.",
    )


def threats(warehouse: Warehouse, settings: Settings) -> Iterator[Block]:
    if tables := list(threat_tables(warehouse, settings)):
        yield Heading("Threats")
        yield from tables


def prompts(warehouse: Warehouse) -> Iterator[Block]:
    rows = warehouse.read(_PROMPTS).to_dicts()
    if rows:
        yield Heading("Prompts")
        yield Text(
            "Each prompt shown was saved when it was first sent, and has the hash that the log gives. Its last "
            "line is the schema that replies were held to, and the rest is the system prompt. One message followed, "
            f"shown here with {PLACEHOLDER} in place of the passage."
        )
    for row in rows:
        yield from _prompt(row)


def _prompt(row: Row) -> Iterator[Block]:
    name, folded = f"{row['rubric']}, wording {row['rubric_version']}", not row["is_present"]
    yield Heading(f"{name} ({'the present one' if row['is_present'] else 'not in use'})", level=3)
    sent = f"{counted(row['requests'], 'request')}, sent {days(row['first_sent_at'], row['last_sent_at'])}."
    if row["text"] is None:
        yield Notice(f"{sent} Their prompt cannot be shown: the audit folder has lost it, or holds an altered copy.")
        return
    rebuilt = f"{row['matched']:,} of the {row['rebuilt']:,} that were rebuilt from their texts match the log's hash."
    yield Text(f"{sent} {rebuilt if row['rebuilt'] else 'None could be rebuilt from the texts now in the warehouse.'}")
    yield Verbatim(f"Prompt {row['prompt']}", row["text"], folded)
    for reader, message in (("an annotator", row["message"]), ("a judge", row["judge_message"])):
        if message:
            yield Verbatim(f"A message to {reader}", message, folded)
