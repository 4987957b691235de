"""How the issuer's price reacted to its earlier filings. An outcome counts from the day after it ended."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from tapeline.stats.arrays import ratio
from tapeline.triage.feature import Feature, computed, row_mean
from tapeline.triage.sample import ESTIMATION, Sample

# Each past filing weighs this much of the one after it, so about the last ten count.
DECAY = 0.92
# Means are shrunk towards an ordinary day by this many filings.
PRIOR_FILINGS = 1.0
LARGEST_Z = 6.0
ORDINARY_Z = 0.8  # the mean absolute value of a standard normal

# Past filings are like this one if they agree on these columns.
LIKENESS = {
    "any": ("8-Ks", []),
    "alike": ("8-Ks of this kind", ["with_earnings", "with_fresh_earnings"]),
    "same": ("8-Ks with these items and timing", ["kind", "timing", "with_fresh_earnings"]),
}


def history_features(sample: Sample, rows: pl.DataFrame) -> Iterator[Feature]:
    """`rows` are those of `filing_features.with_context`."""
    scale = sample.sigma * np.sqrt(sample.reaction[1] + 1)
    volume = ratio(row_mean(sample.series("volume", sample.reaction)), row_mean(sample.series("volume", (-30, -3))))
    ranges = [row_mean(sample.series("high_low_range", window)) for window in (sample.reaction, ESTIMATION)]
    z = pl.col("z").abs().clip(upper_bound=LARGEST_Z)
    past = rows.with_columns(
        reaction=z,
        rate=pl.col("material").cast(pl.Float64),
        move=z * scale,
        gap=(pl.col("gap").abs() / sample.sigma).clip(upper_bound=LARGEST_Z),
        # Volume and range show that a filing carried news even when the price ended where it began.
        volume=pl.Series(np.log(np.clip(volume, 0.2, 10)), nan_to_null=True),
        range=pl.Series(np.log(np.clip(ratio(*ranges), 0.2, 10)), nan_to_null=True),
        size=pl.col("size_bytes").clip(lower_bound=1).log(),
    ).filter(pl.col("z").is_not_null())

    for name, (noun, keys) in LIKENESS.items():
        sums = _decayed_sums(past, rows, ["issuer", *keys], sample.reaction[1] + 1)

        def mean(column: str, prior: float | np.ndarray, sums: pl.DataFrame = sums) -> np.ndarray:
            total, weight = (computed(sums, pl.col(c).fill_null(0)) for c in (column, f"{column}_weight"))
            return (total + PRIOR_FILINGS * prior) / (weight + PRIOR_FILINGS)

        # A calm spell makes the issuer's usual move a larger number of today's standard deviations.
        move = mean("move", ORDINARY_Z * scale) / scale
        described = {
            "reaction": (f"Past reaction to its {noun}, in SDs", mean("reaction", ORDINARY_Z), ".1f", True),
            "move": (f"Past move on its {noun}, in today's SDs", move, ".1f", True),
            "rate": (f"Share of its {noun} that were material", mean("rate", 0.1), ".0%", False),
            "gap": (f"Past opening gap on its {noun}, in SDs", mean("gap", 0.5), ".1f", True),
            "volume": (f"Past volume on its {noun}, times normal", np.exp(mean("volume", 0)), ".1f", True),
            "range": (f"Past range on its {noun}, times normal", np.exp(mean("range", 0)), ".1f", True),
        }
        for measure, (description, values, format, is_log) in described.items():
            yield Feature(f"past_{measure}_{name}", "past reactions", description, values, format, is_log)
        count = computed(sums, pl.col("count").fill_null(0).clip(upper_bound=20))
        yield Feature(f"past_count_{name}", "cadence", f"Its earlier {noun}, up to 20", count, ".0f")
        if name == "alike":
            usual = computed(sums, (pl.col("size") / pl.col("size_weight")).exp())
            relative = ratio(computed(rows, pl.col("size_bytes")), usual)
            yield Feature("relative_size", "size", f"Size, times that of its {noun}", relative, is_log=True)


def _decayed_sums(past: pl.DataFrame, rows: pl.DataFrame, keys: list[str], days_to_resolve: int) -> pl.DataFrame:
    """For each of `rows`, decayed sums and weights over the resolved filings with its keys, one to an entry day."""
    measures = ["reaction", "rate", "move", "gap", "volume", "range", "size"]
    past = past.unique([*keys, "day"], keep="first", maintain_order=True)
    count = pl.int_range(1, pl.len() + 1).over(keys)
    total = (1 - DECAY**count) / (1 - DECAY)

    def decayed(value: pl.Expr) -> pl.Expr:
        return value.cast(pl.Float64).ewm_mean(alpha=1 - DECAY).over(keys) * total

    sums = past.select(
        *keys,
        *(decayed(pl.col(name).fill_null(0)) for name in measures),
        *(decayed(pl.col(name).is_not_null()).alias(f"{name}_weight") for name in measures),
        count=count,
        day=pl.col("day") + days_to_resolve,
    )
    return rows.select(*keys, "day").join_asof(sums, on="day", by=keys, check_sortedness=False)
