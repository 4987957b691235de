"""What Tapeline needs of an LLM service. Each vendor's module gives it through that vendor's SDK."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

import httpx2

from tapeline.errors import TapelineError
from tapeline.llm.models import key_variable
from tapeline.llm.prompt import Prompt
from tapeline.settings.labelling import Annotator

Json = dict[str, Any]
Outcome = Literal["ok", "refused", "cut", "invalid", "error", "expired", "lost"]

TIMEOUT_SECONDS = 600
LOOKUP_RETRIES = 2
"""For requests that only read. One that can be billed is never repeated by an SDK."""

_UNSENT = (httpx2.ConnectError, httpx2.ConnectTimeout)


@dataclass(frozen=True)
class Tokens:
    input: int = 0
    """With the cached ones."""
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    """With any thinking."""


@dataclass(frozen=True)
class Reply:
    """How one request ended, in terms that all vendors share."""

    outcome: Outcome
    text: str = ""
    """The answer, or what went wrong."""
    model: str | None = None
    tokens: Tokens | None = field(default_factory=Tokens)
    """None when the usage is unknown."""
    raw: Any = None


@dataclass(frozen=True)
class Ended:
    """A batch that has ended."""

    replies: list[tuple[str, Reply]]
    rest: Reply
    """Stands for each request that has no reply of its own."""


MISSING = Reply("lost", "the finished batch has no reply for it", tokens=None)


@dataclass(frozen=True)
class Sought:
    """What is known of a batch whose creation was never confirmed."""

    tag: str
    upload: str | None
    size: int
    not_before: datetime
    others: Collection[str]
    """Batches that are known to be something else."""


class ProviderError(Exception):
    """Whatever an SDK raised, in one line."""

    def __init__(self, message: str, cause: Exception) -> None:
        super().__init__(" ".join(message.split())[:300])
        status = getattr(cause, "status_code", None) or getattr(cause, "code", None)
        self.status = status if isinstance(status, int) else None
        self.was_unsent = isinstance(cause.__cause__ or cause, _UNSENT) or isinstance(cause, _UNSENT)
        asked = getattr(getattr(cause, "response", None), "headers", {}).get("retry-after", "")
        self.retry_after = min(int(asked), 60) if asked.isdecimal() else None

    @property
    def was_turned_down(self) -> bool:
        """The request surely had no effect. After a timeout or a server's fault it may have had one."""
        return self.was_unsent or (self.status is not None and 400 <= self.status < 500 and self.status != 408)


class Provider(ABC):
    def __init__(self, annotator: Annotator, key: str) -> None:
        self.annotator = annotator
        self._key = key

    @abstractmethod
    def body(self, prompt: Prompt, message: str) -> Json:
        """The request, as it goes into a direct call or a batch."""

    @abstractmethod
    def call(self, body: Json) -> Reply:
        """One direct call, in a single attempt."""

    @staticmethod
    @abstractmethod
    def interpret(raw: Any) -> Reply: ...

    def upload(self, bodies: dict[str, Json]) -> str | None:
        """Hand over a batch's requests, where that is a step of its own. It costs nothing."""
        return None

    @abstractmethod
    def create(self, tag: str, bodies: dict[str, Json], upload: str | None) -> str:
        """Start a batch, in a single attempt. Every key of `bodies` starts with `tag`."""

    @abstractmethod
    def find(self, sought: Sought) -> str | Literal[False] | None:
        """The batch's id; False if the vendor lists none such; None if that cannot be told yet."""

    @abstractmethod
    def ended(self, batch_id: str) -> Ended | None:
        """None while the batch runs."""

    @classmethod
    def read(cls, raw: Any) -> Reply:
        """Never raises: a reply of an unknown shape has been paid for, and must reach the log."""
        try:
            reply = cls.interpret(raw)
            if reply.tokens and not all(type(n) is int and 0 <= n < 2**31 for n in vars(reply.tokens).values()):
                raise ValueError("its token counts are not counts")
            return reply
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            return Reply("invalid", f"the reply has an unknown shape: {error!r}", tokens=None, raw=raw)

    def scrub(self, text: str) -> str:
        """Vendors quote a rejected key back. A placeholder of a few letters is no secret, and may be part of a word."""
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text

    @contextmanager
    def talking(self) -> Iterator[None]:
        """The SDK's own error is dropped, because it holds the request and so the key."""
        try:
            yield
        except Exception as error:
            raise ProviderError(self.scrub(str(error) or repr(error)), error) from None


def connect(annotator: Annotator) -> Provider:
    """The key is always passed, since an SDK that is given none looks for other credentials."""
    variable = key_variable(annotator)
    key = os.environ.get(variable, "").strip() if variable else "none"
    if not (key.isascii() and key.isprintable() and key):
        raise TapelineError(f"{variable} {'holds characters that no key has' if key else 'is not set'}")
    return provider_class(annotator.provider)(annotator, key)


def provider_class(provider: str) -> type[Provider]:
    if provider == "anthropic":
        from tapeline.llm.anthropic_api import Anthropic

        return Anthropic
    if provider == "gemini":
        from tapeline.llm.gemini_api import Gemini

        return Gemini
    from tapeline.llm.openai_api import Local, OpenAI

    return Local if provider == "local" else OpenAI


def to_lines(rows: Iterable[Json]) -> bytes:
    return "".join(f"{json.dumps(row)}\n" for row in rows).encode()


def from_lines(content: bytes) -> list[Json]:
    return [json.loads(line) for line in content.splitlines() if line.strip()]
