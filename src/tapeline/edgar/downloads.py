"""Keeping `edgar_downloads`. A filing is recorded as pending before it is fetched, and as stored only after its raw
copy is on disk, so a run that is killed loses none and doubles none.
"""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

import polars as pl

from tapeline.edgar.archive import Fetched, fetch_filing
from tapeline.edgar.client import Absent, EdgarClient, Stopped, TooLarge, Unavailable
from tapeline.edgar.listing import expected_years
from tapeline.edgar.lists import today
from tapeline.filings.metadata import describe
from tapeline.filings.source import UnusableFiling, read_filing
from tapeline.fingerprint import code_version
from tapeline.ingest.documents import facts
from tapeline.ingest.raw_store import raw_path, store_raw
from tapeline.progress import track
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.edgar import EDGAR_DOWNLOADS

Row = dict[str, Any]

SECONDS_BETWEEN_COMMITS = 2
# The SEC deletes some filings after listing them. One that is this old and still absent at the third try is withdrawn.
WITHDRAWN_AFTER = timedelta(days=7)
FAILURES_BEFORE_WITHDRAWN = 3


def reader_version() -> str:
    return code_version("filings") + code_version("ingest")


class Downloader:
    """One run's downloads. It tries each filing once."""

    def __init__(self, client: EdgarClient, warehouse: Warehouse) -> None:
        self._client = client
        self._warehouse = warehouse
        self._tried: set[str] = set()
        self.stored = 0
        self.faults = Counter[str]()

    def fetch_years(self, years: Sequence[int]) -> None:
        """Some retailers name a fiscal year after its start, and only a report's cover shows that. So reports come
        first, and what they say is used to choose again, until nothing more belongs to these years.
        """
        while True:
            with self._warehouse.transaction() as transaction:
                listed = transaction.read("FROM edgar_listings")
                read = transaction.read("FROM edgar_downloads WHERE status = 'stored'")
                expected = expected_years(transaction, listed, read).filter(pl.col("fiscal_year").is_in(years))
            wanted = listed.join(expected, on="accession", how="semi")
            reports = wanted.filter(pl.col("form_family") != "8-K")
            if not (self.fetch(reports["accession"]) or self.fetch(wanted["accession"])):
                return

    def fetch(self, accessions: Iterable[str]) -> int:
        """Fetch those of these listed filings that are not held, and return how many that was."""
        wanted = pl.DataFrame({"accession": list(set(accessions) - self._tried)}, {"accession": pl.String})
        with self._warehouse.transaction() as transaction:
            todo = transaction.read(
                """SELECT accession, min(l.cik) AS cik, min(l.fiscal_year) AS fiscal_year, max(l.size_bytes) AS size,
                       max(l.filing_date) AS filed, coalesce(max(d.failures), 0) AS failures
                   FROM edgar_listings AS l SEMI JOIN wanted USING (accession)
                   LEFT JOIN edgar_downloads AS d USING (accession)
                   WHERE coalesce(d.status, 'pending') IN ('pending', 'withdrawn')
                   GROUP BY accession ORDER BY failures, filed, accession""",
                wanted=wanted,
            ).to_dicts()
            transaction.append(EDGAR_DOWNLOADS, EDGAR_DOWNLOADS.frame(_row(filing, "pending") for filing in todo))
        self._tried.update(filing["accession"] for filing in todo)
        results = track(self._client.map(self._download, todo), "Downloading filings", len(todo))
        save(self._warehouse, (row for pair in zip(todo, results, strict=True) if (row := self._outcome(*pair))))
        return len(todo)

    def _download(self, filing: Row) -> Row:
        fetched = fetch_filing(self._client, filing["accession"], filing["cik"], filing["size"])
        return keep(self._warehouse.home, filing, fetched)

    def _outcome(self, filing: Row, result: Row | Unavailable) -> Row | None:
        if not isinstance(result, Unavailable):
            self.stored += 1
            return result
        failed = {"error": str(result), "failures": filing["failures"] + 1}
        if isinstance(result, TooLarge):
            return _row(filing, "unusable") | failed
        is_old = today() - filing["filed"] > WITHDRAWN_AFTER
        if isinstance(result, Absent) and is_old and failed["failures"] >= FAILURES_BEFORE_WITHDRAWN:
            return _row(filing, "withdrawn") | failed | {"failures": FAILURES_BEFORE_WITHDRAWN}
        self.faults[str(result)] += 1
        return None if isinstance(result, Stopped) else _row(filing, "pending") | failed


def keep(home: Path, filing: Row, fetched: Fetched) -> Row:
    """Store the raw copy, and return the filing's row."""
    size = len(fetched.submission)
    kept = {"document_sha256": store_raw(home, fetched.submission), "document_bytes": size}
    return _described(filing | kept | {"size_bytes": size if fetched.is_whole else None}, fetched.submission)


def save(warehouse: Warehouse, rows: Iterable[Row]) -> None:
    """Commit rows as they come, and those in hand if the rest fail to come."""
    batch: list[Row] = []
    committed = time.monotonic()

    def commit() -> None:
        with warehouse.transaction() as transaction:
            # Two runs may fetch one filing, and the one that failed must not undo the one that succeeded.
            transaction.upsert(
                EDGAR_DOWNLOADS,
                """FROM batch WHERE document_sha256 IS NOT NULL
                   OR accession NOT IN (SELECT accession FROM edgar_downloads WHERE document_sha256 IS NOT NULL)""",
                batch=EDGAR_DOWNLOADS.frame(batch),
            )
        batch.clear()

    try:
        for row in rows:
            batch.append(row)
            if time.monotonic() - committed > SECONDS_BETWEEN_COMMITS:
                commit()
                committed = time.monotonic()
    finally:
        if batch:
            commit()


def follow_listings(warehouse: Warehouse) -> None:
    """The feed gives no period, so a filing that the sensor fetched may have been listed under a better year since."""
    with warehouse.transaction() as transaction:
        transaction.upsert(
            EDGAR_DOWNLOADS,
            """SELECT d.* REPLACE (listed AS fiscal_year) FROM edgar_downloads AS d
               JOIN (SELECT accession, min(fiscal_year) AS listed FROM edgar_listings GROUP BY 1) USING (accession)
               WHERE listed <> d.fiscal_year""",
        )


def read_again(home: Path, held: Row) -> Row:
    """A stored row as today's code reads its raw copy. One whose copy is gone is pending again."""
    try:
        return _described(held, read_filing(raw_path(home, held["document_sha256"])))
    except UnusableFiling as error:
        return _row(held, "pending") | {"document_sha256": held["document_sha256"], "error": f"its raw copy {error}"}


def _described(filing: Row, submission: bytes) -> Row:
    kept = {name: filing[name] for name in ("document_sha256", "document_bytes", "size_bytes")}
    kept |= {"reader": reader_version(), "failures": 0}
    try:
        metadata = describe(submission)
    except UnusableFiling as error:
        return _row(filing, "unusable") | kept | {"error": str(error)}
    return facts(metadata) | _row(filing, "stored") | kept | {"filer_ciks": [str(cik) for cik in metadata.ciks]}


def _row(filing: Row, status: str) -> Row:
    return {name: filing[name] for name in ("accession", "fiscal_year", "failures")} | {"status": status}
