"""The names of securities. A security is named by its ticker, or by its CRSP permno in digits."""

import re
from pathlib import Path

import polars as pl

from tapeline.errors import TapelineError
from tapeline.tabular.cells import identifier

TICKER = r"\^?[A-Z][A-Z0-9]{0,5}(?:-[A-Z0-9]{1,3})?"
TICKER_HEADINGS = ("symbol", "tic", "trading symbol", "ticker symbol")
PERMNO_HEADINGS = ("lpermno",)
FILE_NAME_WORDS = re.compile(
    r"yahoo|yfinance|tiingo|stooq|nasdaq|crsp|download|chart|daily|data|history|historical|prices?|quotes?|returns?"
    r"|stocks?|market|index|raw|close|adj|adjusted|copy|export|eod|ohlcv?|to|my|new|old|all|[\d-]+[dy]?"
)


def normal_ticker(ticker: pl.Expr) -> pl.Expr:
    """The spelling of the SEC, Yahoo and Tiingo: BRK.B, BRK/B, "BRK B" and Stooq's brk-b.us are all BRK-B."""
    name = ticker.str.strip_chars().str.to_uppercase().str.strip_suffix(".US")
    return identifier(name).str.replace_all(r"[./ _-]+", "-")


def normal_tickers(tickers: pl.Series) -> pl.Series:
    """`normal_ticker` for a long column with few distinct values."""
    spellings = tickers.unique().drop_nulls()
    normal = pl.select(normal_ticker(pl.lit(spellings))).to_series()
    return tickers if normal.equals(spellings) else tickers.replace(spellings, normal)


def stated_ticker(ticker: pl.Expr) -> pl.Expr:
    """The ticker in a filing's field for one, which may list several or say that there is none."""
    first = ticker.str.extract(r"^\s*([^,;]+)")
    is_none = first.str.contains(r"(?i)^(n/a|none|not applicable|no ?symbol|true|false|\W*)\s*$")
    return pl.when(~is_none).then(normal_ticker(first))


def spell_ticker(ticker: str) -> str:
    return ticker if is_ticker(ticker) else str(pl.select(normal_ticker(pl.lit(ticker))).item())


def is_ticker(text: str) -> bool:
    return re.fullmatch(TICKER, text) is not None


def ticker_in_file_name(path: Path) -> str:
    """The ticker of a file that does not hold one: AAPL.csv, aapl_us_d.csv, yahoo_BRK.B_2024 (1).csv."""
    stem = re.sub(r"(\.(csv|tsv|txt|json|parquet|xlsx?|gz|zip))+$", "", path.name, flags=re.IGNORECASE)
    if stooq := re.search(r"([a-z-]+)[._]us(_d)?\b", stem):
        return spell_ticker(stooq[1])
    stem = re.sub(r"\(\d+\)|-\d[\d-]*", "", stem)
    stem = re.sub(r"(?<=[A-Z])[_ ](?=[A-C]$)", "-", stem)
    words = [word for word in re.split(r"[_ ]+|-(?=\w{4})", stem) if is_ticker(spell_ticker(word))]
    named = [word for word in words if word.isupper() and word != "CRSP"]
    named = named or [word for word in words if not FILE_NAME_WORDS.fullmatch(word.lower())]
    if len(named) != 1:
        raise TapelineError(f"{path}: which security is this? Add a ticker column, or name the file like AAPL.csv")
    return spell_ticker(named[0])
