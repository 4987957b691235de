"""Downloaded prices and factors, kept as files in the home.

A file holds one whole history from one request, and is only ever replaced whole: a new dividend or split rescales all
earlier adjusted prices, so new days cannot be added to an old download.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

import polars as pl

from tapeline.atomic import replacing
from tapeline.errors import TapelineError
from tapeline.market.factors import read_factor_file
from tapeline.market.prices import read_prices
from tapeline.market.vendors import FetchError, RefusedError, Vendor, factor_archive
from tapeline.progress import track

FOLDER = "market"
FACTOR_FILES = (
    "F-F_Research_Data_Factors_daily_CSV.zip",
    "F-F_Research_Data_5_Factors_2x3_daily_CSV.zip",
    "F-F_Momentum_Factor_daily_CSV.zip",
)
SETTLES_AFTER = timedelta(hours=4)  # vendors correct a day's prices until 20:00
FACTORS_LAST = timedelta(days=7)  # the library is updated about once a month
FAILURES_IN_A_ROW = 5
SAME_START = timedelta(days=31)


class NoDataError(Exception):
    """The vendor answered, and has nothing to store."""


@dataclass(frozen=True)
class Download:
    """The latest attempt at one file. Times are in ISO format and UTC."""

    source: str
    name: str
    status: Literal["ok", "no_data", "failed"] = "failed"
    detail: str | None = None
    file: str | None = None
    fetched_at: str | None = None
    tried_at: str = ""


def download_prices(
    home: Path, source: str, vendor: Vendor, tickers: Sequence[str], days: pl.DataFrame, now: datetime
) -> list[Download]:
    """Fetch each ticker that has not been answered since the latest session settled. `days` is `trading_days`."""
    day, _, close_at = days.filter(pl.col("close_at") <= now - SETTLES_AFTER).row(-1)

    def fetch(ticker: str, scratch: Path, held: Path) -> None:
        bars = vendor(ticker)
        # A later bar is a session in progress, whose "close" is only the latest trade.
        bars = None if bars is None else bars.filter(pl.col("date") <= day, pl.col("adj_close").is_not_null())
        if bars is None or bars.is_empty():
            raise NoDataError("the vendor has no prices")
        bars = bars.unique("date", keep="first").sort("date").with_columns(ticker=pl.lit(ticker))
        if held.exists() and bars["date"][0] > pl.read_parquet(held, glob=False)["date"][0] + SAME_START:
            raise NoDataError("the vendor has lost the earlier history, as happens when a ticker is delisted or reused")
        bars.write_parquet(scratch)
        read_prices([scratch], days["date"])

    files = {ticker: f"{ticker}.parquet" for ticker in tickers}
    return _update(home, source, files, fetch, fresh_since=close_at + SETTLES_AFTER, now=now)


def download_factors(home: Path, base_url: str, now: datetime) -> list[Download]:
    def fetch(name: str, scratch: Path, held: Path) -> None:
        scratch.write_bytes(factor_archive(base_url, name))
        if read_factor_file(scratch).is_empty():
            raise FetchError("the file holds no factors")

    return _update(home, "french", {name: name for name in FACTOR_FILES}, fetch, now - FACTORS_LAST, now)


def _update(
    home: Path,
    source: str,
    files: dict[str, str],
    fetch: Callable[[str, Path, Path], None],
    fresh_since: datetime,
    now: datetime,
) -> list[Download]:
    """`fetch` writes and validates a scratch file. Whatever goes wrong, the last good download stays."""
    folder = home / FOLDER / source
    states = {name: _recorded(folder / f"{name}.json", Download(source, name), home) for name in files}
    stale = [s for s in states.values() if s.status == "failed" or s.tried_at < _stamp(fresh_since)]
    stale.sort(key=lambda state: state.tried_at)  # so that a small allowance reaches every ticker in turn
    failures, halted = 0, None
    for state in track(stale, f"Downloading from {source}", len(stale)):
        if halted:
            states[state.name] = replace(state, status="failed", detail=halted)
            continue
        held = folder / files[state.name]
        state = replace(state, status="ok", detail=None, tried_at=_stamp(now))
        try:
            with replacing(held) as scratch:
                fetch(state.name, scratch, held)
            state = replace(state, file=held.relative_to(home).as_posix(), fetched_at=_stamp(now))
        except NoDataError as error:
            state = replace(state, status="no_data", detail=str(error))
        except TapelineError as error:
            state = replace(state, status="failed", detail="not usable: " + str(error).removeprefix(f"{scratch}: "))
        except FetchError as error:
            state = replace(state, status="failed", detail=str(error))
            halted = str(error) if isinstance(error, RefusedError) else None
        failures = failures + 1 if state.status == "failed" else 0
        if failures == FAILURES_IN_A_ROW:
            halted = state.detail
        states[state.name] = state
        with replacing(folder / f"{state.name}.json") as record:
            record.write_text(json.dumps(asdict(state)), encoding="utf-8")
    return list(states.values())


def _recorded(path: Path, never_tried: Download, home: Path) -> Download:
    if not path.exists():
        return never_tried
    state = Download(**json.loads(path.read_text(encoding="utf-8")))
    return never_tried if state.file and not (home / state.file).exists() else state


def _stamp(instant: datetime) -> str:
    return instant.astimezone(UTC).isoformat(timespec="seconds")
