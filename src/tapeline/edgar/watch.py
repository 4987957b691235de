"""Noticing new filings: in the current feed for today, and in the daily indexes for the days since watching began."""

from datetime import UTC, date, datetime, timedelta

import polars as pl

from tapeline.edgar import lists
from tapeline.edgar.client import EdgarClient, Unavailable
from tapeline.edgar.universe import in_sample, sample_values
from tapeline.settings.edgar import Edgar
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.edgar import EDGAR_DAYS, EDGAR_NOTICES
from tapeline.warehouse.transaction import Transaction


def read_feed(client: EdgarClient, warehouse: Warehouse) -> list[str]:
    """Record the feed's new filings. Returns what could not be read; the pages before it count all the same."""
    pages, faults = [], []
    for form in client.settings.forms:
        try:
            for page in lists.current_feed(client, form):
                pages.append(page)
        except Unavailable as error:
            faults.append(f"could not read the {form} feed: {error}")
    if pages:
        with warehouse.transaction() as transaction:
            _notice(transaction, client.settings, pl.concat(pages), "feed")
    return faults


def read_daily_indexes(client: EdgarClient, warehouse: Warehouse, days_again: int = 0) -> list[str]:
    """Record what the feed missed, a day at a time and in order, so that a catch-up can stop anywhere and go on later.

    Watching begins on the day on which the home first asked EDGAR. The last `days_again` days are read once more.
    """
    with warehouse.transaction() as transaction:
        [(began,)] = transaction.execute("SELECT min(first_seen) FROM issuer_tickers")
        [(last_read,)] = transaction.execute("SELECT max(date) FROM edgar_days")
    first: date = began or lists.today()
    if last_read:
        first = max(first, last_read + timedelta(1 - days_again))
    if first >= lists.today():  # a day's index is built during the night after it
        return []
    try:
        for quarter in lists.quarters(first, lists.today()):
            for day in lists.index_days(client, quarter):
                if day >= first:
                    _reconcile(client, warehouse, day)
    except Unavailable as error:
        return [f"could not read the daily indexes: {error}"]
    return []


def _reconcile(client: EdgarClient, warehouse: Warehouse, day: date) -> None:
    listed = lists.daily_index(client, day)
    with warehouse.transaction() as transaction:
        missed = _notice(transaction, client.settings, listed, "daily_index")
        transaction.append(EDGAR_DAYS, EDGAR_DAYS.frame([(day, missed, datetime.now(UTC))]))


def _notice(transaction: Transaction, edgar: Edgar, found: pl.DataFrame, noticed_in: str) -> int:
    new = transaction.read(
        f"""SELECT *, $noticed_in AS noticed_in, now() AS noticed_at FROM found
            ANTI JOIN edgar_notices USING (accession, cik)
            ANTI JOIN (FROM edgar_listings SEMI JOIN edgar_downloads USING (accession)) USING (accession, cik)
            WHERE {in_sample("found")}""",
        found=found.unique(["accession", "cik"]),  # the feed's pages shift as filings arrive
        noticed_in=noticed_in,
        **sample_values(edgar),
    )
    if len(new):
        transaction.append(EDGAR_NOTICES, new)
    return new["accession"].n_unique()
