"""The prompts as they were sent, read from the audit folder and checked against the hashes in its log."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

import polars as pl

from tapeline.instruments.rubric import Rubric
from tapeline.instruments.units import unit_texts
from tapeline.llm.audit import AuditLog
from tapeline.llm.prompt import Prompt, digest
from tapeline.warehouse.store import Warehouse

REBUILT = 200
"""Requests of each role that are put together again, for each prompt."""
PLACEHOLDER = "[the text]"
UNKNOWN = "unknown"

# A masked text is not the unit's own, and the texts of `classify --llm` were never stored: neither has a unit_id.
_CALLS = f"""
    WITH units AS (SELECT rubric, text_hash, min(unit_id) AS unit_id FROM label_units GROUP BY ALL)
    SELECT rubric, rubric_version, coalesce(prompt, '{UNKNOWN}') AS prompt, coalesce(sent_at, recorded_at) AS sent_at,
        role, annotator, context, prompt_hash, unit_id
    FROM llm_calls LEFT JOIN logged USING (call_id) LEFT JOIN units USING (rubric, text_hash) ORDER BY prompt_hash"""


def sent_prompts(warehouse: Warehouse, rubrics: Mapping[str, Rubric]) -> Iterator[dict[str, Any]]:
    """The rows of llm_prompts."""
    log = AuditLog(warehouse.home)
    schema = {"call_id": pl.String(), "prompt": pl.String(), "sent_at": pl.Datetime("us", "UTC")}
    logged = pl.DataFrame(list(_logged(log)), schema, orient="row").unique("call_id")
    for (name, version, prompt), calls in warehouse.read(_CALLS, logged=logged).group_by(
        "rubric", "rubric_version", "prompt"
    ):
        path = log.path.with_name("prompts") / f"{prompt}.txt"
        text = path.read_bytes().decode(errors="replace") if path.is_file() else ""
        row = {"rubric": name, "rubric_version": version, "prompt": prompt, "requests": len(calls)}
        row |= {"text": text if digest(text) == prompt else None, "rebuilt": 0, "matched": 0}
        row |= {"first_sent_at": calls["sent_at"].min(), "last_sent_at": calls["sent_at"].max()}
        yield row | (_rebuilt(warehouse, rubrics[name], prompt, calls) if name in rubrics and row["text"] else {})


def _logged(log: AuditLog) -> Iterator[tuple[str, str, datetime]]:
    if not log.path.exists():
        return
    with log.path.open("rb") as lines:
        for text in lines:
            # Another process may be writing the last line. A damaged line's call is reported as of an unknown prompt.
            with suppress(ValueError, LookupError, TypeError):
                line = json.loads(text)
                yield line["call_id"], line["preamble_hash"], datetime.fromisoformat(line["sent_at"])


def _rebuilt(warehouse: Warehouse, rubric: Rubric, prompt: str, calls: pl.DataFrame) -> dict[str, Any]:
    """A matching hash shows that the model saw the fixed part and that one text, and so no price or return."""
    sample = calls.drop_nulls("unit_id").group_by("role", maintain_order=True).head(REBUILT)
    sample = sample.join(unit_texts(warehouse, rubric, sample["unit_id"]), on="unit_id", maintain_order="left")
    found: dict[str, Any] = {"rebuilt": len(sample), "matched": 0}
    for call in sample.iter_rows(named=True):
        message = Prompt(rubric).message(call["text"], call["context"], call["annotator"])
        if digest(prompt + message) == call["prompt_hash"]:
            found["matched"] += 1
            frame = message.replace(f"\n{call['text']}\n", f"\n{PLACEHOLDER}\n", 1)
            found.setdefault("judge_message" if call["role"] == "judge" else "message", frame)
    return found
