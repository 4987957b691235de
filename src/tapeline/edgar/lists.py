"""EDGAR's lists of companies and filings: the ticker file, submissions JSON, the indexes and the current feed.

None of them gives `accepted_at`. The JSON's time is New York time or UTC under the same Z, so only a filing's own
header is believed.
"""

import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import wraps
from typing import Any
from xml.etree import ElementTree
from zoneinfo import ZoneInfo

import polars as pl

from tapeline.edgar.client import Absent, EdgarClient
from tapeline.filings.metadata import ACCESSION
from tapeline.filings.source import UnusableFiling, gunzip
from tapeline.ingest.index import form_families
from tapeline.time_zone import NEW_YORK
from tapeline.warehouse.tables.edgar import EDGAR_LISTINGS

FEED_PAGE = 100
FEED_DEPTH = 5100
LONGEST_TITLE = 400  # real ones are far shorter, and edgartools' pattern is very slow on a long one
# A filing begun after this takes the next business day's date, and may enter the feed only then, at its old position.
CUT_OFF = time(17, 30)

_ATOM = "{http://www.w3.org/2005/Atom}"
_UNITS = {"KB": 1 << 10, "MB": 1 << 20, "GB": 1 << 30}


@dataclass(frozen=True)
class FeedPage:
    filings: pl.DataFrame
    entries: int
    oldest: datetime | None


def today() -> date:
    return datetime.now(ZoneInfo(NEW_YORK)).date()


def _parser[Parsed](parse: Callable[[bytes], Parsed]) -> Callable[[bytes], Parsed]:
    """A body of another shape, such as an outage page sent with 200, is a failed request and never an empty list."""

    @wraps(parse)
    def checked(body: bytes) -> Parsed:
        try:
            return parse(body)
        except (
            *(ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError),
            *(UnusableFiling, ElementTree.ParseError, pl.exceptions.PolarsError),
        ) as error:
            raise ValueError(f"the reply is not EDGAR's {parse.__name__.removeprefix('parse_')}") from error

    return checked


def _listed(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows of the forms that Tapeline reads, with the columns of `edgar_listings`."""
    rows = rows.with_columns(form_family=form_families(rows["form"]))
    rows = rows.filter(pl.col("form_family").is_not_null(), pl.col("accession").str.contains(f"^{ACCESSION}$"))
    empty = EDGAR_LISTINGS.frame()
    rows = pl.concat([empty, rows], how="diagonal_relaxed").select(empty.columns).cast(empty.schema)
    # One accession can be listed under two forms.
    return rows.sort("form").unique(["accession", "cik"], keep="first")


def company_tickers(client: EdgarClient) -> pl.DataFrame:
    return client.get("/files/company_tickers.json", parse_tickers)


@_parser
def parse_tickers(body: bytes) -> pl.DataFrame:
    rows = pl.DataFrame(list(json.loads(body).values())).select(cik=pl.col("cik_str").cast(pl.Int64), ticker="ticker")
    return rows.drop_nulls().unique(maintain_order=True).with_columns(listed_order=pl.int_range(pl.len()).over("cik"))


def submissions(client: EdgarClient, cik: int, since: date) -> pl.DataFrame:
    """An issuer's filings from `since` on. The first page holds about a thousand; older ones are on further pages."""
    recent, year_end, older = client.get(f"/submissions/CIK{cik:010d}.json", parse_submissions)
    pages = [client.get(f"/submissions/{name}", parse_page) for name, last in older.items() if last >= since]
    rows = pl.concat([recent, *pages]).filter(pl.col("filing_date") >= since)
    return _listed(rows.with_columns(cik=pl.lit(cik), fiscal_year_end=pl.lit(year_end, pl.String)))


@_parser
def parse_submissions(body: bytes) -> tuple[pl.DataFrame, str | None, dict[str, date]]:
    """The recent filings, the fiscal year end, and the last filing date of each older page."""
    issuer = json.loads(body)
    older = {page["name"]: date.fromisoformat(page["filingTo"]) for page in issuer["filings"]["files"]}
    if not all(re.fullmatch(r"[\w-]+\.json", name) for name in older):
        raise ValueError("a page's name is not a file name")
    return _page(issuer["filings"]["recent"]), issuer.get("fiscalYearEnd") or None, older


@_parser
def parse_page(body: bytes) -> pl.DataFrame:
    return _page(json.loads(body))


def _page(arrays: dict[str, list[Any]]) -> pl.DataFrame:
    from edgar.entity.data import extract_company_filings_table

    if "accessionNumber" not in arrays:
        raise ValueError("no list of filings")
    return pl.DataFrame(extract_company_filings_table(arrays)).select(
        "form",
        "filing_date",
        accession="accession_number",
        period=pl.col("reportDate").cast(pl.String).str.to_date("%Y-%m-%d", strict=False),
        size_bytes=pl.col("size").cast(pl.Int64),
    )


def quarters(first: date, last: date) -> list[tuple[int, int]]:
    """Every quarter that the days touch."""
    from edgar.dates import filing_date_to_year_quarters

    return list(filing_date_to_year_quarters(f"{first}:{last}"))


def quarterly_index(client: EdgarClient, quarter: tuple[int, int]) -> pl.DataFrame:
    try:
        return client.get("/Archives/edgar/full-index/{}/QTR{}/master.gz".format(*quarter), parse_index)
    except Absent:
        if quarter not in quarters(today(), today()):
            raise
    # In a quarter's first days its index has not been built.
    return pl.concat([EDGAR_LISTINGS.frame(), *(daily_index(client, day) for day in index_days(client, quarter))])


def index_days(client: EdgarClient, quarter: tuple[int, int]) -> list[date]:
    """The days that have a daily index. Asking for a day's gives 403 both on a holiday and before it is built."""
    try:
        return client.get("/Archives/edgar/daily-index/{}/QTR{}/index.json".format(*quarter), parse_directory)
    except Absent:
        if quarter not in quarters(today(), today()):
            raise
        return []


@_parser
def parse_directory(body: bytes) -> list[date]:
    names = (re.fullmatch(r"master\.(\d{8})\.idx", item["name"]) for item in json.loads(body)["directory"]["item"])
    return sorted(date.fromisoformat(name[1]) for name in names if name)


def daily_index(client: EdgarClient, day: date) -> pl.DataFrame:
    [(year, quarter)] = quarters(day, day)
    return client.get(f"/Archives/edgar/daily-index/{year}/QTR{quarter}/master.{day:%Y%m%d}.idx", parse_index)


@_parser
def parse_index(body: bytes) -> pl.DataFrame:
    """A master index, daily or quarterly. edgartools' reader would skip the first three filings of a daily one."""
    text = (gunzip(io.BytesIO(body)) if body.startswith(b"\x1f\x8b") else body).decode("latin-1")
    _, rows = re.split(r"(?m)^CIK\|Company Name\|.*\n-+\s*$", text)
    pattern = rf"^(?<cik>\d+)\|.*\|(?<form>[^|]*)\|(?<filed>[\d-]+)\|[^|]*/(?<accession>{ACCESSION})\.txt\s*$"
    fields = pl.Series(rows.strip().split("\n") if rows.strip() else [], dtype=pl.String).str.extract_groups(pattern)
    table = fields.struct.unnest()
    if len(table) and table["accession"][-1] is None:
        raise ValueError("the index is cut short")
    filed = pl.col("filed").str.replace_all("-", "").str.to_date("%Y%m%d")
    return _listed(table.drop_nulls().with_columns(pl.col("cik").cast(pl.Int64), filing_date=filed))


def current_feed(client: EdgarClient, form: str) -> Iterator[pl.DataFrame]:
    """The feed's pages, back past 17:30 of the last business day before today.

    Evening filings enter the feed late and below newer entries, so stopping at a known filing would miss them.
    """
    for start in range(0, FEED_DEPTH, FEED_PAGE):
        query = f"action=getcurrent&type={form}&owner=include&count={FEED_PAGE}&start={start}&output=atom"
        page = client.get(f"/cgi-bin/browse-edgar?{query}", parse_feed)
        yield page.filings
        if page.entries < FEED_PAGE or (page.oldest and page.oldest.date() < today() and page.oldest.time() < CUT_OFF):
            return


@_parser
def parse_feed(body: bytes) -> FeedPage:
    from edgar.current_filings import parse_summary, parse_title

    feed = ElementTree.fromstring(body)
    if feed.tag != f"{_ATOM}feed":
        raise ValueError("not a feed")
    entries, rows = feed.findall(f"{_ATOM}entry"), []
    for entry in entries:
        summary = entry.findtext(f"{_ATOM}summary", "")
        try:
            form, _, cik, _ = parse_title(entry.findtext(f"{_ATOM}title", "")[:LONGEST_TITLE])
            filed, accession = parse_summary(summary)
        except ValueError:
            continue  # one odd entry must not hide the rest; the daily index will have it
        size = re.search(r"Size:</b>\s*(\d{1,6}) ([KMG]B)", summary)
        rows.append((accession, int(cik), form, filed, size and int(size[1]) * _UNITS[size[2]]))
    times = [datetime.fromisoformat(entry.findtext(f"{_ATOM}updated", "")) for entry in entries]
    schema = EDGAR_LISTINGS.frame().select("accession", "cik", "form", "filing_date", "size_bytes").schema
    oldest = min(times).astimezone(ZoneInfo(NEW_YORK)) if times else None
    return FeedPage(_listed(pl.DataFrame(rows, schema, orient="row")), len(entries), oldest)
