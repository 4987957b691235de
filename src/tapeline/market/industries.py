"""Broad industries, as ranges of Standard Industrial Classification codes."""

import polars as pl

# The SIC's divisions, with the small ones merged and manufacturing, the largest, in three.
INDUSTRIES = {
    "mining and construction": (1000, 1799),
    "consumer goods and materials": (2000, 2799),
    "chemicals and drugs": (2800, 2899),
    "manufacturing": (2900, 3999),
    "transport and utilities": (4000, 4999),
    "trade": (5000, 5999),
    "finance": (6000, 6799),
    "services": (7000, 8999),
}


def industry(sic: pl.Expr) -> pl.Expr:
    """The name of a code's industry: "other" outside every range, and null if the code is missing or no number."""
    code = sic.cast(pl.Int32, strict=False)
    named = (pl.when(code.is_between(*ends)).then(pl.lit(name)) for name, ends in INDUSTRIES.items())
    return pl.when(code.is_not_null()).then(pl.coalesce(*named, pl.lit("other")))
