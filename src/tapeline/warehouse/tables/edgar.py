"""What was fetched from EDGAR: filings, their issuers, and the work that is left."""

from tapeline.warehouse.schema import Column, Table

CIK = Column("cik", "BIGINT", "The issuer's Central Index Key.")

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
