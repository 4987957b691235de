"""The Gemini API's generateContent and its batches."""

import io
import json
from typing import Any, Literal

from google import genai
from google.genai import types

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
    to_lines,
)
from tapeline.settings.labelling import Annotator

_FINISHES: dict[str, Outcome] = {
    "STOP": "ok",
    "MAX_TOKENS": "cut",
    **dict.fromkeys(("SAFETY", "RECITATION", "PROHIBITED_CONTENT", "SPII", "BLOCKLIST"), "refused"),
}
_RESTS = {
    "JOB_STATE_SUCCEEDED": MISSING,
    "JOB_STATE_PARTIALLY_SUCCEEDED": Reply("error", "the batch left it undone"),
    "JOB_STATE_FAILED": Reply("error", "the batch failed"),
    "JOB_STATE_CANCELLED": Reply("expired", "cancelled"),
    "JOB_STATE_EXPIRED": Reply("expired", "expired"),
}


class Gemini(Provider):
    def __init__(self, annotator: Annotator, key: str) -> None:
        super().__init__(annotator, key)

        def client(attempts: int) -> genai.Client:
            options = types.HttpOptions(
                base_url=annotator.base_url,
                api_version=annotator.api_version or "v1beta",  # the version under which batches are documented
                timeout=TIMEOUT_SECONDS * 1000,
                retry_options=types.HttpRetryOptions(attempts=attempts),
            )
            return genai.Client(api_key=key, vertexai=False, http_options=options)

        self._once, self._patient = client(1), client(1 + LOOKUP_RETRIES)

    def body(self, prompt: Prompt, message: str) -> Json:
        effort = self.annotator.effort
        return {
            "systemInstruction": {"parts": [{"text": prompt.instructions}]},
            "contents": [{"role": "user", "parts": [{"text": message}]}],
            "generationConfig": {
                "responseMimeType": "application/json",
                "responseJsonSchema": prompt.schema,
                "maxOutputTokens": self.annotator.max_output_tokens,
                **({} if effort == "default" else {"thinkingConfig": {"thinkingLevel": effort.upper()}}),
            },
        }

    def call(self, body: Json) -> Reply:
        config = types.GenerateContentConfig(
            **body["generationConfig"],
            system_instruction=body["systemInstruction"]["parts"][0]["text"],
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
            should_return_http_response=True,
        )
        response: Any = self._once.models.generate_content(
            model=self.annotator.model, contents=body["contents"], config=config
        )
        return self.read(json.loads(response.sdk_http_response.body))

    @staticmethod
    def interpret(raw: Any) -> Reply:
        tokens, model = None, raw.get("modelVersion")
        if usage := raw.get("usageMetadata"):
            output = usage.get("candidatesTokenCount", 0) + usage.get("thoughtsTokenCount", 0)
            tokens = Tokens(usage["promptTokenCount"], usage.get("cachedContentTokenCount", 0), 0, output)
        if blocked := raw.get("promptFeedback", {}).get("blockReason"):
            return Reply("refused", blocked, model, tokens, raw)
        candidate = raw["candidates"][0]
        text = candidate["finishReason"]
        outcome = _FINISHES.get(text, "invalid")
        if outcome == "ok":
            text = "".join(part.get("text", "") for part in candidate["content"]["parts"] if not part.get("thought"))
        return Reply(outcome, text, model, tokens, raw)

    def upload(self, bodies: dict[str, Json]) -> str | None:
        lines = to_lines({"key": key, "request": body} for key, body in bodies.items())
        return self._patient.files.upload(file=io.BytesIO(lines), config={"mime_type": "application/jsonl"}).name

    def create(self, tag: str, bodies: dict[str, Json], upload: str | None) -> str:
        job = self._once.batches.create(model=self.annotator.model, src=str(upload), config={"display_name": tag})
        return str(job.name)

    def find(self, sought: Sought) -> str | Literal[False]:
        jobs = self._patient.batches.list(config={"page_size": 100})
        return next((str(job.name) for job in jobs if job.display_name == sought.tag), False)

    def ended(self, batch_id: str) -> Ended | None:
        job = self._patient.batches.get(name=batch_id)
        if job.state is None or job.state.name not in _RESTS:
            return None
        output = job.dest or types.BatchJobDestination()
        lines = from_lines(self._patient.files.download(file=output.file_name)) if output.file_name else []
        # Results can come inline even when the requests were a file.
        lines += [
            item.model_dump(mode="json", by_alias=True, exclude_none=True) for item in output.inlined_responses or []
        ]
        replies = [(line.get("key") or line.get("metadata", {}).get("key", ""), self._item(line)) for line in lines]
        return Ended(replies, _RESTS[job.state.name])

    def _item(self, line: Json) -> Reply:
        if "response" in line:
            return self.read(line["response"])
        return Reply("error", json.dumps(line.get("error") or line.get("status")), raw=line)
