"""What a call costs, and the most that it can cost."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import cache

from tapeline.errors import TapelineError
from tapeline.llm.models import PROVIDERS
from tapeline.llm.prompt import Prompt
from tapeline.llm.provider import Tokens
from tapeline.settings.labelling import Annotator

LONGEST_PROMPT_TOKENS = 64_000
"""Longer prompts are not sent. Below this, every price is linear in the tokens."""

_FRAMING_TOKENS = 300  # what a vendor adds to enforce a schema
_PROBE = 1000


@dataclass(frozen=True)
class Rates:
    """US dollars a token."""

    input: float = 0
    cache_read: float = 0
    cache_write: float = 0
    output: float = 0

    def cost(self, tokens: Tokens) -> float:
        fresh = max(tokens.input - tokens.cache_read - tokens.cache_write, 0)
        cached = tokens.cache_read * self.cache_read + tokens.cache_write * self.cache_write
        return fresh * self.input + cached + tokens.output * self.output

    def ceiling(self, prompt: Prompt, message_bytes: int, max_output_tokens: int) -> float:
        """With no cache hit and the longest reply. A token is at least a byte of any text, and two of a rubric."""
        tokens = prompt.preamble_bytes / 2 + _FRAMING_TOKENS + message_bytes
        return tokens * max(self.input, self.cache_write) + max_output_tokens * self.output


def rates(annotator: Annotator, *, is_batch: bool, day: date, served_by: str | None = None) -> Rates:
    """The price in the settings; else the list price of the model that answered, or of the one that was asked."""
    if price := annotator.price:
        cached = price.input if price.cached_input is None else price.cached_input
        # Anthropic and OpenAI charge a quarter more for writing to the cache.
        written = price.input * (1.25 if annotator.provider in ("anthropic", "openai") else 1)
        return Rates(*(usd / (2e6 if is_batch else 1e6) for usd in (price.input, cached, written, price.output)))
    table = PROVIDERS[annotator.provider].price_table
    if table is None:
        return Rates()
    for model in filter(None, [served_by, annotator.model]):
        if listed := _listed(table, model, is_batch, day):
            return listed
    raise TapelineError(f"no price is known for {annotator.name}; check its name, or give it a price in the settings")


@cache
def _listed(table: str, model: str, is_batch: bool, day: date) -> Rates | None:
    from genai_prices import Usage, calc_price

    def per_token(**usage: int) -> float:
        price = calc_price(
            Usage(**usage),
            model,
            provider_id=table,
            genai_request_timestamp=datetime.combine(day, time(12), UTC),
            price_context={"processing": "batch"} if is_batch else None,
        )
        return float(price.total_price) / _PROBE

    try:
        return Rates(
            per_token(input_tokens=_PROBE),
            per_token(input_tokens=_PROBE, cache_read_tokens=_PROBE),
            per_token(input_tokens=_PROBE, cache_write_tokens=_PROBE),
            per_token(output_tokens=_PROBE),
        )
    except LookupError:
        return None
