"""Index files: a user's tables of filing metadata."""

from pathlib import Path

import polars as pl

from tapeline.errors import TapelineError
from tapeline.filings.forms import form_family
from tapeline.ingest.accessions import accession_in_cell
from tapeline.tabular.dates import DateOrder
from tapeline.tabular.read import NOT_AVAILABLE, Field, read_table, refuse_rows

# EDGAR's acceptanceDateTime is no alias of accepted_at: it ends in Z even when it is New York time.
FIELDS = (
    Field("accession", "text", ("accession_number", "accession_no", "adsh"), required=False, missing=NOT_AVAILABLE),
    Field("path", "text", ("file", "filename"), required=False, missing=NOT_AVAILABLE),
    Field("cik", "integer", required=False),
    Field("company", "text", ("company_name", "name"), required=False, missing=NOT_AVAILABLE),
    Field("ticker", "text", ("symbol",), required=False),
    Field("form", "text", ("form_type", "type"), required=False, missing=NOT_AVAILABLE),
    Field("items", "text", required=False),
    Field("filing_date", "date", ("date_filed", "filed"), required=False),
    Field("accepted_at", "instant", ("accepted", "acceptance_time"), required=False),
    Field("period", "date", ("report_date", "period_of_report"), required=False),
    Field("sic", "integer", required=False),
    Field("size_bytes", "integer", ("size",), required=False),
)
# Where dates are written like 31.01., a spreadsheet takes the item 2.02 for the second of February.
ITEM_AS_DATE = r"^\d{4}-\d\d-\d\d|^\d\d?[./]\d\d?[./]\d{2,4}$|^\d\d?[-. ]+\p{L}{3,4}\.?$|^\d{5}$"


def read_index(file: Path, date_order: DateOrder | None = None) -> pl.DataFrame:
    """The rows of one index file. A row whose accession cannot be read has an `error`."""
    rows = read_table(file, FIELDS, date_order=date_order)
    if len(rows) and rows["accession"].is_null().all() and rows["path"].is_null().all():
        raise TapelineError(f"{file}: an index needs an accession or a path column")
    is_date = pl.col("items").str.contains(ITEM_AS_DATE)
    refuse_rows(file, rows, is_date, "items", "is a date that a spreadsheet made of an item; import the column as text")
    written = pl.col("accession")
    # EDGAR's own indexes give the accession only as part of a file name.
    accession = pl.coalesce(written, "path").map_elements(accession_in_cell, pl.String)
    return rows.with_columns(
        file=pl.lit(str(file)),
        accession=accession,
        error=pl.when(accession.is_null()).then(pl.format("'{}' is not an accession number", written)),
        path=pl.col("path").map_elements(
            lambda path: str((file.parent / path.replace("\\", "/")).resolve()), pl.String
        ),
        ticker=pl.col("ticker").str.to_uppercase(),
        form=pl.col("form").str.to_uppercase(),
        form_family=form_families(rows["form"]),
        items=_item_codes(pl.col("items")),
        sic=pl.col("sic").cast(pl.String).str.zfill(4),
    )


def form_families(forms: pl.Series) -> pl.Series:
    """`form_family` for a column."""
    families = {form: form_family(form) for form in forms.unique().drop_nulls()}
    return forms.replace_strict(families, default=None, return_dtype=pl.String)


def _item_codes(items: pl.Expr) -> pl.Expr:
    """ "Item 2.02; Item 9.01" as "2.02,9.01". A spreadsheet may have given a code a decimal comma."""
    codes = items.str.replace_all(r"\b(\d),(0\d)\b", "$1.$2").str.extract_all(r"\d+(?:\.\d\d)?")
    return codes.list.join(",").replace("", None)
