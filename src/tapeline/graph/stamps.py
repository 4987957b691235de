"""What is out of date. A node's stamp is a hash of all that its result depends on, stored when it succeeds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from tapeline.fingerprint import code_version, fingerprint
from tapeline.graph.node import Node
from tapeline.graph.nodes import all_nodes
from tapeline.project import Project
from tapeline.warehouse.store import Warehouse

WHOLE = 0
"""Stands in for the fiscal year of a node that is not partitioned."""


def parts(node: Node, years: Iterable[int]) -> list[int]:
    return list(years) if node.by_year else [WHOLE]


@dataclass(frozen=True)
class Stamps:
    """The tables' revisions and the stored stamps, at one moment."""

    project: Project
    revisions: dict[str, int]
    stored: dict[tuple[str, int], str]

    @classmethod
    def read(cls, project: Project) -> Stamps:
        with project.warehouse.transaction() as transaction:
            revisions = transaction.execute("SELECT name, revision FROM meta.revisions")
            stored = transaction.execute("SELECT asset, fiscal_year, stamp FROM meta.stamps")
        return cls(project, dict(revisions), {(asset, year): stamp for asset, year, stamp in stored})

    def due(self, node: Node) -> str:
        """The stamp that the node would have if it ran now. Its first half covers what all fiscal years share."""
        revisions = {name: self.revisions.get(name) for name in node.reads}  # an asset that makes a file has none
        shared = [number for name, number in revisions.items() if name not in _yearly_tables()]
        common = fingerprint([code_version(), node.uses(self.project.settings), shared])
        return f"{common}:{fingerprint(revisions)}"

    def outdated_years(self, node: Node) -> set[int]:
        """The fiscal years in which the node last ran on other settings, code, or inputs that span the years."""
        common = self.due(node).partition(":")[0]
        return {year for (name, year), old in self.stored.items() if name == node.name and not old.startswith(common)}

    def is_current(self, node: Node, years: Iterable[int], due: str) -> bool:
        if node.always(self.project.settings) or (node.makes and not (self.project.home / node.makes).exists()):
            return False
        return all(self.stored.get((node.name, part)) == due for part in parts(node, years))


@cache
def _yearly_tables() -> frozenset[str]:
    return frozenset(name for node in all_nodes() if node.by_year for name in node.assets)


def store_stamp(warehouse: Warehouse, node: Node, years: Iterable[int], stamp: str | None) -> None:
    """Record a node's success, or with None forget it, so that a run killed midway is not taken for finished."""
    with warehouse.transaction() as transaction:
        values = {"asset": node.name, "parts": parts(node, years)}
        transaction.execute("DELETE FROM meta.stamps WHERE asset = $asset AND fiscal_year IN $parts", **values)
        if stamp:
            transaction.execute("INSERT INTO meta.stamps SELECT $asset, unnest($parts), $stamp", stamp=stamp, **values)


def out_of_date(project: Project, nodes: Sequence[Node], years: Sequence[int]) -> list[Node]:
    """The nodes that are stale or downstream of a stale one. Each looks again when its turn comes."""
    stamps = Stamps.read(project)
    changing: set[str] = set()
    stale = []
    for node in nodes:
        due = stamps.due(node)  # even when not needed yet: it finds a missing input file before any work is done
        if changing.intersection(node.reads) or not stamps.is_current(node, years, due):
            changing.update(node.assets)
            stale.append(node)
    return stale


def left_behind(project: Project, nodes: Sequence[Node], years: Sequence[int] = ()) -> str | None:
    """A warning, if the studies hold filings of fiscal years other than these whose rows are outdated."""
    held = project.warehouse.read("SELECT DISTINCT fiscal_year FROM filings")["fiscal_year"]
    if not (others := set(held) - set(years)):
        return None
    stamps = Stamps.read(project)
    behind = sorted(others & {year for node in nodes if node.by_year for year in stamps.outdated_years(node)})
    if not behind:
        return None
    span = sorted([*behind, *years])
    return (
        f"the studies span all years, and the rows of {', '.join(map(str, behind))} date from before the settings or "
        f"inputs changed; run --years {span[0]}-{span[-1]} to bring them up to date"
    )
