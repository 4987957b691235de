"""Dates and instants as people write them. Day and month are told apart by evidence, never by guess."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal

import polars as pl

from tapeline.tabular.cells import Column
from tapeline.time_zone import NEW_YORK

DateOrder = Literal["mdy", "dmy"]

INSTANT = pl.Datetime("us", "UTC")
MONTHS = "january february march april may june july august september october november december"
SPREADSHEET_DAY_ZERO = date(1899, 12, 30)
DAY_COUNT = r"^[2-5]\d{4}(\.\d+)?$"  # in a spreadsheet, 1954 to 2064

YEAR_FIRST = re.compile(r"(\d{4})[-/. ](\d\d?)[-/. ](\d\d?)|(\d{4})(\d\d)(\d\d)(?:\.0)?")
YEAR_LAST = r"^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)\b"
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
MONTH_NAMED = [
    re.compile(WEEKDAY + DAY + r"[-/. ]*(?P<month>[a-z]{3,9})[-/., ]*(?P<year>\d{4}|\d\d)"),
    re.compile(WEEKDAY + r"(?P<month>[a-z]{3,9})[-/. ]+" + DAY + r"[-/., ]+(?P<year>\d{4}|\d\d)"),
    re.compile(r"(?P<year>\d{4})[-/. ](?P<month>[a-z]{3,9})[-/. ]" + DAY),
]
CLOCK = (
    r"^(?P<date>.+?)(?:T|,?\s+|:)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r"\s*(?P<half>[AP]M)?\s*(?P<zone>Z|UTC|GMT|E[SD]?T|(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?)?$"
)
NOT_A_DATE = "is not a date; write it as YYYY-MM-DD"
NOT_AN_INSTANT = "is not a date with a time of day; write it like 2024-01-31 16:05:00-05:00, or leave the cell empty"


def to_dates(column: Column, beside: Sequence[Column], order: DateOrder | None) -> pl.Series:
    """The date as written: a time of day after it is dropped, with no change of zone."""
    values = column.values
    if values.dtype == pl.Date:
        return values
    if values.dtype == pl.Datetime:
        return values.dt.date()
    values = values.cast(pl.String)
    if (dates := iso_dates(values)) is not None:
        return dates
    spellings = values.unique().drop_nulls()
    # SAS and Stata count days from 1960, and R from 1970. Their counts stay under 30000 until 2042.
    if not spellings.str.contains(r"^[3-5]\d{4}(\.|$)").any():
        cause = "could count days from 1900, as Excel does, or from 1960, as SAS and Stata do; write it as YYYY-MM-DD"
        column.refuse(values.str.contains(DAY_COUNT), cause)
    days = pl.select(pl.coalesce(_clock(spellings)["date"], spellings)).to_series()
    dates = _looked_up(values, spellings, _dates(days, order or _proven_order(column, beside)))
    _refuse_doubtful_years(column, dates)
    return column.refuse_unread(dates, _under(order, NOT_A_DATE))


def iso_dates(values: pl.Series) -> pl.Series | None:
    """The dates of a column that is all YYYY-MM-DD."""
    dates = values.str.to_date("%Y-%m-%d", strict=False, cache=False)
    is_whole = dates.null_count() == values.null_count() and values.str.len_bytes().min() == len("YYYY-MM-DD")
    return dates if is_whole else None


def to_instants(column: Column, beside: Sequence[Column], order: DateOrder | None) -> pl.Series:
    """UTC instants. A value with no zone is New York time, as on EDGAR."""
    values = column.values
    if isinstance(values.dtype, pl.Datetime):
        _refuse_midnights(column, values)
        if values.dtype.time_zone:
            return values.dt.convert_time_zone("UTC").cast(INSTANT)
        parts = pl.DataFrame({"wall": values.dt.cast_time_unit("us")}).with_columns(offset=pl.lit(None, pl.Int64))
    else:
        parts = _wall_clock(_clock(values.cast(pl.String)), order or _proven_order(column, beside))
        column.refuse_unread(parts["wall"], _under(order, NOT_AN_INSTANT))
        _refuse_midnights(column, parts["wall"])
        _refuse_doubtful_years(column, parts["wall"])
    local = pl.col("wall").dt.replace_time_zone(NEW_YORK, ambiguous="null", non_existent="null")
    instants = parts.select(
        pl.when(pl.col("offset").is_null())
        .then(local.dt.convert_time_zone("UTC"))
        .otherwise((pl.col("wall") - pl.duration(minutes="offset")).dt.replace_time_zone("UTC"))
    ).to_series()
    return column.refuse_unread(instants, "falls in an hour when New York's clocks change; add its offset, like -05:00")


def refuse_half_converted(column: Column) -> None:
    """Given dates in the other order, a spreadsheet swaps those that it can and leaves the rest as text."""
    first, second = _day_and_month(column.values)
    left_as_text = (first > 12) | (second > 12)
    days = column.values.str.extract(r"^\d{4}-\d\d-(\d\d)").drop_nulls()
    if len(days) and (days <= "12").all() and left_as_text.all():
        column.refuse(
            left_as_text,
            "is text among date cells, whose days and months the spreadsheet may have swapped; use the original file",
        )


def _refuse_midnights(column: Column, clock: pl.Series) -> None:
    """Midnight is how pandas and spreadsheets write a date that has no time."""
    is_midnight = clock.dt.time() == time(0)
    if is_midnight.all():
        column.refuse(
            is_midnight, "is midnight, like all in its column; where the time is unknown, leave the cell empty"
        )


def _refuse_doubtful_years(column: Column, dates: pl.Series) -> None:
    """24/01/31 may have its year first, and 7/1/46 may be of 1946. Read as usual, both lie years ahead."""
    is_ahead = dates.dt.year() > datetime.now(UTC).year + 1
    if is_ahead.any():
        is_short = ~column.values.cast(pl.String).str.contains(r"\d{4}")
        column.refuse(is_ahead & is_short, "would lie years ahead; write the year with four digits")


def _under(order: DateOrder | None, cause: str) -> str:
    return f"{cause} (dates are being read as {order})" if order else cause


def _clock(values: pl.Series) -> pl.DataFrame:
    """The groups of CLOCK, which are null for a value with no time of day."""
    return (
        values.str.to_uppercase()
        .str.replace(r"^(\d{8})T?(\d\d)(\d\d)(\d\d)(Z?)$", "$1 $2:$3:$4$5")  # as in an SGML header
        .str.extract_groups(CLOCK)
        .struct.unnest()
    )


def _wall_clock(parts: pl.DataFrame, order: DateOrder | None) -> pl.DataFrame:
    """wall, the time on the writer's clock, and offset, in minutes east of UTC or null for New York."""
    days = parts["date"].unique().drop_nulls()
    day = pl.lit(_looked_up(parts["date"], days, _dates(days, order)))
    hour, minute = pl.col("hour").cast(pl.Int64, strict=False), pl.col("minute").cast(pl.Int64, strict=False)
    second = pl.col("second").fill_null("0").cast(pl.Float64, strict=False)
    half = pl.col("half")
    is_valid = (hour <= pl.when(half.is_null()).then(23).otherwise(12)) & (minute < 60) & (second < 60)
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "PM").cast(pl.Int64))
    since_midnight = pl.duration(hours=hour, minutes=minute, microseconds=(second * 1e6).round().cast(pl.Int64))
    zones = parts["zone"].unique().drop_nulls()
    return parts.select(
        wall=pl.when(is_valid).then(day.cast(pl.Datetime("us")) + since_midnight),
        offset=_looked_up(parts["zone"], zones, pl.Series([_offset(zone) for zone in zones], dtype=pl.Int64)),
    )


def _offset(zone: str) -> int | None:
    if match := re.search(r"([+-])(\d\d):?(\d\d)?", zone):
        return int(match[1] + "1") * (60 * int(match[2]) + int(match[3] or 0))
    # People write EST all year round, and mean New York's clock.
    return {"EDT": -240, "EST": None, "ET": None}.get(zone, 0)


def _looked_up(values: pl.Series, keys: pl.Series, meanings: pl.Series) -> pl.Series:
    if keys.is_empty():
        return meanings.clear(len(values))
    return values.replace_strict(keys, meanings, default=None, return_dtype=meanings.dtype)


def _day_and_month(values: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The first two numbers of dates like 01/02/2024."""
    first, second, _ = values.cast(pl.String).str.extract_groups(YEAR_LAST).struct.unnest().cast(pl.Int8, strict=False)
    return first, second


def _proven_order(column: Column, beside: Sequence[Column]) -> DateOrder | None:
    """The order that a number above 12 proves, in this column or else in the file's other dates."""

    def proofs(values: pl.Series) -> set[DateOrder]:
        first, second = _day_and_month(values.unique())
        proven: dict[DateOrder, pl.Series] = {
            "dmy": (first > 12) & (second <= 12),
            "mdy": (second > 12) & (first <= 12),
        }
        return {order for order, where in proven.items() if where.any()}

    if _day_and_month(column.values.unique())[0].is_null().all():
        return None
    orders = proofs(column.values) or {order for other in beside for order in proofs(other.values)}
    if len(orders) == 1:
        return orders.pop()
    first, second = _day_and_month(column.values)
    column.refuse(first > 12, "puts the day first, but other dates put the month first; write all as YYYY-MM-DD")
    column.refuse(first != second, "could be month/day or day/month; write dates as YYYY-MM-DD")
    return None


def _dates(spellings: pl.Series, order: DateOrder | None) -> pl.Series:
    return pl.Series([_date(" ".join(text.lower().split()), order) for text in spellings], dtype=pl.Date)


def _date(text: str, order: DateOrder | None) -> date | None:
    if match := YEAR_FIRST.fullmatch(text):
        year, month, day = filter(None, match.groups())
    elif match := re.fullmatch(YEAR_LAST, text):
        month, day, year = match.group(2, 1, 3) if order == "dmy" else match.groups()
    elif match := next(filter(None, (pattern.fullmatch(text) for pattern in MONTH_NAMED)), None):
        year, day = match["year"], match["day"]
        month = str(next((n for n, name in enumerate(MONTHS.split(), 1) if name.startswith(match["month"])), 0))
    elif re.fullmatch(DAY_COUNT, text):
        return SPREADSHEET_DAY_ZERO + timedelta(days=int(float(text)))
    else:
        return None
    century = 0 if len(year) == 4 else 2000 if int(year) < 50 else 1900
    try:
        return date(century + int(year), int(month), int(day))
    except ValueError:
        return None
