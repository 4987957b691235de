"""The whole graph: the Python assets and the SQL models, in an order in which they can run."""

from collections.abc import Collection
from functools import cache
from graphlib import TopologicalSorter

from tapeline.discovery import declared
from tapeline.errors import TapelineError, did_you_mean
from tapeline.graph.node import Node
from tapeline.warehouse.schema import registry
from tapeline.warehouse.sql_files import SqlFile, sql_files


@cache
def all_nodes() -> tuple[Node, ...]:
    models = [_sql_model(model) for model in sql_files("staging", "marts")]
    nodes = {node.name: node for node in [*declared("tapeline.assets", Node), *models]}
    maker = {name: node.name for node in nodes.values() for name in node.assets}
    parents = {node.name: [maker[name] for name in node.reads if name in maker] for node in nodes.values()}
    return tuple(nodes[name] for name in TopologicalSorter(parents).static_order())


def upstream_of(targets: Collection[str]) -> list[Node]:
    """The nodes that make these assets, and all that they stand on."""
    known = [name for node in all_nodes() for name in node.assets]
    for name in set(targets) - set(known):
        raise TapelineError(f"no asset '{name}'; {did_you_mean(name, known)}")
    wanted, chosen = set(targets), []
    for node in reversed(all_nodes()):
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
