"""[market]: prices and the benchmark."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from tapeline.settings.toml_file import Section

Url = Annotated[str, StringConstraints(pattern=r"^https?://[^\s/]+\S*$")]


class Market(Section):
    """Prices and the benchmark."""

    benchmark: Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)] = "SPY"
    """The market return: a ticker or permno among the prices, or "fama-french" for Mkt-RF plus RF."""
    closes_are_adjusted: bool = False
    """Vouch that files with only a close are adjusted for splits. Otherwise a jump that may be one is an error."""
    source: Literal["yahoo", "tiingo", "none"] | None = Field(default=None, examples=["yahoo"])
    """Where to download prices when [inputs] prices is empty. Unset, Yahoo if filings come from EDGAR. Tiingo's key
    goes in the environment variable TIINGO_API_KEY."""
    yahoo_url: Url | None = Field(default=None, examples=["http://127.0.0.1:8000"])
    """An address to use in place of all of Yahoo's hosts."""
    tiingo_url: Url = "https://api.tiingo.com"
    """Tiingo's address."""
    factors_url: Url = "https://mba.tuck.dartmouth.edu/pages/faculty/ken.french/ftp"
    """The folder of Kenneth French's data library. Factors are downloaded with prices unless [inputs] gives them."""
