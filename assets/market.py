"""Trading days, prices and factors."""

from collections import Counter
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from tapeline.errors import TapelineError
from tapeline.graph.node import Step, asset
from tapeline.market.source import download_source
from tapeline.warehouse.tables import market as tables

FAMA_FRENCH = "FAMA-FRENCH"


@asset(tables.TRADING_DAYS, uses=lambda _: datetime.now(UTC).year)
def trading_days(step: Step) -> None:
    """Holidays, early closes and unplanned closures come from the exchange_calendars package."""
    from tapeline.market import calendar

    step.warehouse.replace(tables.TRADING_DAYS, calendar.trading_days())


@asset(
    tables.STATED_TICKERS,
    reads=["filing_catalog", "issuer_tickers"],
    uses=lambda s: (s.inputs.links, s.inputs.date_order),
)
def stated_tickers(step: Step) -> None:
    """Tickers change and are reused, so each statement keeps the dates between which it was made."""
    import polars as pl

    from tapeline.market.spells import read_links
    from tapeline.market.symbols import stated_ticker

    inputs = step.settings.inputs
    seen = step.warehouse.read("""
        SELECT cik, ticker, min(coalesce(filing_date, period)) AS start_date,
            max(coalesce(filing_date, period)) AS end_date, 'filings' AS source
        FROM filing_catalog GROUP BY ALL
        UNION ALL
        SELECT cik, ticker, first_seen, last_seen, 'edgar' FROM issuer_tickers WHERE listed_order = 0""")
    spells = (
        seen.group_by("cik", "source", symbol=stated_ticker(pl.col("ticker")))
        .agg(pl.min("start_date"), pl.max("end_date"))
        .drop_nulls("symbol")
    )
    given = read_links(inputs.links, inputs.date_order).with_columns(source=pl.lit("link_file"))
    step.warehouse.replace(tables.STATED_TICKERS, pl.concat([given, spells], how="diagonal"))


@asset(
    tables.MARKET_DOWNLOADS,
    reads=["stated_tickers", "trading_days"],
    peeks=["filing_catalog"],
    uses=download_source,
    always=lambda settings: download_source(settings) is not None,
    resources=["prices"],
)
def market_downloads(step: Step) -> None:
    """Fetches each ticker's whole history again after every session, since adjusted prices cannot be added to."""
    from tapeline.market.symbols import is_ticker, spell_ticker

    downloads = []
    if source := download_source(step.settings):
        symbols = step.warehouse.read("""
            SELECT DISTINCT symbol FROM stated_tickers
            WHERE cik IS NULL OR cik IN (SELECT cik FROM filing_catalog) ORDER BY symbol""")["symbol"]
        tickers = list(filter(is_ticker, dict.fromkeys([spell_ticker(step.settings.market.benchmark), *symbols])))
        days = step.warehouse.read("FROM trading_days ORDER BY date")
        downloads += step.resources.prices.prices(step.home, source, tickers, days)
        if not step.settings.inputs.factors:
            downloads += step.resources.prices.factors(step.home)
    failures = Counter((download.source, download.detail) for download in downloads if download.status == "failed")
    step.gaps += [f"{count} download(s) from {vendor} failed: {cause}" for (vendor, cause), count in failures.items()]
    step.metadata |= Counter(download.status for download in downloads)
    rows = [asdict(d) | {"fetched_at": d.fetched_at and datetime.fromisoformat(d.fetched_at)} for d in downloads]
    step.warehouse.replace(tables.MARKET_DOWNLOADS, tables.MARKET_DOWNLOADS.frame(rows))


def _downloaded(step: Step, *sources: str) -> list[Path]:
    query = "SELECT file FROM market_downloads WHERE file IS NOT NULL AND source IN $sources ORDER BY name"
    return [step.home / file for file in step.warehouse.read(query, sources=list(sources))["file"]]


@asset(
    tables.PRICES,
    reads=["trading_days", "market_downloads"],
    uses=lambda s: (s.inputs.prices, s.inputs.date_order, s.market.closes_are_adjusted),
)
def prices(step: Step) -> None:
    """A return is taken inside one file, between consecutive trading days. Files that disagree are an error."""
    from tapeline.market.prices import read_prices

    inputs = step.settings.inputs
    days = step.warehouse.read("SELECT date FROM trading_days ORDER BY date")["date"]
    files = inputs.prices or _downloaded(step, "yahoo", "tiingo")
    bars = read_prices(files, days, inputs.date_order, closes_are_adjusted=step.settings.market.closes_are_adjusted)
    step.warehouse.replace(tables.PRICES, bars)


@asset(tables.FACTORS, reads=["market_downloads"], uses=lambda s: (s.inputs.factors, s.inputs.date_order))
def factors(step: Step) -> None:
    """From [inputs] factors, or downloaded with the prices. The library's percentages become fractions."""
    from tapeline.market.factors import read_factors

    inputs = step.settings.inputs
    files = inputs.factors or _downloaded(step, "french")
    step.warehouse.replace(tables.FACTORS, read_factors(files, inputs.date_order))


@asset(
    tables.MARKET_RETURNS, reads=["returns", "securities", "factors"], uses=lambda settings: settings.market.benchmark
)
def market_returns(step: Step) -> None:
    """The benchmark is a security among the prices, or Fama and French's market."""
    from tapeline.market.symbols import spell_ticker

    benchmark = spell_ticker(step.settings.market.benchmark)
    if benchmark == FAMA_FRENCH:
        query = "SELECT date, mkt_rf + rf AS ret, NULL::DOUBLE AS overnight_ret FROM factors WHERE ret IS NOT NULL"
        rows = step.warehouse.read(query)
        fault = "no factor file gives Mkt-RF and RF; add the daily three-factor file to [inputs] factors"
    else:
        query = """
            SELECT DISTINCT ON (date) date, ret, overnight_ret FROM returns JOIN securities USING (security)
            WHERE $benchmark IN (security, ticker) AND date BETWEEN start_date AND end_date ORDER BY date, security"""
        rows = step.warehouse.read(query, benchmark=benchmark)
        fault = (
            'the prices hold no returns for it; add it to them, or set benchmark to one that they hold or "fama-french"'
        )
    if rows.is_empty() and step.warehouse.read("FROM securities LIMIT 1").height:
        raise TapelineError(f"[market] benchmark is {step.settings.market.benchmark!r}, but {fault}")
    step.warehouse.replace(tables.MARKET_RETURNS, rows)
