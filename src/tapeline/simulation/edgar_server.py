"""A stand-in for EDGAR on this machine. Given submissions, it serves them with the lists that the SEC would make."""

import gzip
import html
import json
import re
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date, datetime, time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit
from zoneinfo import ZoneInfo

from tapeline.edgar.lists import FEED_DEPTH, today
from tapeline.filings.metadata import parse_header
from tapeline.filings.source import decode
from tapeline.time_zone import NEW_YORK

RECENT_FILINGS = 1000


@dataclass(frozen=True)
class Reply:
    body: bytes
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


NO_SUCH_FILE = Reply(b"<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>", 403)


class Released:
    """A submission, and what its header says."""

    def __init__(self, submission: bytes) -> None:
        self.submission = submission
        self.header = parse_header(decode(submission[:65536]))
        self.accession, self.form = str(self.header.accession), str(self.header.form)
        self.filed = self.header.filing_date or today()
        accepted = self.header.accepted_at or datetime.combine(self.filed, time(12), ZoneInfo(NEW_YORK))
        self.accepted = accepted.astimezone(ZoneInfo(NEW_YORK))

    @property
    def documents(self) -> dict[str, bytes]:
        """Each document in its wrapper, by file name."""
        found = re.finditer(rb"(?s)<DOCUMENT>.*?<FILENAME>(\S+).*?</DOCUMENT>", self.submission)
        return {document[1].decode(): document[0] for document in found}


class LoopbackEdgar:
    """Serves on 127.0.0.1 for the length of a `with` block. As at the SEC, the indexes lack today's filings."""

    def __init__(self, tickers: dict[str, int] | None = None) -> None:
        self.tickers = tickers or {}
        self.filings: dict[str, Released] = {}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self))
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def release(self, *submissions: str | bytes) -> None:
        new = (Released(text.encode() if isinstance(text, str) else text) for text in submissions)
        self.filings = self.filings | {filing.accession: filing for filing in new}  # others are reading the old one

    def answer(self, target: str) -> Reply:
        url = urlsplit(target)
        routes: dict[str, Callable[..., bytes | None]] = {
            r"/files/company_tickers\.json": self._ticker_file,
            r"/submissions/CIK(\d{10})(?:-submissions-(\d+))?\.json": self._submissions,
            r"/cgi-bin/browse-edgar": lambda: self._feed(dict(parse_qsl(url.query))),
            r"/Archives/edgar/full-index/(\d{4})/QTR(\d)/master\.gz": self._quarterly_index,
            r"/Archives/edgar/daily-index/(\d{4})/QTR(\d)/index\.json": self._directory,
            r"/Archives/edgar/daily-index/\d{4}/QTR\d/master\.(\d{8})\.idx": self._daily_index,
            r"/Archives/edgar/data/\d+/(\d{10})(\d\d)(\d{6})/(.+)": self._archive,
        }
        for pattern, serve in routes.items():
            if (found := re.fullmatch(pattern, url.path)) and (body := serve(*found.groups())) is not None:
                return Reply(body)
        return NO_SUCH_FILE

    def in_feed(self) -> Iterable[Released]:
        return self.filings.values()

    def _ticker_file(self) -> bytes:
        rows = ({"cik_str": cik, "ticker": ticker, "title": ticker} for ticker, cik in self.tickers.items())
        return json.dumps(dict(enumerate(rows))).encode()

    def _submissions(self, cik: str, page: str | None) -> bytes | None:
        own = _newest_first(filing for filing in self.filings.values() if int(cik) in filing.header.ciks)
        pages = [own[start : start + RECENT_FILINGS] for start in range(0, len(own), RECENT_FILINGS)] or [[]]
        if page:
            return json.dumps(_arrays(pages[int(page)])).encode() if int(page) < len(pages) else None
        if not own and int(cik) not in self.tickers.values():
            return None
        older = [
            {"name": f"CIK{cik}-submissions-{n:03d}.json", "filingFrom": rows[-1].filed, "filingTo": rows[0].filed}
            for n, rows in enumerate(pages[1:], start=1)
        ]
        year_end = own[0].header.fiscal_year_end if own else None
        issuer = {"cik": cik, "fiscalYearEnd": year_end, "filings": {"recent": _arrays(pages[0]), "files": older}}
        return json.dumps(issuer, default=str).encode()

    def _feed(self, query: dict[str, str]) -> bytes:
        matching = _newest_first(filing for filing in self.in_feed() if filing.form.startswith(query.get("type", "")))
        parties = [(filing, cik) for filing in matching for cik in filing.header.ciks][:FEED_DEPTH]
        entries = "".join(
            f"<entry><title>{html.escape(f'{filing.form} - {filing.header.company}')} ({cik:010d}) (Filer)</title>"
            f'<summary type="html">{html.escape(_summary(filing))}</summary>'
            f"<updated>{filing.accepted.isoformat()}</updated>"
            f"<id>urn:tag:sec.gov,2008:accession-number={filing.accession}</id></entry>\n"
            for filing, cik in parties[int(query.get("start", 0)) :][: int(query.get("count", 40))]
        )
        return f'<feed xmlns="http://www.w3.org/2005/Atom">\n<title>Latest Filings</title>\n{entries}</feed>'.encode()

    def _of_quarter(self, year: str, quarter: str) -> list[Released]:
        past = (filing for filing in self.filings.values() if filing.filed < today())
        return [f for f in past if (f.filed.year, (f.filed.month + 2) // 3) == (int(year), int(quarter))]

    def _quarterly_index(self, year: str, quarter: str) -> bytes:
        return gzip.compress(_master_index(self._of_quarter(year, quarter), "%Y-%m-%d"))

    def _directory(self, year: str, quarter: str) -> bytes:
        days = sorted({filing.filed for filing in self._of_quarter(year, quarter)})
        return json.dumps({"directory": {"item": [{"name": f"master.{day:%Y%m%d}.idx"} for day in days]}}).encode()

    def _daily_index(self, day: str) -> bytes | None:
        filed = [filing for filing in self.filings.values() if filing.filed == date.fromisoformat(day) < today()]
        return _master_index(filed, "%Y%m%d") if filed else None

    def _archive(self, filer: str, year: str, number: str, name: str) -> bytes | None:
        if not (filing := self.filings.get(f"{filer}-{year}-{number}")):
            return None
        if name == f"{filing.accession}.txt":
            return filing.submission
        if name == f"{filing.accession}-index-headers.html":
            outline = re.sub(r"(?s)<TEXT>.*?</TEXT>", "<TEXT>", decode(filing.submission))
            return f"<HTML><BODY>\n<PRE>{html.escape(outline, quote=False)}</PRE></BODY></HTML>".encode()
        return filing.documents.get(name)


def _handler(edgar: LoopbackEdgar) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            reply = edgar.answer(self.path)
            try:
                self.send_response(reply.status)
                for name, value in ({"Content-Length": str(len(reply.body))} | reply.headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply.body)
            except ConnectionError:  # a client hangs up on a submission that turns out to be large
                pass

        def log_message(self, *_: Any) -> None:
            pass

    return Handler


def _newest_first(filings: Iterable[Released]) -> list[Released]:
    return sorted(filings, key=lambda filing: (filing.accepted, filing.accession), reverse=True)


def _summary(filing: Released) -> str:
    size = len(filing.submission) // 1024 + 1
    return f"<b>Filed:</b> {filing.filed} <b>AccNo:</b> {filing.accession} <b>Size:</b> {size} KB"


def _arrays(filings: list[Released]) -> dict[str, list[Any]]:
    unused = ("act", "fileNumber", "isXBRL", "isInlineXBRL", "primaryDocument", "primaryDocDescription")
    return {name: [""] * len(filings) for name in unused} | {
        "accessionNumber": [filing.accession for filing in filings],
        "filingDate": [str(filing.filed) for filing in filings],
        "reportDate": [str(filing.header.period or "") for filing in filings],
        # New York time under a Z, as the SEC has served it for many issuers.
        "acceptanceDateTime": [f"{filing.accepted:%Y-%m-%dT%H:%M:%S}.000Z" for filing in filings],
        "form": [filing.form for filing in filings],
        "items": [",".join(filing.header.items) for filing in filings],
        "size": [len(filing.submission) for filing in filings],
    }


def _master_index(filings: list[Released], date_format: str) -> bytes:
    rows = (
        f"{cik}|{filing.header.company}|{filing.form}|{filing.filed:{date_format}}|edgar/data/{cik}/{filing.accession}.txt"
        for filing in filings
        for cik in filing.header.ciks
    )
    heading = ["Description: Simulated index", "", "CIK|Company Name|Form Type|Date Filed|Filename", "-" * 80]
    return "\n".join([*heading, *rows, ""]).encode()
