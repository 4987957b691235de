"""What is known of each provider and its models, as of January 2027."""

import os
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from tapeline.settings.labelling import Annotator

ProviderName = Literal["anthropic", "gemini", "openai", "azure", "local"]
Role = Literal["annotator", "judge"]


@dataclass(frozen=True)
class ProviderFacts:
    vendor: str | None
    key_env: str | None
    price_table: str | None
    """The provider's id in genai-prices."""
    models: dict[Role, str] = field(default_factory=dict)
    needs: tuple[str, ...] = ()
    """Settings that have no default."""
    concurrency: int = 8
    batch_bytes: int = 4_000_000
    """About a million tokens, which fits the smallest queue that OpenAI and Google give an account."""
    bytes_per_token: float = 4.4
    """For estimates."""
    least_cached_tokens: int = 1024
    """A shorter rubric is not cached."""


PROVIDERS: dict[str, ProviderFacts] = {
    "anthropic": ProviderFacts(
        "anthropic",
        "ANTHROPIC_API_KEY",
        "anthropic",
        {"annotator": "claude-sonnet-5-6", "judge": "claude-opus-5-6"},
        batch_bytes=16_000_000,
        least_cached_tokens=512,
        bytes_per_token=3.4,  # models since 4.7 count about 30% more tokens
    ),
    "gemini": ProviderFacts(
        "google",
        "GEMINI_API_KEY",
        "google",
        {"annotator": "gemini-3.5-flash-lite", "judge": "gemini-3.8-flash"},
        least_cached_tokens=4096,
    ),
    "openai": ProviderFacts(
        "openai", "OPENAI_API_KEY", "openai", {"annotator": "gpt-6.1-terra", "judge": "gpt-6.2-sol"}
    ),
    "azure": ProviderFacts("openai", "AZURE_OPENAI_API_KEY", "azure", needs=("base_url", "api_version")),
    # A local server cuts a long prompt without a word, so its context length must be known.
    "local": ProviderFacts(None, None, None, needs=("base_url", "context_tokens"), concurrency=1),
}

# A rerouted name still answers, and its labels would be credited to a model that did not give them.
WITHDRAWN = {
    "gemini/gemini-2.5-flash": "is now served by gemini-3.5-flash-lite",
    "gemini/gemini-2.5-pro": "is now served by gemini-3.8-flash",
    **{f"openai/gpt-5{size}": "was shut down on 2026-12-11" for size in ("", "-mini", "-nano")},
}

# As the vendors state them; a month stands for its last day.
_CUTOFFS = {
    "claude-haiku-4-5": date(2025, 7, 31),
    "claude-opus-4-6": date(2025, 8, 31),
    "claude-sonnet-5": date(2026, 1, 31),
    "claude-opus-5": date(2026, 5, 31),
    "claude-opus-5-5": date(2026, 6, 30),
    "gpt-5": date(2024, 9, 30),
    "gpt-6-astra": date(2026, 4, 30),
    "gpt-6.1-sol": date(2026, 4, 30),
    "gpt-6-luna": date(2026, 5, 18),
}


def training_cutoff(annotator: Annotator) -> date | None:
    """The last day that the model may have read about, from the settings or the vendor; None when unknown."""
    return annotator.training_cutoff or _CUTOFFS.get(annotator.model)


def key_variable(annotator: Annotator) -> str | None:
    return annotator.key_env or PROVIDERS[annotator.provider].key_env


def has_key(annotator: Annotator) -> bool:
    variable = key_variable(annotator)
    return variable is None or bool(os.environ.get(variable, "").strip())
