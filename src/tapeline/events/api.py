"""`tapeline.event_study`: the event study on frames, with no warehouse."""

# Some annotations name modules that are not imported, and a notebook's help would fail on evaluating them.
from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from tapeline.errors import TapelineError
from tapeline.events.event_list import list_events
from tapeline.events.models import MODELS
from tapeline.events.panel import build_panel
from tapeline.events.study import Study
from tapeline.market import calendar
from tapeline.market.factors import factors_from_sheet
from tapeline.market.prices import prices_from_sheet
from tapeline.market.symbols import spell_ticker
from tapeline.settings.event_study import EventStudy
from tapeline.settings.toml_file import validate
from tapeline.tabular.read import Field
from tapeline.tabular.sheet import Sheet, frame_sheet

if TYPE_CHECKING:
    import pandas as pd

OPTIONS = ("model", "windows", "estimation", "min_estimation_days", "price_screen", "test", "path")


def event_study(
    events: pl.DataFrame | pd.DataFrame,
    prices: pl.DataFrame | pd.DataFrame,
    *,
    by: str | None = None,
    benchmark: str = "SPY",
    factors: pl.DataFrame | pd.DataFrame | None = None,
    trading_days: Sequence[date] | pl.Series | None = None,
    **options: Any,
) -> Study:
    """Abnormal returns around `events`. Read the result's cars, summary, tests, reactions, path and exclusions.

    Args:
        events: ticker (or permno) and date. A date with a time of day, New York's unless it has a zone, counts from the
            first close after it. An id column is kept as event_id; without one, events are numbered from 1.
        prices: Daily bars or returns in a layout that price files may have, such as ticker, date, adj_close; ticker,
            date, ret; or date and a column of adjusted closes for each ticker.
        by: The column of `events` that holds their classes.
        benchmark: The market: a security among `prices`, or "fama-french" for the factors' Mkt-RF plus RF.
        factors: Daily Fama-French factors, for the models ff3, carhart and ff5.
        trading_days: The calendar, if it is not the NYSE's since 1980.
        options: model, windows, estimation, min_estimation_days, price_screen, test and path, as under [event_study].
    """
    rules = validate(EventStudy, options, Path("event_study"))
    if unused := [name for name in options if name not in OPTIONS]:
        raise TapelineError(f"event_study: {unused[0]} applies only in a settings file")
    if trading_days is None:
        sessions = calendar.trading_days()
    else:
        sessions = pl.Series("date", trading_days).cast(pl.Date).unique().sort().to_frame()

    listed = list_events(_sheet("events", events), sessions, None if by is None else Field("by", "text", (by,)))
    listed = listed.with_columns(
        pl.col("label").cast(pl.Enum(listed["label"].unique().sort())),
        event_id="event_id" if listed["event_id"].count() else "row",
        may_be_early=False,
    )
    bars = prices_from_sheet(_sheet("prices", prices), sessions["date"]).drop_nulls("ret")
    common = [] if factors is None else [factors_from_sheet(_sheet("factors", factors))]
    if (name := spell_ticker(str(benchmark))) != "FAMA-FRENCH":
        market = bars.filter((pl.col("security") == name) | (pl.col("ticker") == name)).unique("date", keep="first")
        common += [market.select("date", market="ret")] if market.height else []
    elif common:
        common.append(common[0].select("date", market=pl.col("mkt_rf") + pl.col("rf")))
    returns = bars.select(
        "security", "date", "ret", "volume", "is_delisting", dollar_volume=pl.col("close") * pl.col("volume")
    )
    panel = build_panel(returns, sessions["date"], common)
    if lacking := MODELS[rules.model].lacks(panel):
        if lacking == ["market"]:
            raise TapelineError(
                f"prices: no returns for the benchmark {benchmark!r}; add it, or name another with benchmark="
            )
        raise TapelineError(f"factors: the model {rules.model} needs {', '.join(lacking)}")
    return Study(panel, listed, rules)


def _sheet(name: str, frame: Any) -> Sheet:
    if type(frame).__module__.startswith("pandas") and frame.ndim == 2:
        unnamed_dates = frame.index.name is None and frame.index.inferred_type in ("datetime64", "date")
        if unnamed_dates and not any(str(column).lower() == "date" for column in frame.columns):
            frame = frame.rename_axis("date")
        is_data = any(frame.index.names) and not set(frame.index.names) & set(frame.columns)
        frame = pl.from_pandas(frame.reset_index(drop=not is_data).rename(columns=str))
    if not isinstance(frame, pl.DataFrame | pl.LazyFrame):
        raise TapelineError(f"{name}: expected a Polars or pandas DataFrame, not {type(frame).__name__}")
    return frame_sheet(name, frame.lazy().collect())
