"""The whole graph: the Python assets and the SQL models, in an order in which they can run."""

from collections.abc import Collection
from functools import cache
from graphlib import TopologicalSorter

from tapeline.discovery import declared, modules
from tapeline.errors import TapelineError, did_you_mean
from tapeline.graph.node import Node
from tapeline.settings.root import Settings
from tapeline.warehouse.schema import registry
from tapeline.warehouse.sql_files import SqlFile, sql_files


@cache
def _fixed_nodes() -> list[Node]:
    return [*declared("tapeline.assets", Node), *map(_sql_model, sql_files("staging", "marts"))]


def all_nodes(settings: Settings | None = None) -> tuple[Node, ...]:
    """With `settings`, a module of assets that has `nodes(settings)` adds nodes, or replaces its own by name."""
    nodes = {node.name: node for node in _fixed_nodes()}
    for module in modules("tapeline.assets"):
        if settings and hasattr(module, "nodes"):
            nodes |= {node.name: node for node in module.nodes(settings)}
    maker = {name: node.name for node in nodes.values() for name in node.assets}
    parents = {node.name: [maker[name] for name in node.reads if name in maker] for node in nodes.values()}
    return tuple(nodes[name] for name in TopologicalSorter(parents).static_order())


def upstream_of(targets: Collection[str], settings: Settings | None = None) -> list[Node]:
    """The nodes that make these assets, and all that they stand on."""
    known = [name for node in all_nodes(settings) for name in node.assets]
    for name in set(targets) - set(known):
        raise TapelineError(f"no asset '{name}'; {did_you_mean(name, known)}")
    wanted, chosen = set(targets), []
    for node in reversed(all_nodes(settings)):
        if wanted.intersection(node.assets):
            wanted.update(node.reads)
            chosen.append(node)
    return chosen[::-1]


def _sql_model(model: SqlFile) -> Node:
    table = registry()[model.name]
    by_year = "$years" in model.select
    scope = "fiscal_year IN $years" if by_year else "true"
    return Node(
        name=model.name,
        description=f"{model.description}\n\n```sql\n{model.select}\n```",
        group=model.options["group"],
        body=lambda step: step.warehouse.replace(table, model.select, scope),
        writes=(table,),
        reads=model.refs,
        by_year=by_year,
        kinds=("sql", "duckdb"),
    )
