"""A user's own list of events, from a file or a frame."""

from dataclasses import replace
from datetime import time
from pathlib import Path

import polars as pl

from tapeline.errors import TapelineError
from tapeline.events.cars import next_trading_day
from tapeline.events.study import MAX_CLASSES
from tapeline.market.calendar import with_trading_days
from tapeline.market.symbols import PERMNO_HEADINGS, TICKER_HEADINGS, normal_tickers
from tapeline.tabular.cells import keyword
from tapeline.tabular.dates import DateOrder
from tapeline.tabular.read import Field, open_table, positions, require_values, typed
from tapeline.tabular.sheet import Sheet

ONE_CLASS = "all"
SECURITY = Field("security", "text", ("permno", *PERMNO_HEADINGS, "ticker", *TICKER_HEADINGS, "security ticker"))
DATE = Field(
    "date", "date", ("event date", "day0", "announcement date", "public at", "accepted at", "timestamp", "datetime")
)
EVENT_ID = Field("event_id", "text", ("id", "accession"), required=False)
LABEL = Field("label", "text", ("class", "group", "event type", "type", "category"), required=False)
MOMENT = Field("public_at", "instant", ("accepted at", "timestamp", "datetime"), required=False)
CLOCK = Field("time", "text", ("event time", "announcement time", "anntims"), required=False)
FIELDS = (SECURITY, DATE, EVENT_ID, LABEL, MOMENT, CLOCK)
HAS_CLOCK = r"\d:\d\d|^\s*\d{8}T?\d{6}|^\s*\d{5}\.0*[1-9]"  # the last is a spreadsheet's count of days
MIDNIGHT = r"(?i)[ T](?:0?0:00(?::00(?:\.0+)?)?(?:$|[^:.\d])|12:00(?::00)? ?AM)"


def read_event_list(path: Path, sessions: pl.DataFrame, date_order: DateOrder | None = None) -> pl.DataFrame:
    return list_events(open_table(path, FIELDS), sessions, date_order=date_order)


def list_events(
    sheet: Sheet, sessions: pl.DataFrame, label: Field | None = LABEL, date_order: DateOrder | None = None
) -> pl.DataFrame:
    """event_id, security, day0, label and row. `sessions` has date and, for events with a time, open_at and close_at.

    Day 0 is the first trading day on or after a date, or the first that closes after a time of day.
    """
    fields = [SECURITY, DATE, EVENT_ID, MOMENT, *([label] if label else [])]
    table = typed(_with_times_apart(sheet), fields, date_order=date_order)
    has_classes = label is not None and label.name in positions(sheet.header, fields)
    table = table.with_columns(label=label.name if label and has_classes else pl.lit(ONE_CLASS))
    require_values(sheet.path, table, ["security", "date", "label"])
    table = table.with_columns(pl.col("label").first().over(keyword(pl.col("label"))))
    if (classes := table["label"].n_unique()) > MAX_CLASSES:
        raise TapelineError(f"{sheet.path}: {classes:,} classes are too many to compare; the limit is {MAX_CLASSES}")

    day0 = next_trading_day(table["date"], sessions["date"])
    if table["public_at"].count():
        if "close_at" not in sessions:
            raise TapelineError(
                f"{sheet.path}: times of day need the NYSE's calendar; give each event's day 0 as a date"
            )
        day0 = with_trading_days(table.with_columns(filing_date="date"), sessions)["day0"]
    return table.select("event_id", normal_tickers(table["security"]), day0.alias("day0"), "label", "row")


def _with_times_apart(sheet: Sheet) -> Sheet:
    """Copy the times of day into a column of their own, wherever the sheet keeps them."""
    found, types = positions(sheet.header, [DATE, MOMENT, CLOCK]), sheet.cells.collect_schema()
    if "date" not in found:
        return sheet
    source = str(found.get("public_at", found["date"])[0])
    moment, dtype = pl.col(source), types[source]
    if "time" in found and "public_at" not in found:
        # Excel keeps a time of day as a moment of its day zero.
        day, clock = (pl.col(str(found[name][0])).cast(pl.String).str.strip_chars() for name in ("date", "time"))
        joined = day.str.replace(r"[ T]\d\d?:.*", "") + " " + clock.str.replace(r"^\d{4}-\d\d-\d\d[ T]", "")
        moment = pl.when(clock != "").then(joined)
    elif dtype == pl.Datetime:  # midnight is how spreadsheets and pandas write a plain date
        moment = pl.when(moment.dt.time() != time(0)).then(moment)
    elif dtype == pl.String:
        is_timed = moment.str.contains(HAS_CLOCK) | (int(source) not in found["date"])
        moment = pl.when(is_timed, ~moment.str.contains(MIDNIGHT)).then(moment)
    else:
        moment = pl.lit(None, pl.String)
    header = list(sheet.header)
    for position in positions(header, [replace(MOMENT, aliases=())]).get("public_at", ()):
        header[position] = ""
    for position in found["date"]:  # or the new column, whose heading is one of a date's too, would be taken for it
        header[position] = DATE.name
    cells = sheet.cells.with_columns(moment.alias(str(len(header))))
    return replace(sheet, header=(*header, MOMENT.name), cells=cells)
