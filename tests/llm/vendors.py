"""A loopback server that speaks as Anthropic, OpenAI, Azure OpenAI and Gemini do, and misbehaves to order.

It shuffles every batch, turns down what the real services are documented to turn down, and counts what it bills.
"""

import json
import random
import re
import threading
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from llm.wire import DIALECTS, Asked, Rejected

KEY = "sk-loopback-0123456789"
KEYS = dict.fromkeys(["ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OPENAI_API_KEY", "AZURE_OPENAI_API_KEY"], KEY)
PAGE = 2
"""Listings are this short, so that paging is always used."""


def first_label_named(asked):
    """Each dimension's first label that the text names, or else its first label."""
    return {name: next((v for v in values if v in asked.text), values[0]) for name, values in asked.allowed.items()}


@dataclass
class Batch:
    id: str
    vendor: str
    size: int
    lines: list
    """(fate, JSON line), in shuffled order."""
    facts: dict
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))


class Vendors(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lock = threading.Lock()
        self.forget()

    def forget(self):
        self.labels = first_label_named
        self.fate = lambda asked: "ok"
        """ok, refusal, cut, nonsense (billed); error, expired (not billed); missing (billed, and left out)."""
        self.faults = defaultdict(list)
        """By step (call, upload, create, list, poll, results): a status; "drop" or "500 after" act, then fail."""
        self.tamper = lambda lines: lines
        self.are_batches_held = self.are_batches_listed_late = self.is_gemini_inline = False
        self.keeps_requests = True
        self.billed, self.steps = Counter(), Counter()
        self.asked, self.batches, self.files = [], {}, {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """A killed client resets its connection."""

    def annotator(self, provider, model=None, **keys):
        """The settings of an annotator that is served from here."""
        extra = {
            "openai": {"base_url": f"{self.url}/v1"},
            "azure": {"model": "my-deployment", "api_version": "2026-10-01", "price": {"input": 1, "output": 5}},
            "local": {"model": "small", "base_url": f"{self.url}/v1", "context_tokens": 8192},
        }.get(provider, {})
        return {"provider": provider, "base_url": self.url} | extra | ({"model": model} if model else {}) | keys

    def answer(self, vendor, body, model=None, *, is_batch):
        asked = Asked.read(vendor, body, model, is_batch=is_batch)
        with self.lock:
            fate = self.fate(asked)
            self.billed[asked.model, asked.text, asked.is_judge] += fate not in ("error", "expired")
            if self.keeps_requests:
                self.asked.append(asked)
        return fate, DIALECTS[vendor].reply(asked, fate, self.labels(asked))

    def start_batch(self, vendor, requests, model=None, **facts):
        keys = [key for key, _ in requests]
        if len(set(keys)) < len(keys) or not all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", key) for key in keys):
            raise Rejected(400, "bad custom_id")
        lines = []
        for key, body in requests:
            fate, reply = self.answer(vendor, body, model, is_batch=True)
            if fate != "missing":
                lines.append((fate, json.dumps(DIALECTS[vendor].line(key, fate, reply))))
        random.Random(0).shuffle(lines)
        batch = Batch(f"b{len(self.batches)}", vendor, len(keys), self.tamper(lines), facts)
        self.batches[batch.id] = batch
        return self.describe(batch, is_over=False)

    def describe(self, batch, *, is_over=None):
        is_over = not self.are_batches_held if is_over is None else is_over
        return DIALECTS[batch.vendor].batch(batch, is_over, self)

    def listing(self, vendor, after):
        ids = [b.id for b in reversed(self.batches.values()) if b.vendor == vendor and not self.are_batches_listed_late]
        rest = ids[ids.index(after) + 1 :] if after else ids
        page, last = [self.describe(self.batches[id]) for id in rest[:PAGE]], (rest[:PAGE] or [None])[-1]
        if vendor == "gemini":
            return {"operations": page} | ({"nextPageToken": last} if rest[PAGE:] else {})
        return {"data": page, "has_more": bool(rest[PAGE:]), "last_id": last}

    def results(self, id, fates=None):
        return "".join(f"{line}\n" for fate, line in self.batches[id].lines if fates is None or fates(fate)).encode()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        self.content = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.extra_headers = {}
        url = urlsplit(self.path)
        self.query = {name: values[0] for name, values in parse_qs(url.query).items()}
        self.vendor = "anthropic" if "/messages" in url.path else "gemini" if "v1beta" in url.path else "openai"
        try:
            step, act = self.route(re.sub(r"^/(openai|v1beta|v1)", "", url.path))
            self.server.steps[step] += 1
            self.check_key(step)
            with self.server.lock:
                fault = self.server.faults[step].pop(0) if self.server.faults[step] else None
            if isinstance(fault, int):
                raise Rejected(fault, "planted fault")
            result = act()
            if fault == "drop":
                self.close_connection = True
                return
            if fault == "500 after":
                raise Rejected(500, "planted fault")
            self.respond(200, result)
        except Rejected as error:
            self.extra_headers = {"retry-after": "0", "retry-after-ms": "1"}
            self.respond(error.status, {"type": "error", "error": {"code": error.status, "message": str(error)}})

    do_GET = do_POST

    def check_key(self, step):
        given = next(
            filter(None, map(self.headers.get, ["x-api-key", "x-goog-api-key", "api-key", "authorization"])), ""
        )
        if given.removeprefix("Bearer ") not in (KEY, "none") and step != "upload":
            raise Rejected(401, f"Incorrect API key provided: {given}")
        self.server.last_key = given

    def respond(self, status, result):
        content = result if isinstance(result, bytes) else json.dumps(result).encode()
        self.send_response(status)
        for name, value in {
            "content-type": "application/json",
            "content-length": len(content),
            **self.extra_headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def route(self, path):
        server, after = self.server, next(filter(None, map(self.query.get, ["after", "after_id", "pageToken"])), None)
        routes = {
            r"POST (?:/messages|(?:/deployments/[^/]+)?/chat/completions)": ("call", self.call),
            r"POST /models/(.+):generateContent": ("call", self.call),
            r"POST /files": ("upload", self.upload_form),
            r"POST /upload/v1beta/files": ("upload", self.upload_resumable),
            r"POST (?:/messages)?/batches": ("create", self.create),
            r"POST /models/(.+):batchGenerateContent": ("create", self.create),
            r"GET (?:/messages)?/batches": ("list", lambda: server.listing(self.vendor, after)),
            r"GET (?:/messages)?/batches/(\w+)": ("poll", self.poll),
            r"GET /messages/batches/(\w+)/results": ("results", server.results),
            r"GET /files/(\w+):download": ("results", server.results),
            r"GET /files/out-(\w+)/content": ("results", lambda id: server.results(id, _is_billed)),
            r"GET /files/err-(\w+)/content": ("results", lambda id: server.results(id, lambda f: not _is_billed(f))),
        }
        for pattern, (step, act) in routes.items():
            if found := re.fullmatch(pattern, f"{self.command} {path}"):
                return step, partial(act, *found.groups())
        raise Rejected(404, f"no route for {self.command} {path}")

    def call(self, model=None):
        fate, reply = self.server.answer(self.vendor, json.loads(self.content), model, is_batch=False)
        if not _is_billed(fate):
            raise Rejected(400, "credit balance is too low")
        return reply

    def keep_file(self, content):
        id = f"f{self.server.steps['upload']}"
        self.server.files[id] = content
        return id

    def upload_form(self):
        if b'name="purpose"\r\n\r\nbatch' not in self.content:
            raise Rejected(400, "purpose must be batch")
        part = self.content.partition(b'filename="')[2].partition(b"\r\n\r\n")[2]
        return {"id": self.keep_file(part.partition(b"\r\n--")[0]), "object": "file"}

    def upload_resumable(self):
        if "upload_id" not in self.query:
            self.extra_headers = {"x-goog-upload-url": f"{self.server.url}/upload/v1beta/files?upload_id=1"}
            return {}
        self.extra_headers = {"x-goog-upload-status": "final"}
        return {"file": {"name": f"files/{self.keep_file(self.content)}"}}

    def create(self, model=None):
        body, start = json.loads(self.content), self.server.start_batch
        if self.vendor == "anthropic":
            return start("anthropic", [(request["custom_id"], request["params"]) for request in body["requests"]])
        if self.vendor == "gemini":
            lines = map(json.loads, self.server.files.pop(body["batch"]["inputConfig"]["fileName"][6:]).splitlines())
            return start("gemini", [(x["key"], x["request"]) for x in lines], model, name=body["batch"]["displayName"])
        lines = [json.loads(line) for line in self.server.files.pop(body["input_file_id"]).splitlines()]
        if {line["url"] for line in lines} != {body["endpoint"]} or len({x["body"]["model"] for x in lines}) > 1:
            raise Rejected(400, "one endpoint and one model a file")
        return start("openai", [(line["custom_id"], line["body"]) for line in lines], **body)

    def poll(self, id):
        if id not in self.server.batches:
            raise Rejected(404, "no such batch")
        return self.server.describe(self.server.batches[id])


def _is_billed(fate):
    return fate not in ("error", "expired")
