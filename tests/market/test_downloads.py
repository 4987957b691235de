"""The real clients, yfinance included, against one loopback server that plays Yahoo, Tiingo and the factor library."""

import io
import json
import threading
import zipfile
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import polars as pl
import pytest

from projects import make_project, query, update
from shared_data import DATA, SHARED, needs_data
from tapeline.errors import TapelineError
from tapeline.market import vendors
from tapeline.market.calendar import trading_days
from tapeline.market.downloads import FACTOR_FILES, download_factors, download_prices
from tapeline.market.source import download_source
from tapeline.project import open_project
from tapeline.settings.edgar import Edgar
from tapeline.settings.root import Settings

NOW = datetime(2024, 1, 4, 2, tzinfo=UTC)  # 21:00 on the 3rd in New York
TOMORROW = NOW + timedelta(days=1)
OPENS = [datetime(2024, 1, day, 14, 30, tzinfo=UTC) for day in (2, 3, 4)]


def chart(ticker, closes, opens):
    meta = {"symbol": ticker, "exchangeTimezoneName": "America/New_York", "instrumentType": "EQUITY", "currency": "USD"}
    quote = {key: [2 * close for close in closes] for key in ("open", "high", "low", "close")} | {
        "volume": [5] * len(closes)
    }
    result = {
        "meta": meta | {"validRanges": ["1d", "max"], "priceHint": 2},
        "timestamp": [int(instant.timestamp()) for instant in opens],
        "indicators": {"quote": [quote], "adjclose": [{"adjclose": closes}]},
    }
    return {"chart": {"result": [result], "error": None}}


class Vendors(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, urlsplit(self.path).path
        server.requests.append((self.path, self.headers.get("Authorization")))
        status, body = server.fault or self.answer(path)
        if status is None:
            return  # the connection is cut
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def answer(self, path):
        closes, opens = self.server.closes, self.server.opens
        if path.startswith("/v8/finance/chart/"):
            if (ticker := path.rpartition("/")[2]) in closes:
                return 200, chart(ticker, closes[ticker], opens)
            return 404, {"chart": {"result": None, "error": {"code": "Not Found", "description": "No data found"}}}
        if path.startswith("/tiingo/daily/"):
            if (ticker := path.split("/")[3]) not in closes:
                return 404, {"detail": f"Error: Ticker '{ticker}' not found"}
            bars = zip(opens, closes[ticker], strict=True)
            return 200, [{"date": f"{at:%F}T00:00:00.000Z", "close": 2 * c, "adjClose": c} for at, c in bars]
        if path.endswith(".zip"):
            with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
                archive.writestr("f.CSV", "Made up.\n\n,Mkt-RF,RF\n20240103,-0.70,0.02\n")
            return 200, content.getvalue()
        return (200, b"crumb") if path.endswith("getcrumb") else (404, {})

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv(vendors.TIINGO_KEY, "abc123")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Vendors) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.requests, server.fault, server.opens = [], None, OPENS
        server.closes = {"AAA": [10.0, 11.0, 12.0], "SPY": [100.0, 101.0, 102.0]}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(params=["yahoo", "tiingo"])
def download(request, server, tmp_path):
    source = request.param
    vendor = vendors.yahoo(tmp_path / "cache", server.url) if source == "yahoo" else vendors.tiingo(server.url)
    return lambda *tickers, now=NOW: download_prices(tmp_path, source, vendor, tickers, trading_days(), now)


def stored(tmp_path, download):
    return pl.read_parquet(tmp_path / download.file)["adj_close"].to_list()


def test_a_history_is_fetched_once_a_session_and_replaced_whole(download, server, tmp_path):
    found, gone = download("AAA", "GONE")
    assert (found.status, gone.status, gone.file) == ("ok", "no_data", None)
    assert stored(tmp_path, found) == [10, 11]  # the 4th had not closed
    assert pl.read_parquet(tmp_path / found.file)["close"].to_list() == [20, 22]
    server.requests.clear()
    assert download("AAA", "GONE", now=NOW + timedelta(hours=20)) == [found, gone]
    assert not server.requests
    server.closes["AAA"] = [5.0, 5.5, 6.0]
    assert stored(tmp_path, *download("AAA", now=TOMORROW)) == [5, 5.5, 6]


@pytest.mark.parametrize(
    "fault",
    [
        (429, b"Too Many Requests"),
        (503, b"<html>Busy</html>"),
        (200, b"<html>Please enable JavaScript</html>"),
        (404, b"<html>A proxy's page</html>"),
        (200, {"detail": "Error: You have run over your hourly request allocation."}),
        (None, None),
    ],
)
def test_a_failure_is_not_taken_for_no_data_and_loses_nothing(download, server, tmp_path, fault):
    download("AAA")
    server.fault = fault
    held, new = download("AAA", "SPY", now=TOMORROW)
    assert (held.status, new.status) == ("failed", "failed")
    assert stored(tmp_path, held) == [10, 11]
    server.fault = None
    assert [state.status for state in download("AAA", "SPY", now=TOMORROW)] == ["ok", "ok"]


def test_a_delisted_or_reused_ticker_keeps_the_history_that_was_had(download, server, tmp_path):
    download("AAA", "SPY")
    del server.closes["AAA"]
    server.opens = [instant + timedelta(days=63) for instant in OPENS]
    states = download("AAA", "SPY", now=NOW + timedelta(days=70))
    assert [(state.status, stored(tmp_path, state)) for state in states] == [
        ("no_data", [10, 11]),
        ("no_data", [100, 101]),
    ]


def test_a_refusal_stops_the_asking(download, server):
    server.fault = (429, b"Too Many Requests")
    assert {state.status for state in download("AAA", "BBB", "CCC")} == {"failed"}
    assert not [path for path, _ in server.requests if "BBB" in path or "CCC" in path]


def test_tiingos_key_goes_in_a_header_only(server, monkeypatch):
    vendors.tiingo(server.url)("AAA")
    assert server.requests == [("/tiingo/daily/AAA/prices?startDate=1990-01-01", "Token abc123")]
    monkeypatch.delenv(vendors.TIINGO_KEY)
    with pytest.raises(TapelineError, match="TIINGO_API_KEY"):
        vendors.tiingo(server.url)


def test_a_page_sent_in_place_of_factors_is_not_stored(server, tmp_path):
    server.fault = (200, b"<html>Moved</html>")
    assert {(state.status, state.file) for state in download_factors(tmp_path, server.url, NOW)} == {("failed", None)}
    assert not (tmp_path / "market" / "french" / FACTOR_FILES[0]).exists()


@needs_data
def test_recorded_replies(server, tmp_path):
    server.fault = (200, (DATA / "market" / "layouts" / "tiingo_GOOGL.json").read_bytes())
    assert vendors.tiingo(server.url)("GOOGL").row(0)[1:] == (1103.45, 1113.58, 1101.8, 1110.29, 1110.29, 1493389)
    server.closes = {}
    server.fault = None
    vendor = vendors.yahoo(tmp_path, server.url)
    assert vendor("AAPL") is None  # which also fetches a crumb
    server.fault = (200, (DATA / "market" / "layouts" / "yahoo_chart_AAPL.json").read_bytes())
    bars = vendor("AAPL")
    assert (bars.height, str(bars["date"][-1]), round(bars["adj_close"][-1], 2)) == (127, "2025-10-29", 269.7)


@pytest.mark.slow
def test_from_filings_to_returns(server, tmp_path):
    settings = (
        f'[inputs]\nfiling_index = "index.csv"\n'
        f'[market]\nsource = "yahoo"\nyahoo_url = "{server.url}"\nfactors_url = "{server.url}"\n'
    )
    rows = [
        f"0000000001-24-00000{n},{n},8-K,{ticker},2024-01-03\n" for n, ticker in enumerate(["aaa", "GONE", "../X?"], 1)
    ]
    project = make_project(tmp_path, settings, {"index.csv": "accession,cik,form,ticker,filing_date\n" + "".join(rows)})
    update(project, "returns", "market_returns", years=[2024])
    assert query(project.home, "SELECT ret FROM returns WHERE security = 'AAA' ORDER BY date")["ret"][
        0
    ] == pytest.approx(0.1)
    assert query(project.home, "SELECT mkt_rf FROM factors").item() == pytest.approx(-0.007)
    statuses = dict(query(project.home, "SELECT name, status FROM market_downloads WHERE source = 'yahoo'").rows())
    assert statuses == {"SPY": "ok", "AAA": "ok", "GONE": "no_data"}
    server.requests.clear()
    assert update(project, "returns", "market_returns", years=[2024]) == ["market_downloads"]
    assert not server.requests


@pytest.mark.parametrize(
    ("uses_edgar", "values", "source"),
    [
        (False, {}, None),
        (True, {}, "yahoo"),
        (False, {"market": {"source": "tiingo"}}, "tiingo"),
        (True, {"market": {"source": "none"}}, None),
        (True, {"edgar": {"url": "http://127.0.0.1:8000"}}, None),
        (True, {"simulated": True}, None),
        (True, {"market": {"source": "yahoo"}, "inputs": {"prices": "p.csv"}}, None),
    ],
)
def test_when_prices_are_downloaded(monkeypatch, uses_edgar, values, source):
    monkeypatch.delenv("EDGAR_BASE_URL", raising=False)
    monkeypatch.setattr(Edgar, "is_configured", uses_edgar)
    assert download_source(Settings.model_validate(values)) == source


@needs_data
def test_the_real_study_downloads_nothing(tmp_path):
    assert download_source(open_project(tmp_path, SHARED / "real-study.toml").settings) is None
