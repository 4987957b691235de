"""Each filing as an event in its security's prices, and the abnormal returns around it."""

from functools import partial

from tapeline.events.reasons import REASONS
from tapeline.graph.node import Step, asset
from tapeline.settings.root import Settings
from tapeline.warehouse.tables.cars import CAR_EXCLUSIONS, CARS
from tapeline.warehouse.tables.market import EVENTS

MARKET = ["returns", "market_returns", "factors", "trading_days"]


@asset(EVENTS, reads=["filings", "trading_days", "ticker_links"], by_year=True)
def events(step: Step) -> None:
    """Of an issuer's securities, a filing takes one with prices at the time; then its own ticker; then the link
    nearest in time. An issuer in the link file takes only the links that the file gives for the filing date.
    """
    import polars as pl

    from tapeline.market.calendar import with_trading_days
    from tapeline.market.linking import PICK_SECURITY
    from tapeline.market.symbols import stated_ticker

    filings = step.warehouse.read("FROM filings WHERE fiscal_year IN $years")
    placed = with_trading_days(filings, step.warehouse.read("FROM trading_days ORDER BY date")).with_columns(
        ticker=stated_ticker(pl.col("ticker")), is_time_known=pl.col("public_at").is_not_null()
    )
    step.warehouse.replace(EVENTS, PICK_SECURITY, "fiscal_year IN $years", placed=placed)


def _car_rules(settings: Settings) -> object:
    keys = {"model", "models", "windows", "estimation", "min_estimation_days", "anchor", "price_screen"}
    return settings.event_study.model_dump(include=keys)


@asset(CARS, CAR_EXCLUSIONS, reads=["events", *MARKET], uses=_car_rules, by_year=True)
def cars(step: Step) -> None:
    """Fits the model before each filing, and sums what it fails to predict over each window (MacKinlay 1997)."""
    import polars as pl

    from tapeline.events.cars import car_rows
    from tapeline.events.stored import with_panels

    rules = step.settings.event_study
    events = step.warehouse.read("FROM events WHERE fiscal_year IN $years ORDER BY accession")
    batches = with_panels(step.warehouse, events, rules)
    rows = pl.concat(step.map(partial(car_rows, rules), batches, "Abnormal returns", anywhere=True))
    reason = pl.col("reason").cast(pl.String)
    left_out = rows.drop_nulls("reason").with_columns(reason, explanation=reason.replace(REASONS))
    with step.warehouse.transaction() as transaction:
        transaction.replace(CARS, rows.filter(reason.is_null()), "fiscal_year IN $years")
        transaction.replace(CAR_EXCLUSIONS, left_out, "fiscal_year IN $years")
