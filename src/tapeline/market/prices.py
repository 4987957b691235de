"""Daily bars and returns from price files.

Each dividend or split rescales all earlier adjusted prices, so a return is only ever taken inside one file.
"""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from tapeline.errors import TapelineError
from tapeline.market.files import table_files
from tapeline.market.price_layouts import VALUES, read_layout
from tapeline.market.symbols import normal_ticker, ticker_in_file_name
from tapeline.tabular.dates import DateOrder
from tapeline.tabular.read import refuse_rows, require_values

KEY = ("security", "date")
LEVELS = ("open", "high", "low", "close", "adj_close")
SCHEMA = pl.Schema(
    {"security": pl.String(), "date": pl.Date()}
    | dict.fromkeys((*LEVELS, "volume", "ret"), pl.Float64())
    | {"is_delisting": pl.Boolean(), "cik": pl.Int64()}
    | dict.fromkeys(("ticker", "share_class", "source"), pl.String())
)
CRSP_INDEX = "VWRETD"  # the value-weighted market, which an export repeats on every row
CRSP_MISSING = [-44.0, -55.0, -66.0, -77.0, -88.0, -99.0]
# Room for rounding: Yahoo keeps about seven digits, and CRSP six decimals.
SAME_PRICE = 1e-5
SAME_RETURN = 1e-4

ret, security = pl.col("ret"), pl.col("security")
_follows_own_row = security == security.shift()
_is_repeat = (_follows_own_row & (pl.col("date") == pl.col("date").shift())).fill_null(False)


def read_prices(paths: Iterable[Path], days: pl.Series, date_order: DateOrder | None = None) -> pl.DataFrame:
    """One row per security and trading day, with the columns of SCHEMA. `days` holds the trading days in order."""
    files = table_files(paths)
    if not files:
        return SCHEMA.to_frame()
    bars = pl.concat(
        _bars(path, read_layout(path, date_order), days).with_columns(file=pl.lit(number, pl.UInt32))
        for number, path in enumerate(files)
    )
    delistings = bars.filter(pl.col("dlret").is_not_null()).unique(KEY, keep="first").select(*KEY, "dlret")
    bars = _merged(bars.drop("dlret"), files) if len(files) > 1 or delistings.height else bars
    source = pl.lit(pl.Series([path.name for path in files])).gather(pl.col("file"))
    return _with_delistings(bars, delistings).with_columns(source=source).select(SCHEMA.names())


def _bars(path: Path, table: pl.DataFrame, days: pl.Series) -> pl.DataFrame:
    """One file's bars in order, with returns."""
    has = {column.name for column in table if column.null_count() < table.height}
    if table.height and not has & VALUES:
        raise TapelineError(f"{path}: no row holds a close, an adjusted close or a return")
    table = table.filter(pl.any_horizontal(pl.col("date", *VALUES).is_not_null()))
    require_values(path, table, ["date"])
    gives_returns = "adj_close" not in has and bool(has & {"ret", "dlret", "prc", "permno"})
    table = _named(path, table, has)
    table = _with_given_returns(path, table, has) if gives_returns else _with_adjusted_closes(table, has)
    table = _once(path, table.with_columns(pl.when(pl.col(name) > 0).then(name) for name in LEVELS))

    # A delisting can be dated on a day without trading; it then counts on the next. Any other such row is padding.
    position = days.search_sorted(table["date"])
    table = table.with_columns(day=position.cast(pl.Int64), session=days.gather(position, null_on_oob=True))
    table = table.filter(
        (pl.col("date") == pl.col("session")) | (pl.col("is_delisting") & (pl.col("date") >= days[0])),
        pl.col("session").is_not_null(),
    ).with_columns(date="session")

    is_next_day = _follows_own_row & (pl.col("day").diff() == 1)
    if gives_returns:
        # CRSP lets a return run from the last price, up to ten days back.
        was_priced = pl.col("close" if has & {"close", "prc"} else "ret").shift().is_not_null() | (
            security == CRSP_INDEX
        )
        is_one_day = ~_follows_own_row.fill_null(False) | (is_next_day & was_priced) | pl.col("is_delisting")
        daily = pl.when(is_one_day).then(ret)
    else:
        table = table.filter(pl.col("adj_close").is_not_null())
        daily = pl.when(is_next_day).then(pl.col("adj_close") / pl.col("adj_close").shift() - 1)
    steps = table.select(is_next_day.filter(_follows_own_row)).to_series()
    if len(steps) >= 5 and not steps.any() and has & {"close", "prc", "adj_close", "ret"}:
        raise TapelineError(f"{path}: no two rows are on consecutive trading days; Tapeline needs daily data")
    table = table.with_columns(ret=daily, volume=pl.when(pl.col("volume") >= 0).then("volume"))
    return table.select(*(name for name in SCHEMA if name != "source"), "dlret")


def _named(path: Path, table: pl.DataFrame, has: set[str]) -> pl.DataFrame:
    """Add `security`: the permno if the file has one, else the ticker, else the CIK, else the file's name."""
    spellings = table["ticker"].unique().drop_nulls()
    normal = pl.select(normal_ticker(pl.lit(spellings))).to_series()
    ticker = pl.col("ticker").replace(spellings, normal) if "ticker" in has else pl.col("ticker")
    key = next((name for name in ("permno", "ticker", "cik") if name in has), None)
    if key is None:
        name = pl.lit(ticker_in_file_name(path) if table.height else "")
        return table.with_columns(security=name, ticker=name)
    require_values(path, table, [key])
    names = {"permno": pl.col("permno").cast(pl.String), "ticker": ticker, "cik": pl.format("CIK{}", "cik")}
    return table.with_columns(security=names[key], ticker=ticker)


def _with_adjusted_closes(table: pl.DataFrame, has: set[str]) -> pl.DataFrame:
    """A file with no adjusted close is taken to be adjusted already, as yfinance's, Stooq's and Nasdaq's are."""
    nothing = pl.lit(None, pl.Float64)
    adjusted = "adj_close" if "adj_close" in has else "close"
    return table.with_columns(adj_close=adjusted, ret=nothing, dlret=nothing, is_delisting=False)


def _with_given_returns(path: Path, table: pl.DataFrame, has: set[str]) -> pl.DataFrame:
    """CRSP, and any other file with returns and no adjusted close."""
    if not has & {"ret", "dlret"}:
        raise TapelineError(f"{path}: CRSP's prices are not adjusted for splits; export RET or DlyRet as well")
    table = table.with_columns(pl.when(~pl.col(name).is_in(CRSP_MISSING)).then(name) for name in ("ret", "dlret"))
    for name in ("ret", "dlret"):
        refuse_rows(path, table, pl.col(name) < -1, name, "is below -1; give returns as fractions, not in percent")
    if table["ret"].count() >= 20 and table.select(ret.abs().median() > 0.2).item():
        raise TapelineError(f"{path}: most returns are above 0.2 in size; give them as fractions, not in percent")
    table = table.with_columns(
        pl.col("high", "low").abs(),  # negative marks the bid, the ask or their midpoint on a day with no trade
        close=pl.coalesce("prc", "close").abs(),
        is_delisting=pl.col("dlydelflg").fill_null(False) | pl.col("dlret").is_not_null(),
    )
    if "vwretd" not in has:
        return table
    index = table.drop_nulls("vwretd").unique("date")
    index = index.select("date", "row", security=pl.lit(CRSP_INDEX), ret="vwretd", is_delisting=False)
    return pl.concat([table, index], how="diagonal")


def _once(path: Path, table: pl.DataFrame) -> pl.DataFrame:
    """Put each security's days together and in order, without repeats: CRSP repeats a day for each distribution on it."""
    goes_back = _follows_own_row & (pl.col("date") < pl.col("date").shift())
    runs = security.filter(~_follows_own_row.fill_null(False))
    if table.select(goes_back.any() | runs.is_duplicated().any()).item():
        table = table.sort(*KEY, maintain_order=True)
    differs = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in ("close", "adj_close", "ret"))
    clashes = table.with_columns(earlier=pl.col("row").shift()).filter(_is_repeat & differs)
    for clash in clashes.head(1).iter_rows(named=True):
        raise TapelineError(
            f"{path}: rows {clash['earlier']} and {clash['row']} give different values for {clash['security']} "
            f"on {clash['date']}; keep one row per security and day"
        )
    return table.filter(~_is_repeat)


def _merged(bars: pl.DataFrame, files: list[Path]) -> pl.DataFrame:
    """Join files that agree wherever they overlap. Of two rows for a day, the one with a return is kept."""
    bars = bars.sort(*KEY, ret.is_null(), pl.col("close").is_null(), "file")
    adjusted = pl.col("adj_close")
    differs = ((adjusted / adjusted.shift() - 1).abs() > SAME_PRICE) | (ret.diff().abs() > SAME_RETURN)
    clashes = bars.with_columns(other=pl.col("file").shift()).filter(_is_repeat & differs)
    for clash in clashes.head(1).iter_rows(named=True):
        first, second = (files[number] for number in sorted((clash["other"], clash["file"])))
        raise TapelineError(
            f"{first} and {second} disagree about {clash['security']} on {clash['date']}, as series do that were "
            "adjusted on different days or by different vendors; keep it in one file"
        )
    return bars.filter(~_is_repeat)


def _with_delistings(bars: pl.DataFrame, delistings: pl.DataFrame) -> pl.DataFrame:
    """Legacy CRSP keeps the delisting return apart, in a column or in a file of its own. CIZ has it in the return."""
    if delistings.is_empty():
        return bars
    dlret = pl.col("dlret")
    return bars.join(delistings, on=KEY, how="left", maintain_order="left").with_columns(
        ret=pl.when(dlret.is_null()).then(ret).otherwise((1 + ret.fill_null(0)) * (1 + dlret) - 1),
        is_delisting=pl.col("is_delisting") | dlret.is_not_null(),
    )
