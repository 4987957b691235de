"""Downloads that are still to come or have failed, and inputs that were rejected."""

from tapeline.status.snapshot import Snapshot
from tapeline.status.summary import Status

_WAITING_FILINGS = """
    FROM (SELECT accession, error FROM edgar_downloads WHERE status = 'pending'
          UNION SELECT accession, NULL FROM edgar_notices ANTI JOIN edgar_downloads USING (accession))"""

# What a problem is, whether a run tries again, its rows, and the columns that name one and say why.
_PROBLEMS = {
    "filing_downloads": ("Filings still to be downloaded", True, _WAITING_FILINGS, "accession", "error"),
    "market_downloads": (
        "Price and factor downloads to be tried again",
        True,
        "FROM market_downloads WHERE status = 'failed'",
        "name",
        "detail",
    ),
    "rejects": ("Files and index rows that were rejected", False, "FROM rejects", "source", "reason"),
    "lost_filings": (
        "Filings that EDGAR has withdrawn or that cannot be used",
        False,
        "FROM edgar_downloads WHERE status IN ('unusable', 'withdrawn')",
        "accession",
        "error",
    ),
    "no_prices": (
        "Tickers for which the vendor has no prices",
        False,
        "FROM market_downloads WHERE status = 'no_data'",
        "name",
        "detail",
    ),
}

QUERIES = {
    kind: f"""SELECT (sum(count(*)) OVER ())::BIGINT, {why}, count(*), min({name}) {rows}
              GROUP BY {why} ORDER BY {why} IS NULL, count(*) DESC, {why} LIMIT 1"""
    for kind, (_, _, rows, name, why) in _PROBLEMS.items()
}


def survey(status: Status, snapshot: Snapshot) -> None:
    for kind, (title, is_retried, rows, name, why) in _PROBLEMS.items():
        for count, reason, sharing, example in snapshot.rows[kind]:
            alike = f" and {sharing - 1:,} more" if sharing > 1 else ""
            message = f"{title}: {count:,}." + (f" {example}{alike}: {reason}" if reason else "")
            (status.wait if is_retried else status.fail)(kind, message, count=count, reason=reason, example=example)
            if is_retried:
                status.suggest("run", "downloads them")
            else:
                status.suggest("sql", f"lists the {title[0].lower()}{title[1:]}", f"SELECT {name}, {why} {rows}")
