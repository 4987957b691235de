"""Asset checks. Each is a SELECT of the rows that break a rule."""

from dataclasses import dataclass
from functools import cache

from tapeline.graph.node import Node
from tapeline.warehouse.schema import Table
from tapeline.warehouse.sql_files import SqlFile, sql_files


@dataclass(frozen=True)
class Check:
    asset: str
    name: str
    description: str
    offenders: str
    blocking: bool = True


def checks_of(node: Node) -> list[Check]:
    """Those that the schema implies, and the SQL tests whose first ref() is one of the node's tables."""
    from_files = [
        Check(test.refs[0], test.name, test.description, test.select, test.options.get("severity") != "warn")
        for test in _sql_tests()
        if test.refs[0] in node.assets
    ]
    return [check for table in node.writes for check in _from_schema(table, node.by_year)] + from_files


@cache
def _sql_tests() -> list[SqlFile]:
    return sql_files("tests")


def _from_schema(table: Table, by_year: bool) -> list[Check]:
    key = ", ".join(f'"{name}"' for name in table.key)
    rows = f"{table.name} WHERE {'fiscal_year IN $years' if by_year else 'true'}"
    missing = " OR ".join(f'"{column.name}" IS NULL' for column in table.columns if not column.nullable) or "false"
    return [
        Check(
            table.name,
            "unique_key",
            f"No two rows have the same {', '.join(table.key)}.",
            f"SELECT {key} FROM {rows} GROUP BY ALL HAVING count(*) > 1",
        ),
        Check(
            table.name,
            "no_missing_values",
            "Only the columns that are declared nullable hold nulls.",
            f"SELECT {key} FROM {rows} AND ({missing})",
        ),
    ]
