"""Running one node: its body if it is out of date, then its checks and a summary of its tables."""

from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tapeline.fiscal_years import all_years
from tapeline.graph.checks import Check, checks_of
from tapeline.graph.node import Node, Step
from tapeline.graph.outcomes import recording
from tapeline.graph.stamps import Stamps, parts, store_stamp
from tapeline.project import Project
from tapeline.warehouse.schema import Table, registry
from tapeline.warehouse.store import Warehouse

if TYPE_CHECKING:
    from tapeline.warehouse.transaction import Transaction

SHOWN_ROWS = 5
SHOWN_CHARACTERS = 160

Rows = list[dict[str, str | None]]


@dataclass(frozen=True)
class Summary:
    rows: int
    rows_by_year: dict[int, int]
    preview: Rows


@dataclass(frozen=True)
class Outcome:
    recomputed: bool
    step: Step
    summaries: dict[str, Summary]
    offenders: dict[Check, Rows]
    """The first few rows that break each check."""


def run_node(node: Node, project: Project, years: list[int] | None, resources: Any) -> Outcome:
    years = years or list(all_years())
    values = {"years": years, "all_years": list(all_years())}
    hidden = frozenset(registry()).difference(node.reads, node.peeks, node.assets)
    step = Step(project.settings, Warehouse(project.home, values, hidden), years, resources)
    with ExitStack() as locks:
        # A second run waits here and then finds the work done, so an older result never overwrites a newer one.
        for part in parts(node, years):
            locks.enter_context(project.warehouse.turn(f"{node.name}-{part}", node.name))
        attempt = locks.enter_context(recording(project.home, node.name, parts(node, years)))
        stamps = Stamps.read(project)
        due = stamps.due(node)
        recomputed = not stamps.is_current(node, years, due)
        if recomputed:
            store_stamp(project.warehouse, node, years, None)
            node.body(step)
        with Warehouse(project.home, values).transaction() as transaction:
            summaries = {table.name: _summary(transaction, table, node.by_year) for table in node.writes}
            offenders = {check: _first_rows(transaction, check.offenders) for check in checks_of(node)}
        attempt.gaps = step.gaps
        for check, rows in offenders.items():
            (attempt.failures if check.blocking else attempt.warnings).extend(
                f"{check.description} First of those that fail: {row}" for row in rows[:1]
            )
        if recomputed and not step.gaps and not attempt.failures:
            store_stamp(project.warehouse, node, years, due)
    return Outcome(recomputed, step, summaries, offenders)


def _summary(transaction: Transaction, table: Table, by_year: bool) -> Summary:
    year = "fiscal_year" if by_year else "0"
    counts = dict(transaction.execute(f"SELECT {year} AS year, count(*) FROM {table.name} GROUP BY year"))
    return Summary(sum(counts.values()), counts, _first_rows(transaction, f"FROM {table.name}"))


def _first_rows(transaction: Transaction, select: str) -> Rows:
    shown = (
        f"SELECT left(COLUMNS(*)::VARCHAR, {SHOWN_CHARACTERS}) FROM (SELECT * FROM (\n{select}\n) LIMIT {SHOWN_ROWS})"
    )
    return transaction.read(shown).to_dicts()
