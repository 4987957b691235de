"""From labels to classes, corrections and verdicts, without a warehouse."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from tapeline.events.classes import Classes
from tapeline.events.corrected import GoldSet, corrected_estimates
from tapeline.events.filing_classes import filing_classes
from tapeline.events.ordering import survival
from tapeline.events.robustness import beside
from tapeline.instruments.rubric import Dimension
from tapeline.settings.event_study import EventStudy


def dimension(kind, *labels):
    return Dimension(name="d", kind=kind, question="", labels=[{"name": name, "definition": ""} for name in labels])


@pytest.mark.parametrize(
    ("scale", "paragraphs", "label", "score"),
    [
        (dimension("nominal", "b", "a"), [("a", 30), ("a", 30), ("b", 100)], "b", None),
        (dimension("nominal", "b", "a"), [("a", 50), ("b", 50)], "b", None),
        (dimension("ordinal", "low", "mid", "high"), [("low", 60), ("high", 40)], "mid", 1.8),
        (dimension("ordinal", "0", "10"), [("0", 50), ("10", 50)], "0", 5),
    ],
)
def test_a_filings_class_follows_its_words(scale, paragraphs, label, score):
    units = pl.DataFrame(paragraphs, ["label", "words"], orient="row").with_columns(accession=pl.lit("x"))
    assert filing_classes(units, scale).select("label", "score").rows() == [(label, score)]


@pytest.fixture(scope="module")
def units():
    """Level 2 earns 3 points and level 1 nothing, but the model calls every large rise a 2. Level 3 is rare."""
    rng, size = np.random.default_rng(0), 4000
    true = rng.choice(["1", "2", "3"], size, p=[0.59, 0.4, 0.01])
    car = 0.03 * (true == "2") + rng.normal(0, 0.02, size)
    return pl.DataFrame({"gold": true, "car": car, "label": np.where(car > 0.02, "2", true)}).with_columns(
        unit_id=pl.int_range(size).cast(pl.String),
        event_id=pl.int_range(size),
        words=50,
        issuer=pl.int_range(size) % 100,
        security=pl.int_range(size) % 100,
        day0=pl.Series([date(2000, 1, 1) + timedelta(day) for day in range(size)]),
    )


def estimates(units, frame):
    sample = units.sample(800, seed=0).select("unit_id", "gold", source_kind=pl.lit("simulated"), probability=0.2)
    gold = [] if frame is None else [GoldSet("g", sample, frame)]
    return pl.concat(corrected_estimates(units.drop("gold"), gold, dimension("ordinal", "1", "2", "3"), EventStudy()))


@pytest.mark.parametrize(("estimand", "label", "truth"), [("car", "1", 0), ("share", "2", 0.4), ("score", "all", 1.42)])
def test_the_correction_finds_what_the_labels_miss(units, estimand, label, truth):
    found = estimates(units, units["unit_id"]).filter(estimand=estimand, label=label)
    z = dict(found.select("method", (pl.col("estimate") - truth).abs() / pl.col("se")).rows())
    assert z["corrected"] < 3 < 5 < z["naive"]


def test_a_rare_class_alone_goes_uncorrected(units):
    found = estimates(units, units["unit_id"]).filter(method="corrected", estimand="car")
    assert found["estimate"].is_null().to_list() == [False, False, True]
    assert found["reason"].to_list() == [None, None, "The gold sample has fewer than 20 of them."]


@pytest.mark.parametrize(
    ("covered", "why"), [(None, "no gold set"), (0, "not a finished probability"), (3990, "without 10 of")]
)
def test_only_a_probability_sample_of_these_units_corrects(units, covered, why):
    found = estimates(units, None if covered is None else units["unit_id"].head(covered))
    assert found["reason"].str.contains(why).all(ignore_nulls=False)
    assert (found["estimate"].is_null() == (found["method"] != "naive")).all()


def test_filing_twice_or_in_many_paragraphs_adds_no_weight(units):
    rises = units.filter(pl.col("car") > 0.03).with_columns(pl.col("unit_id") + "+")
    more = pl.concat([units, rises, rises.with_columns(pl.col("unit_id") + "+", pl.col("event_id") + 5000)])
    once, repeated = (
        estimates(rows, None).filter(method="naive", estimand="car")["estimate"] for rows in (units, more)
    )
    assert repeated.to_list() == pytest.approx(once.to_list())


def classes_with(means):
    rng = np.random.default_rng(0)
    car = np.repeat(means, 200) + np.tile(rng.normal(0, 0.01, 200), 3)
    sample = pl.DataFrame({"car": car, "firm": rng.integers(40, size=600), "tone": np.tile(car[:200], 3)})
    return Classes(
        sample.with_columns(
            label=pl.Series(np.repeat(list("abc"), 200), dtype=pl.Enum(list("abc"))), abs_car=pl.col("car").abs()
        )
    )


@pytest.mark.parametrize(
    ("means", "verdict", "kept"),
    [([0.09, 0.03, 0.02], "same", 3), ([0.09, 0.05, 0.051], "close", 3), ([0, 0.05, 0.04], "reversed", 2)],
)
def test_only_classes_that_were_told_apart_can_reverse(means, verdict, kept):
    main = classes_with([0.08, 0.0501, 0.05])
    variant = beside(classes_with(means).means(), main.means()).with_columns(variant=pl.lit("v"))
    _, row, absent = survival(main, {"robustness_windows": variant, "robustness_masked": variant.clear()})
    assert (row["car_verdict"], row["significant"], row["still_significant"]) == (verdict, 3, kept)
    assert "labelled that way" in absent["reason"]


def test_a_slope_is_per_standard_deviation():
    classes = classes_with([0, 0.1, 0.2])
    slopes = classes.slopes("tone").filter(outcome="car")["estimate"]
    assert slopes.to_list() == pytest.approx([classes.sample["tone"].std(ddof=0)] * 3)
