"""The filings that the run holds, and those it could not use."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from tapeline.report.blocks import Block, Chart, Col, DataTable, Heading, Listing, Notice, Page, Row, Text, limits
from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

SHOWN_REJECTS = 50
FAMILY = "coalesce(form_family, 'Other')"


def blocks(warehouse: Warehouse, _: Settings) -> Iterator[Block]:
    forms = warehouse.read(f"""
        SELECT {FAMILY} AS form, count(*) AS filings, count(DISTINCT cik) AS issuers,
            count(document_sha256) AS with_document, count(public_at) AS with_time,
            min(fiscal_year) AS first_year, max(fiscal_year) AS last_year
        FROM filings GROUP BY 1 ORDER BY filings DESC, form""")
    if forms.is_empty():
        yield Notice("No filings have been read. Name some under [inputs] or [edgar] in the settings.", headline=True)
        yield from _rejects(warehouse)
        return
    total, issuers, first, last, bare, untimed, undated, by_calendar = warehouse.read("""
        SELECT count(*), count(DISTINCT cik), min(filing_date), max(filing_date), count(*) - count(document_sha256),
            count(filing_date) FILTER (public_at IS NULL), count(*) FILTER (public_at IS NULL AND filing_date IS NULL),
            count(*) FILTER (fiscal_year_basis = 'calendar') FROM filings""").row(0)
    yield Text(
        f"The warehouse holds {total:,} filings"
        + f" of {issuers:,} issuers" * (issuers > 1)
        + f", filed from {first} to {last}" * bool(first)
        + f". Of these, {total - bare:,} have a document; the rest are known from an index" * bool(bare)
        + ".",
        headline=True,
    )
    columns = [
        Col("Form", "form", is_text=True),
        Col("Filings", "filings", ",", listing=_of_form, total=True),
        Col("Issuers", "issuers", ","),
        Col("With a document", "with_document", ",", total=True),
        Col("With a known time", "with_time", ",", total=True),
        Col("Fiscal years", lambda row: f"{row['first_year']}–{row['last_year']}"),
    ]
    yield DataTable("filings", "Filings by form", forms, columns, "A form includes its amendments and variants.")
    years = warehouse.read(f"SELECT {FAMILY} AS form, fiscal_year, count(*) AS filings FROM filings GROUP BY ALL")
    if years["fiscal_year"].n_unique() > 1:
        draw = partial(_draw, years, forms["form"].to_list())
        yield Chart("filings", "Filings by fiscal year", draw, "With or without a document.", height=2.6)
    yield from _rejects(warehouse)
    yield from limits(
        "These are the filings that the settings name, and no random sample of EDGAR.",
        bare and f"Filings with no document can have returns, but have no paragraphs or labels: {bare:,}.",
        untimed and f"Filings with no acceptance time are placed by their date, and may be a day off: {untimed:,}.",
        undated and f"Filings with no date have no abnormal return and no triage score: {undated:,}.",
        by_calendar and f"Filings whose issuer's year end is unknown take the calendar year: {by_calendar:,}.",
    )


def _of_form(row: Row) -> Listing:
    query = f"SELECT accession, items, document_sha256 IS NOT NULL AS has_text FROM filings WHERE {FAMILY} = $form"
    columns = [Col("Items", "items", is_text=True)] * (row["form"] == "8-K") + [Col("With text", "has_text")]
    return Listing(f"Filings of form {row['form']}", query, {"form": row["form"]}, columns)


def _draw(counts: pl.DataFrame, forms: list[str], figure: Figure) -> None:
    wide = counts.pivot("form", index="fiscal_year").fill_null(0).sort("fiscal_year")
    axes, below = figure.subplots(), 0 * wide[forms[0]]
    for form in forms:
        axes.bar(wide["fiscal_year"], wide[form], bottom=below, width=0.7, label=form)
        below += wide[form]
    axes.set(xlabel="Fiscal year", ylabel="Filings", axisbelow=True)
    axes.locator_params(integer=True)
    axes.ticklabel_format(useOffset=False)
    axes.grid(axis="y")
    figure.legend(loc="outside upper right", ncols=len(forms))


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


PAGE = Page("sample", "Sample", 10, ["filings", "rejects"], blocks, "Which filings does this report rest on?")
