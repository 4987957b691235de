"""Daily bars and returns from price files.

Each dividend or split rescales all earlier adjusted prices, so a return is only ever taken inside one file.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import permutations
from pathlib import Path

import numpy as np
import polars as pl

from tapeline.errors import TapelineError
from tapeline.market.files import table_files
from tapeline.market.price_layouts import VALUES, PriceFile, price_file, read_price_files
from tapeline.market.symbols import normal_tickers, ticker_in_file_name
from tapeline.tabular.dates import DateOrder
from tapeline.tabular.read import refuse_rows, require_values
from tapeline.tabular.sheet import Sheet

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
# A 3-for-2 split on a day when the stock gains 5%, and a 1-for-2 on a day when it loses 10%.
SPLIT_FALL, SPLIT_RISE = -0.3, 0.8

ret, security, date, file = (pl.col(name) for name in ("ret", "security", "date", "file"))
_same_security = security.eq_missing(security.shift())
_same_series = _same_security & file.eq_missing(file.shift())
_same_date = date.eq_missing(date.shift())


def read_prices(
    paths: Iterable[Path], days: pl.Series, date_order: DateOrder | None = None, *, closes_are_adjusted: bool = False
) -> pl.DataFrame:
    """One row per security and trading day, with the columns of SCHEMA. `days` holds the trading days in order."""
    return _prices(read_price_files(table_files(paths), date_order), days, closes_are_adjusted)


def prices_from_sheet(sheet: Sheet, days: pl.Series, date_order: DateOrder | None = None) -> pl.DataFrame:
    """`read_prices` for a table that is already open."""
    return _prices([price_file(sheet, date_order)], days, closes_are_adjusted=False)


def _prices(given: Iterable[PriceFile], days: pl.Series, closes_are_adjusted: bool) -> pl.DataFrame:
    # Files that fill the same columns are worked on together, as a folder often holds thousands of them.
    files: list[Path] = []
    doubtful: list[int] = []
    alike: dict[frozenset[str], dict[int, pl.DataFrame]] = defaultdict(dict)
    for path, table, is_split_adjusted in given:
        has = frozenset(column.name for column in table if column.null_count() < table.height)
        if table.height:
            alike[has][len(files)] = _checked(path, table, has)
            if not (closes_are_adjusted or has & VALUES != {"close"} or is_split_adjusted):
                doubtful.append(len(files))
            files.append(path)
    if not files:
        return SCHEMA.to_frame()
    bars = pl.concat(_bars(files, _stacked(alike.pop(has)), has, days) for has in list(alike))
    if doubtful:
        _refuse_possible_splits(files, bars.filter(file.is_in(doubtful)))
    delistings = bars.select(*KEY, "dlret").drop_nulls().unique(KEY, keep="first")
    if len(files) > 1 or delistings.height:
        bars = _with_delistings(_merged(files, bars).drop("dlret"), delistings)
    source = pl.lit(pl.Series([path.name for path in files])).gather(file)
    return bars.with_columns(source=source).select(SCHEMA.names())


def _stacked(tables: dict[int, pl.DataFrame]) -> pl.DataFrame:
    """The files' rows end to end, each with the number of its file."""
    numbers = np.repeat(np.array(list(tables), np.uint32), [table.height for table in tables.values()])
    table = pl.concat(tables.values(), rechunk=False)
    # Most columns are empty, and making one is far quicker than copying it.
    columns = [column.rechunk() if column.count() else column.clear(table.height) for column in table]
    return pl.DataFrame([*columns, pl.Series("file", numbers)])


def _gives_returns(has: frozenset[str]) -> bool:
    """CRSP, and any other file with returns and no adjusted close."""
    return "adj_close" not in has and bool(has & {"ret", "dlret", "prc", "permno"})


def _checked(path: Path, table: pl.DataFrame, has: frozenset[str]) -> pl.DataFrame:
    """One file's rows, each with a date and a name."""
    if not has & VALUES:
        raise TapelineError(f"{path}: no row holds a close, an adjusted close or a return")
    if table["date"].has_nulls():  # a note under the table
        table = table.filter(pl.any_horizontal(pl.col("date", *VALUES).is_not_null()))
    names = [name for name in ("permno", "ticker", "cik") if name in has]
    require_values(path, table, ["date", *names[:1]])
    if not names:
        table = table.with_columns(ticker=pl.lit(ticker_in_file_name(path)))
    if not _gives_returns(has):
        return table
    if not has & {"ret", "dlret"}:
        raise TapelineError(f"{path}: CRSP's prices are not adjusted for splits; export RET or DlyRet as well")
    table = table.with_columns(pl.when(~pl.col(name).is_in(CRSP_MISSING)).then(name) for name in ("ret", "dlret"))
    for name in ("ret", "dlret"):
        refuse_rows(path, table, pl.col(name) < -1, name, "is below -1; give returns as fractions, not in percent")
    if table["ret"].count() >= 20 and table.select(ret.abs().median() > 0.2).item():
        raise TapelineError(f"{path}: most returns are above 0.2 in size; give them as fractions, not in percent")
    return table


def _bars(files: Sequence[Path], table: pl.DataFrame, has: frozenset[str], days: pl.Series) -> pl.DataFrame:
    """Each file's bars on trading days, with returns."""
    table = _named(table)
    table = _with_given_returns(table, has) if _gives_returns(has) else _with_adjusted_closes(table, has)
    table = _in_order(files, table.with_columns(pl.when(pl.col(name) > 0).then(name) for name in LEVELS))

    # A delisting can be dated on a day without trading; it then counts on the next. Any other such row is padding.
    position = days.search_sorted(table["date"])
    table = table.with_columns(day=position.cast(pl.Int64), session=days.gather(position, null_on_oob=True))
    _refuse_shifted_days(
        files, table.filter(date != pl.col("session"), pl.col("dlret").is_null()).select("file", "date")
    )
    table = table.filter(
        (date == pl.col("session")) | (pl.col("dlret").is_not_null() & (date >= days[0])),
        pl.col("session").is_not_null(),
        pl.col("adj_close").is_not_null() | _gives_returns(has),
    ).with_columns(date="session", follows=_same_series, is_next_day=_same_series & (pl.col("day").diff() == 1))
    if has & VALUES != {"dlret"}:
        _require_daily(files, table)

    is_next_day = pl.col("is_next_day")
    if _gives_returns(has):
        # CRSP lets a return run from the last price, up to ten days back.
        priced = pl.col("close" if has & {"close", "prc"} else "ret").is_not_null() | (security == CRSP_INDEX)
        daily = pl.when(~pl.col("follows") | (is_next_day & priced.shift()) | pl.col("is_delisting")).then(ret)
    else:
        daily = pl.when(is_next_day).then(pl.col("adj_close") / pl.col("adj_close").shift() - 1)
    table = table.with_columns(ret=daily, volume=pl.when(pl.col("volume") >= 0).then("volume"))
    return table.select(*(name for name in SCHEMA if name != "source"), "dlret", "file")


def _named(table: pl.DataFrame) -> pl.DataFrame:
    """Add `security`: the permno if there is one, else the ticker, else the CIK."""
    table = table.with_columns(normal_tickers(table["ticker"]))
    if table["permno"].count():
        return table.with_columns(security=pl.col("permno").cast(pl.String))
    return table.with_columns(security="ticker" if table["ticker"].count() else pl.format("CIK{}", "cik"))


def _with_adjusted_closes(table: pl.DataFrame, has: frozenset[str]) -> pl.DataFrame:
    """A lone close stands in for the adjusted one, as yfinance's, Stooq's and Nasdaq's do."""
    nothing = pl.lit(None, pl.Float64)
    adjusted = "adj_close" if "adj_close" in has else "close"
    return table.with_columns(adj_close=adjusted, ret=nothing, dlret=nothing, is_delisting=False)


def _with_given_returns(table: pl.DataFrame, has: frozenset[str]) -> pl.DataFrame:
    table = table.with_columns(
        pl.col("high", "low").abs(),  # negative marks the bid, the ask or their midpoint on a day with no trade
        close=pl.coalesce("prc", "close").abs(),
        is_delisting=pl.col("dlydelflg").fill_null(False) | pl.col("dlret").is_not_null(),
    )
    if "vwretd" not in has:
        return table
    index = table.select("file", "date", "row", ret="vwretd").drop_nulls().unique(["file", "date"], keep="first")
    return pl.concat([table, index.with_columns(security=pl.lit(CRSP_INDEX), is_delisting=False)], how="diagonal")


def _in_order(files: Sequence[Path], table: pl.DataFrame) -> pl.DataFrame:
    """Put each series' days together and in order, without repeats: CRSP repeats a day for each distribution on it."""
    starts = table.select("file", "security").filter(~_same_series)
    if starts.is_duplicated().any() or table.select((_same_series & (date < date.shift())).any()).item():
        table = table.sort("file", *KEY, maintain_order=True)
    is_repeat = table.select(_same_series & _same_date).to_series()
    if not is_repeat.any():
        return table
    differs = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in ("close", "adj_close", "ret"))
    for clash in table.with_columns(earlier=pl.col("row").shift()).filter(is_repeat, differs).head(1).to_dicts():
        raise TapelineError(
            f"{files[clash['file']]}: rows {clash['earlier']} and {clash['row']} give different values for "
            f"{clash['security']} on {clash['date']}; keep one row per security and day"
        )
    return table.filter(~is_repeat)


def _refuse_shifted_days(files: Sequence[Path], padding: pl.DataFrame) -> None:
    """Midnight UTC is the evening before in New York, so a change of zone moves every date, and Monday to Sunday."""
    weekday = date.dt.weekday()
    weekends = padding.group_by("file").agg(Saturday=(weekday == 6).sum(), Sunday=(weekday == 7).sum()).sort("file")
    for day, other in permutations(("Saturday", "Sunday")):
        for number in weekends.filter(pl.col(day) >= 4, pl.col(other) == 0)["file"]:
            raise TapelineError(
                f"{files[number]}: it has prices on {day}s and none on {other}s, so its dates are a day out, as after "
                "a change of time zone; give each row the date of its session"
            )


def _require_daily(files: Sequence[Path], table: pl.DataFrame) -> None:
    steps = table.group_by("file").agg(pl.sum("follows", "is_next_day"))
    for number in steps.filter(pl.col("follows") >= 5, is_next_day=0)["file"].sort():
        raise TapelineError(f"{files[number]}: no two rows are on consecutive trading days; Tapeline needs daily data")


def _refuse_possible_splits(files: Sequence[Path], bars: pl.DataFrame) -> None:
    """In closes alone a split looks like a crash. Keeping the one or dropping the other would both bias a study."""
    for jump in bars.filter(~ret.is_between(SPLIT_FALL, SPLIT_RISE)).head(1).to_dicts():
        raise TapelineError(
            f"{files[jump['file']]}: the close of {jump['security']} moves {jump['ret']:+.0%} on {jump['date']}, which "
            "may be a split; give adjusted closes, or if these are adjusted, name the column adj_close or set "
            "[market] closes_are_adjusted = true"
        )


def _merged(files: Sequence[Path], bars: pl.DataFrame) -> pl.DataFrame:
    """Join files that agree wherever they overlap. Of two rows for a day, the one with a return is kept."""
    is_repeat = _same_security & _same_date
    starts = bars.select(security.filter(~_same_series | is_repeat)).to_series()
    is_shared = security.is_in(starts.filter(starts.is_duplicated()).implode())
    shared = bars.filter(is_shared).sort(*KEY, ret.is_null(), pl.col("close").is_null(), "file")
    adjusted = pl.col("adj_close")
    differs = ((adjusted / adjusted.shift() - 1).abs() > SAME_PRICE) | (ret.diff().abs() > SAME_RETURN)
    for clash in shared.with_columns(other=file.shift()).filter(is_repeat, differs).head(1).to_dicts():
        first, second = (files[number] for number in sorted((clash["other"], clash["file"])))
        raise TapelineError(
            f"{first} and {second} disagree about {clash['security']} on {clash['date']}, as series do that were "
            "adjusted on different days or by different vendors; keep it in one file"
        )
    return pl.concat([bars.filter(~is_shared), shared.filter(~is_repeat)])


def _with_delistings(bars: pl.DataFrame, delistings: pl.DataFrame) -> pl.DataFrame:
    """Legacy CRSP keeps the delisting return apart, in a column or in a file of its own. CIZ has it in the return."""
    if delistings.is_empty():
        return bars
    dlret = pl.col("dlret")
    return bars.join(delistings, on=KEY, how="left", maintain_order="left").with_columns(
        ret=pl.when(dlret.is_null()).then(ret).otherwise((1 + ret.fill_null(0)) * (1 + dlret) - 1),
        is_delisting=pl.col("is_delisting") | dlret.is_not_null(),
    )
