"""The sections and paragraphs of each filing."""

from tapeline.fingerprint import code_version
from tapeline.graph.by_filing import pending_filings, store_filings
from tapeline.graph.node import Step, asset
from tapeline.warehouse.tables.text import EXTRACTIONS, PARAGRAPHS, SECTIONS

TABLES = (SECTIONS, PARAGRAPHS, EXTRACTIONS)
WORDS_PER_COMMIT = 1_500_000  # about thirty 10-Ks

WANTED = """
    SELECT accession, fiscal_year, document_sha256, form, $version AS extractor_version
    FROM filing_catalog WHERE fiscal_year IN $years AND document_sha256 IS NOT NULL"""
# Failures are tried again: the cause may have been a raw copy that has since been restored.
DONE = "SELECT accession, fiscal_year, document_sha256, form, extractor_version FROM extractions WHERE error IS NULL"


@asset(*TABLES, reads=["filing_catalog"], by_year=True)
def extracted_text(step: Step) -> None:
    """Cuts each new or changed filing at its item headings, and each section into paragraphs of 20 to 500 words."""
    from tapeline.filings.records import batches, filing_rows
    from tapeline.ingest.raw_store import raw_path

    pending = pending_filings(step, TABLES, WANTED, DONE, version=code_version("filings"))
    jobs = [(raw_path(step.home, row["document_sha256"]), row) for row in pending.iter_rows(named=True)]
    for batch in batches(step.map(filing_rows, jobs, "Extracting sections", anywhere=True), WORDS_PER_COMMIT):
        extractions = EXTRACTIONS.frame(filing.extraction for filing in batch)
        sections = SECTIONS.frame(row for filing in batch for row in filing.sections)
        paragraphs = PARAGRAPHS.frame(row for filing in batch for row in filing.paragraphs)
        store_filings(step, TABLES, (sections, paragraphs, extractions), extractions)
