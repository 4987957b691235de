"""Fama and French's daily factors, from the files of Kenneth French's data library."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import polars as pl

from tapeline.errors import TapelineError
from tapeline.market.files import table_files
from tapeline.tabular.dates import DateOrder
from tapeline.tabular.read import Field, positions, refuse_rows, require_values, typed
from tapeline.tabular.sheet import Sheet, Wanted, read_sheet

FACTORS = ("mkt_rf", "smb", "hml", "rf", "smb_5", "rmw", "cma", "mom")
ALIASES = {"mom": ("umd", "wml")}
FIELDS = (
    Field("date", "date"),
    *(Field(name, "number", ALIASES.get(name, ()), required=False) for name in FACTORS),
)
MISSING = [-99.99, -999.0]
# The typical size of a factor's daily return is 0.2 to 0.7 in percent, so 0.002 to 0.007 as a fraction.
TYPICAL_SIZE_IN_PERCENT = 0.04


def read_factors(paths: Iterable[Path], date_order: DateOrder | None = None) -> pl.DataFrame:
    """date and FACTORS, as fractions.

    Files differ a little by vintage, so a day's value comes from the three-factor file if that has it, and otherwise
    from the first file that does.
    """
    tables = sorted((read_factor_file(path, date_order) for path in table_files(paths)), key=_is_five_factor)
    empty = pl.Schema({"date": pl.Date()} | dict.fromkeys(FACTORS, pl.Float64())).to_frame()
    return pl.concat([empty, *tables]).group_by("date").agg(pl.all().drop_nulls().first()).sort("date")


def read_factor_file(path: Path, date_order: DateOrder | None = None) -> pl.DataFrame:
    return factors_from_sheet(read_sheet(path, Wanted(lambda row: len(positions(row, FIELDS)))), date_order)


def factors_from_sheet(sheet: Sheet, date_order: DateOrder | None = None) -> pl.DataFrame:
    path = sheet.path
    if not positions(sheet.header, FIELDS[1:]):
        raise TapelineError(f"{path}: no factor column such as Mkt-RF, SMB, HML, RMW, CMA, RF or Mom")
    if not positions(sheet.header, FIELDS[:1]):  # as published, the dates have no heading
        sheet = replace(sheet, header=("date", *sheet.header[1:]))
    day = pl.col(str(positions(sheet.header, FIELDS)["date"][0])).cast(pl.String)
    if sheet.cells.select(day.str.contains(r"^\s*\d{4}-?\d\d\s*$").any()).collect().item():
        raise TapelineError(f"{path}: these factors are monthly; use the daily file")
    sheet = replace(sheet, cells=sheet.cells.filter(~day.str.contains("(?i)copyright").fill_null(False)))

    table = typed(sheet, FIELDS, date_order=date_order)
    require_values(path, table, ["date"])
    refuse_rows(path, table, ~pl.col("date").is_first_distinct(), "date", "is there twice; keep one row per day")
    if table.height > 5 and table.select(pl.col("date").sort().diff().dt.total_days().min() > 1).item():
        raise TapelineError(f"{path}: these factors are not daily; use the daily file")
    table = table.select("date", *(pl.when(~pl.col(name).is_in(MISSING)).then(name) for name in FACTORS))
    if _is_five_factor(table) and table["smb_5"].is_null().all():
        # The five-factor SMB averages three sorts on size, and is not the three-factor one.
        table = table.with_columns(smb_5="smb", smb=pl.lit(None, pl.Float64))
    return table.with_columns(pl.col(FACTORS) / 100) if _is_in_percent(table) else table


def _is_five_factor(table: pl.DataFrame) -> bool:
    return table["rmw"].count() > 0


def _is_in_percent(table: pl.DataFrame) -> bool:
    """The library publishes percent, and WRDS fractions."""
    sizes = pl.concat(table[name] for name in FACTORS if name != "rf").abs().drop_nulls()
    if sizes.is_empty():  # the risk-free rate alone: it has never reached 0.001 a day
        return bool((table["rf"] >= 0.001).any())
    return bool(sizes.to_frame().select(pl.first().median() > TYPICAL_SIZE_IN_PERCENT).item())
