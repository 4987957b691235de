"""Filings from EDGAR. Until [edgar] names companies, these assets make no request."""

from functools import partial

from tapeline.fingerprint import code_version
from tapeline.graph.node import Step, asset
from tapeline.progress import say
from tapeline.settings.root import Settings
from tapeline.warehouse.tables import edgar as tables

DAYS_READ_AGAIN_NIGHTLY = 5


def _fetches(settings: Settings) -> bool:
    return settings.edgar.names_companies


def _companies(settings: Settings) -> object:
    keys = {"tickers", "ciks", "companies", "members", "all_filers"}
    return settings.edgar.model_dump(include=keys), settings.inputs.links


@asset(tables.ISSUER_TICKERS, always=_fetches, resources=["edgar"])
def issuer_tickers(step: Step) -> None:
    """A ticker that leaves EDGAR's list stays here, with the last day on which it was seen."""
    if not _fetches(step.settings):
        return
    from tapeline.edgar import lists
    from tapeline.edgar.client import Unavailable

    try:
        with step.resources.edgar.client(step.settings) as client:
            listed = lists.company_tickers(client)
    except Unavailable as error:
        step.gaps.append(f"could not fetch EDGAR's list of tickers: {error}")
        return
    seen = """
        SELECT listed.*, coalesce(first_seen, $today) AS first_seen, $today AS last_seen
        FROM listed LEFT JOIN issuer_tickers USING (cik, ticker)"""
    with step.warehouse.transaction() as transaction:
        transaction.upsert(tables.ISSUER_TICKERS, seen, listed=listed, today=lists.today())


@asset(tables.EDGAR_UNIVERSE, reads=["issuer_tickers", "membership"], uses=_companies)
def edgar_universe(step: Step) -> None:
    """A ticker leads to a CIK through [inputs] links, or else through EDGAR's list."""
    rows = tables.EDGAR_UNIVERSE.frame()
    if _fetches(step.settings):
        from tapeline.edgar.universe import refuse_unknown_tickers, resolve

        listed = step.warehouse.read("FROM issuer_tickers")
        rows = resolve(step.settings, listed, step.warehouse.read("FROM membership"))
        if len(listed):
            refuse_unknown_tickers(step.settings.edgar, rows)
        else:  # EDGAR's list could not be fetched, which the run reports
            rows = rows.drop_nulls("cik")
    step.warehouse.replace(tables.EDGAR_UNIVERSE, rows)


@asset(
    tables.EDGAR_LISTINGS,
    reads=["edgar_universe", "edgar_notices"],
    peeks=["edgar_days", "edgar_downloads", "issuer_tickers"],
    uses=_fetches,
    always=_fetches,
    by_year=True,
    resources=["edgar"],
)
def edgar_listings(step: Step) -> None:
    """A backfill reads each issuer's submissions, and for all filers the quarterly indexes too. The nightly run reads
    the daily indexes, and the sensor's run takes only what the sensor noticed.
    """
    if not _fetches(step.settings):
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
    always=_fetches,
    by_year=True,
    resources=["edgar"],
)
def edgar_downloads(step: Step) -> None:
    """A submission over 4 MB is kept as its header, the report and its EX-99 and EX-13 exhibits. Every reply is checked
    before it is stored, and the acceptance time comes from the SGML header alone.
    """
    if not _fetches(step.settings):
        return
    from tapeline.edgar.downloads import Downloader, read_again, reader_version, save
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
    step.metadata["downloaded"] = downloader.stored
    step.gaps += [
        f"{count:,} filing(s) are still to be downloaded: {cause}" for cause, count in downloader.faults.items()
    ]


@asset(tables.AMENDMENTS, reads=["filing_catalog"], by_year=True)
def amendments(step: Step) -> None:
    """An 8-K/A is a filing and an event of its own. It is linked by an accession number or a filing date that it cites,
    or else by the event date on its cover.
    """
    from tapeline.edgar.amendments import LINK, read_citations
    from tapeline.ingest.raw_store import raw_path

    rows = step.warehouse.read(
        """SELECT c.accession, c.fiscal_year, c.document_sha256, concat(c.document_sha256, ':', $reader) AS read_from,
               coalesce(a.cited_accessions, []) AS cited_accessions, coalesce(a.cited_dates, []) AS cited_dates,
               c.document_sha256 IS NOT NULL AND a.accession IS NULL AS is_unread
           FROM filing_catalog AS c
           LEFT JOIN amendments AS a
               ON a.accession = c.accession AND a.read_from = concat(c.document_sha256, ':', $reader)
           WHERE c.form_family = '8-K' AND c.form LIKE '%/A' AND c.fiscal_year IN $years""",
        reader=code_version("edgar"),
    ).to_dicts()
    unread = [row for row in rows if row["is_unread"]]
    paths = [raw_path(step.home, row["document_sha256"]) for row in unread]
    for row, cited in zip(unread, step.map(read_citations, paths, "Reading amendments", worth_a_pool=500), strict=True):
        row.update(cited)
    step.warehouse.replace(tables.AMENDMENTS, LINK, "fiscal_year IN $years", cited=tables.AMENDMENTS.frame(rows))
