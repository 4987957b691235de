"""Chat Completions and its batches: OpenAI, Azure OpenAI, and local servers that speak the same protocol."""

import json
import re
from dataclasses import replace
from typing import Any, Literal

import openai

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

_FINISHES: dict[str, Outcome] = {"stop": "ok", "length": "cut", "content_filter": "refused"}
_ERRORS: dict[Any, Outcome] = {"batch_expired": "expired", "batch_cancelled": "expired", "content_filter": "refused"}
_UPLOAD_SECONDS = 7 * 24 * 3600

MOST_BYTES_PER_TOKEN = 8
"""No tokenizer packs prose tighter, so a smaller count shows that the server dropped part of the prompt."""


class OpenAI(Provider):
    def __init__(self, annotator: Annotator, key: str) -> None:
        super().__init__(annotator, key)
        self._is_azure = annotator.provider == "azure"
        self._once = self._client(api_key=key, max_retries=0, timeout=TIMEOUT_SECONDS)
        self._patient = self._once.with_options(max_retries=LOOKUP_RETRIES)
        self._endpoint: Any = "/chat/completions" if self._is_azure else "/v1/chat/completions"
        # From gpt-5.6 on, a fixed rubric before a changing text is cached only at a breakpoint. Older models take none.
        version = re.match(r"gpt-(\d+)(?:\.(\d+))?", annotator.model)
        self._marks_cache = not self._is_azure and bool(version and (int(version[1]), int(version[2] or 0)) >= (5, 6))

    def _client(self, **options: Any) -> openai.OpenAI:
        url = self.annotator.base_url
        if self._is_azure:
            return openai.AzureOpenAI(azure_endpoint=str(url), api_version=self.annotator.api_version, **options)
        return openai.OpenAI(base_url=url, **options)

    def body(self, prompt: Prompt, message: str) -> Json:
        body: Json = self._chat(prompt, message) | {"max_completion_tokens": self.annotator.max_output_tokens}
        if self._marks_cache:
            block = {"type": "text", "text": prompt.instructions, "prompt_cache_breakpoint": {"mode": "explicit"}}
            body["messages"][0]["content"] = [block]
            body["prompt_cache_options"] = {"mode": "explicit"}
        return body | ({} if self.annotator.effort == "default" else {"reasoning_effort": self.annotator.effort})

    def _chat(self, prompt: Prompt, message: str) -> Json:
        return {
            "model": self.annotator.model,
            "messages": [{"role": "system", "content": prompt.instructions}, {"role": "user", "content": message}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "labels", "strict": True, "schema": prompt.schema},
            },
        }

    def call(self, body: Json) -> Reply:
        try:
            return self.read(self._once.chat.completions.with_raw_response.create(**body).http_response.json())
        except openai.BadRequestError as error:
            if error.code == "content_filter":  # Azure refuses a prompt with a 400
                return Reply("refused", error.code, raw=error.body)
            raise

    @staticmethod
    def interpret(raw: Any) -> Reply:
        tokens = None
        if usage := raw.get("usage"):
            cache = usage.get("prompt_tokens_details") or {}
            read, written = cache.get("cached_tokens") or 0, cache.get("cache_write_tokens") or 0
            tokens = Tokens(usage["prompt_tokens"], read, written, usage["completion_tokens"])
        finish, message = raw["choices"][0]["finish_reason"], raw["choices"][0].get("message") or {}
        outcome = "refused" if message.get("refusal") else _FINISHES.get(finish, "invalid")
        text = message.get("content") if outcome == "ok" else message.get("refusal") or finish
        return Reply(outcome, text or "", raw.get("model"), tokens, raw)

    def upload(self, bodies: dict[str, Json]) -> str:
        lines = to_lines(
            {"custom_id": key, "method": "POST", "url": self._endpoint, "body": body} for key, body in bodies.items()
        )
        # Azure's jobs do not expire, so their input must not.
        expiry: Any = {} if self._is_azure else {"expires_after": {"anchor": "created_at", "seconds": _UPLOAD_SECONDS}}
        return self._patient.files.create(file=("batch.jsonl", lines), purpose="batch", **expiry).id

    def create(self, tag: str, bodies: dict[str, Json], upload: str | None) -> str:
        return self._once.batches.create(
            input_file_id=str(upload), endpoint=self._endpoint, completion_window="24h", metadata={"tapeline": tag}
        ).id

    def find(self, sought: Sought) -> str | Literal[False]:
        # The order of the listing is not documented, so all of it is read.
        return next((b.id for b in self._patient.batches.list(limit=100) if b.input_file_id == sought.upload), False)

    def ended(self, batch_id: str) -> Ended | None:
        batch = self._patient.batches.retrieve(batch_id)
        if batch.status not in ("completed", "failed", "expired", "cancelled"):
            return None
        files = filter(None, [batch.output_file_id, batch.error_file_id])
        lines = [line for file in files for line in from_lines(self._patient.files.content(file).content)]
        causes = "; ".join(f"{e.code}: {e.message}" for e in ((batch.errors and batch.errors.data) or [])[:3])
        rests = {"completed": MISSING, "failed": Reply("error", causes or "the batch failed")}
        rest = rests.get(batch.status, Reply("expired", batch.status))
        return Ended([(line["custom_id"], self._item(line)) for line in lines], rest)

    def _item(self, line: Json) -> Reply:
        response = line.get("response") or {}
        if response.get("status_code") == 200:
            return self.read(response.get("body"))
        error = line.get("error") or (response.get("body") or {}).get("error") or {}
        return Reply(_ERRORS.get(error.get("code"), "error"), json.dumps(error), raw=line)


class Local(OpenAI):
    """Ollama, llama.cpp, vLLM and the like. They have no batches."""

    def _client(self, **options: Any) -> openai.OpenAI:
        # Neither a proxy in the environment nor a redirect may carry the text to another machine.
        transport = openai.DefaultHttpxClient(trust_env=not self.annotator.is_on_premises, follow_redirects=False)
        return openai.OpenAI(base_url=self.annotator.base_url, http_client=transport, **options)

    def body(self, prompt: Prompt, message: str) -> Json:
        effort = {} if self.annotator.effort in ("low", "default") else {"reasoning_effort": self.annotator.effort}
        return self._chat(prompt, message) | {
            "max_tokens": self.annotator.max_output_tokens,
            "temperature": 0,
            **effort,
        }

    def call(self, body: Json) -> Reply:
        reply = super().call(body)
        sent = sum(len(message["content"].encode()) for message in body["messages"])
        read = reply.tokens.input if reply.tokens else 0
        if read and not sent / MOST_BYTES_PER_TOKEN <= read < (self.annotator.context_tokens or 0):
            cause = f"the server cut the prompt to {read:,} tokens; start it with a longer context"
            return replace(reply, outcome="error", text=cause)
        return reply
