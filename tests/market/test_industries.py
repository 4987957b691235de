import polars as pl

from tapeline.market.industries import industry


def test_a_code_outside_every_range_is_other_and_a_missing_one_unknown():
    codes = pl.DataFrame({"sic": ["2834", "2900", "6799", "0100", "9995", "n/a", None]})
    names = ["chemicals and drugs", "manufacturing", "finance", "other", "other", None, None]
    assert codes.select(industry(pl.col("sic"))).to_series().to_list() == names
