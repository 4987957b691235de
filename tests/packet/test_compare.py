import math

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tapeline.packet.compare import TOLERANCE, Difference, compare_homes, mismatch
from tapeline.warehouse.schema import Column, Table
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.filings import REJECTS

TABLE = Table("t", "", ("id",), (Column("id", "VARCHAR", ""), Column("x", "DOUBLE", ""), Column("n", "INTEGER", "")))
CONNECTION = duckdb.connect()


def compared(left, right, **options):
    CONNECTION.register("a", TABLE.frame(left).to_arrow())
    CONNECTION.register("b", TABLE.frame(right).to_arrow())
    return mismatch(lambda sql: CONNECTION.execute(sql).fetchall(), TABLE, "a", "b", **options)


def test_a_difference_is_named_by_key_column_and_both_values():
    found = compared([("a", 1.0, 1), ("b", 2.0, 2), (None, 0.0, 0)], [("a", 1.5, 1), ("c", 2.0, 2), (None, 0.0, 0)])
    assert found.lines() == [
        "t [id='a'] x: 1.0 in the first, 1.5 in the second",
        "t [id='b']: the row is only in the first",
        "t [id='c']: the row is only in the second",
    ]


def test_rows_past_the_limit_are_counted():
    found = compared([(str(n), 0.0, n) for n in range(9)], [(str(n), 0.0, -1) for n in range(9)], shown=2)
    assert found.lines()[2:] == ["t: 7 more rows differ"]


@pytest.mark.parametrize("other", [None, math.inf, math.nan, 1.00001, -1.0])
def test_the_tolerance_hides_no_real_difference(other):
    assert compared([("a", 1.0, 1)], [("a", other, 1)], tolerance=TOLERANCE)


@given(st.floats(-1e12, 1e12))
def test_a_last_digit_counts_only_without_a_tolerance(x):
    pair = [("a", x, 1)], [("a", math.nextafter(x, math.inf), 1)]
    assert compared(*pair)
    assert not compared(*pair, tolerance=TOLERANCE)


def test_two_homes_are_compared_without_their_own_places(tmp_path):
    homes = tmp_path / "one", tmp_path / "it's another"
    for home in homes:
        Warehouse(home).replace(REJECTS, REJECTS.frame([(f"{home}/a.txt", None, "empty")]))
    assert compare_homes(*homes) == []
    Warehouse(homes[1]).replace(REJECTS, REJECTS.frame([(f"{homes[1]}/a.txt", None, "too long")]))
    [found] = compare_homes(*homes)
    assert found.differences == [Difference({"source": "a.txt"}, "reason", "empty", "too long")]
