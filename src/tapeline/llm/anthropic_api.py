"""Anthropic's Messages and Message Batches."""

import json
from typing import Any, Literal

import anthropic

from tapeline.llm.prompt import Prompt
from tapeline.llm.provider import (
    LOOKUP_RETRIES,
    MISSING,
    TIMEOUT_SECONDS,
    Ended,
    Json,
    Outcome,
    Provider,
    Reply,
    Sought,
    Tokens,
    from_lines,
)
from tapeline.settings.labelling import Annotator

_STOPS: dict[str, Outcome] = {
    "end_turn": "ok",
    "refusal": "refused",
    "max_tokens": "cut",
    "model_context_window_exceeded": "cut",
}


class Anthropic(Provider):
    def __init__(self, annotator: Annotator, key: str) -> None:
        super().__init__(annotator, key)
        self._once = anthropic.Anthropic(
            api_key=key, base_url=annotator.base_url, max_retries=0, timeout=TIMEOUT_SECONDS
        )
        self._batches = self._once.with_options(max_retries=LOOKUP_RETRIES).messages.batches

    def body(self, prompt: Prompt, message: str) -> Json:
        effort = {} if self.annotator.effort == "default" else {"effort": self.annotator.effort}
        return {
            "model": self.annotator.model,
            "max_tokens": self.annotator.max_output_tokens,
            # Marked on the block: the top-level form would cache up to the end of the changing text.
            "system": [{"type": "text", "text": prompt.instructions, "cache_control": {"type": "ephemeral"}}],
            "messages": [{"role": "user", "content": message}],
            "output_config": {"format": {"type": "json_schema", "schema": prompt.schema}, **effort},
        }

    def call(self, body: Json) -> Reply:
        return self.read(self._once.messages.with_raw_response.create(**body).http_response.json())

    @staticmethod
    def interpret(raw: Any) -> Reply:
        usage = raw["usage"]
        read, written = usage.get("cache_read_input_tokens") or 0, usage.get("cache_creation_input_tokens") or 0
        tokens = Tokens(usage["input_tokens"] + read + written, read, written, usage["output_tokens"])
        outcome = _STOPS.get(raw["stop_reason"], "invalid")
        if outcome == "ok":
            text = "".join(block["text"] for block in raw["content"] if block["type"] == "text")
        else:
            text = ": ".join(filter(None, [raw["stop_reason"], (raw.get("stop_details") or {}).get("category")]))
        return Reply(outcome, text, raw["model"], tokens, raw)

    def create(self, tag: str, bodies: dict[str, Json], upload: str | None) -> str:
        requests = [{"custom_id": key, "params": body} for key, body in bodies.items()]
        # As extra_body, the requests skip the SDK's walk over every field, which takes longer than all else.
        return self._once.messages.batches.create(requests=[], extra_body={"requests": requests}).id

    def find(self, sought: Sought) -> str | Literal[False] | None:
        # A batch carries no name here, and shows its requests' ids only once it has ended.
        is_undecided = False
        for batch in self._batches.list(limit=1000):
            if batch.created_at < sought.not_before:
                break
            if batch.id in sought.others or sum(batch.request_counts.to_dict().values()) != sought.size:  # type: ignore[arg-type]
                continue
            if batch.processing_status != "ended":
                is_undecided = True
            elif any(line["custom_id"].startswith(sought.tag) for line in self._results(batch.id)):
                return batch.id
        return None if is_undecided else False

    def ended(self, batch_id: str) -> Ended | None:
        if self._batches.retrieve(batch_id).processing_status != "ended":
            return None
        return Ended([(line["custom_id"], self._item(line["result"])) for line in self._results(batch_id)], MISSING)

    def _results(self, batch_id: str) -> list[Json]:
        return from_lines(self._batches.results(batch_id).http_response.read())

    def _item(self, result: Json) -> Reply:
        if result["type"] == "succeeded":
            return self.read(result["message"])
        if result["type"] == "errored":
            return Reply("error", json.dumps(result["error"].get("error", result["error"])), raw=result)
        return Reply("expired", result["type"], raw=result)
