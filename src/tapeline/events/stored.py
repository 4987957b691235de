"""The event study's inputs, read from the warehouse."""

import polars as pl

from tapeline.errors import TapelineError
from tapeline.events.models import MODELS
from tapeline.events.panel import Panel, build_panel
from tapeline.settings.event_study import EventStudy
from tapeline.warehouse.store import Warehouse


def stored_panel(warehouse: Warehouse, securities: pl.Series, rules: EventStudy) -> Panel:
    """The returns of `securities`, with the market and the factors."""
    with warehouse.transaction() as transaction:
        returns = transaction.read(
            """SELECT security, date, ret, volume, dollar_volume, is_delisting
               FROM returns SEMI JOIN wanted USING (security)""",
            wanted=securities.unique().to_frame("security"),
        )
        days = transaction.read("SELECT date FROM trading_days")["date"]
        market = transaction.read("SELECT date, ret AS market FROM market_returns")
        factors = transaction.read("FROM factors")
    panel = build_panel(returns, days, [market, factors])
    for model in (rules.model, *(rules.models or ())) if returns.height else ():
        if lacking := MODELS[model].lacks(panel):
            raise TapelineError(f"[event_study] {model} needs {', '.join(lacking)}; add the file to [inputs] factors")
    return panel
