"""Variants of a study. Each function yields the class means of its variants, by name."""

from collections.abc import Callable, Iterator
from datetime import date

import numpy as np
import polars as pl

from tapeline.events.cars import anchored
from tapeline.events.classes import OUTCOMES, Classes, estimate_rows
from tapeline.events.filing_classes import filing_classes
from tapeline.events.models import MODELS, usable_models
from tapeline.events.study import Study
from tapeline.events.wording import ANCHORS, window_name
from tapeline.instruments.rubric import Dimension
from tapeline.stats.conventional import conventional
from tapeline.stats.regression import codes, regress
from tapeline.validation.filer_items import CLASS_OF_ITEM

Variants = Iterator[tuple[str, pl.DataFrame]]
FEWEST_WITH_ITEM = 30
PROBES = {"other_vendor": "Another vendor's labels", "masked": "Masked labels"}
ITEM_CODE = r"\b[1-9]\.\d\d\b"
EXHIBITS = "9.01"


def means(study: Study) -> pl.DataFrame:
    return Classes(study.sample()).means()


def beside(variant: pl.DataFrame, baseline: pl.DataFrame) -> pl.DataFrame:
    """Add the baseline's estimates, unless the variant has a baseline of its own."""
    if "baseline" in variant:
        return variant
    return variant.join(baseline.select("label", "outcome", baseline="estimate"), on=["label", "outcome"], how="left")


def other_windows(study: Study) -> Variants:
    for window in study.rules.windows[1:]:
        yield f"Window {window_name(window)}", Classes(study.sample(window)).means()


def other_anchors(study: Study) -> Variants:
    for anchor, words in ANCHORS.items() if "public_day0" in study.events else ():
        if anchor != study.rules.anchor:
            events = anchored(study.events.with_columns(day0="public_day0"), anchor, study.panel.days)
            yield f"Day 0 by {words}", means(study.with_events(events))


def other_models(study: Study) -> Variants:
    for model in usable_models(study.panel):
        if model != study.rules.model:
            title = MODELS[model].title
            yield title[0].upper() + title[1:], means(study.with_rules(model=model))


def unscreened(study: Study) -> Variants:
    if study.rules.price_screen:
        yield "No price screen", means(study.with_rules(price_screen=False))


def other_inference(study: Study) -> Variants:
    sample = study.sample()
    yield "CR2 errors by date", Classes(sample, "date").means()
    yield "CR2 errors by firm and date", Classes(sample, "firm_and_date").means()
    yield "CR1 errors by firm", Classes(sample).means(method=conventional)
    yield "CR1 errors by firm and date", Classes(sample, "firm_and_date").means(method=conventional)
    yield "White's errors, unclustered", Classes(sample, None).means(method=conventional)


def isolated(study: Study) -> Variants:
    yield "No other filing in the window", means(study.with_events(study.events.filter(other_events=0)))


def known_time(study: Study) -> Variants:
    yield "Known time only", means(study.with_events(study.events.filter("is_time_known")))


def after_cutoff(study: Study, cutoff: date | None) -> Variants:
    """No model that labelled these filings can have read what happened next."""
    if cutoff:
        yield (
            f"Filed after the LLMs' cutoff, {cutoff}",
            means(study.with_events(study.events.filter(pl.col("filing_date") > cutoff))),
        )


def relabelled(
    study_of: Callable[[pl.DataFrame], Study], units: pl.DataFrame, probe: pl.DataFrame, dimension: Dimension
) -> Variants:
    """A probe may label only a sample, so its baseline is the study's own labels of the same units."""
    both = units.join(probe.select("unit_id", probed="label"), on="unit_id")
    if both.height:
        own, other = (
            means(study_of(filing_classes(both.with_columns(label=c), dimension))) for c in ("label", "probed")
        )
        yield PROBES[probe["probe"][0]], beside(other, own)


def item_indicators(study: Study) -> Variants:
    """`study` has every 8-K, under one label. An issuer-day has all the items of its filings."""
    codes_of = pl.col("items").str.extract_all(ITEM_CODE).list.explode(empty_as_null=False)
    days = study.outcomes().drop_nulls("car").group_by("firm", "day0").agg(pl.first(*OUTCOMES), codes_of.unique())
    days = days.sort("firm", "day0")

    def has(*items: str) -> np.ndarray:
        return days["items"].list.eval(pl.element().is_in(items)).list.any().to_numpy()

    classes = {name: has(*(i for i, own in CLASS_OF_ITEM.items() if own == name)) for name in CLASS_OF_ITEM.values()}
    classes = {name: member for name, member in classes.items() if member.any()}
    if not classes:
        return
    # A class's level is the constant plus its coefficient: a day with its items and none of the other two classes'.
    levels = np.eye(len(classes) + 1)
    levels[:, -1] = 1
    rest = ~np.any(list(classes.values()), axis=0)
    yield "Multi-label item indicators", _on_indicators(days, classes, levels, {"other": rest})

    counts = days["items"].explode(empty_as_null=False).value_counts().filter(pl.col("count") >= FEWEST_WITH_ITEM)
    if items := {item: has(item) for item in counts["items"].sort() if item != EXHIBITS}:
        yield "Each item's coefficient", _on_indicators(days, items, np.eye(len(items), len(items) + 1), {})


def _on_indicators(
    days: pl.DataFrame, regressors: dict[str, np.ndarray], contrasts: np.ndarray, more_rows: dict[str, np.ndarray]
) -> pl.DataFrame:
    firm, rows = codes(days["firm"]), regressors | more_rows
    x = np.column_stack([*regressors.values(), np.ones(days.height)])
    events = np.array([member.sum() for member in rows.values()])
    firms = np.array([len(np.unique(firm[member])) for member in rows.values()])
    estimates = regress(x, days.select(OUTCOMES).to_numpy(), [firm], contrasts)
    return estimate_rows(estimates, list(rows), OUTCOMES, events, firms, has_error=firms > 1).filter(
        pl.col("events") > 0
    )
