"""Discretionary accruals, validated on planted ones."""

from tapeline.graph.node import Step, asset
from tapeline.warehouse.tables.accruals import ACCRUALS, RECOVERY


@asset(
    ACCRUALS,
    uses=lambda settings: (settings.accruals.files, settings.accruals.least_firms, settings.accruals.winsorize),
)
def discretionary_accruals(step: Step) -> None:
    """The accruals that revenue and fixed assets do not explain, within each industry and year."""
    import polars as pl

    settings, rows = step.settings.accruals, ACCRUALS.frame()
    if settings.files:
        from tapeline.accruals.fundamentals import read_fundamentals, scaled_panel
        from tapeline.accruals.models import MODELS, Panel, discretionary

        panel = scaled_panel(read_fundamentals(settings.files), settings.least_firms)
        usable, left_out = panel.filter(pl.col("reason").is_null()), panel.drop_nulls("reason")
        if len(usable):
            usable = usable.hstack(
                pl.DataFrame(discretionary(Panel.of(usable), settings.winsorize), MODELS, orient="row")
            )
        rows = pl.concat([rows, usable, left_out], how="diagonal_relaxed")
    step.warehouse.replace(ACCRUALS, rows)


@asset(RECOVERY, reads=[ACCRUALS.name], uses=lambda settings: settings.accruals)
def accruals_recovery(step: Step) -> None:
    """Plants known accruals in random firm-years of the same panel, and fits both models again."""
    from tapeline.accruals.models import Panel
    from tapeline.accruals.recovery import recovery_rows

    usable = step.warehouse.read("FROM discretionary_accruals WHERE reason IS NULL ORDER BY firm, fiscal_year")
    rows = recovery_rows(Panel.of(usable), step.settings.accruals) if len(usable) else ()
    step.warehouse.replace(RECOVERY, RECOVERY.frame(rows))
