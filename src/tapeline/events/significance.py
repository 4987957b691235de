"""Tests of whether a group of events has abnormal returns. Each gives a statistic and its degrees of freedom."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tapeline.events.cars import daily_abnormal
from tapeline.events.models import Fit, chunks
from tapeline.events.panel import Window, length
from tapeline.stats.arrays import Floats, Ints
from tapeline.stats.regression import two_sided


@dataclass(frozen=True)
class Group:
    """The events `rows` of a fit, with their CARs over one window."""

    fit: Fit
    window: Window
    rows: Ints
    car: Floats
    car_se: Floats

    @cached_property
    def standardised(self) -> Floats:
        return self.car / self.car_se


def cross_sectional_t(group: Group) -> tuple[float, float]:
    """Brown and Warner (1980): the mean CAR over its standard error across events."""
    return _t(group.car)


def patell(group: Group) -> tuple[float, float]:
    """Patell (1976): each standardised CAR follows Student's t, if the event leaves the variance as it was."""
    dof = group.fit.dof[group.rows]
    return group.standardised.sum() / np.sqrt((dof / (dof - 2)).sum()), np.inf


def bmp(group: Group) -> tuple[float, float]:
    """Boehmer, Musumeci and Poulsen (1991): a t-test of the standardised CARs, which lets the event add variance."""
    return _t(group.standardised)


def adjusted_bmp(group: Group) -> tuple[float, float]:
    """Kolari and Pynnönen (2010): BMP, scaled for the correlation between events whose windows share days."""
    statistic, df = bmp(group)
    correlation = mean_correlation(group)
    inflation = 1 + df * correlation
    return statistic * np.sqrt((1 - correlation) / inflation) if inflation > 0 and correlation < 1 else np.nan, df


def generalised_sign(group: Group) -> tuple[float, float]:
    """Cowan (1992): the count of positive CARs, against the share of positive days in the estimation windows."""
    fit, events = group.fit, len(group.rows)
    parts = (fit.residuals[group.rows[part]] for part in chunks(events, fit.estimation))
    positive = np.concatenate([np.count_nonzero(part > 0, axis=1) for part in parts])
    share = (positive / fit.estimation_days[group.rows]).mean()
    variance = events * share * (1 - share)
    return ((group.car > 0).sum() - events * share) / np.sqrt(variance) if variance else np.nan, np.inf


def rank(group: Group) -> tuple[float, float]:
    """Corrado and Zivney (1992), summed over the window as in Campbell and Wasley (1993)."""
    return daily_rank_statistics(group).sum() / np.sqrt(length(group.window)), np.inf


TESTS: dict[str, Callable[[Group], tuple[float, float]]] = {
    "adjusted_bmp": adjusted_bmp,
    "bmp": bmp,
    "patell": patell,
    "t": cross_sectional_t,
    "generalised_sign": generalised_sign,
    "rank": rank,
}


def run_test(name: str, group: Group) -> tuple[float, float]:
    """The statistic and its two-sided p-value; NaN for a group that is too small."""
    statistic, df = TESTS[name](group) if len(group.rows) > 1 else (np.nan, np.nan)
    return float(statistic), float(two_sided(statistic, df))


def mean_correlation(group: Group) -> float:
    """The correlation of two events' CARs, averaged over all pairs (Kolari, Pape and Pynnönen 2018).

    A pair's is that of its estimation residuals on the same dates, times the share of the window that the two have in
    common. Residuals scaled to length 1 and summed by day 0 give every pair's product without visiting the pairs.
    """
    from scipy.sparse import csr_array

    fit, rows, events = group.fit, group.rows, len(group.rows)
    day = fit.day[rows] - fit.day[rows].min()
    is_used = np.bincount(day) > 0
    days, slot = np.flatnonzero(is_used), np.cumsum(is_used) - 1
    scale = (1 / (fit.sigma[rows] * np.sqrt(fit.dof[rows]))).astype(np.float32)
    sums = (csr_array((scale, (slot[day], rows)), (len(days), len(fit.day))) @ fit.residuals).astype(np.float64)

    total, span, width = np.vdot(sums, sums) - events, length(fit.estimation), length(group.window)
    for lag in range(1, min(width, span // 2)):
        earlier = np.flatnonzero(np.isin(days + lag, days))
        product = np.einsum("dt,dt->", sums[earlier, lag:], sums[slot[days[earlier] + lag], :-lag])
        total += 2 * product * span / (span - lag) * (width - lag) / width
    return float(total / (events * (events - 1)))


def daily_rank_statistics(group: Group) -> Floats:
    """For each day of the window, the events' mean rank among their estimation and window days, standardised.

    The standard deviation is taken over days, so it holds when events share a date.
    """
    fit = group.fit.of(group.rows)
    abnormal = daily_abnormal(fit, group.window).astype(np.float32)
    days = length(fit.estimation) + length(group.window)
    total, present = np.zeros(days), np.zeros(days)
    for part in chunks(len(abnormal), fit.estimation):
        values = np.hstack([fit.residuals[part], abnormal[part]])
        seen = fit.estimation_days[part] + length(group.window)
        gapped = np.flatnonzero(seen < days)
        missing = np.zeros((len(gapped), days), dtype=bool)
        if len(gapped):
            missing[:, : length(fit.estimation)] = ~fit.is_estimated_on(gapped + part.start)
        values[gapped] = np.where(missing, np.inf, values[gapped])
        centred = _ranks(values) / (seen[:, None] + 1) - 0.5
        centred[gapped] *= ~missing
        total += centred.sum(axis=0)
        present += len(values) - missing.sum(axis=0)
    scaled = total[present > 0] / np.sqrt(present[present > 0])
    return scaled[-length(group.window) :] / (np.sqrt(np.square(scaled).mean()) or np.nan)


def _ranks(values: np.ndarray) -> Floats:
    """Ranks from 1 along each row. Ties share their mean rank, which is slower, so only rows with ties pay for it."""
    ranks = np.empty(values.shape)
    place = values.argsort(axis=1) + values.shape[1] * np.arange(len(values))[:, None]
    ranks.ravel()[place] = np.arange(1.0, values.shape[1] + 1)
    ordered = values.take(place)
    tied = np.flatnonzero(((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] < np.inf)).any(axis=1))
    if len(tied):
        from scipy.stats import rankdata

        ranks[tied] = rankdata(values[tied], axis=1)
    return ranks


def _t(values: Floats) -> tuple[float, float]:
    spread = values.std(ddof=1)
    return values.mean() / spread * np.sqrt(len(values)) if spread else np.nan, len(values) - 1
