"""The vendors from which prices and factors are downloaded."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import dagster as dg

from tapeline.project import Project

if TYPE_CHECKING:
    import polars as pl

    from tapeline.market.downloads import Download


class PricesResource(dg.ConfigurableResource):
    """Yahoo Finance, Tiingo and Kenneth French's data library. Tiingo's key is read from TIINGO_API_KEY."""

    yahoo_url: str | None = None
    tiingo_url: str
    factors_url: str

    def prices(self, home: Path, source: str, tickers: Sequence[str], days: pl.DataFrame) -> list[Download]:
        from tapeline.market import downloads, vendors

        # yfinance takes a second to import, and most runs have nothing to fetch.
        yahoo = cache(lambda: vendors.yahoo(home / downloads.FOLDER / "yfinance-cache", self.yahoo_url))
        vendor = vendors.tiingo(self.tiingo_url) if source == "tiingo" else lambda ticker: yahoo()(ticker)
        return downloads.download_prices(home, source, vendor, tickers, days, datetime.now(UTC))

    def factors(self, home: Path) -> list[Download]:
        from tapeline.market.downloads import download_factors

        return download_factors(home, self.factors_url, datetime.now(UTC))


def resource(project: Project) -> PricesResource:
    market = project.settings.market
    return PricesResource(yahoo_url=market.yahoo_url, tiingo_url=market.tiingo_url, factors_url=market.factors_url)
