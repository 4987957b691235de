import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tapeline.errors import TapelineError
from tapeline.validation.sampling import allocate, draw_sample

UNITS = pl.DataFrame(
    {
        "unit_id": [f"u{n:03}" for n in range(120)],
        "issuer": [str(n % 17) for n in range(120)],
        "kind": ["common"] * 100 + ["rare"] * 16 + [None] * 4,
    }
)


@given(st.lists(st.integers(1, 60), min_size=1, max_size=8), st.integers(8, 200), st.sampled_from([0, 0.5, 1]))
def test_every_stratum_has_a_chance_and_the_total_is_met(sizes, sample, power):
    taken = allocate(np.array(sizes), sample, power)
    assert taken.sum() == min(sample, sum(sizes))
    assert (taken >= 1).all() and (taken <= sizes).all()


@pytest.mark.parametrize(("power", "expected"), [(1, [81, 9]), (0.5, [68, 22]), (0, [45, 45])])
def test_allocations(power, expected):
    assert allocate(np.array([900, 100]), 90, power).tolist() == expected


def test_units_are_drawn_as_often_as_their_stated_chance():
    draws = pl.concat(draw_sample(UNITS, 24, by=["kind"], seed=seed) for seed in range(200))
    seen = draws.group_by("unit_id").agg(
        pl.col("inclusion_probability").first(), rate=pl.col("split").is_not_null().mean()
    )
    chance = seen["inclusion_probability"]
    assert chance.sum() == pytest.approx(24) and chance.n_unique() == 3
    assert ((seen["rate"] - chance).abs() < 4 * (chance * (1 - chance) / 200).sqrt()).all()
    assert (draws["split"].drop_nulls() == "test").mean() == pytest.approx(0.5, abs=0.03)


def test_no_issuer_is_in_both_splits_even_across_sets():
    first = draw_sample(UNITS, 20, seed=1).drop_nulls("split")
    sides = dict(first.select("issuer", "split").iter_rows())
    both = pl.concat([first, draw_sample(UNITS, 80, sides=sides, seed=2).drop_nulls("split")])
    assert both.select("issuer", "split").n_unique() == both["issuer"].n_unique()
    assert both["split"].n_unique() == 2


@pytest.mark.parametrize(("share", "only"), [(0, "development"), (1, "test")])
def test_a_pilot_has_no_test_split_and_the_reverse(share, only):
    assert draw_sample(UNITS, 50, test_share=share)["split"].drop_nulls().to_list() == [only] * 50


def test_the_order_of_the_rows_does_not_matter():
    assert draw_sample(UNITS.reverse(), 30, by=["kind"], seed=5).equals(draw_sample(UNITS, 30, by=["kind"], seed=5))


def test_more_strata_than_units_is_refused():
    with pytest.raises(TapelineError, match="17 strata cannot all be in a sample of 10"):
        draw_sample(UNITS, 10, by=["issuer"])
