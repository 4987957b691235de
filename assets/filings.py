"""A row per filing, once its text has been read."""

from tapeline.fingerprint import code_version
from tapeline.graph.node import Step, asset
from tapeline.warehouse.tables.edgar import AMENDMENTS
from tapeline.warehouse.tables.filings import FILINGS


@asset(FILINGS, reads=["filing_catalog", "extractions"], by_year=True)
def filings(step: Step) -> None:
    """Adds when each filing became public, and the items in an 8-K's text where no header or index lists them."""
    import polars as pl

    from tapeline.market.calendar import public_at

    rows = step.warehouse.read("""
        SELECT c.* REPLACE (coalesce(c.items, nullif(e.items, '')) AS items)
        FROM filing_catalog AS c LEFT JOIN extractions AS e USING (accession)
        WHERE c.fiscal_year IN $years""")
    rows = rows.with_columns(public_at=public_at(pl.col("accepted_at"), pl.col("filing_date")))
    step.warehouse.replace(FILINGS, rows, "fiscal_year IN $years")


@asset(AMENDMENTS, reads=["filing_catalog"], by_year=True)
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
    step.warehouse.replace(AMENDMENTS, LINK, "fiscal_year IN $years", cited=AMENDMENTS.frame(rows))
