"""Daily series of many securities on one calendar, laid out so that every event's window is a slice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from tapeline.stats.arrays import Flags, Floats, Ints

Window = tuple[int, int]
"""The first and last trading day, counted from day 0. Both are included."""

UNKNOWN = -1
"""The position of a security that has no prices, or of a missing date."""


def length(window: Window) -> int:
    return window[1] - window[0] + 1


@dataclass(frozen=True)
class Panel:
    """Each security's days lie end to end from its first to its last, so a short life takes little memory.

    Events are given to it as two arrays of positions, `security` and `day`, which `locate` makes.
    """

    days: pl.Series
    securities: pl.Series
    first: Ints
    """Each security's first day. Like `last` and `origin`, it ends with an entry for UNKNOWN, which has no days."""
    last: Ints
    origin: Ints
    """Where the calendar's first day would lie in `series`, for each security."""
    series: Mapping[str, Floats]
    common: Mapping[str, Floats]
    """The market's return and the factors, one value per day."""

    def locate(self, security: pl.Series, date: pl.Series) -> tuple[Ints, Ints]:
        """Positions of securities, and of the first trading day on or after each date."""
        day = self.days.search_sorted(date).to_numpy().astype(np.int64)
        day[~(date >= self.days[0]).fill_null(False).to_numpy() if len(self.days) else slice(None)] = UNKNOWN
        return _positions(security, self.securities), day

    def window(self, security: Ints, day: Ints, window: Window, name: str = "ret") -> Floats:
        """A series around each event, NaN where it has no value. Shape (events, days)."""
        values, size = self.series[name], length(window)
        start, first, last = day + window[0], self.first[security], self.last[security]
        if len(values) < size:
            values = np.pad(values, (0, size))
        place = self.origin[security] + start
        found = sliding_window_view(values, size)[np.clip(place, 0, len(values) - size)]
        cut = np.flatnonzero((start < first) | (start + size - 1 > last))
        steps = np.arange(size)
        is_listed = (steps >= (first - start)[cut, None]) & (steps <= (last - start)[cut, None])
        found[cut] = np.where(is_listed, values.take(place[cut, None] + steps, mode="clip"), np.nan)
        return found

    def total(self, values: Flags | Ints | Floats, security: Ints, day: Ints, window: Window) -> Floats:
        """The sum over each event's window of `values`, which is laid out like a series and has no NaN."""
        running = np.concatenate([[0], np.cumsum(values)])
        origin, first, end = self.origin[security], self.first[security], self.last[security] + 1
        start, stop = (origin + np.clip(day + edge, first, end) for edge in (window[0], window[1] + 1))
        return running[stop] - running[start]


def build_panel(returns: pl.DataFrame, days: pl.Series, common: Sequence[pl.DataFrame] = ()) -> Panel:
    """Lay out `returns` (security, date, ret and any other numeric columns) on the trading days `days`.

    Each frame of `common` has date and series that all securities share: `market`, or factors such as `mkt_rf`.
    """
    days = days.sort().rename("date")
    returns = returns.filter(pl.col("date").is_in(days.implode()), pl.col("security").is_not_null())
    returns = returns.with_columns(day=days.search_sorted(returns["date"]).cast(pl.Int64))
    lives = returns.group_by("security").agg(first=pl.min("day"), last=pl.max("day")).sort("security")
    first, last = np.append(lives["first"].to_numpy(), 0), np.append(lives["last"].to_numpy(), -1)
    ends = np.cumsum(last - first + 1)
    origin = ends - last - 1
    place = origin[_positions(returns["security"], lives["security"])] + returns["day"].to_numpy()

    def spread(column: pl.Series) -> Floats:
        values = np.full(ends[-1], np.nan)
        values[place] = _floats(column)
        return values

    shared = (days.to_frame().join(frame, on="date", how="left", maintain_order="left") for frame in common)
    return Panel(
        days,
        lives["security"],
        first,
        last,
        origin,
        series={column.name: spread(column) for column in returns.drop("security", "date", "day")},
        common={column.name: _floats(column) for frame in shared for column in frame.drop("date")},
    )


def _positions(names: pl.Series, known: pl.Series) -> Ints:
    codes = names.cast(pl.String).cast(pl.Enum(known), strict=False).to_physical()
    return codes.cast(pl.Int64).fill_null(UNKNOWN).to_numpy()


def _floats(column: pl.Series) -> Floats:
    values = column.cast(pl.Float64).to_numpy()
    return np.where(np.isfinite(values), values, np.nan)
