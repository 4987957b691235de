"""Discretionary accruals: what each model recovers of planted ones, and how far the two agree."""

from collections.abc import Iterator

from tapeline.report.blocks import Block, Col, DataTable, Notice, Page, Text
from tapeline.report.cells import shown
from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse

NAMES = {"jones": "Jones", "modified_jones": "modified Jones"}


def blocks(warehouse: Warehouse, settings: Settings) -> Iterator[Block]:
    sample = warehouse.read("""
        SELECT coalesce(reason, 'estimated') AS status, count(*) AS firm_years
        FROM discretionary_accruals GROUP BY 1 ORDER BY firm_years DESC, status""")
    if sample.is_empty():
        return
    rows = warehouse.read("FROM discretionary_accruals WHERE reason IS NULL ORDER BY firm, fiscal_year")
    rules = settings.accruals
    if rows.is_empty():
        yield Notice(f"No result: no industry has {rules.least_firms} firms with two years of figures.")
    else:
        import polars as pl

        correlation, jones, modified = rows.select(
            pl.corr("jones", "modified_jones").alias("both"), pl.col("jones", "modified_jones").std()
        ).row(0)
        yield Text(
            "Discretionary accruals are those that a firm's industry and year do not explain by its revenue and fixed "
            f"assets. Over {len(rows):,} firm-years their standard deviation is {jones:.1%} of lagged assets by the "
            f"Jones model and {modified:.1%} by the modified Jones model, and the two have a correlation of "
            f"{shown(correlation, '.3f')}. They are a proxy: fast growth or a poor fit also shows as discretion."
        )
        columns = [
            Col("Planted in", "channel", is_text=True),
            Col("Model", lambda row: NAMES[row["model"]], is_text=True),
            Col("Share recovered", "recovered_share", ".1%"),
            Col("Correlation", "correlation", ".2f"),
            Col("Found at 5%", "rejection_rate", ".0%"),
        ]
        notes = (
            f"Simulated manipulation: {rules.planted_size:.1%} of lagged assets is added in a random "
            f"{rules.planted_share:.0%} of these firm-years, {rules.draws:,} times, and the models are fitted again. "
            "The share recovered is the gap that this opens to the other firm-years, over what was planted; a "
            "regression on few firms absorbs part of it. The "
            "correlation is with having been planted. The test of the gap clusters by firm, and should find it about "
            "5% of the time where nothing is planted."
        )
        recovery = warehouse.read("FROM accruals_recovery ORDER BY planted_size DESC, channel, model")
        yield DataTable("accruals_recovery", "Recovery of planted accruals", recovery, columns, notes)
    columns = [Col("Status", "status", is_text=True), Col("Firm-years", "firm_years", ",")]
    yield DataTable("accruals_sample", "What became of each firm-year", sample, columns)


PAGE = Page("accruals", "Accruals", 63, ["discretionary_accruals", "accruals_recovery"], blocks)
