"""Planting known accruals in the user's own panel, and measuring how much of them each model finds."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from tapeline.accruals.models import ACCRUALS, MODELS, RECEIVABLES, REVENUE, Panel, discretionary
from tapeline.settings.accruals import Accruals
from tapeline.stats.regression import regress

# What each kind of manipulation raises (Dechow, Sloan and Sweeney 1995). Sales booked early are sales on credit.
CHANNELS = {"nothing": [], "expenses": [ACCRUALS], "revenue": [ACCRUALS, REVENUE, RECEIVABLES]}


def recovery_rows(panel: Panel, settings: Accruals) -> Iterator[dict[str, Any]]:
    """The rows of `accruals_recovery`. Every channel and model sees the same draws of firm-years."""
    random, size = np.random.default_rng(0), len(panel.values)
    unplanted = discretionary(panel, settings.winsorize)
    draws = []
    for _ in range(settings.draws):
        is_planted = random.permutation(size) < max(2, round(size * settings.planted_share))
        found = np.hstack(
            [_planted(panel, is_planted, raised, settings) if raised else unplanted for raised in CHANNELS.values()]
        )
        moved = found - np.tile(unplanted, len(CHANNELS))
        gap = moved[is_planted].mean(axis=0) - moved[~is_planted].mean(axis=0)
        test = regress(np.column_stack([np.ones(size), is_planted]), found, [panel.firm])
        with np.errstate(invalid="ignore", divide="ignore"):
            correlation = np.corrcoef(is_planted, found.T)[0, 1:]
        draws.append([gap / settings.planted_size, correlation, test.p_value[1] < 0.05])
    cells = [(channel, model) for channel in CHANNELS for model in MODELS]
    for (channel, model), (share, correlation, rate) in zip(cells, np.mean(draws, axis=0).T, strict=True):
        yield {
            "channel": channel,
            "model": model,
            "firm_years": size,
            "planted_size": settings.planted_size if CHANNELS[channel] else 0,
            "recovered_share": share if CHANNELS[channel] else None,
            "correlation": correlation,
            "rejection_rate": rate,
        }


def _planted(panel: Panel, is_planted: np.ndarray, raised: list[int], settings: Accruals) -> np.ndarray:
    values = panel.values.copy()
    values[np.ix_(is_planted, np.array(raised))] += settings.planted_size
    return discretionary(replace(panel, values=values), settings.winsorize)
