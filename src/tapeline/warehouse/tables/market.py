"""Market data, and the links that tie filings to it."""

from dataclasses import replace

from tapeline.warehouse.schema import Column, Table
from tapeline.warehouse.tables.filings import FILINGS


def _number(name: str, description: str) -> Column:
    return Column(name, "DOUBLE", description, nullable=True)


SECURITY = Column("security", "VARCHAR", "A ticker spelt like BRK-B, or a CRSP permno.")
DATE = Column("date", "DATE", "The trading day.")
VOLUME = _number("volume", "Shares traded; null where the file does not say.")
OVERNIGHT_RET = _number("overnight_ret", "From the previous adjusted close to the adjusted open.")
IS_DELISTING = Column("is_delisting", "BOOLEAN", "The return includes CRSP's delisting return.")
NAMES_IN_FILE = (
    Column("ticker", "VARCHAR", "The ticker that the price file gives.", nullable=True),
    Column("share_class", "VARCHAR", "CRSP's share class.", nullable=True),
    Column("cik", "BIGINT", "The issuer, where the price file gives it.", nullable=True),
)
LINK = (
    Column("cik", "BIGINT", "The issuer; null for the ticker of a filing that names no CIK.", nullable=True),
    Column("symbol", "VARCHAR", "The ticker or permno as the source states it, spelt like BRK-B."),
    Column("start_date", "DATE", "The first day on which the source shows the link; null if open.", nullable=True),
    Column("end_date", "DATE", "The last such day; null if open.", nullable=True),
    Column("source", "VARCHAR", "link_file, price_file, filings or edgar, in order of authority."),
)

TRADING_DAYS = Table(
    "trading_days",
    "The sessions of the New York Stock Exchange, from 1980 to the end of the year after next.",
    key=("date",),
    columns=(
        DATE,
        Column("open_at", "TIMESTAMPTZ", "The opening bell."),
        Column("close_at", "TIMESTAMPTZ", "The closing bell, which is early on some days."),
    ),
)

STATED_TICKERS = Table(
    "stated_tickers",
    "What the link file, the filings and EDGAR say that each issuer trades as.",
    key=("cik", "symbol", "source", "start_date", "end_date"),
    columns=LINK,
)

MARKET_DOWNLOADS = Table(
    "market_downloads",
    "The latest attempt to download each ticker's prices and each factor file.",
    key=("source", "name"),
    columns=(
        Column("source", "VARCHAR", "yahoo, tiingo or french."),
        Column("name", "VARCHAR", "The ticker, or the factor file."),
        Column("status", "VARCHAR", "ok; no_data, if the vendor says it has none; or failed, which is tried again."),
        Column("detail", "VARCHAR", "Why the status is not ok.", nullable=True),
        Column("file", "VARCHAR", "The last good download, relative to the home.", nullable=True),
        Column("fetched_at", "TIMESTAMPTZ", "When that was made: the day of its adjustment.", nullable=True),
    ),
)

PRICES = Table(
    "prices",
    "Daily bars, from [inputs] prices or downloaded. Compare levels only within one source.",
    key=("security", "date"),
    columns=(
        SECURITY,
        DATE,
        _number("open", "The opening price, on the scale of close."),
        _number("high", "The day's high, on the scale of close."),
        _number("low", "The day's low, on the scale of close."),
        _number("close", "The closing price as the file gives it; CRSP's bid-ask midpoint on a day with no trade."),
        _number("adj_close", "The close adjusted for splits and dividends; null where the file gives returns."),
        VOLUME,
        _number("ret", "The simple return since the previous trading day; null after a gap."),
        IS_DELISTING,
        *NAMES_IN_FILE,
        Column("source", "VARCHAR", "The name of the file."),
    ),
)

SECURITIES = Table(
    "securities",
    "Each security among the prices, with a row for each name that it has had.",
    key=("security", "ticker", "share_class", "cik"),
    columns=(
        SECURITY,
        *NAMES_IN_FILE,
        Column("start_date", "DATE", "The first day under this name."),
        Column("end_date", "DATE", "The last day under this name."),
    ),
)

RETURNS = Table(
    "returns",
    "One-day simple returns, as fractions. A day after a gap has no row.",
    key=("security", "date"),
    columns=(
        SECURITY,
        DATE,
        Column("ret", "DOUBLE", "From adjusted close to adjusted close, or CRSP's own return."),
        VOLUME,
        OVERNIGHT_RET,
        _number("high_low_range", "High minus low, over the close."),
        _number("dollar_volume", "Close times volume."),
        IS_DELISTING,
    ),
)

MARKET_RETURNS = Table(
    "market_returns",
    "The daily return of [market] benchmark.",
    key=("date",),
    columns=(DATE, Column("ret", "DOUBLE", "The simple return, as a fraction."), OVERNIGHT_RET),
)

FACTORS = Table(
    "factors",
    "Fama and French's daily factors, as fractions.",
    key=("date",),
    columns=(
        DATE,
        _number("mkt_rf", "The market's return above the risk-free rate."),
        _number("smb", "Small minus big, of the three-factor model."),
        _number("hml", "High minus low book-to-market."),
        _number("rf", "The risk-free rate."),
        _number("smb_5", "Small minus big, of the five-factor model."),
        _number("rmw", "Robust minus weak profitability."),
        _number("cma", "Conservative minus aggressive investment."),
        _number("mom", "Momentum."),
    ),
)

MEMBERSHIP = Table(
    "membership",
    "Spells of index membership, from [inputs] membership.",
    key=("ticker", "start_date"),
    columns=(
        Column("ticker", "VARCHAR", "The ticker of the day, spelt like BRK-B, or a permno."),
        Column("start_date", "DATE", "The day on which it joined."),
        Column("end_date", "DATE", "The day on which it left; null while it is a member.", nullable=True),
    ),
)

TICKER_LINKS = Table(
    "ticker_links",
    "Dated links from issuers to securities.",
    key=("cik", "security", "symbol", "source", "start_date", "end_date"),
    columns=(
        LINK[0],
        SECURITY,
        *LINK[1:],
        Column("named_until", "DATE", "The last day on which the prices show it under the symbol.", nullable=True),
        Column("priced_from", "DATE", "The security's first price; null if it has none.", nullable=True),
        Column("priced_until", "DATE", "Its last price.", nullable=True),
        Column("reused_from", "DATE", "From this day the prices may be a later holder's.", nullable=True),
    ),
)

_OF_FILING = {column.name: column for column in FILINGS.columns}
_COPIED = """accession cik company form form_family items filing_date period public_at fiscal_year fiscal_year_end sic
    size_bytes"""

EVENTS = Table(
    "events",
    "Every filing, placed on the trading calendar and linked to one security.",
    key=("accession",),
    columns=(
        *(_OF_FILING[name] for name in _COPIED.split()),
        Column("is_time_known", "BOOLEAN", "If not, day0 may be a day early, and windows must include day +1."),
        Column("day0", "DATE", "The first trading day that closes after public_at.", nullable=True),
        Column("entry_date", "DATE", "The first trading day that opens after public_at.", nullable=True),
        replace(
            SECURITY, description="Its ticker or permno, which may have no prices; null if unlinked.", nullable=True
        ),
        Column("ticker", "VARCHAR", "Its own ticker, else that of its link, spelt like BRK-B.", nullable=True),
        Column("link_source", "VARCHAR", "The source of the link in ticker_links.", nullable=True),
    ),
)
