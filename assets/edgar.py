"""Filings from EDGAR. Until [edgar] names companies, these assets make no request."""

from functools import partial

from tapeline.assets.universe import fetches
from tapeline.graph.node import Step, asset
from tapeline.progress import say
from tapeline.warehouse.tables import edgar as tables

DAYS_READ_AGAIN_NIGHTLY = 5


@asset(
    tables.EDGAR_LISTINGS,
    reads=["edgar_universe", "edgar_notices"],
    peeks=["edgar_days", "edgar_downloads", "issuer_tickers"],
    uses=fetches,
    always=fetches,
    by_year=True,
    resources=["edgar"],
)
def edgar_listings(step: Step) -> None:
    """A backfill reads each issuer's submissions, and for all filers the quarterly indexes too. The nightly run reads
    the daily indexes, and the sensor's run takes only what the sensor noticed.
    """
    if not fetches(step.settings):
        step.warehouse.replace(tables.EDGAR_LISTINGS, tables.EDGAR_LISTINGS.frame())
        return
    from tapeline.edgar.listing import discover, keep_to_sample, years_to_fetch
    from tapeline.edgar.watch import read_daily_indexes

    edgar, task = step.settings.edgar, step.resources.edgar.task
    if task == "backfill":
        years = years_to_fetch(edgar, step.years)
        step.metadata["fiscal_years_fetched"] = span = f"{years[0]}-{years[-1]}"
        if years != step.years and not edgar.years:
            say(f"No years were given, so fiscal years {span} are fetched from EDGAR; choose others with --years.")
        with step.resources.edgar.client(step.settings) as client:
            step.gaps += discover(client, step.warehouse, years)
    elif task == "reconcile":
        with step.resources.edgar.client(step.settings) as client:
            step.gaps += read_daily_indexes(client, step.warehouse, DAYS_READ_AGAIN_NIGHTLY)
    keep_to_sample(step.warehouse, edgar)


@asset(
    tables.EDGAR_DOWNLOADS,
    reads=["edgar_listings"],
    peeks=["edgar_notices"],
    always=fetches,
    by_year=True,
    resources=["edgar"],
)
def edgar_downloads(step: Step) -> None:
    """A submission over 4 MB is kept as its header, the report and its EX-99 and EX-13 exhibits. Every reply is checked
    before it is stored, and the acceptance time comes from the SGML header alone.
    """
    if not fetches(step.settings):
        return
    from tapeline.edgar.downloads import Downloader, follow_listings, read_again, reader_version, save
    from tapeline.edgar.listing import years_to_fetch

    outdated = step.warehouse.read("FROM edgar_downloads WHERE reader != $reader", reader=reader_version()).to_dicts()
    save(step.warehouse, step.map(partial(read_again, step.home), outdated, "Reading filings"))
    with step.resources.edgar.client(step.settings) as client:
        downloader, task = Downloader(client, step.warehouse), step.resources.edgar.task
        if task == "backfill":
            downloader.fetch_years(years_to_fetch(step.settings.edgar, step.years))
        else:
            wanted = """
                SELECT accession FROM edgar_notices
                ANTI JOIN (FROM edgar_downloads WHERE status != 'pending') USING (accession)
                UNION SELECT accession FROM edgar_downloads WHERE $nightly AND status IN ('pending', 'withdrawn')"""
            downloader.fetch(step.warehouse.read(wanted, nightly=task == "reconcile")["accession"])
    follow_listings(step.warehouse)
    step.metadata["downloaded"] = downloader.stored
    step.gaps += [
        f"{count:,} filing(s) are still to be downloaded: {cause}" for cause, count in downloader.faults.items()
    ]
