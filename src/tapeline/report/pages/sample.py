"""The filings that the run holds, and those it could not use."""

from collections.abc import Iterator

from tapeline.report.blocks import Block, Col, DataTable, Heading, Notice, Page, Text
from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse

SHOWN_REJECTS = 50


def blocks(warehouse: Warehouse, _: Settings) -> Iterator[Block]:
    forms = warehouse.read("""
        SELECT coalesce(form_family, 'Other') AS form, count(*) AS filings, count(DISTINCT cik) AS issuers,
            count(document_sha256) AS with_document, count(public_at) AS with_time,
            min(fiscal_year) AS first_year, max(fiscal_year) AS last_year
        FROM filings GROUP BY 1 ORDER BY filings DESC, form""")
    if forms.is_empty():
        yield Notice("No filings have been read. Name some under [inputs] or [edgar] in the settings.", headline=True)
    else:
        total, with_document = forms["filings"].sum(), forms["with_document"].sum()
        rest = f", {with_document:,} of them with a document. The rest are known from an index, and have no labels"
        yield Text(f"The warehouse holds {total:,} filings{rest if with_document != total else ''}.", headline=True)
        columns = [
            Col("Form", "form", is_text=True),
            Col("Filings", "filings", ","),
            Col("Issuers", "issuers", ","),
            Col("With a document", "with_document", ","),
            Col("With a known time", "with_time", ","),
            Col("Fiscal years", lambda row: f"{row['first_year']}–{row['last_year']}"),
        ]
        yield DataTable("filings", "Filings by form", forms, columns, "A form includes its amendments and variants.")
    yield from _rejects(warehouse)


def _rejects(warehouse: Warehouse) -> Iterator[Block]:
    rejects = warehouse.read("SELECT parse_path(source)[-1] AS source, reason FROM rejects ORDER BY ALL")
    if rejects.is_empty():
        return
    yield Heading("Input that could not be used")
    yield Notice(f"Files or index rows that could not be used: {len(rejects):,}.", headline=True)
    yield DataTable(
        "rejects",
        "Rejected files and index rows",
        rejects.head(SHOWN_REJECTS),
        [Col("Source", "source", is_text=True), Col("Reason", "reason", is_text=True)],
        f"At most {SHOWN_REJECTS} are shown; the warehouse's rejects table has them all, with their full paths.",
    )


PAGE = Page("sample", "Sample", 10, ["filings", "rejects"], blocks)
