"""Each vendor's requests, replies and batches as JSON, for the loopback server."""

import json
import re
from dataclasses import dataclass


class Rejected(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Asked:
    vendor: str
    model: str
    body: dict
    instructions: str
    message: str
    text: str
    allowed: dict
    is_batch: bool

    @classmethod
    def read(cls, vendor, body, model, *, is_batch):
        model = model or body["model"]
        if model != "small" and ({"temperature", "tool_choice"} & {*body, *body.get("generationConfig", ())}):
            raise Rejected(400, "temperature and forced tools are not supported")
        instructions, message, schema = DIALECTS[vendor].request(body)
        if schema["additionalProperties"] or schema["required"] != list(schema["properties"]):
            raise Rejected(400, "the schema is not strict")
        allowed = {n: p["properties"]["label"]["enum"] for n, p in schema["properties"].items() if "properties" in p}
        text = re.match(r"<(text-\w+)>\n(.*)\n</\1>", message, re.S)[2]
        return cls(vendor, model, body, instructions, message, text, allowed, is_batch)

    @property
    def is_judge(self):
        return not self.message.endswith(">")

    @property
    def usage(self):
        """Tokens: of the rubric, which is always cached, of the message, and of the reply."""
        return len(self.instructions) // 4, len(self.message) // 4, 60


def answer_text(fate, labels):
    answers = {
        name: {"label": "no such label" if fate == "nonsense" else v, "confidence": 0.9} for name, v in labels.items()
    }
    whole = json.dumps({"explanation": "The text says so in its first sentence."} | answers)
    return {"cut": whole[:20], "refusal": ""}.get(fate, whole)


class Anthropic:
    def request(self, body):
        return body["system"][0]["text"], body["messages"][0]["content"], body["output_config"]["format"]["schema"]

    def reply(self, asked, fate, labels):
        cached, fresh, output = asked.usage
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": f"{asked.model}-20261221",
            "content": [{"type": "thinking", "thinking": "{}"}, {"type": "text", "text": answer_text(fate, labels)}],
            "stop_reason": {"cut": "max_tokens", "refusal": "refusal"}.get(fate, "end_turn"),
            "stop_details": {"type": "refusal", "category": "cyber"} if fate == "refusal" else None,
            "usage": {"input_tokens": fresh, "cache_read_input_tokens": cached, "output_tokens": output},
        }

    def line(self, key, fate, reply):
        error = {"type": "error", "error": {"type": "invalid_request_error", "message": "credit balance is too low"}}
        results = {"error": {"type": "errored", "error": error}, "expired": {"type": "expired"}}
        return {"custom_id": key, "result": results.get(fate, {"type": "succeeded", "message": reply})}

    def batch(self, batch, is_over, server):
        counts = dict.fromkeys(["processing", "succeeded", "errored", "canceled", "expired"], 0)
        return {
            "id": batch.id,
            "type": "message_batch",
            "created_at": batch.created_at.isoformat(),
            "processing_status": "ended" if is_over else "in_progress",
            "request_counts": counts | {"succeeded" if is_over else "processing": batch.size},
            "results_url": f"{server.url}/v1/messages/batches/{batch.id}/results" if is_over else None,
        }


class OpenAI:
    def request(self, body):
        system, user = (message["content"] for message in body["messages"])
        return (
            system if isinstance(system, str) else system[0]["text"],
            user,
            body["response_format"]["json_schema"]["schema"],
        )

    def reply(self, asked, fate, labels):
        cached, fresh, output = asked.usage
        said = (
            {"content": None, "refusal": "I cannot help."}
            if fate == "refusal"
            else {"content": answer_text(fate, labels)}
        )
        read = 200 if fate == "prompt cut" else cached + fresh
        return {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "model": asked.model,
            "choices": [{"index": 0, "finish_reason": "length" if fate == "cut" else "stop", "message": said}],
            "usage": {
                "prompt_tokens": read,
                "completion_tokens": output,
                "prompt_tokens_details": {"cached_tokens": cached},
            },
        }

    def line(self, key, fate, reply):
        if fate == "expired":
            return {
                "custom_id": key,
                "response": None,
                "error": {"code": "batch_expired", "message": "Not run in time."},
            }
        status, body = (400, {"error": {"message": "credit balance is too low"}}) if fate == "error" else (200, reply)
        return {"custom_id": key, "response": {"status_code": status, "body": body}, "error": None}

    def batch(self, batch, is_over, server):
        fates = {fate for fate, _ in batch.lines} if is_over else set()
        return batch.facts | {
            "id": batch.id,
            "object": "batch",
            "status": "in_progress" if not is_over else "expired" if "expired" in fates else "completed",
            "output_file_id": f"out-{batch.id}" if fates - {"error", "expired"} else "",
            "error_file_id": f"err-{batch.id}" if fates & {"error", "expired"} else None,
        }


class Gemini:
    def request(self, body):
        system, user = (part["parts"][0]["text"] for part in (body["systemInstruction"], body["contents"][0]))
        return system, user, body["generationConfig"]["responseJsonSchema"]

    def reply(self, asked, fate, labels):
        cached, fresh, output = asked.usage
        usage = {"promptTokenCount": cached + fresh, "cachedContentTokenCount": cached}
        if fate == "refusal":
            return {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}, "usageMetadata": usage}
        parts = [{"text": "{}", "thought": True}, {"text": answer_text(fate, labels)}]
        return {
            "modelVersion": asked.model,
            "candidates": [{"content": {"parts": parts}, "finishReason": "MAX_TOKENS" if fate == "cut" else "STOP"}],
            "usageMetadata": usage | {"candidatesTokenCount": output - 20, "thoughtsTokenCount": 20},
        }

    def line(self, key, fate, reply):
        return {"key": key} | (
            {"error": {"code": 8, "message": "credit balance is too low"}} if fate == "error" else {"response": reply}
        )

    def batch(self, batch, is_over, server):
        facts = {"displayName": batch.facts["name"], "state": "BATCH_STATE_RUNNING"}
        if is_over and any(fate == "expired" for fate, _ in batch.lines):
            facts["state"] = "BATCH_STATE_EXPIRED"  # with no results at all
        elif is_over:
            output = {"responsesFile": f"files/{batch.id}"}
            if server.is_gemini_inline:
                lines = [json.loads(line) for _, line in batch.lines]
                output = {
                    "inlinedResponses": {"inlinedResponses": [{"metadata": {"key": x.pop("key")}, **x} for x in lines]}
                }
            facts |= {"state": "BATCH_STATE_SUCCEEDED", "output": output}
        return {"name": f"batches/{batch.id}", "metadata": facts}


DIALECTS = {"anthropic": Anthropic(), "openai": OpenAI(), "gemini": Gemini()}
