"""The sensors that take in new filings, from EDGAR and from the user's folders."""

from collections.abc import Collection

import dagster as dg

from tapeline.fingerprint import fingerprint
from tapeline.graph.node import Node
from tapeline.graph.nodes import all_nodes, upstream_of
from tapeline.graph.stamps import Stamps
from tapeline.llm.orders import DIRECT_TAG
from tapeline.project import Project
from tapeline.resources.edgar import TASK_TAG, EdgarResource
from tapeline.sensors.attempts import Attempts
from tapeline.sensors.nightly import status, years_in_use
from tapeline.settings.root import Settings

NEW_ACCESSIONS, NEW_FILES, PREPARE = "new_accessions", "new_files", "prepare"
FILE_READERS = ("documents", "filing_index")
# What the sensors' runs stand on, in a home that has not been run yet or whose settings have changed.
PREPARED = ("edgar_universe", "trading_days")
PER_FILING_RESULTS = ("events", "amendments", "labels")
SCORES = "live_scores"
NIGHTLY_ONLY = ("market_downloads",)
# Label with direct calls: a batch can take a day.
DIRECT = {DIRECT_TAG: "true"}
# Dagster ends a tick after 60 s. The indexes have their own share, so that a slow feed cannot hold up a catch-up.
FEED_SECONDS, INDEX_SECONDS = 20, 15

# The fiscal years that pending filings can belong to: a report's period may lie in the last one, and a retailer's year
# can run into March. One that proves to lie elsewhere stays pending, and the next run has its year from the catalog.
_PENDING = """
    SELECT
        min(coalesce(c.fiscal_year, year(n.filing_date - to_months(if(n.form_family = '8-K', 3, 12))))),
        max(coalesce(c.fiscal_year, year(n.filing_date) + 1))
    FROM edgar_notices AS n
    LEFT JOIN filing_catalog AS c USING (accession)
    ANTI JOIN filings USING (accession)
    ANTI JOIN rejects USING (accession)
    WHERE {in_sample} HAVING count(*) > 0"""


def per_filing_nodes(sources: Collection[str], settings: Settings) -> list[Node]:
    """What lies between `sources` and a labelled, scored filing. Prices, models and studies stay as they are."""
    results = [*PER_FILING_RESULTS, "filing_embeddings"] if settings.triage.embedding_model else PER_FILING_RESULTS
    needed = {node.name for node in upstream_of(results, settings)} - set(NIGHTLY_ONLY)
    changing, chosen = set[str](), []
    for node in all_nodes(settings):
        if node.name in sources or SCORES in node.assets or (node.name in needed and changing.intersection(node.reads)):
            changing.update(node.assets)
            chosen.append(node)
    return chosen


def definitions(project: Project) -> dg.Definitions:
    edgar = project.settings.edgar
    new_accessions = dg.define_asset_job(
        NEW_ACCESSIONS,
        _selection(per_filing_nodes(["edgar_listings"], project.settings)),
        description="Fetch, read, label and score the filings that the sensor noticed.",
        run_tags=DIRECT | {TASK_TAG: "notices"},
    )
    new_files = dg.define_asset_job(
        NEW_FILES,
        _selection(per_filing_nodes(FILE_READERS, project.settings)),
        description="Read, label and score the new files under [inputs] filings.",
        run_tags=DIRECT,
    )
    prepare = dg.define_asset_job(
        PREPARE, _selection(upstream_of(PREPARED)), description="Find the companies to watch, and the trading days."
    )

    @dg.sensor(
        jobs=[new_accessions, prepare],
        minimum_interval_seconds=edgar.poll_seconds,
        default_status=dg.DefaultSensorStatus(status(edgar.names_companies)),
    )
    def edgar_sensor(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Reads EDGAR's current feed, and the daily indexes of any days that were missed."""
        return watch_edgar(project, context)

    @dg.sensor(
        jobs=[new_files, prepare],
        minimum_interval_seconds=edgar.poll_seconds,
        default_status=dg.DefaultSensorStatus(status(edgar.watch_files)),
    )
    def folder_sensor(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Looks for new and changed files under [inputs] filings and filing_index."""
        return watch_files(project, context)

    return dg.Definitions(jobs=[new_accessions, new_files, prepare], sensors=[edgar_sensor, folder_sensor])


def watch_edgar(project: Project, context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
    """What is pending is read from the warehouse and not from a cursor, so nothing is lost with a tick or a run."""
    from tapeline.edgar.universe import in_sample, sample_values
    from tapeline.edgar.watch import read_daily_indexes, read_feed

    settings, warehouse = project.settings, project.warehouse
    if not settings.edgar.names_companies:
        return dg.SkipReason("No companies are named under [edgar].")
    stamps = Stamps.read(project)
    due, is_prepared = _state(stamps, PREPARED)
    if not is_prepared or not stamps.revisions["issuer_tickers"]:
        return Attempts(project, context.instance, PREPARE).request(due)

    faults = []
    for read, seconds in ((read_feed, FEED_SECONDS), (read_daily_indexes, INDEX_SECONDS)):
        with EdgarResource().client(settings, seconds) as client:
            faults += read(client, warehouse)
    for fault in faults:
        context.log.warning(fault)
    if client.limiter.pause_left():  # a run could only use up an attempt
        return dg.SkipReason("; ".join(faults) or "The SEC blocked a request.")

    with warehouse.transaction() as transaction:
        spans = transaction.execute(_PENDING.format(in_sample=in_sample("n")), **sample_values(settings.edgar))
        [(notices,)] = transaction.execute("SELECT count(*) FROM edgar_notices")
    attempts = Attempts(project, context.instance, NEW_ACCESSIONS)
    if years := [*(year for span in spans for year in span), *attempts.failed_years()]:
        return attempts.request(f"notice-{notices}", years)
    return dg.SkipReason("; ".join(faults) or "No new filings.")


def watch_files(project: Project, context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
    stamps = Stamps.read(project)
    due, is_prepared = _state(stamps, PREPARED)
    if not is_prepared:
        return Attempts(project, context.instance, PREPARE).request(due)
    due, is_read = _state(stamps, FILE_READERS)
    attempts = Attempts(project, context.instance, NEW_FILES)
    if is_read and not attempts.failed_years():
        return dg.SkipReason("No new files.")
    return attempts.request(due, years_in_use(project))


def _state(stamps: Stamps, names: Collection[str]) -> tuple[str, bool]:
    """A name for what these assets would be made from now, and whether they were."""
    due = [(node, stamps.due(node)) for node in all_nodes() if node.name in names]
    return fingerprint([stamp for _, stamp in due]), all(stamps.is_current(node, [], stamp) for node, stamp in due)


def _selection(nodes: Collection[Node]) -> dg.AssetSelection:
    return dg.AssetSelection.assets(*(name for node in nodes for name in node.assets))
