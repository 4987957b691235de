"""Which tables a query reads, by DuckDB's own parser."""

import json
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import duckdb


@lru_cache(maxsize=1000)
def tables_in(select: str) -> frozenset[str]:
    """In lower case, without its own WITH clauses. Text that is no SELECT gives none; running it names any fault."""
    [(tree,)] = _parser().cursor().execute("SELECT json_serialize_sql(?)", [select]).fetchall()
    return frozenset(_tables(json.loads(tree), frozenset()))


@cache
def _parser() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": 1})


def _tables(part: Any, defined: frozenset[str]) -> Iterator[str]:
    if isinstance(part, list):
        for child in part:
            yield from _tables(child, defined)
    elif isinstance(part, dict):
        if part.get("type") == "BASE_TABLE" and (name := part["table_name"].lower()) not in defined:
            yield name
        # A clause sees those before it, so `WITH labels AS (FROM labels)` reads the table.
        for clause in part.get("cte_map", {}).get("map", []):
            yield from _tables(clause["value"], defined)
            defined |= {clause["key"].lower()}
        yield from _tables([child for key, child in part.items() if key != "cte_map"], defined)
