"""[edgar]: which filings to fetch from the SEC."""

import os
import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from tapeline.errors import TapelineError
from tapeline.fiscal_years import parse_years
from tapeline.settings.market import Url
from tapeline.settings.toml_file import FilePaths, Section, one_or_many

SEC = "https://www.sec.gov"
SEC_DATA = "https://data.sec.gov"


def _words(value: Any) -> list[str]:
    """A list, or text such as "AAPL, msft"."""
    return [word for part in one_or_many(value) for word in re.findall(r"[^\s,;]+", str(part).upper())]


class Edgar(Section):
    """Fetching filings from the SEC. Nothing is fetched until companies are named, by any of the keys below."""

    identity: str | None = Field(default=None, examples=["Your Name you@example.edu"])
    """Your name and e-mail address, which the SEC requires. Unset, the environment variable EDGAR_IDENTITY."""
    tickers: Annotated[tuple[str, ...], BeforeValidator(_words)] = Field(default=(), examples=[["AAPL", "MSFT"]])
    """Companies by the ticker that EDGAR lists for them today."""
    ciks: Annotated[tuple[Annotated[int, Field(gt=0, lt=10**10)], ...], BeforeValidator(_words)] = ()
    """Companies by Central Index Key, which also finds those that are no longer listed."""
    companies: FilePaths = ()
    """Tables with a cik or a ticker column, or .txt files that hold only CIKs and tickers."""
    members: bool = False
    """The companies in [inputs] membership, for what they filed while they were members."""
    all_filers: bool = False
    """Every company."""
    forms: Annotated[tuple[Literal["8-K", "10-K", "10-Q"], ...], BeforeValidator(_words), Field(min_length=1)] = (
        "8-K",
        "10-K",
    )
    """Any of 8-K, 10-K and 10-Q, each with its variants."""
    amendments: bool = True
    """Fetch amendments, such as 8-K/A, too."""
    years: str | None = Field(default=None, coerce_numbers_to_str=True, examples=["2023-2025"])
    """The fiscal years to fetch when a run names none. Unset, last year and later."""
    watch_files: bool = False
    """Under `tapeline ui`, also take in files as they arrive in [inputs] filings."""
    poll_seconds: int = Field(default=60, ge=1)
    """How often the sensors look."""
    requests_per_second: float = Field(default=8, gt=0, le=9)
    """For all your processes on this machine together. The SEC allows 10 over all your machines."""
    pause_seconds: float = Field(default=600, ge=0)
    """How long every process stays away after the SEC has blocked a request. Asking sooner lengthens the block."""
    patience_seconds: float = Field(default=60, ge=0)
    """How long a run may wait for such pauses in all. After that it goes on with what it has, and says so."""
    url: Url | None = Field(default=None, examples=[SEC])
    """A mirror of the SEC's site. Unset, the environment variable EDGAR_BASE_URL, or else the SEC."""
    data_url: Url | None = Field(default=None, examples=[SEC_DATA])
    """A mirror of its data API. Unset, EDGAR_DATA_URL, or else the mirror above, or else the SEC."""

    @property
    def is_configured(self) -> bool:
        return self.identity is not None or self.names_companies

    @property
    def names_companies(self) -> bool:
        return bool(self.tickers or self.ciks or self.companies or self.members or self.all_filers)

    @property
    def user_agent(self) -> str:
        return " ".join((self.identity or os.environ.get("EDGAR_IDENTITY", "")).split())

    @property
    def site(self) -> str:
        return (self.url or os.environ.get("EDGAR_BASE_URL") or SEC).rstrip("/")

    @property
    def data_site(self) -> str:
        given = self.data_url or (None if self.url else os.environ.get("EDGAR_DATA_URL"))
        return (given or (SEC_DATA if self.site == SEC else self.site)).rstrip("/")

    @field_validator("years")
    @classmethod
    def _readable(cls, years: str) -> str:
        try:
            parse_years(years)
        except TapelineError as error:
            raise ValueError(str(error)) from error
        return years

    @model_validator(mode="after")
    def _identified(self) -> Self:
        if self.names_companies and not re.search(r"\S+@\S+\.\S+", self.user_agent):
            raise ValueError('the SEC requires your name and e-mail address; give --identity "Name email"')
        return self
