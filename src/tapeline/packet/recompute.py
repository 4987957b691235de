"""Running the graph's assets on a packet, each from the packet's own upstream tables.

So a difference shows at the table that has it, and a last digit cannot grow as it goes down the graph.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from types import SimpleNamespace

from tapeline.compute import parallel_map
from tapeline.fiscal_years import all_years
from tapeline.graph.checks import checks_of
from tapeline.graph.node import Node, Step
from tapeline.graph.nodes import all_nodes
from tapeline.llm.orders import Orders
from tapeline.packet.compare import Mismatch, mismatch, without_place
from tapeline.packet.contents import LICENSED, WORKING_TABLES, kept_back
from tapeline.packet.scratch import Scratch
from tapeline.packet.tables import load_table, shipped_rows
from tapeline.progress import track
from tapeline.settings.root import Settings
from tapeline.warehouse.lineage import tables_in
from tapeline.warehouse.schema import Table
from tapeline.warehouse.store import Warehouse

FROM_FILINGS = "read from the filings themselves, which `filings` names by accession and SHA-256"
RECORDS = "records of what happened"
FROM_MODELS = "made by models whose weights are not in the packet"

RESOURCES = SimpleNamespace(
    compute=SimpleNamespace(map=parallel_map),
    annotators=SimpleNamespace(orders=lambda *_: Orders()),
    warehouse=SimpleNamespace(run_tags={}),
)

# The ladder's figures come from the rungs alone. Membership decides only what is said of rung 4.
CAN_DO_WITHOUT = {("leakage_ladder", "membership"): ("is_tested", "note")}


def always_given(settings: Settings) -> dict[str, str]:
    """The nodes that no packet can run, each with the reason."""
    given = dict.fromkeys(["extracted_text", "amendments", "cyber_benchmarks", "issuer_tickers"], FROM_FILINGS)
    given |= {"student_scores": FROM_MODELS, "live_scores": RECORDS, "llm_prompts": RECORDS}
    given |= {"triage_model": "the model for later filings, from which no result comes"}
    given |= {"trading_days": "the exchange's calendar as it stood at the export"}
    given |= {"filing_embeddings": FROM_MODELS} if settings.triage.embedding_model else {}
    return given | ({"volatility_bands": FROM_MODELS} if settings.triage.chronos_model else {})


@dataclass
class Findings:
    recomputed: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Each table that was computed again, with the columns that were not compared."""
    given: dict[str, str] = field(default_factory=dict)
    """Each table that was not, with the reason."""
    mismatches: list[Mismatch] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


class Recomputation:
    def __init__(self, scratch: Scratch, withheld: Collection[str], tolerance: float, findings: Findings) -> None:
        self.scratch, self.tolerance, self.findings = scratch, tolerance, findings
        self.kept_back = kept_back(withheld)
        self.lacking: dict[str, set[str]] = {}
        """The tables that are not whole in the scratch home, each with the inputs that would make it so."""
        for kind in withheld:
            for name in LICENSED[kind]:
                self.lacking.setdefault(name, set()).add(kind)
        years = list(all_years())
        self.warehouse = Warehouse(scratch.warehouse.home, {"years": years, "all_years": years})

    def run(self) -> None:
        given = always_given(self.scratch.settings)
        nodes = [node for node in all_nodes() if {table.name for table in node.writes} - WORKING_TABLES]
        for node in nodes:
            self._check(node)
        for node in track(nodes, "Computing the tables again", len(nodes)):
            needs = self._needs(node)
            if node.name in given or "filing_sources" in node.reads:
                reason = given.get(node.name, FROM_FILINGS)
            elif needs:
                reason = f"in need of the input files: {', '.join(sorted(needs))}"
                for name in self.lacking.keys() & node.assets:
                    self.lacking[name] = needs
            else:
                self._recompute(node)
                continue
            self.findings.given |= dict.fromkeys(node.assets, reason)

    def _needs(self, node: Node) -> set[str]:
        read = (name for name in (*node.reads, *node.peeks) if (node.name, name) not in CAN_DO_WITHOUT)
        upstream = {kind for name in read for kind in self.lacking.get(name, ())}
        return upstream | self.scratch.lacks(node.uses(self.scratch.settings))

    def _check(self, node: Node) -> None:
        """The checks that stop a run must hold of the shipped tables too, whether or not they can be recomputed."""
        for check in checks_of(node):
            if not (WORKING_TABLES | self.lacking.keys()) & tables_in(check.offenders) and (
                check.blocking or check.asset == "study_events"
            ):
                with self.warehouse.transaction() as transaction:
                    offenders = transaction.read(f"FROM (\n{check.offenders}\n) LIMIT 1").to_dicts()
                for row in offenders:
                    self.findings.faults.append(f"{check.asset} {row!r} breaks the rule: {check.description}")

    def _recompute(self, node: Node) -> None:
        results = [table for table in node.writes if not table.is_history]
        with self.warehouse.transaction() as transaction:
            # The catalogue holds every year, and a study may have been run for some.
            years = [year for (year,) in transaction.execute("SELECT DISTINCT fiscal_year FROM filings ORDER BY 1")]
            for table in results:
                transaction.execute(f"DELETE FROM {table.name}")
        years = years if node.name == "filings" else list(all_years())
        warehouse = Warehouse(self.warehouse.home, {**self.warehouse.values, "years": years})
        step = Step(self.scratch.settings, warehouse, years, RESOURCES)
        try:
            node.body(step)
        except Exception as error:  # a changed table can break any assumption, and the other assets still count
            self.findings.faults.append(f"{node.name} cannot be computed from the packet: {error!r:.300}")
            for table in node.writes:
                load_table(self.warehouse, table)
            return
        unchecked = [c for name in self.lacking for c in CAN_DO_WITHOUT.get((node.name, name), ())]
        for table in node.writes:
            self.lacking.pop(table.name, None)
            if table.name not in self.kept_back:
                self.compare(table, tuple(unchecked))
                load_table(self.warehouse, table)
            elif blank := self.kept_back[table.name]:
                self.compare(table, blank)

    def compare(self, table: Table, unchecked: tuple[str, ...] = ()) -> None:
        """A record keeps its rows while its asset runs, so for a record this finds only those that are missing."""
        with self.warehouse.transaction() as transaction:
            shipped = shipped_rows(self.warehouse.home, table)
            ours = without_place(table, table.name, self.warehouse.home)
            found = mismatch(transaction.execute, table, shipped, ours, tolerance=self.tolerance, ignored=unchecked)
        self.findings.mismatches += filter(None, [found])
        if not table.is_history:
            self.findings.recomputed[table.name] = unchecked
