"""Discretionary accruals: what each model recovers of planted ones, and how far the two agree."""

from collections.abc import Iterator

from tapeline.report.blocks import Block, Chart, Col, DataTable, Heading, Notice, Page, Text, limits
from tapeline.report.cells import shown
from tapeline.report.charts import dot_height, dot_plot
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
    yield Heading("Method")
    yield Text(
        "Discretionary accruals are those that revenue and fixed assets do not explain, in one regression for each "
        f"industry and year with {rules.least_firms} firms or more. The modified Jones model also counts credit sales "
        "as discretion. There is no gold set of managed earnings, so the test is to plant some."
    )
    columns = [
        Col("Status", lambda row: row["status"][0].upper() + row["status"][1:], is_text=True),
        Col("Firm-years", "firm_years", ",", total=True),
    ]
    yield Heading("Sample")
    yield DataTable(
        "accruals_sample", "What became of each firm-year", sample, columns, "Of the files under [accruals]."
    )
    yield Heading("Results")
    if rows.is_empty():
        yield Notice(f"No result: no industry has {rules.least_firms} firms with two years of figures.")
    else:
        import polars as pl

        correlation, jones, modified = rows.select(
            pl.corr("jones", "modified_jones").alias("both"), pl.col("jones", "modified_jones").std()
        ).row(0)
        yield Text(
            f"Over {len(rows):,} firm-years, discretionary accruals have a standard deviation of {jones:.1%} of lagged "
            f"assets by the Jones model and {modified:.1%} by the modified Jones model. The two have a correlation of "
            f"{shown(correlation, '.3f')}.",
            headline=True,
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
        if (planted := recovery.drop_nulls("recovered_share")).height:
            models, shares = planted["model"].replace(NAMES), 100 * planted["recovered_share"]
            points = planted.select(place="Planted in " + planted["channel"], series=models, value=shares)
            yield Chart(
                "accruals_recovery",
                "The share of planted accruals that each model recovers",
                lambda figure: dot_plot(figure, points, "Recovered, %").set_xticks(range(0, 101, 20)),
                "The manipulation is simulated, as the next table describes.",
                dot_height(points["place"].n_unique() + 1),
            )
        yield DataTable("accruals_recovery", "Recovery of planted accruals", recovery, columns, notes)
    typical = rows.group_by("industry", "fiscal_year").len()["len"].median()
    yield from limits(
        "They are a proxy: fast growth or a poor fit also shows as discretion.",
        rows.height
        and f"The median regression has {shown(typical, ',.0f')} firms. The fewer there are, the more of a firm's own "
        "discretion it absorbs.",
        "A year's figures use all of its firms, so they are not known until the last has reported.",
    )


QUESTION = "How large are discretionary accruals, and would the Jones models find them if they were there?"
READS = ["discretionary_accruals", "accruals_recovery"]
PAGE = Page("accruals", "Accruals", 63, READS, blocks, QUESTION, {"accruals_recovery": blocks})
