"""Discretionary accruals, and their validation on planted ones."""

from tapeline.warehouse.schema import Column, Table

_SCALED = {
    "total_accruals": "Income less operating cash flow, over lagged assets.",
    "inverse_assets": "One over lagged assets.",
    "revenue_change": "The year's change in revenue, over lagged assets.",
    "receivables_change": "The year's change in receivables, over lagged assets.",
    "ppe": "Gross property, plant and equipment, over lagged assets.",
    "jones": "Discretionary accruals by the Jones model, over lagged assets.",
    "modified_jones": "Discretionary accruals by the modified Jones model, over lagged assets.",
}

ACCRUALS = Table(
    "discretionary_accruals",
    "Each firm-year of the files under [accruals]: its inputs before winsorizing, and its discretionary accruals.",
    key=("firm", "fiscal_year"),
    columns=(
        Column("firm", "VARCHAR", "The file's identifier, in capitals and without leading zeros."),
        Column("fiscal_year", "INTEGER", "The fiscal year."),
        Column("industry", "VARCHAR", "The file's industry, or else the first two digits of the SIC code.", True),
        *(Column(name, "DOUBLE", description, nullable=True) for name, description in _SCALED.items()),
        Column("reason", "VARCHAR", "Why it has no discretionary accruals.", nullable=True),
    ),
)

RECOVERY = Table(
    "accruals_recovery",
    "What each model finds of accruals planted in random firm-years, as means over the draws.",
    key=("channel", "model"),
    columns=(
        Column("channel", "VARCHAR", "What is manipulated: expenses, revenue, or nothing, which is the placebo."),
        Column("model", "VARCHAR", "jones or modified_jones."),
        Column("firm_years", "INTEGER", "The size of the panel."),
        Column("planted_size", "DOUBLE", "The accrual planted, over lagged assets."),
        Column("recovered_share", "DOUBLE", "The gap that it opens to the other firm-years, over its size.", True),
        Column("correlation", "DOUBLE", "Between the measure and having been planted.", nullable=True),
        Column("rejection_rate", "DOUBLE", "How often that gap is significant at 5%, clustered by firm."),
    ),
)
