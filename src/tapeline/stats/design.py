"""What the studies' cross-sectional regressions share: their fixed effects, and the least that they need."""

from collections.abc import Iterator, Sequence

import polars as pl

from tapeline.stats.arrays import Floats
from tapeline.stats.regression import codes, indicators

FEWEST_CLUSTERS = 20
FEWEST_SPARE = 20
"""Observations beyond the number of coefficients."""
FEWEST_DF = 4
"""Below this, Satterthwaite's approximation rejects too often (Tipton 2015)."""
FEWEST_IN_A_LEVEL = 5


def fixed_effects(rows: pl.DataFrame, names: Sequence[str]) -> Iterator[Floats]:
    """Indicators for each of these columns. Its rare and missing levels are pooled."""
    for name in names:
        pooled = pl.when(pl.len().over(name) >= FEWEST_IN_A_LEVEL).then(pl.col(name).cast(pl.String)).fill_null("")
        level = codes(rows.select(pooled.rank("dense")).to_series())
        yield indicators(level, int(level.max(initial=-1)) + 1)
