"""Filings: the files and index rows that were given, and the one record per accession made from them."""

from tapeline.warehouse.schema import Column, Table

ACCESSION = Column("accession", "VARCHAR", "EDGAR's accession number; local-... for a document that gives none.")
FISCAL_YEAR = Column("fiscal_year", "INTEGER", "The filing's fiscal year, which is the partition.")
STATED_ACCESSION = Column("accession", "VARCHAR", "The accession number, where the source gives it.", nullable=True)
DOCUMENT = Column("document_sha256", "VARCHAR", "Names the document's copy in raw/; null without one.", nullable=True)

# What any source may say about a filing.
FACTS = (
    Column("cik", "BIGINT", "The issuer's Central Index Key.", nullable=True),
    Column("company", "VARCHAR", "The issuer's name.", nullable=True),
    Column("ticker", "VARCHAR", "The ticker that the source gives.", nullable=True),
    Column("form", "VARCHAR", "The form as filed, such as 8-K/A.", nullable=True),
    Column("form_family", "VARCHAR", "10-K, 10-Q or 8-K, with their amendments and variants.", nullable=True),
    Column("items", "VARCHAR", "An 8-K's item codes, joined by commas.", nullable=True),
    Column("filing_date", "DATE", "EDGAR's filing date.", nullable=True),
    Column("accepted_at", "TIMESTAMPTZ", "When EDGAR accepted the filing; null when unknown.", nullable=True),
    Column("period", "DATE", "The end of the period reported, or the date of an 8-K's event.", nullable=True),
    Column("sic", "VARCHAR", "The issuer's Standard Industrial Classification code.", nullable=True),
    Column("size_bytes", "BIGINT", "The size of the whole submission.", nullable=True),
)
# What only a filing's header or cover says.
COVER_FACTS = (
    Column("stated_fiscal_year", "INTEGER", "The fiscal year on the inline-XBRL cover.", nullable=True),
    Column("fiscal_year_end", "VARCHAR", "The issuer's year end, as MMDD.", nullable=True),
    Column("shares_outstanding", "BIGINT", "Shares outstanding, from the inline-XBRL cover.", nullable=True),
)

DOCUMENTS = Table(
    "documents",
    "Every file under [inputs] filings, with what its header and cover say.",
    key=("path",),
    columns=(
        Column("path", "VARCHAR", "Where the file is."),
        Column("state", "VARCHAR", "Its size and times, and the reader's version, when it was read."),
        DOCUMENT,
        Column("document_bytes", "BIGINT", "The file's size, decompressed.", nullable=True),
        Column("is_submission", "BOOLEAN", "It is a full submission with an SEC header.", nullable=True),
        STATED_ACCESSION,
        Column("named_accession", "VARCHAR", "The accession in the name of the file or its folder.", nullable=True),
        *FACTS,
        *COVER_FACTS,
        Column("error", "VARCHAR", "Why the file cannot be used.", nullable=True),
    ),
)

FILING_INDEX = Table(
    "filing_index",
    "The rows of the files under [inputs] filing_index.",
    key=("file", "row"),
    columns=(
        Column("file", "VARCHAR", "The index file."),
        Column("row", "INTEGER", "The row in that file."),
        Column("file_order", "INTEGER", "The file's place in the settings; the first wins a disagreement."),
        Column("path", "VARCHAR", "The document that the row describes.", nullable=True),
        STATED_ACCESSION,
        *FACTS,
        Column("error", "VARCHAR", "Why the row cannot be used.", nullable=True),
    ),
)

FILING_SOURCES = Table(
    "filing_sources",
    "Every file and index row, matched to its accession.",
    key=("source",),
    columns=(
        Column("source", "VARCHAR", "The file, or the index file and row."),
        Column("authority", "INTEGER", "The lowest wins a disagreement: a header, then an index, then a cover."),
        STATED_ACCESSION,
        DOCUMENT,
        Column("document_bytes", "BIGINT", "The document's size, decompressed.", nullable=True),
        *FACTS,
        *COVER_FACTS,
        Column("error", "VARCHAR", "Why the source cannot be used.", nullable=True),
    ),
)

_FILING = (
    ACCESSION,
    *FACTS,
    FISCAL_YEAR,
    Column("fiscal_year_basis", "VARCHAR", "stated (on the cover), year_end (from the issuer's) or calendar."),
    *COVER_FACTS[1:],
    DOCUMENT,
)

FILING_CATALOG = Table(
    "filing_catalog", "Every known filing of every year, once, before its text is read.", ("accession",), _FILING
)

FILINGS = Table(
    "filings",
    "One row per filing, in the fiscal years that have been run.",
    key=("accession",),
    columns=(
        *_FILING,
        Column("public_at", "TIMESTAMPTZ", "The later of acceptance and 06:00 New York on the filing date.", True),
    ),
)

REJECTS = Table(
    "rejects",
    "Files and index rows that could not be used, and why.",
    key=("source",),
    columns=(
        Column("source", "VARCHAR", "The file, or the index file and row."),
        STATED_ACCESSION,
        Column("reason", "VARCHAR", "What is wrong with it."),
    ),
)
