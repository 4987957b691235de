"""The audit log: a line of JSON for each call. The tables `llm_calls` and `annotations` are read from it."""

import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import polars as pl

from tapeline.atomic import replacing
from tapeline.errors import TapelineError
from tapeline.llm.dispatch import Dispatch, Item
from tapeline.llm.prices import rates
from tapeline.llm.prompt import Prompt, read_answer
from tapeline.llm.provider import Json, Reply, Tokens, to_lines
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.labels import ANNOTATIONS, LLM_CALLS

LINES_PER_COMMIT = 10_000
LONGEST_DETAIL = 1000

Scrub = Callable[[str], str]


def audit_line(dispatch: Dispatch, call_id: str, item: Item, reply: Reply, scrub: Scrub = str) -> Json:
    labels: list[Json] = []
    if reply.outcome == "ok":
        try:
            answer = read_answer(str(reply.text), dispatch.allowed)
            labels, reply = answer.labels, replace(reply, text=answer.explanation or "")
        except ValueError as error:
            reply = replace(reply, outcome="invalid", text=str(error))
    annotator, tokens = dispatch.annotator, reply.tokens or Tokens()
    model = reply.model and _plain(scrub(str(reply.model)))
    price = rates(annotator, is_batch=dispatch.is_batch, day=dispatch.created_at.date(), served_by=model)
    raw = json.dumps(reply.raw)
    return {
        "call_id": call_id,
        "recorded_at": datetime.now(UTC).isoformat(timespec="microseconds"),
        "sent_at": dispatch.created_at.isoformat(),
        "rubric": dispatch.rubric,
        "rubric_version": dispatch.rubric_version,
        "annotator": annotator.name,
        "role": dispatch.role,
        "variant": dispatch.variant,
        "text_hash": item.text_hash,
        "context": item.context,
        "batch_id": dispatch.batch_id,
        "model": model,
        "preamble_hash": dispatch.preamble_hash,
        "prompt_hash": item.prompt_hash,
        "outcome": reply.outcome,
        "detail": _plain(scrub(str(reply.text))) or None,
        "labels": labels,
        "input_tokens": tokens.input,
        "cache_read_tokens": tokens.cache_read,
        "cache_write_tokens": tokens.cache_write,
        "output_tokens": tokens.output,
        "max_output_tokens": annotator.max_output_tokens,
        "cost_usd": round(price.cost(tokens) if reply.tokens else item.ceiling_usd, 12),
        "raw": reply.raw if (clean := scrub(raw)) == raw else clean,
    }


def _plain(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no table can hold."""
    return text[:LONGEST_DETAIL].encode(errors="replace").decode()


@dataclass(frozen=True)
class AuditLog:
    """Only the process that holds the home's `llm` lock may use it."""

    home: Path
    _writing: threading.Lock = field(default_factory=threading.Lock)

    @property
    def path(self) -> Path:
        return self.home / "audit" / "calls.jsonl"

    def append(self, lines: Iterable[Json], name: str = "calls.jsonl") -> None:
        content = to_lines(lines)
        # Unbuffered, or closing the file would write the rest of a failed line after all.
        with self._writing, self.path.with_name(name).open("ab", buffering=0) as log:
            start = log.tell()
            try:
                while content:
                    content = content[log.write(content) :]
            except OSError:  # a full disk: half a line must not stay in front of the next thread's
                os.truncate(log.name, start)
                raise
            os.fsync(log.fileno())

    def keep(self, prompt: Prompt) -> None:
        """Keep the fixed part of a prompt once. With a text it gives all that a model saw."""
        path = self.path.with_name("prompts") / f"{prompt.preamble_hash}.txt"
        if not path.exists():
            with replacing(path) as scratch:
                scratch.write_text(prompt.preamble, encoding="utf-8")

    def load(self) -> None:
        """Bring the tables up to the end of the log."""
        warehouse = Warehouse(self.home)
        start = warehouse.read("SELECT coalesce(max(log_end), 0) FROM llm_calls").item()
        size = self.path.stat().st_size if self.path.exists() else 0
        if size < start:
            raise TapelineError(
                f"{self.path} is missing or shorter than it was; it records what was paid, so restore it"
            )
        lines = self._lines_from(start) if size > start else iter(())
        while chunk := list(islice(lines, LINES_PER_COMMIT)):
            calls = LLM_CALLS.frame(call for call, _ in chunk)
            labels = pl.DataFrame(
                [label for _, labels in chunk for label in labels],
                schema={"call_id": pl.String, "dimension": pl.String, "label": pl.String, "confidence": pl.Float64},
                orient="row",
            )
            with warehouse.transaction() as transaction:
                transaction.append(LLM_CALLS, calls)
                answers = labels.join(calls, on="call_id", maintain_order="left")
                transaction.append(ANNOTATIONS, answers.unique(ANNOTATIONS.key, keep="first"))

    def _lines_from(self, end: int) -> Iterator[tuple[tuple, list[tuple]]]:
        names = LLM_CALLS.names
        with self.path.open("rb") as log:
            log.seek(end)
            for text in log:
                if not text.endswith(b"\n"):  # a killed writer's last line; its dispatch is still open
                    os.truncate(self.path, end)
                    return
                try:
                    line = json.loads(text)
                    line |= {"log_end": end + len(text), "recorded_at": datetime.fromisoformat(line["recorded_at"])}
                    labels = [(line["call_id"], a["dimension"], a["label"], a["confidence"]) for a in line["labels"]]
                    call = tuple(line[name] for name in names)
                except (ValueError, LookupError, TypeError) as error:
                    raise TapelineError(f"{self.path}: the line at byte {end:,} is damaged: {error}") from error
                end += len(text)
                yield call, labels
