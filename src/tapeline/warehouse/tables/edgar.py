"""What was fetched from EDGAR: filings, their issuers, and the work that is left."""

from dataclasses import replace

from tapeline.warehouse.schema import Column, Table
from tapeline.warehouse.tables.filings import ACCESSION, COVER_FACTS, DOCUMENT, FACTS, FISCAL_YEAR

CIK = Column("cik", "BIGINT", "The issuer's Central Index Key.")
_FACT = {column.name: column for column in (*FACTS, *COVER_FACTS)}
_LISTED = (
    ACCESSION,
    CIK,
    *(replace(_FACT[name], nullable=False) for name in ("form", "form_family", "filing_date")),
    Column("size_bytes", "BIGINT", "The size of the whole submission; the feed rounds it.", nullable=True),
)

ISSUER_TICKERS = Table(
    "issuer_tickers",
    "The tickers that EDGAR listed for each issuer, and when. EDGAR gives only today's, so these are days of looking.",
    key=("cik", "ticker"),
    columns=(
        CIK,
        Column("ticker", "VARCHAR", "As EDGAR writes it, such as BRK-B."),
        Column("listed_order", "INTEGER", "Its place among the issuer's tickers; the first is the common stock."),
        Column("first_seen", "DATE", "The first day on which EDGAR was seen to list it."),
        Column("last_seen", "DATE", "The last such day."),
    ),
)

EDGAR_UNIVERSE = Table(
    "edgar_universe",
    "The companies named under [edgar], with their CIKs.",
    key=("named_as", "cik", "start_date", "end_date"),
    columns=(
        Column("named_as", "VARCHAR", "The ticker, permno or CIK that was given."),
        replace(CIK, description="Null where no issuer is known by that name.", nullable=True),
        Column("start_date", "DATE", "For an index member, the day on which it joined.", nullable=True),
        Column("end_date", "DATE", "The day on which it left.", nullable=True),
    ),
)

EDGAR_NOTICES = Table(
    "edgar_notices",
    "New filings as the sensor and the nightly run noticed them, once for each filer in the universe.",
    key=("accession", "cik"),
    columns=(
        *_LISTED,
        Column("noticed_in", "VARCHAR", "feed or daily_index."),
        Column("noticed_at", "TIMESTAMPTZ", "When it was first noticed."),
    ),
    is_history=True,
)

EDGAR_DAYS = Table(
    "edgar_days",
    "The days whose daily index has been compared with the warehouse.",
    key=("date",),
    columns=(
        Column("date", "DATE", "The index's day."),
        Column("missed", "INTEGER", "The filings in it that were not known yet."),
        Column("read_at", "TIMESTAMPTZ", "When it was first read."),
    ),
    is_history=True,
)

EDGAR_LISTINGS = Table(
    "edgar_listings",
    "The filings that EDGAR lists for the universe, once for each filer, whether or not they have been fetched.",
    key=("accession", "cik"),
    columns=(
        *_LISTED,
        _FACT["period"],
        replace(_FACT["fiscal_year_end"], description="The issuer's year end today, as MMDD."),
        replace(FISCAL_YEAR, description="The fiscal year that the list suggests. The filing itself decides."),
    ),
)

EDGAR_DOWNLOADS = Table(
    "edgar_downloads",
    "Every filing that was asked for, with what its header and cover say. A stored one is never fetched again.",
    key=("accession",),
    columns=(
        ACCESSION,
        replace(FISCAL_YEAR, description="The fiscal year that the list suggested."),
        Column("status", "VARCHAR", "stored, pending (it will be tried again), unusable, or withdrawn from EDGAR."),
        Column("failures", "INTEGER", "The runs in which a download that is still not stored has failed."),
        Column("error", "VARCHAR", "Why it is not stored.", nullable=True),
        DOCUMENT,
        Column("document_bytes", "BIGINT", "The size of what was kept.", nullable=True),
        Column("reader", "VARCHAR", "The version of the code that read the header and cover.", nullable=True),
        Column("filer_ciks", "VARCHAR[]", "Every filer in the header.", nullable=True),
        *FACTS,
        *COVER_FACTS,
    ),
)

ISSUERS = Table(
    "issuers",
    "Each issuer as its latest filings describe it. For what was known on a given day, read `filings`.",
    key=("cik",),
    columns=(
        CIK,
        *(_FACT[name] for name in ("company", "sic", "fiscal_year_end", "shares_outstanding")),
        Column("shares_filed_on", "DATE", "The filing date of the cover that gives the shares.", nullable=True),
        Column("last_filed_on", "DATE", "Its latest filing date.", nullable=True),
    ),
)

AMENDMENTS = Table(
    "amendments",
    "Each 8-K/A, and the 8-K that it amends where its text or header identifies exactly one.",
    key=("accession",),
    columns=(
        ACCESSION,
        FISCAL_YEAR,
        Column("original_accession", "VARCHAR", "The report that it amends.", nullable=True),
        Column("basis", "VARCHAR", "cited_accession, cited_date or same_event_date.", nullable=True),
        Column("cited_accessions", "VARCHAR[]", "The accession numbers in its text."),
        Column("cited_dates", "VARCHAR[]", "The days on which its text says that a Form 8-K was filed."),
        Column("read_from", "VARCHAR", "The hashes of the document and of the code that read it."),
    ),
)
