"""Whether a filing-level measure goes with the filing's abnormal return."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from tapeline.events.classes import OUTCOMES
from tapeline.events.filing_measures import LEAST_LABELLED
from tapeline.stats.design import FEWEST_CLUSTERS, FEWEST_DF, FEWEST_SPARE, fixed_effects
from tapeline.stats.regression import ZERO, codes, regress

MEASURE = ("rubric", "dimension", "estimand", "label", "form")


def slopes(measures: pl.DataFrame, events: pl.DataFrame) -> Iterator[dict[str, Any]]:
    """The rows of `measure_slopes`, from those of `filing_measures`.

    `events` are the filings that have a CAR, in order of time: accession, form, firm, day0, size, industry,
    fiscal_year and the outcomes.
    """
    joined = events.join(measures, on="accession", maintain_order="left")
    for key, rows in joined.group_by(MEASURE, maintain_order=True):
        # Filings that are silent on the subject need no label, so with labels missing they would crowd the sample.
        spoken = rows.filter(pl.col("units") > 0)["value"]
        is_unfinished = spoken.count() < LEAST_LABELLED * len(spoken)
        unfinished = f"Only {spoken.count():,} of the {len(spoken):,} filings with such paragraphs are labelled."
        sample = rows.drop_nulls("value").unique(["firm", "day0"], keep="first", maintain_order=True)
        counts = {"events": sample.height, "firms": sample["firm"].n_unique(), "sd": sample["value"].std()}
        for controls in ("none", "size_industry_year"):
            found = [{"reason": unfinished}] * len(OUTCOMES) if is_unfinished else _estimates(sample, controls)
            for outcome, values in zip(OUTCOMES, found, strict=True):
                yield (
                    dict(zip(MEASURE, key, strict=True)) | counts | values | {"controls": controls, "outcome": outcome}
                )


def _estimates(sample: pl.DataFrame, controls: str) -> list[dict[str, Any]]:
    """For each outcome, the slope or the reason that there is none."""
    if sample["firm"].n_unique() < FEWEST_CLUSTERS:
        return [{"reason": f"It needs {FEWEST_CLUSTERS} firms with the measure and a CAR."}] * len(OUTCOMES)
    value, size = sample["value"].to_numpy(), sample["size"].to_numpy()
    spread = value.std(ddof=1)
    columns = [(value - value.mean()) / (spread if spread > ZERO else np.inf), np.ones(len(value))]
    if controls != "none":
        columns += [np.nan_to_num(size), np.isnan(size), *fixed_effects(sample, ["industry", "fiscal_year"])]
    x = np.column_stack(columns)
    if len(x) < (needed := np.linalg.matrix_rank(x) + FEWEST_SPARE):
        return [{"reason": f"It needs {needed} filings."}] * len(OUTCOMES)
    firm, thin = codes(sample["firm"]), {"reason": "The measure varies among too few firms."}
    # A slope that one firm decides leaves it no residual, so that CR2's own degrees of freedom do not show it.
    variation = np.bincount(firm, columns[0] ** 2)
    if variation.sum() ** 2 <= FEWEST_DF * np.square(variation).sum():
        return [thin] * len(OUTCOMES)
    fitted = regress(x, sample.select(OUTCOMES).to_numpy(), [firm], np.eye(1, x.shape[1]))
    return [row if row["df"] >= FEWEST_DF else thin for row in pl.DataFrame(fitted.columns()).to_dicts()]
