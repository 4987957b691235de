"""The audit log in a packet: copying it without secrets, and reading every label again from its raw reply."""

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tapeline.errors import TapelineError
from tapeline.instruments.rubric import Rubric
from tapeline.llm.prompt import read_answer
from tapeline.llm.provider import Json, provider_class
from tapeline.packet.compare import SHOWN_ROWS, Difference, Mismatch
from tapeline.packet.contents import AUDIT_LOG
from tapeline.packet.privacy import Scrubber


def write_audit(home: Path, size: int, scrub: Scrubber, packet: Path) -> None:
    """The log's first `size` bytes, which are those that the tables have read, and the prompts."""
    if not size:
        return
    if not (home / AUDIT_LOG).exists() or (home / AUDIT_LOG).stat().st_size < size:
        raise TapelineError(f"{home / AUDIT_LOG} is missing or shorter than it was; restore it")
    (packet / "audit" / "prompts").mkdir(parents=True)
    for prompt in (home / "audit" / "prompts").glob("*.txt"):
        text = scrub.known(prompt.read_text(encoding="utf-8"))
        (packet / "audit" / "prompts" / prompt.name).write_text(text, encoding="utf-8")
    with (home / AUDIT_LOG).open("rb") as log, (packet / AUDIT_LOG).open("w", encoding="utf-8") as copy:
        while log.tell() < size:
            line = json.loads(log.readline())
            # An answer is kept word for word. An error can quote the request, with its address and headers.
            quoting = ["detail", "model", *([] if line["outcome"] == "ok" else ["raw"])]
            clean = {n: _scrubbed(part, scrub.message if n in quoting else scrub.known) for n, part in line.items()}
            copy.write(f"{json.dumps(clean)}\n")


def _scrubbed(value: Any, clean: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {name: _scrubbed(part, clean) for name, part in value.items()}
    if isinstance(value, list):
        return [_scrubbed(part, clean) for part in value]
    return clean(value) if isinstance(value, str) else value


def reread_audit(packet: Path, rubrics: Mapping[str, Rubric], home: Path) -> Mismatch | None:
    """Write `home`'s log, with the labels that each reply gives. Returns the lines that claim others.

    Replies to a rubric's earlier versions enter no table but `annotations`, and are taken as logged.
    """
    allowed = {r.version: {d.name: d.values for d in r.dimensions} for r in rubrics.values()}
    differences, count = [], 0
    (home / AUDIT_LOG).parent.mkdir(exist_ok=True)
    with (home / AUDIT_LOG).open("w", encoding="utf-8") as copy:
        for number, line in _lines(packet / AUDIT_LOG):
            try:
                # A local server's reply to a prompt that it cut is readable, and does not count.
                is_cut = line["annotator"].startswith("local/") and line["outcome"] == "error" and not line["labels"]
                if line["rubric_version"] in allowed and not is_cut:
                    labels = _labels_in(line, allowed[line["rubric_version"]])
                    if labels != line["labels"] or bool(labels) != (line["outcome"] == "ok"):
                        count += 1
                        if count <= SHOWN_ROWS:
                            key = {"line": number, "call_id": line["call_id"], "outcome": line["outcome"]}
                            differences.append(Difference(key, "labels", *map(_brief, (line["labels"], labels))))
                    line["labels"] = labels
            except (LookupError, TypeError, AttributeError) as error:
                raise TapelineError(f"{AUDIT_LOG}: line {number:,} is damaged: {error!r}") from error
            copy.write(f"{json.dumps(line | {'raw': None})}\n")
    return Mismatch(AUDIT_LOG, count, differences) if count else None


def _lines(path: Path) -> Iterator[tuple[int, Json]]:
    with path.open("rb") as log:
        for number, text in enumerate(log, 1):
            try:
                yield number, json.loads(text)
            except (ValueError, RecursionError) as error:
                raise TapelineError(f"{AUDIT_LOG}: line {number:,} is not JSON") from error


def _labels_in(line: Json, allowed: Mapping[str, list[str]]) -> list[Json]:
    try:
        # A reply that quoted the key is logged as text.
        raw = json.loads(line["raw"]) if isinstance(line["raw"], str) else line["raw"]
        reply = provider_class(line["annotator"].partition("/")[0]).read(raw)
        return read_answer(str(reply.text), allowed).labels if reply.outcome == "ok" else []
    except ValueError:
        return []


def _brief(labels: list[Json]) -> str:
    return "; ".join(f"{given['label']} ({given['confidence']})" for given in labels) or "none"
