"""[labelling]: rubrics and their annotators."""

from datetime import date
from ipaddress import ip_address
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveInt,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)

from tapeline.errors import did_you_mean
from tapeline.llm.models import PROVIDERS, ProviderName, Role
from tapeline.settings.toml_file import FilePath, FilePaths, Section, one_or_many


class Price(Section):
    """US dollars per million tokens, for direct calls. A batch costs half."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None


class Annotator(Section):
    """One LLM. docs/labelling.md describes the keys."""

    provider: ProviderName
    model: Annotated[str, Field(min_length=1)]
    base_url: str | None = None
    api_version: str | None = None
    key_env: Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]*$")] | None = None
    effort: Literal["default", "none", "minimal", "low", "medium", "high"] = "low"
    max_output_tokens: Annotated[int, Field(gt=0, le=20_000)] = 1024
    context_tokens: PositiveInt | None = None
    concurrency: Annotated[int, Field(gt=0, le=256)] | None = None
    batch: bool = True
    open_batches: PositiveInt = 90
    price: Price | None = None
    training_cutoff: date | None = None

    @property
    def name(self) -> str:
        """What its answers are stored under: all that changes them, and nothing about how it is reached."""
        return f"{self.provider}/{self.model}" + ("" if self.effort == "low" else f"@{self.effort}")

    @property
    def vendor(self) -> str:
        return PROVIDERS[self.provider].vendor or self.model

    @property
    def is_on_premises(self) -> bool:
        """Served from this machine or a private address. A host's name proves nothing, so only localhost counts."""
        if self.provider != "local" or self.model.endswith("cloud"):  # Ollama forwards those models to its own service
            return False
        host = urlsplit(self.base_url or "").hostname or ""
        try:
            return host == "localhost" or ip_address(host).is_private
        except ValueError:
            return False

    @field_validator("base_url")
    @classmethod
    def _is_a_plain_url(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "")
        if url is not None and (parts.scheme not in ("http", "https") or not parts.hostname):
            raise ValueError("must start with http:// or https://")
        if parts.username or parts.password or parts.query:
            raise ValueError("must hold no password or query; a key goes in the variable that key_env names")
        return url

    @model_validator(mode="after")
    def _has_what_its_provider_needs(self) -> Self:
        for key in PROVIDERS[self.provider].needs:
            if getattr(self, key) is None:
                raise ValueError(f"the provider '{self.provider}' needs {key}")
        if self.provider == "local" and not self.is_on_premises and self.price is None:
            raise ValueError("a server that is not at localhost or a private address needs a price, which may be zero")
        return self


def _spelt_out(given: Any, role: Role) -> Any:
    """The strings "anthropic" and "anthropic/claude-haiku-5-5" stand for tables, and a provider has a default model."""
    if isinstance(given, str):
        given = dict(zip(("provider", "model"), given.split("/", 1), strict=False))
    if not isinstance(given, dict) or "provider" not in given:
        return given
    provider = str(given["provider"]).strip().lower()
    if provider not in PROVIDERS:
        raise ValueError(f"no provider '{provider}'; {did_you_mean(provider, PROVIDERS)}")
    model = PROVIDERS[provider].models.get(role)
    return ({"model": model} if model else {}) | given | {"provider": provider}


def _name_or_path(given: str, info: ValidationInfo) -> str:
    is_path = given.lower().endswith(".toml")
    return str(TypeAdapter(FilePath).validate_python(given, context=info.context)) if is_path else given


FirstReader = Annotated[Annotator, BeforeValidator(lambda given: _spelt_out(given, "annotator"))]
Judge = Annotated[Annotator, BeforeValidator(lambda given: _spelt_out(given, "judge"))]
OneOrMany = BeforeValidator(one_or_many)


class Labelling(Section):
    """Rubrics and their annotators. With no LLM named here, a local model labels and nothing is sent or spent."""

    rubrics: Annotated[tuple[Annotated[str, AfterValidator(_name_or_path)], ...], OneOrMany] = ("event_type", "cyber")
    """Built-in rubrics by name, and your own by the path of their TOML file."""
    annotators: Annotated[tuple[FirstReader, ...], OneOrMany] = Field(default=(), examples=[["anthropic", "gemini"]])
    """The LLMs that read every text, from different vendors: "provider", "provider/model" or a table. The providers are
    anthropic, gemini, openai, azure and local. Keys come from the environment."""
    judges: Annotated[tuple[Judge, ...], OneOrMany] = Field(default=(), examples=[["anthropic", "gemini", "openai"]])
    """The LLMs that settle disagreements by majority. With none, disagreements go to review."""
    other_vendor: FirstReader | None = Field(default=None, examples=["openai"])
    """The LLM that relabels a sample, to show how far the labels depend on the vendor."""
    llm_rubrics: Annotated[tuple[str, ...], OneOrMany] | None = Field(default=None, examples=[["cyber"]])
    """The names of the rubrics that the LLMs label. Unset, all of them. The local model labels the rest."""
    students: FilePaths = ()
    """Folders from `tapeline release model`. Each takes the place of its rubric's local model."""
    cascade: Annotated[float, Field(ge=0.5, lt=1)] | None = Field(default=None, examples=[0.97])
    """Let a student keep from the LLMs the texts on which it agrees with them this often. Unset, they read all."""
    audit_share: Annotated[float, Field(gt=0, le=1)] = 0.05
    """The random share of texts that a cascade sends to the LLMs, however sure its student is."""
    budget_usd: NonNegativeFloat | None = Field(default=None, examples=[25])
    """The most that this home may ever spend, over all runs. Unset, no paid call is made."""
    local_only: bool = False
    """Refuse every provider but a server at localhost or a private address, for text that may not leave."""
    direct_limit: Annotated[int, Field(ge=0)] = 200
    """A run for a newly filed report uses direct calls, not a batch, for up to this many texts."""
    listing_delay_seconds: NonNegativeFloat = 600
    """After a crash in mid-submission, how long the batch may take to appear at the vendor before it is sent again."""

    @property
    def llms(self) -> list[Annotator]:
        return [*self.annotators, *self.judges, *filter(None, [self.other_vendor])]

    def uses_llms(self, rubric: str) -> bool:
        return bool(self.annotators) and (self.llm_rubrics is None or rubric in self.llm_rubrics)

    @model_validator(mode="after")
    def _panel_is_sound(self) -> Self:
        if len({annotator.vendor for annotator in self.annotators}) < len(self.annotators):
            raise ValueError("annotators must come from different vendors, or their agreement shows little")
        if len({judge.name for judge in self.judges}) < len(self.judges):
            raise ValueError("the same judge is named twice")
        if self.judges and (len(self.judges) % 2 == 0 or not self.annotators):
            raise ValueError("judges must be odd in number, and need annotators")
        if self.cascade and not (self.students and self.annotators):
            raise ValueError("cascade needs both students and annotators")
        for llm in self.llms:
            self.refuse_remote(llm)
        return self

    def refuse_remote(self, llm: Annotator) -> None:
        if self.local_only and not llm.is_on_premises:
            raise ValueError(f"local_only is set, and {llm.name} is not served at localhost or a private address")
