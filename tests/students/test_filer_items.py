from datetime import date

import polars as pl
import pytest

from tapeline.validation.filer_items import filer_class

LATER = date(2015, 3, 2)


@pytest.mark.parametrize(
    ("items", "filed", "expected"),
    [
        ("2.02,9.01", LATER, "earnings"),
        ("5.02, 5.07", LATER, "executive_change"),
        ("1.01,2.01,2.03", LATER, "agreement"),
        ("2.01", LATER, "agreement"),
        ("7.01,8.01", LATER, "other"),
        ("9.01", LATER, "other"),
        ("2.02,5.02", LATER, None),
        ("1.01,5.02,9.01", LATER, None),
        ("2.02", date(2004, 8, 22), None),
        ("2.02", date(2004, 8, 23), "earnings"),
        ("2.02", None, "earnings"),
        ("5,7", None, None),
        ("", LATER, None),
        (None, LATER, None),
    ],
)
def test_the_class_follows_from_the_items(items, filed, expected):
    filing = pl.DataFrame({"items": [items], "filed": [filed]}, schema={"items": pl.String, "filed": pl.Date})
    assert filing.select(filer_class(pl.col("items"), pl.col("filed"))).item() == expected
