"""Which assets are out of date, and how their last attempts ended."""

from dataclasses import replace
from itertools import groupby
from pathlib import Path

from tapeline.errors import TapelineError
from tapeline.fiscal_years import all_years
from tapeline.graph.nodes import all_nodes
from tapeline.graph.outcomes import Attempt, attempts, is_held
from tapeline.graph.stamps import WHOLE, Stamps
from tapeline.project import Project
from tapeline.status.snapshot import Snapshot
from tapeline.status.summary import Status, some
from tapeline.warehouse.store import Warehouse

QUERIES = {
    "revisions": "SELECT name, revision FROM meta.revisions",
    "stamps": "SELECT asset, fiscal_year, stamp FROM meta.stamps",
    "years": "SELECT DISTINCT fiscal_year FROM filing_catalog ORDER BY ALL",
}


def survey(status: Status, warehouse: Warehouse, project: Project | None, snapshot: Snapshot) -> None:
    for attempt in attempts(warehouse.home):
        _report(status, warehouse, attempt)
    if project is None or snapshot.as_of == "never":
        return
    try:
        stale, years = _out_of_date(project, snapshot)
    except TapelineError as error:
        if not any(str(error) in entry["message"] for entry in status.failed):
            status.fail("settings", f"The next run would stop: {error}")
        status.suggest("run", "once that is put right")
        return
    if stale:
        message = f"Assets that are out of date, or downstream of one that is: {len(stale):,} ({some(stale)})."
        status.wait("assets", message, assets=stale)
        spends = ", and may spend what is left of the budget" if project.settings.labelling.budget_usd else ""
        status.suggest("run", f"brings them up to date{spends}")
    if years:
        status.wait("years", f"Fiscal years that are out of date or were never run: {_spans(years)}.", years=years)


def _report(status: Status, warehouse: Warehouse, attempt: Attempt) -> None:
    first, last = attempt.parts
    is_all = first == WHOLE or (first, last) == (all_years()[0], all_years()[-1])
    name = attempt.node if is_all else f"{attempt.node} ({_spans(list(range(first, last + 1)))})"
    facts = {"asset": attempt.node, "started_at": attempt.started_at}
    if not attempt.has_ended:
        if is_held(Path(warehouse.lock(f"{attempt.node}-{first}").lock_file)):
            status.is_running = True
            status.wait("running", f"{name} has been running since {attempt.started_at}.", **facts)
        elif attempt in attempts(warehouse.home, attempt.node):  # else it ended while this was looking
            status.fail("killed", f"{name} was stopped or killed after it started at {attempt.started_at}.", **facts)
            status.suggest("run", "carries on where that stopped")
    for failure in attempt.failures:
        status.fail("asset", f"{name}: {failure}", **facts)
        status.suggest("run", "once that is put right")
    for gap in attempt.gaps:
        status.wait("incomplete", f"The last run of {name} left work: {gap}", **facts)
    for warning in attempt.warnings:
        status.warn("check", f"{name}: {warning}", **facts)


def _out_of_date(project: Project, snapshot: Snapshot) -> tuple[list[str], list[int]]:
    """The assets that a run would look at again, and the fiscal years with filings in which one is itself stale."""
    stored = {(asset, year): stamp for asset, year, stamp in snapshot.rows["stamps"]}
    stamps = Stamps(project, dict(snapshot.rows["revisions"]), stored)
    years = [year for (year,) in snapshot.rows["years"]]
    stale: dict[str, None] = {}
    behind: set[int] = set()
    for node in all_nodes(project.settings):
        # An asset that asks the outside world runs every time, and would never count as up to date.
        node, due = replace(node, always=lambda _: False), stamps.due(node)
        if stale.keys() & node.reads or not stamps.is_current(node, years or _ever_run(stamps), due):
            stale |= dict.fromkeys(node.assets)
        behind.update(year for year in years if node.by_year and not stamps.is_current(node, [year], due))
    return list(stale), sorted(behind)


def _ever_run(stamps: Stamps) -> list[int]:
    return sorted({year for _, year in stamps.stored} - {WHOLE}) or list(all_years())


def _spans(years: list[int]) -> str:
    runs = ([year for _, year in run] for _, run in groupby(enumerate(years), lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
