"""Reading the user's list of class actions, and placing each case on an issuer and its filings."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from tapeline.errors import TapelineError
from tapeline.market.directory import Directory
from tapeline.settings.lawsuits import Lawsuits
from tapeline.tabular.cells import keyword
from tapeline.tabular.dates import DateOrder
from tapeline.tabular.read import NOT_AVAILABLE, Field, open_table, positions, refuse_rows, typed
from tapeline.tabular.sheet import frame_sheet
from tapeline.warehouse.tables.lawsuits import LAWSUITS

WHO = (
    Field("company", "text", ("company name", "issuer", "defendant", "firm", "filing name", "name"), required=False),
    Field("cik", "integer", ("central index key", "cik number"), required=False),
    Field("case_name", "text", ("case", "case id", "case number", "docket", "docket number"), required=False),
    Field("sector", "text", required=False, missing=NOT_AVAILABLE),
    Field("settlement_usd", "number", required=False),
    Field("outcome", "text", ("case status", "status", "result", "disposition")),
)
START = Field("class_start", "date", ("class period start", "class period start date", "start date", "start", "from"))
END = Field("class_end", "date", ("class period end", "class period end date", "end date", "end", "to"))
PERIOD = Field("class_period", "text", ("alleged damage period", "damage period", "period"), missing=NOT_AVAILABLE)
RESOLVED = Field(
    "resolved_date", "date", ("resolved", "resolution date", "outcome date", "status date"), required=False
)

# Whole cells only: "motion to dismiss denied" is no dismissal.
OUTCOMES = {
    "settled": r"(?i)^(?:case )?settle(?:d|ment)\.?$",
    "dismissed": r"(?i)^(?:case )?(?:voluntar\w+ )?dismiss(?:ed|al)(?: with(?:out)? prejudice)?\.?$",
}
# The Securities Class Action Clearinghouse names a case after its company.
CAPTION = re.compile(r"(?i)^in re:?\s+|\s+securities litigation$")
# Between the two dates of a class period that is written in one cell.
UNTIL = r"(?i)^(?<class_start>.+?)(?:\s+(?:-|to|through|thru|until)\s+|\s*[–—]\s*)(?<class_end>.+)$"
TIGHT = r"^(?<class_start>[^-]+)-(?<class_end>[^-]+)$"


def read_cases(paths: Sequence[Path], date_order: DateOrder | None = None) -> pl.DataFrame:
    """A row per case, with its file and row."""
    tables = [_read(path, date_order).with_columns(file=pl.lit(str(path))) for path in dict.fromkeys(paths)]
    names = [field.name for field in (*WHO, START, END, RESOLVED)]
    empty = LAWSUITS.frame().with_columns(settlement_usd=pl.lit(None, pl.Float64))
    return pl.concat([empty.select("file", "row", *names), *tables], how="diagonal_relaxed")


def _read(path: Path, order: DateOrder | None) -> pl.DataFrame:
    sheet = open_table(path, [*WHO, START, END, PERIOD, RESOLVED])
    found = positions(sheet.header, [*WHO, START, PERIOD])
    if START.name in found or PERIOD.name not in found:
        rows = typed(sheet, [*WHO, START, END, RESOLVED], date_order=order)
    else:
        rows = typed(sheet, [*WHO, PERIOD, replace(RESOLVED, kind="text")])
        period = pl.col(PERIOD.name)
        ends = pl.when(period.str.contains(UNTIL)).then(period.str.extract_groups(UNTIL))
        rows = rows.with_columns(ends=ends.otherwise(period.str.extract_groups(TIGHT))).unnest("ends")
        unread = period.is_not_null() & pl.col(END.name).is_null()
        refuse_rows(path, rows, unread, PERIOD.name, "is not two dates; write it like 2020-01-31 to 2021-06-30")
        written = rows.select(START.name, END.name, RESOLVED.name)
        cells = frame_sheet(path, written)
        numbered = replace(cells, cells=cells.cells.with_columns(row=rows["row"]))  # so that a message names the row
        dates = typed(numbered, [START, END, RESOLVED], date_order=order)
        rows = rows.drop(PERIOD.name, *written.columns).join(dates, on="row", how="left")
    if not {"company", "cik"} & set(found):
        raise TapelineError(f"{path}: no column 'company' or 'cik'")
    end = pl.col(END.name)
    refuse_rows(path, rows, end < pl.col(START.name), END.name, "is before the start of the class period")
    refuse_rows(path, rows, pl.col(RESOLVED.name) < end, RESOLVED.name, "is before the end of the class period")
    return rows


def place_cases(
    cases: pl.DataFrame, directory: Directory, filings: pl.DataFrame, settings: Lawsuits
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows of `lawsuits` and `lawsuit_filings`. `filings` (accession, cik, filing_date) have a tone change."""
    matched = [_issuer(directory, cik, company) for cik, company in cases.select("cik", "company").iter_rows()]
    issuers = pl.DataFrame(matched, schema={"cik": pl.Int64, "unmatched": pl.String}, orient="row")
    said, same = pl.col("outcome"), ("cik", "class_start", "class_end")
    usual = pl.col("class_end") + pl.duration(days=round(365.25 * settings.years_to_resolve))
    cases = (
        cases.drop("cik")
        .hstack(issuers)
        .with_columns(
            pl.coalesce("resolved_date", usual),
            is_resolved_date_assumed=pl.col("resolved_date").is_null(),
            is_settled=pl.when(said.str.contains("|".join(OUTCOMES.values()))).then(said.str.contains("(?i)settle")),
            sector_group=_sector_group(settings),
        )
        .sort(*same, pl.col("is_settled").is_null(), "is_resolved_date_assumed", "file", "row")
        .with_row_index("case_id", 1)
    )
    reason = (
        pl.when(pl.col("cik").is_null())
        .then("unmatched")
        .when(pl.col("class_start").is_null() | pl.col("class_end").is_null())
        .then(pl.lit("no class period"))
        .when(pl.col("is_settled").is_null())
        .then(pl.lit("neither settled nor dismissed"))
        .when(pl.col("is_settled").drop_nulls().n_unique().over(same) > 1)
        .then(pl.lit("listed as both settled and dismissed"))
        .when(pl.col("case_id") != pl.col("case_id").min().over(same))
        .then(pl.lit("repeats another row"))
    )
    cases = cases.with_columns(reason=reason)
    inside = cases.filter(pl.col("reason").is_null()).join(filings, on="cik")
    inside = inside.filter(pl.col("filing_date").is_between("class_start", "class_end"))
    cases = cases.join(inside.group_by("case_id").len("filings"), on="case_id", how="left")
    bare = pl.when(pl.col("filings").is_null()).then(pl.lit("no 10-K or 10-Q with a tone in the class period"))
    return cases.with_columns(pl.coalesce("reason", bare), pl.col("filings").fill_null(0)), inside


def by_sector(cases: pl.DataFrame) -> pl.DataFrame:
    """The rows of `lawsuit_sectors`, from the cases of `place_cases`."""
    studied = cases.filter(pl.col("reason").is_null()).sort("case_id")
    named = studied.with_columns(pl.col("sector").str.to_lowercase().fill_null("not given"), is_total=False)
    # Co-defendants' rows repeat their case's amount, or leave it to one of them.
    is_paid = pl.col("is_settled") & pl.col("settlement_usd").is_not_null()
    case = pl.when(is_paid).then(pl.col("case_name").str.to_lowercase())
    paid = pl.col("settlement_usd").filter(is_paid, case.is_null() | case.is_first_distinct())
    return (
        pl.concat([named, studied.with_columns(sector=pl.lit("all sectors"), is_total=True)])
        .group_by("is_total", "sector")
        .agg(
            pl.sum("filings"),
            cases=pl.len(),
            settled=pl.sum("is_settled"),
            median_period_days=((pl.col("class_end") - pl.col("class_start")).dt.total_days() + 1).median(),
            amounts=paid.count(),
            total_settlement_usd=pl.when(paid.count() > 0).then(paid.sum()),
            largest_settlement_usd=paid.max(),
        )
    )


def _issuer(directory: Directory, cik: int | None, company: str | None) -> tuple[int | None, str | None]:
    if cik or not company:
        return cik or None, "no company or CIK"
    method, ciks = directory.candidates(CAPTION.sub("", company))
    if method == "same_name":
        return ciks[0], None
    return None, "the name is not certain; give the CIK" if ciks else "no issuer has this name; give the CIK"


def _sector_group(settings: Lawsuits) -> pl.Expr:
    def plain(name: pl.Expr) -> pl.Expr:
        return keyword(name).str.replace("(?:y|ies|s)$", "")

    def among(names: Sequence[str]) -> pl.Expr:
        return plain(pl.col("sector")).is_in(plain(pl.lit(pl.Series(names, dtype=pl.String))).implode())

    return (
        pl.when(among(settings.top_sectors))
        .then(pl.lit("top"))
        .when(among(settings.bottom_sectors))
        .then(pl.lit("bottom"))
    )
