"""Temperature scaling (Guo et al. 2017)."""

import numpy as np
import polars as pl
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from tapeline.instruments.rubric import Rubric
from tapeline.training.heads import UNLABELLED, Logits, columns, label_codes

FEWEST_TEXTS = 20
COLDEST, HOTTEST = 0.2, 20
"""Held-out texts that are all labelled right would otherwise drive the temperature to nothing."""


def fit_temperatures(rubric: Rubric, logits: Logits, held_out: pl.DataFrame) -> dict[str, float]:
    """For each dimension, the divisor of its logits with the least log loss; 1 where there are too few labels."""
    codes = label_codes(rubric, held_out)
    return {
        name: _temperature(logits[codes[name] != UNLABELLED, head], codes[name][codes[name] != UNLABELLED])
        for name, head in columns(rubric).items()
    }


def _temperature(logits: Logits, labels: np.ndarray) -> float:
    if len(labels) < FEWEST_TEXTS:
        return 1.0

    def log_loss(log_temperature: float) -> float:
        return -log_softmax(logits / np.exp(log_temperature), axis=1)[np.arange(len(labels)), labels].mean()

    return round(float(np.exp(minimize_scalar(log_loss, bounds=np.log([COLDEST, HOTTEST])).x)), 4)
