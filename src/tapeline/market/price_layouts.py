"""The layouts in which vendors hand out daily prices, each read into the same columns with its values as given."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from tapeline.errors import TapelineError
from tapeline.market.symbols import PERMNO_HEADINGS, TICKER_HEADINGS, is_ticker, spell_ticker
from tapeline.tabular.alike import batches, read_together
from tapeline.tabular.dates import DateOrder
from tapeline.tabular.read import Field, heading_key, open_table, positions, typed
from tapeline.tabular.sheet import Sheet, Wanted, frame_sheet, read_sheet
from tapeline.tabular.text import read_json
from tapeline.time_zone import NEW_YORK

# SAS exports CRSP's reasons for a missing return as letters, and Stata as .a to .z.
CRSP_LETTERS = tuple(prefix + letter for prefix in ("", ".") for letter in "abcdepst")


def _number(name: str, *aliases: str, missing: tuple[str, ...] = ()) -> Field:
    return Field(name, "number", aliases, required=False, missing=missing)


DATE = Field("date", "date", ("dlycaldt", "caldt", "names date", "trade date", "datetime", "timestamp", "dlstdt"))
FIELDS = (
    DATE,
    Field("ticker", "text", (*TICKER_HEADINGS, "security"), required=False),
    Field("share_class", "text", ("shrcls",), required=False),
    Field("permno", "integer", PERMNO_HEADINGS, required=False),
    Field("cik", "integer", required=False),
    _number("open", "openprc", "dlyopen"),
    _number("high", "askhi", "dlyhigh"),
    _number("low", "bidlo", "dlylow"),
    _number("close", "close/last", "close price", "closing price", "price", "last"),
    _number("prc", "dlyprc", "dlyclose"),
    _number("adj_close", "adjusted close", "adjusted", "close adj", "adj price", "adjusted price"),
    _number("volume", "vol", "dlyvol"),
    _number("ret", "dlyret", "return", "returns", missing=CRSP_LETTERS),
    _number("dlret", "delisting return", missing=CRSP_LETTERS),
    Field("dlydelflg", "boolean", required=False),
    _number("vwretd"),
)
VALUES = {"close", "prc", "adj_close", "ret", "dlret"}
PRICE_OF = "price of {}"
NUMBER_LIKE = r"^\W*\d[\W\deE]*$"


class PriceFile(NamedTuple):
    path: Path
    table: pl.DataFrame
    """FIELDS and `row`."""
    is_split_adjusted: bool
    """Its header is yfinance's or Nasdaq's, whose closes always are."""


def read_price_files(paths: Iterable[Path], date_order: DateOrder | None = None) -> Iterator[PriceFile]:
    for batch in batches(paths):
        header, tables = read_together(batch, FIELDS) or ((), [])
        if VALUES & set(positions(header, FIELDS)):
            yield from map(PriceFile, batch, tables, repeat(_names_adjusted_closes(header)))
            continue
        for path in batch:
            sheet = json_sheet(path, read_json(path)) if path.suffix.lower() == ".json" else open_table(path, FIELDS)
            yield price_file(sheet, date_order)


def price_file(sheet: Sheet, date_order: DateOrder | None = None) -> PriceFile:
    is_adjusted = _is_stacked(sheet) or _names_adjusted_closes(sheet.header)
    return PriceFile(sheet.path, read_layout(sheet, date_order), is_adjusted)


def read_layout(sheet: Sheet, date_order: DateOrder | None = None) -> pl.DataFrame:
    """A table of prices as FIELDS and `row`."""
    if _is_stacked(sheet):
        parts = _stacked(sheet)
    elif VALUES & set(positions(sheet.header, FIELDS)):
        return typed(sheet, FIELDS, date_order=date_order)
    else:
        parts = _wide(sheet)
    return pl.concat(
        typed(part, _fields_of(ticker), date_order=date_order).with_columns(ticker=pl.lit(ticker))
        for ticker, part in parts
    )


def _fields_of(ticker: str) -> list[Field]:
    """FIELDS, with a heading for a wide file's column by which an error names it."""
    return [replace(f, aliases=(*f.aliases, PRICE_OF.format(ticker))) if f.name == "adj_close" else f for f in FIELDS]


def _names_adjusted_closes(header: Sequence[str]) -> bool:
    return not {heading_key("Stock Splits"), heading_key("Close/Last")}.isdisjoint(map(heading_key, header))


def _is_stacked(sheet: Sheet) -> bool:
    if not sheet.header or heading_key(sheet.header[0]) != "price":
        return False
    return "date" in sheet.cells.head(5).select(pl.col("0").cast(pl.String).str.to_lowercase()).collect().to_series()


def _stacked(sheet: Sheet) -> Iterator[tuple[str, Sheet]]:
    """yfinance's `download()`: the header rows Price and Ticker, in either order, and then Date."""
    tickers = read_sheet(sheet.path, Wanted(lambda row: [heading_key(cell) for cell in row[:1]] == ["ticker"])).header
    if heading_key(tickers[0]) != "ticker" or len(tickers) != len(sheet.header):
        raise TapelineError(f"{sheet.path}: yfinance's Ticker row is missing from the header, or has another length")
    is_heading = pl.col("0").str.strip_chars().str.to_lowercase().is_in(["ticker", "date"])
    cells = sheet.cells.filter(~is_heading.fill_null(False)).collect().lazy()
    for ticker in dict.fromkeys(filter(str.strip, tickers[1:])):
        own = [heading if owner == ticker else "" for heading, owner in zip(sheet.header, tickers, strict=True)]
        yield ticker, replace(sheet, header=("date", *own[1:]), cells=cells)


def _wide(sheet: Sheet) -> Iterator[tuple[str, Sheet]]:
    """A column of adjusted closes for each ticker. A column with no number in it, such as remarks, is passed over."""
    known = positions(sheet.header, FIELDS)
    (date,) = known.get("date", [None])[:1]
    named = {i: heading.strip() for i, heading in enumerate(sheet.header) if i != date and heading.strip()}
    cells = pl.col(list(map(str, named))).cast(pl.String)
    has_number, has_loss = (
        sheet.cells.select(cells.str.contains(pattern).any()).collect() for pattern in (NUMBER_LIKE, r"^\s*-0")
    )
    tickers = {i: name for i, name in named.items() if has_number[str(i)].item()}
    # One word in lower case, or any in mixed case, is more likely a heading that is not known here: value, Kurs.
    in_lower_case = len(tickers) > 1 and all(map(str.islower, tickers.values()))
    odd = [
        name for name in tickers.values() if not ((in_lower_case or name.isupper()) and is_ticker(spell_ticker(name)))
    ]
    is_long = not tickers.keys() >= {*known.get("ticker", ())} or {"HIGH", "VOLUME"} & {
        *map(str.upper, tickers.values())
    }
    if date is None or is_long or len(odd) == len(tickers):
        typed(sheet, [DATE, Field("close", "number", ("adj_close", "ret"))])  # names the column that is missing
    if odd:
        raise TapelineError(f"{sheet.path}: the heading {odd[0]!r} is not a ticker; rename or delete that column")
    for column, ticker in tickers.items():
        header = tuple({date: "date", column: PRICE_OF.format(ticker)}.get(i, "") for i in range(len(sheet.header)))
        if has_loss[str(column)].item():
            raise TapelineError(f"{sheet.path}: {ticker} holds returns, not prices; use the columns ticker, date, ret")
        yield ticker, replace(sheet, header=header)


def json_sheet(path: Path, reply: Any) -> Sheet:
    """A reply of Yahoo's chart service, or a list of bars such as Tiingo's."""
    try:
        bars = _yahoo_chart(reply) if isinstance(reply, dict) else pl.from_dicts(reply, infer_schema_length=None)
    except (LookupError, TypeError, ValueError, AttributeError, pl.exceptions.PolarsError) as error:
        raise TapelineError(f"{path}: neither a list of daily bars nor a Yahoo chart with daily prices") from error
    return frame_sheet(path, bars)


def _yahoo_chart(reply: dict[str, Any]) -> pl.DataFrame:
    chart = reply["chart"]["result"][0]
    meta, indicators = chart["meta"], chart["indicators"]
    if meta.get("dataGranularity", "1d") != "1d":
        raise ValueError("not daily")
    values = indicators["quote"][0] | indicators.get("adjclose", [{}])[0]
    bars = pl.DataFrame({name: pl.Series(column, dtype=pl.Float64, strict=False) for name, column in values.items()})
    seconds = pl.Series(chart["timestamp"], dtype=pl.Int64)
    opened = pl.from_epoch(seconds).dt.replace_time_zone("UTC")
    local = opened.dt.convert_time_zone(meta.get("exchangeTimezoneName", NEW_YORK))
    bars = bars.with_columns(date=local.dt.date(), ticker=pl.lit(meta["symbol"]))
    # Saved while the market was open, the last bar holds the latest trade and not a close.
    session = meta.get("currentTradingPeriod", {}).get("regular")
    if session and meta["regularMarketTime"] < session["end"]:
        return bars.filter(seconds < session["start"])
    return bars
