"""Reading annual fundamentals, and scaling them by the year before's assets."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from tapeline.errors import TapelineError
from tapeline.tabular.cells import identifier, keyword
from tapeline.tabular.read import NOT_AVAILABLE, Field, open_table, positions, require_values, typed

AMOUNTS = (
    Field("total_assets", "number", ("at", "assets")),
    Field("revenue", "number", ("sale", "revt", "sales", "revenues", "net sales")),
    Field("receivables", "number", ("rect", "accounts receivable", "rec")),
    Field("ppe", "number", ("ppegt", "gross ppe", "property plant and equipment")),
    Field("income", "number", ("ibc", "ib", "net income", "ni", "earnings"), required=False),
    Field("operating_cash_flow", "number", ("oancf", "cfo", "cash from operations"), required=False),
    Field("total_accruals", "number", ("accruals", "tacc"), required=False),
)
FIELDS = (
    Field("firm", "text", ("gvkey", "cik", "permno", "firm id", "ticker", "tic", "company")),
    Field("fiscal_year", "integer", ("fyear", "year", "fy")),
    Field("industry", "text", ("sic2", "sector"), required=False, missing=NOT_AVAILABLE),
    Field("sic", "integer", ("sic code", "siccd"), required=False),
    Field("sich", "integer", required=False),
    Field("indfmt", "text", required=False),
    *AMOUNTS,
)
SCALED = ("total_accruals", "inverse_assets", "revenue_change", "receivables_change", "ppe")


def read_fundamentals(paths: Sequence[Path]) -> pl.DataFrame:
    """A row per firm and fiscal year, with its industry and amounts."""
    rows = pl.concat(_read(path) for path in paths)
    rows = rows.unique(pl.exclude("file", "row"), keep="first", maintain_order=True)
    if len(repeated := rows.filter(~pl.struct("firm", "fiscal_year").is_first_distinct())):
        file, row, firm, year = repeated.select("file", "row", "firm", "fiscal_year").row(0)
        raise TapelineError(f"{file}: row {row} gives firm {firm} other figures for {year}; keep one row for each year")
    return rows.drop("file", "row")


def _read(path: Path) -> pl.DataFrame:
    sheet = open_table(path, FIELDS)
    rows, found = typed(sheet, FIELDS), set(positions(sheet.header, FIELDS))
    if "total_accruals" not in found and not {"income", "operating_cash_flow"} <= found:
        raise TapelineError(f"{path}: it needs total_accruals, or both income (ib) and operating_cash_flow (oancf)")
    # Compustat repeats a financial firm's year in a second format.
    rows = rows.filter(keyword(pl.col("indfmt")).ne_missing("fs"))
    # It also has rows with neither a fiscal year nor an amount.
    rows = rows.remove(pl.all_horizontal(pl.col("fiscal_year", *(field.name for field in AMOUNTS)).is_null()))
    require_values(path, rows, ["firm", "fiscal_year"])
    sic = pl.coalesce("sich", "sic")  # Compustat's sic is today's code, and sich that of the year
    major_group = pl.when(sic >= 100).then(sic // 100).otherwise(sic).cast(pl.String)
    return rows.select(
        identifier(pl.col("firm").str.to_uppercase()),
        "fiscal_year",
        "total_assets",
        "revenue",
        "receivables",
        "ppe",
        "row",
        total_accruals=pl.coalesce("total_accruals", pl.col("income") - pl.col("operating_cash_flow")),
        industry=pl.coalesce(identifier(pl.col("industry").str.to_lowercase()), major_group)
        if found & {"industry", "sic", "sich"}
        else pl.lit("all"),
        file=pl.lit(str(path)),
    )


def scaled_panel(fundamentals: pl.DataFrame, least_firms: int) -> pl.DataFrame:
    """Every firm-year in order, with the SCALED variables or the `reason` that it cannot be used."""
    before = fundamentals.select("firm", pl.col("fiscal_year") + 1, "total_assets", "revenue", "receivables")
    rows = fundamentals.join(before.with_columns(has_lag=True), on=["firm", "fiscal_year"], how="left", suffix="_lag")
    assets = pl.when(pl.col("total_assets_lag") > 0).then("total_assets_lag")
    rows = rows.with_columns(
        pl.col("total_accruals", "ppe") / assets,
        *(
            ((pl.col(name) - pl.col(f"{name}_lag")) / assets).alias(f"{name}_change")
            for name in ("revenue", "receivables")
        ),
        inverse_assets=1 / assets,
    )
    unusable = (
        pl.when(pl.col("has_lag").is_null())
        .then(pl.lit("no row for the year before"))
        .when(pl.col("inverse_assets").is_null())
        .then(pl.lit("no assets in the year before"))
        .when(~pl.all_horizontal(pl.col(SCALED).is_finite().fill_null(False)))
        .then(pl.lit("an amount is missing"))
        .when(pl.col("industry").is_null())
        .then(pl.lit("no industry"))
    )
    is_thin = pl.col("reason").is_null().sum().over("industry", "fiscal_year") < least_firms
    rows = rows.with_columns(reason=unusable)
    rows = rows.with_columns(pl.coalesce("reason", pl.when(is_thin).then(pl.lit("too few firms in the industry"))))
    return rows.select("firm", "fiscal_year", "industry", *SCALED, "reason").sort("firm", "fiscal_year")
