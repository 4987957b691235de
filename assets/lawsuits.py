"""Whether the tone of non-GAAP sentences predicts how a securities class action ends."""

from functools import partial

from tapeline.graph.node import Step, asset
from tapeline.warehouse.tables.lawsuits import LAWSUIT_FILINGS, LAWSUIT_LADDER, LAWSUIT_SECTORS, LAWSUITS

# Starting a worker costs about as much as the ladder does on this many filings.
FILINGS_WORTH_A_POOL = 500


@asset(
    LAWSUITS,
    LAWSUIT_FILINGS,
    LAWSUIT_SECTORS,
    reads=["filings", "non_gaap_tone"],
    uses=lambda settings: (settings.lawsuits, settings.inputs.date_order),
)
def matched_lawsuits(step: Step) -> None:
    """Finds each case's issuer by CIK or name, and the 10-Ks and 10-Qs that it filed inside the class period."""
    from tapeline.lawsuits.cases import by_sector, place_cases, read_cases
    from tapeline.market.directory import ISSUER_NAMES, Directory

    settings = step.settings.lawsuits
    cases = read_cases(settings.files, step.settings.inputs.date_order)
    with step.warehouse.transaction() as transaction:
        names = transaction.execute(ISSUER_NAMES)
        filings = transaction.read("""
            SELECT accession, cik, filing_date FROM filings
            WHERE accession IN (SELECT accession FROM non_gaap_tone WHERE tone_change IS NOT NULL)""")
    cases, inside = place_cases(cases, Directory(names), filings, settings)
    with step.warehouse.transaction() as transaction:
        transaction.replace(LAWSUITS, cases)
        transaction.replace(LAWSUIT_FILINGS, inside)
        transaction.replace(LAWSUIT_SECTORS, by_sector(cases))


@asset(
    LAWSUIT_LADDER,
    reads=["lawsuits", "lawsuit_filings", "non_gaap_tone"],
    uses=lambda settings: (settings.lawsuits.least_training, settings.lawsuits.trees),
)
def lawsuit_ladder(step: Step) -> None:
    """The paper's experiments four times: as published, without identifiers, grouped by issuer, and forward in time."""
    from tapeline.lawsuits.ladder import ladder_rows, study_rows

    cases = step.warehouse.read("FROM lawsuits JOIN lawsuit_filings USING (case_id)")
    found = []
    if len(cases):
        rows = study_rows(cases, step.warehouse.read("FROM non_gaap_tone SEMI JOIN lawsuit_filings USING (accession)"))
        worth_a_pool = 2 if len(rows) >= FILINGS_WORTH_A_POOL else 100
        mapper = partial(step.map, label="Lawsuits", worth_a_pool=worth_a_pool, anywhere=True)
        found = list(ladder_rows(rows, step.settings.lawsuits, mapper))
    step.warehouse.replace(LAWSUIT_LADDER, LAWSUIT_LADDER.frame(found))
