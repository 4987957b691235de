"""The cascade: a student labels the texts that it is sure of, and the LLMs the rest and a random audit sample.

One call to an LLM answers every dimension, so the student keeps a text only as a whole.
"""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from tapeline.training.trained import TrainedStudent

SURENESS = pl.col("confidence").product().round(6).alias("sureness")
"""Over a text's dimensions: the chance that all its labels are right."""


def fit_threshold(sureness: ArrayLike, is_right: ArrayLike, agreement: float) -> float:
    """The lowest sureness from which held-out texts reach `agreement`; infinite if there is none.

    One error is added to the count, as in conformal risk control (Angelopoulos et al. 2024), so that a short lucky run
    earns no threshold: 97% takes at least 33 texts.
    """
    order = np.argsort(-np.asarray(sureness, dtype=np.float64))
    ranked, errors = np.asarray(sureness)[order], np.cumsum(~np.asarray(is_right, dtype=bool)[order])
    ends_a_tie = np.diff(ranked, append=-math.inf) < 0
    passes = ends_a_tie & ((errors + 1) / (np.arange(len(ranked)) + 2) <= 1 - agreement + 1e-12)
    return float(ranked[passes].min(initial=math.inf))


def whole_texts(labels: pl.DataFrame) -> pl.DataFrame:
    """From rows of text_hash, dimension, label, confidence and reference: each text's sureness and is_right."""
    return (
        labels.unique(["text_hash", "dimension"], keep="first", maintain_order=True)
        .filter(pl.col("reference").is_not_null().all().over("text_hash"))
        .group_by("text_hash", maintain_order=True)
        .agg(SURENESS, is_right=(pl.col("label") == pl.col("reference")).all())
    )


def threshold(student: TrainedStudent, agreement: float) -> float:
    held_out = whole_texts(student.texts.filter(split="calibration"))
    return fit_threshold(held_out["sureness"], held_out["is_right"], agreement)


def is_audited(share: float) -> pl.Expr:
    """By the text's hash, so that the sample is random and the same in every run."""
    return pl.col("text_hash").str.slice(0, 8).str.to_integer(base=16) < share * 16**8


def sure_texts(student: TrainedStudent, votes: pl.DataFrame, agreement: float) -> pl.DataFrame:
    """The text_hash of each text that reaches the threshold. `votes` has text_hash, dimension and confidence."""
    texts = votes.unique(["text_hash", "dimension"]).group_by("text_hash").agg(SURENESS)
    return texts.filter(pl.col("sureness") >= threshold(student, agreement)).select("text_hash")


def trade_off(student: TrainedStudent, agreements: Sequence[float]) -> list[dict[str, float | int | None]]:
    """For each stated agreement, what its threshold does on the test split."""
    test, rows = whole_texts(student.texts.filter(split="test")), []
    for agreement in agreements:
        least = threshold(student, agreement)
        kept = test.filter(pl.col("sureness") >= least)["is_right"]
        rows.append(
            {
                "stated_agreement": agreement,
                "threshold": least if math.isfinite(least) else None,
                "texts": len(test),
                "kept": len(kept),
                "agreement": int(kept.sum()) / len(kept) if len(kept) else None,
            }
        )
    return rows
