"""Each filing's abnormal returns, and why a filing has none."""

from tapeline.warehouse.schema import Column, Table
from tapeline.warehouse.tables.filings import ACCESSION, FISCAL_YEAR
from tapeline.warehouse.tables.market import SECURITY

WINDOW = (
    Column("window_start", "INTEGER", "The window's first trading day, counted from day 0."),
    Column("window_end", "INTEGER", "Its last trading day."),
)
_KEY = (ACCESSION, Column("model", "VARCHAR", "The model of the normal return, such as market."), *WINDOW)

CARS = Table(
    "cars",
    "The cumulative abnormal return of each filing, by model and window.",
    key=tuple(column.name for column in _KEY),
    columns=(
        *_KEY,
        FISCAL_YEAR,
        SECURITY,
        Column("day0", "DATE", "Day 0, by [event_study] anchor."),
        Column("car", "DOUBLE", "The sum of the daily abnormal returns, as a fraction."),
        Column("car_se", "DOUBLE", "Its standard error with no news, including the error in the model's coefficients."),
        Column("alpha", "DOUBLE", "The model's constant.", nullable=True),
        Column("beta", "DOUBLE", "Its loading on the market.", nullable=True),
        Column("residual_sd", "DOUBLE", "The standard deviation of its daily residuals."),
        Column("estimation_days", "INTEGER", "The days that it was fitted on."),
        Column("window_days", "INTEGER", "The days summed: fewer than the window has if a delisting ends it."),
    ),
)

CAR_EXCLUSIONS = Table(
    "car_exclusions",
    "Each filing, model and window that has no row in cars, and why.",
    key=CARS.key,
    columns=(
        *_KEY,
        FISCAL_YEAR,
        Column("reason", "VARCHAR", "The first rule that it breaks, such as no_prices or halted."),
        Column("explanation", "VARCHAR", "The reason in words."),
    ),
)
