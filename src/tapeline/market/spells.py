"""Users' tables of what held between two dates: membership of an index, and links from issuers to securities."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from tapeline.errors import TapelineError
from tapeline.market.files import table_files
from tapeline.market.symbols import PERMNO_HEADINGS, TICKER_HEADINGS, normal_ticker
from tapeline.tabular.dates import DateOrder
from tapeline.tabular.read import Field, read_table, refuse_rows, require_values

SYMBOLS = (
    Field("ticker", "text", (*TICKER_HEADINGS, "security"), required=False),
    Field("permno", "integer", PERMNO_HEADINGS, required=False),
)
START = Field(
    "start_date",
    "date",
    ("start", "from", "from date", "valid from", "date added", "added", "linkdt", "namedt", "mbrstartdt", "first date"),
    missing=("b",),
)
END = Field(
    "end_date",
    "date",
    (
        *("end", "to", "thru", "to date", "valid to", "date removed", "removed", "last date"),
        *("ending", "linkenddt", "nameendt", "nameenddt", "mbrenddt"),
    ),
    missing=("e", ".e", "present", "current"),  # CRSP/Compustat writes E for a link that still holds
)
LINK_FIELDS = (
    Field("cik", "integer"),
    *SYMBOLS,
    replace(START, required=False),
    replace(END, required=False),
    Field("linktype", "text", required=False),
    Field("linkprim", "text", required=False),
)
DATES = {"start_date": pl.Date(), "end_date": pl.Date()}


def read_membership(paths: Iterable[Path], date_order: DateOrder | None = None) -> pl.DataFrame:
    """ticker, start_date and end_date, which is null while the spell lasts. A permno stands in for a ticker."""
    tables = [pl.Schema({"ticker": pl.String()} | DATES).to_frame()]
    for path in table_files(paths):
        table = _read_spells(path, (*SYMBOLS, START, END), date_order).with_columns(
            ticker=pl.coalesce("permno", "ticker")
        )
        require_values(path, table, ["ticker", "start_date"])
        tables.append(table.select("ticker", *DATES))
    longest_first = pl.concat(tables).sort("ticker", *DATES, descending=[False, False, True])
    return longest_first.unique(["ticker", "start_date"], keep="first", maintain_order=True)


def read_links(paths: Iterable[Path], date_order: DateOrder | None = None) -> pl.DataFrame:
    """cik, symbol (a ticker or a permno), start_date and end_date. A date is null where the link is open."""
    tables = [pl.Schema({"cik": pl.Int64(), "symbol": pl.String()} | DATES).to_frame()]
    for path in table_files(paths):
        # Of CRSP/Compustat's links, research uses the verified ones to a company's primary security.
        table = _read_spells(path, LINK_FIELDS, date_order).filter(
            pl.col("linktype").str.to_uppercase().is_in(["LU", "LC", "LS"]).fill_null(True),
            pl.col("linkprim").str.to_uppercase().is_in(["P", "C"]).fill_null(True),
        )
        tables += [table.select("cik", pl.col(name).alias("symbol"), *DATES) for name in ("permno", "ticker")]
    return pl.concat(tables).drop_nulls(["cik", "symbol"]).unique(maintain_order=True)


def _read_spells(path: Path, fields: Sequence[Field], date_order: DateOrder | None) -> pl.DataFrame:
    table = read_table(path, fields, date_order=date_order)
    if table.height and table["ticker"].count() == table["permno"].count() == 0:
        raise TapelineError(f"{path}: no column 'ticker' or 'permno' with any value in it")
    refuse_rows(path, table, pl.col("end_date") < pl.col("start_date"), "end_date", "is before the start date")
    return table.with_columns(normal_ticker(pl.col("ticker")), pl.col("permno").cast(pl.String))
