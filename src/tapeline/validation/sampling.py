"""Drawing a gold sample with known inclusion probabilities, and splitting it by issuer."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tapeline.errors import TapelineError

ALLOCATIONS = {"proportional": 1.0, "root": 0.5, "equal": 0.0}
"""The power of a stratum's size to which its share of the sample is proportional (Bankier 1988)."""


def allocate(sizes: NDArray[np.int64], sample: int, power: float) -> NDArray[np.int64]:
    """Units to draw from each stratum: one each, so that every unit has a chance, and the rest by Webster's method."""
    strata = np.repeat(np.arange(len(sizes)), sizes)
    already = np.arange(len(strata)) - np.repeat(sizes.cumsum() - sizes, sizes)
    claim = np.where(already == 0, np.inf, sizes[strata] ** power / (already + 0.5))
    return np.bincount(strata[np.argsort(-claim, kind="stable")[:sample]], minlength=len(sizes))


def draw_sample(
    units: pl.DataFrame,
    size: int,
    *,
    by: Sequence[str] = (),
    allocation: str = "root",
    test_share: float = 0.5,
    sides: Mapping[str, str] | None = None,
    seed: int = 0,
) -> pl.DataFrame:
    """Add stratum, inclusion_probability and split to `units` (unit_id, issuer and the columns `by`).

    The split is null for a unit that was not drawn. `sides` gives the issuers that earlier sets have put in a split.
    """
    random = np.random.default_rng(seed)
    named = [pl.format(f"{name}={{}}", pl.col(name).cast(pl.String).fill_null("unknown")) for name in by]
    units = units.with_columns(stratum=pl.concat_str(named, separator=", ") if by else pl.lit("all")).sort("unit_id")
    strata = units.group_by("stratum").agg(held=pl.len().cast(pl.Int64)).sort("stratum")
    if len(strata) > size:
        raise TapelineError(f"{len(strata):,} strata cannot all be in a sample of {size:,}; use fewer, or draw more")
    strata = strata.with_columns(wanted=allocate(strata["held"].to_numpy(), size, ALLOCATIONS[allocation]))
    units = units.with_columns(order=random.permutation(len(units))).join(strata, on="stratum", maintain_order="left")
    is_drawn = pl.col("order").rank().over("stratum") <= pl.col("wanted")
    side = _split_issuers(units.filter(is_drawn)["issuer"], test_share, sides or {}, random)
    return units.with_columns(
        inclusion_probability=pl.col("wanted") / pl.col("held"),
        split=pl.when(is_drawn).then(pl.col("issuer").replace_strict(side, default=None, return_dtype=pl.String)),
    ).drop("order", "held", "wanted")


def _split_issuers(
    issuers: pl.Series, test_share: float, sides: Mapping[str, str], random: np.random.Generator
) -> dict[str, str]:
    """Issuers repeat their own wording, so one on both sides would carry the tuning into the test split."""
    counts = dict(sorted(issuers.value_counts().iter_rows()))
    side = {issuer: sides[issuer] for issuer in counts if issuer in sides}
    room = test_share * len(issuers) - sum(counts[issuer] for issuer in side if side[issuer] == "test")
    for issuer in random.permutation([issuer for issuer in counts if issuer not in side]).tolist():
        side[issuer] = "test" if room >= counts[issuer] / 2 else "development"
        room -= counts[issuer]
    return side
