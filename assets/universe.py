"""Which companies to study."""

from tapeline.graph.node import Step, asset
from tapeline.settings.root import Settings
from tapeline.warehouse.tables.edgar import EDGAR_UNIVERSE, ISSUER_TICKERS
from tapeline.warehouse.tables.market import MEMBERSHIP


def fetches(settings: Settings) -> bool:
    return settings.edgar.names_companies


def _companies(settings: Settings) -> object:
    keys = {"tickers", "ciks", "companies", "members", "all_filers"}
    return settings.edgar.model_dump(include=keys), settings.inputs.links


@asset(ISSUER_TICKERS, always=fetches, resources=["edgar"])
def issuer_tickers(step: Step) -> None:
    """A ticker that leaves EDGAR's list stays here, with the last day on which it was seen."""
    if not fetches(step.settings):
        return
    from tapeline.edgar import lists
    from tapeline.edgar.client import Unavailable

    try:
        with step.resources.edgar.client(step.settings) as client:
            listed = lists.company_tickers(client)
    except Unavailable as error:
        step.gaps.append(f"could not fetch EDGAR's list of tickers: {error}")
        return
    seen = """
        SELECT listed.*, coalesce(first_seen, $today) AS first_seen, $today AS last_seen
        FROM listed LEFT JOIN issuer_tickers USING (cik, ticker)"""
    with step.warehouse.transaction() as transaction:
        transaction.upsert(ISSUER_TICKERS, seen, listed=listed, today=lists.today())


@asset(MEMBERSHIP, uses=lambda settings: (settings.inputs.membership, settings.inputs.date_order))
def membership(step: Step) -> None:
    """Who was in the index on each day, so that a sample need not be chosen from today's survivors."""
    from tapeline.market.spells import read_membership

    inputs = step.settings.inputs
    step.warehouse.replace(MEMBERSHIP, read_membership(inputs.membership, inputs.date_order))


@asset(EDGAR_UNIVERSE, reads=["issuer_tickers", "membership"], uses=_companies)
def edgar_universe(step: Step) -> None:
    """A ticker leads to a CIK through [inputs] links, or else through EDGAR's list."""
    rows = EDGAR_UNIVERSE.frame()
    if fetches(step.settings):
        from tapeline.edgar.universe import refuse_unknown_tickers, resolve

        listed = step.warehouse.read("FROM issuer_tickers")
        rows = resolve(step.settings, listed, step.warehouse.read("FROM membership"))
        if len(listed):
            refuse_unknown_tickers(step.settings.edgar, rows)
        else:  # EDGAR's list could not be fetched, which the run reports
            rows = rows.drop_nulls("cik")
    step.warehouse.replace(EDGAR_UNIVERSE, rows)
