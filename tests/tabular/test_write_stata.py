import math
from datetime import UTC, date, datetime

import pandas as pd
import polars as pl

from tapeline.tabular.write import write_stata

ROWS = pl.DataFrame(
    {
        "text": ["=1+1 Société", None, "long " * 1000],
        "x": [0.1 + 0.2, None, math.inf],
        "cik": [9_999_999_999, None, 1],
        "is_so": [True, None, False],
        "day": [date(1994, 1, 3), None, date(2024, 2, 29)],
        "at": [datetime(2024, 3, 1, 21, 30, tzinfo=UTC), None, None],
        "tags": [["a", "b"], None, []],
        "nothing": pl.Series([None] * 3, dtype=pl.String),
    }
)


def test_every_type_comes_back_and_the_bytes_repeat(tmp_path):
    for name in ("a.dta", "b.dta"):
        write_stata(ROWS, tmp_path / name, "A title " * 20, {"x": "A description " * 20})
    assert (tmp_path / "a.dta").read_bytes() == (tmp_path / "b.dta").read_bytes()
    day, at = pd.Timestamp("1994-01-03"), pd.Timestamp("2024-03-01 21:30")
    assert pl.from_pandas(pd.read_stata(tmp_path / "a.dta")).rows() == [
        ("=1+1 Société", 0.1 + 0.2, 9_999_999_999, 1, day, at, '["a","b"]', ""),
        ("", None, None, None, None, None, "", ""),
        ("long " * 1000, None, 1, 0, pd.Timestamp("2024-02-29"), None, "[]", ""),
    ]
