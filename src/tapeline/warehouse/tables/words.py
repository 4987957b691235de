"""The search index, text peers and year-on-year change."""

from tapeline.warehouse.schema import Column, Table
from tapeline.warehouse.tables.filings import ACCESSION, FISCAL_YEAR
from tapeline.warehouse.tables.tone import ITEM, VERSION

PEERS_KEPT = 10

SEARCH_PASSAGES = Table(
    "search_passages",
    "Each paragraph as stems, for `tapeline search`. It holds no corpus statistic: those are taken behind the fence.",
    key=("paragraph_id",),
    columns=(
        Column("paragraph_id", "VARCHAR", "The paragraph."),
        ACCESSION,
        ITEM,
        FISCAL_YEAR,
        Column("terms", "VARCHAR", "Its stems in order, each with a space on either side."),
        Column("length", "INTEGER", "How many there are."),
        VERSION,
    ),
)

TEXT_PEERS = Table(
    "text_peers",
    f"The {PEERS_KEPT} issuers whose Item 1 is most like each issuer's, within a fiscal year.",
    key=("fiscal_year", "cik", "rank"),
    columns=(
        FISCAL_YEAR,
        Column("cik", "BIGINT", "The issuer."),
        Column("rank", "INTEGER", "1 for the nearest."),
        Column("peer_cik", "BIGINT", "The peer."),
        Column("similarity", "DOUBLE", "The cosine of their TF-IDF vectors, from 0 to 1."),
        ACCESSION,
        Column("peer_accession", "VARCHAR", "The peer's 10-K."),
        Column("known_on", "DATE", "When the year's last 10-K was filed; null if one has no date.", nullable=True),
        VERSION,
    ),
)

SECTION_CHANGES = Table(
    "section_changes",
    "How like each section of a 10-K or 10-Q is to the same section a year earlier.",
    key=("accession", "item"),
    columns=(
        ACCESSION,
        ITEM,
        FISCAL_YEAR,
        Column("prior_accession", "VARCHAR", "The issuer's report for the same period a year earlier."),
        Column("cosine", "DOUBLE", "The cosine of their word counts; 1 if nothing changed.", nullable=True),
        Column("jaccard", "DOUBLE", "The share of their distinct words that both have.", nullable=True),
        Column("word_change", "INTEGER", "The section's words, less the year before's."),
        VERSION,
    ),
)
