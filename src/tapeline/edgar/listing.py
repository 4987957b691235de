"""Keeping `edgar_listings`: which filings exist, and the fiscal year that each is expected to belong to."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from itertools import islice

import polars as pl

from tapeline.edgar import lists
from tapeline.edgar.client import Absent, EdgarClient, Unavailable
from tapeline.edgar.universe import in_sample, sample_values
from tapeline.fiscal_years import all_years, parse_years
from tapeline.progress import track
from tapeline.settings.edgar import Edgar
from tapeline.warehouse.sql_files import BUILT_IN, read_sql_file
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.edgar import EDGAR_LISTINGS
from tapeline.warehouse.tables.filings import FILING_SOURCES
from tapeline.warehouse.transaction import Transaction

FIRST_INDEX = date(1993, 1, 1)
ISSUERS_PER_COMMIT = 200


def years_to_fetch(edgar: Edgar, years: Sequence[int]) -> list[int]:
    """A run of all years is one that named none, and must not download three decades."""
    if list(years) != list(all_years()):
        return list(years)
    return list(parse_years(edgar.years) if edgar.years else range(lists.today().year - 1, all_years().stop))


def expected_years(transaction: Transaction, listed: pl.DataFrame, read: pl.DataFrame | None = None) -> pl.DataFrame:
    """accession and fiscal_year by the catalog's own rule, for `listed` filings beside those that have been `read`."""
    # EDGAR gives today's year end, which may not have been the issuer's then. An annual report's period was.
    is_annual = (pl.col("form") == "10-K") & pl.col("period").is_not_null()
    year_end = (
        pl.when(is_annual)
        .then(pl.col("period").dt.strftime("%m%d"))
        .when(~is_annual.any().over("cik"))
        .then("fiscal_year_end")
    )
    listed = listed.with_columns(fiscal_year_end=year_end)
    if read is not None:
        listed = pl.concat([listed.join(read, on="accession", how="anti"), read], how="diagonal")
    sources = pl.concat([FILING_SOURCES.frame(), listed], how="diagonal").select(FILING_SOURCES.names)
    catalog = read_sql_file(BUILT_IN / "staging" / "filing_catalog.sql").select
    return transaction.read(
        f"WITH filing_sources AS (FROM sources) SELECT accession, fiscal_year FROM ({catalog})",
        sources=sources.with_columns(source=pl.col("cik").cast(pl.String), authority=0),
    )


def record(transaction: Transaction, edgar: Edgar, found: pl.DataFrame) -> None:
    """Add or update the filings among `found` that are in the sample."""
    found = found.select(EDGAR_LISTINGS.names)
    rows = transaction.read(
        f"""SELECT * FROM found WHERE {in_sample("found")}
            UNION ALL
            SELECT * FROM edgar_listings SEMI JOIN found USING (cik) ANTI JOIN found USING (accession, cik)""",
        found=found,
        **sample_values(edgar),
    ).drop("fiscal_year")
    transaction.upsert(EDGAR_LISTINGS, rows.join(expected_years(transaction, rows), on="accession"))


def keep_to_sample(warehouse: Warehouse, edgar: Edgar) -> None:
    """Take in what was noticed, and drop what the settings no longer ask for. Its raw copy stays."""
    with warehouse.transaction() as transaction:
        transaction.delete(EDGAR_LISTINGS, f"NOT {in_sample('edgar_listings')}", **sample_values(edgar))
        noticed = transaction.read(
            f"FROM edgar_notices ANTI JOIN edgar_listings USING (accession, cik) WHERE {in_sample('edgar_notices')}",
            **sample_values(edgar),
        )
        if len(noticed):
            record(transaction, edgar, pl.concat([EDGAR_LISTINGS.frame(), noticed], how="diagonal"))


def discover(client: EdgarClient, warehouse: Warehouse, years: Sequence[int]) -> list[str]:
    """List the universe's filings of these fiscal years. Returns what could not be listed."""
    edgar, faults = client.settings, Counter[str]()
    since = date(years[0] - 1, 1, 1)  # a fiscal year that ends in January began in the January before
    ciks = set(
        warehouse.read(
            "SELECT cik FROM edgar_universe WHERE cik IS NOT NULL AND coalesce(end_date >= $since, true)", since=since
        )["cik"]
    )
    indexed = EDGAR_LISTINGS.frame()
    if edgar.all_filers:
        indexed = _unlisted(client, warehouse, since, date(years[-1] + 1, 12, 31), faults)
        ciks.update(indexed["cik"])

    def of_issuers() -> Iterator[pl.DataFrame]:
        # An index gives no period and no year end, so only the issuer's own list can place a filing in a fiscal year.
        pages = client.map(partial(lists.submissions, client, since=since), sorted(ciks))
        by_issuer = indexed.partition_by("cik", as_dict=True)
        for cik, rows in zip(sorted(ciks), track(pages, "Listing issuers", len(ciks)), strict=True):
            from_index = by_issuer.get((cik,), EDGAR_LISTINGS.frame())
            if isinstance(rows, pl.DataFrame):
                yield pl.concat([rows, from_index.join(rows, on="accession", how="anti")])
            elif isinstance(rows, Absent) and len(from_index):
                yield from_index
            else:
                faults[f"CIK {cik}: {rows}" if isinstance(rows, Absent) else f"issuers' filings: {rows}"] += 1

    issuers = of_issuers()
    while batch := list(islice(issuers, ISSUERS_PER_COMMIT)):
        with warehouse.transaction() as transaction:
            record(transaction, edgar, pl.concat(batch))
    return [f"could not list {fault}" + f" ({count:,} of them)" * (count > 1) for fault, count in faults.items()]


def _unlisted(client: EdgarClient, warehouse: Warehouse, first: date, last: date, faults: Counter[str]) -> pl.DataFrame:
    """The filings in the quarterly indexes that are in the sample and not yet in `edgar_listings`."""
    quarters = lists.quarters(max(first, FIRST_INDEX), min(last, lists.today()))
    found = [EDGAR_LISTINGS.frame()]
    for rows in track(client.map(partial(lists.quarterly_index, client), quarters), "Reading indexes", len(quarters)):
        if isinstance(rows, Unavailable):
            faults[f"a quarter's filings: {rows}"] += 1
        else:
            found.append(rows)
    return warehouse.read(
        f"FROM found ANTI JOIN edgar_listings USING (accession, cik) WHERE {in_sample('found')}",
        found=pl.concat(found).unique(["accession", "cik"], keep="last"),
        **sample_values(client.settings),
    )
