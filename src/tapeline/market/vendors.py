"""The services that hand out prices and factors. Each tells "there is none" from "it could not be fetched"."""

import os
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import polars as pl

from tapeline.errors import TapelineError
from tapeline.market.price_layouts import json_sheet, read_layout

TIMEOUT_SECONDS = 30
FIRST_DAY = date(1990, 1, 1)  # EDGAR begins in 1993, and estimation windows a little before
TIINGO_KEY = "TIINGO_API_KEY"
BAR_COLUMNS = ("date", "open", "high", "low", "close", "adj_close", "volume")

Vendor = Callable[[str], pl.DataFrame | None]
"""A ticker's whole history as BAR_COLUMNS, or None if the vendor says that it has none."""


class FetchError(Exception):
    """No answer was had, so the question stays open."""


class RefusedError(FetchError):
    """The service is turning every request away, so asking for more would only prolong it."""


def yahoo(cache: Path, base_url: str | None = None) -> Vendor:
    """Yahoo Finance through yfinance. Its hosts are constants, so `base_url` is put in their place by the session."""
    import yfinance
    from curl_cffi.requests import Session
    from yfinance.data import YfData
    from yfinance.exceptions import YFRateLimitError

    charts: list[Any] = []  # the reply to the latest request for prices, if it had one

    class WatchedSession(Session):
        def request(self, method: Any, url: str, *args: Any, **options: Any) -> Any:
            if base_url:
                url = base_url.rstrip("/") + urlsplit(url)._replace(scheme="", netloc="").geturl()
            if "/finance/chart/" not in url:
                return super().request(method, url, *args, **options)
            charts.clear()
            charts.append(super().request(method, url, *args, **options))
            return charts[-1]

    session = WatchedSession(impersonate="chrome")
    yfinance.set_tz_cache_location(str(cache))
    yfinance.config.debug.hide_exceptions = False

    def history(ticker: str) -> pl.DataFrame | None:
        charts.clear()
        YfData.cache_get.cache_clear()  # or a failure would be served again in place of a retry
        try:
            frame = yfinance.Ticker(ticker, session=session).history(
                start=FIRST_DAY.isoformat(), auto_adjust=False, actions=False, timeout=TIMEOUT_SECONDS
            )
        except YFRateLimitError as error:
            raise RefusedError("Yahoo is limiting requests") from error
        except Exception as error:
            # yfinance says "possibly delisted" when it is blocked too. Only Yahoo's own reply settles it.
            if charts and _says_not_found(charts[-1]):
                return None
            status = f"HTTP {charts[-1].status_code}, " if charts else ""
            raise FetchError(f"Yahoo gave no prices ({status}{type(error).__name__})") from error
        if frame.empty:
            return None
        values = {name: frame[name.replace("_", " ").title()].to_numpy(float) for name in BAR_COLUMNS[1:]}
        return pl.DataFrame({"date": list(frame.index.date)} | values).fill_nan(None)

    return history


def _says_not_found(reply: Any) -> bool:
    try:
        chart = reply.json()["chart"]
        return bool(chart["error"]["code"] == "Not Found" if chart["error"] else "timestamp" not in chart["result"][0])
    except ValueError, LookupError, TypeError:
        return False


def tiingo(base_url: str) -> Vendor:
    """Tiingo's end-of-day service. The key travels in a header, so that no logged address holds it."""
    key = os.environ.get(TIINGO_KEY, "").strip()
    if not key.isascii() or not key.isalnum():
        raise TapelineError(f'[market] source is "tiingo", but {TIINGO_KEY} does not hold a key')

    def history(ticker: str) -> pl.DataFrame | None:
        url = f"{base_url.rstrip('/')}/tiingo/daily/{ticker}/prices?startDate={FIRST_DAY}"
        reply = _get(url, {"Authorization": f"Token {key}"})
        if reply.status_code in (401, 403):
            raise RefusedError(f"Tiingo does not accept the key in {TIINGO_KEY}")
        if reply.status_code == 429 or "allocation" in reply.text[:300]:
            raise RefusedError("the Tiingo plan's allowance of requests is used up")
        try:
            body = reply.json()
            if reply.status_code == 404 and "not found" in body["detail"].lower():
                return None
            if reply.status_code == 200 and isinstance(body, list):
                return read_layout(json_sheet(Path(ticker), body)).select(BAR_COLUMNS) if body else None
        except ValueError, LookupError, TypeError, AttributeError, TapelineError:
            pass
        raise FetchError(f"Tiingo gave no prices (HTTP {reply.status_code})")

    return history


def factor_archive(base_url: str, name: str) -> bytes:
    """A zip file of Kenneth French's data library."""
    reply = _get(f"{base_url.rstrip('/')}/{name}")
    if reply.status_code != 200:
        raise FetchError(f"HTTP {reply.status_code}")
    return bytes(reply.content)


def _get(url: str, headers: dict[str, str] | None = None) -> Any:
    import httpx2

    try:
        return httpx2.get(url, headers=headers, timeout=TIMEOUT_SECONDS, follow_redirects=True)
    except httpx2.HTTPError as error:
        raise FetchError(f"no reply from {urlsplit(url).hostname} ({type(error).__name__})") from error
