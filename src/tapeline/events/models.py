"""Models of the normal return (MacKinlay 1997), fitted by least squares to many events at once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tapeline.events.panel import UNKNOWN, Panel, Window, length
from tapeline.stats.arrays import Flags, Floats, Ints

CELLS_PER_CHUNK = 2**16  # events times days: a chunk's arrays stay in the processor's cache
SINGULAR = 1e-13


@dataclass(frozen=True)
class Model:
    title: str
    factors: tuple[str, ...] = ()
    less: str | None = None
    """The series that is taken from the return first."""
    has_constant: bool = True

    @property
    def needs(self) -> tuple[str, ...]:
        return (*self.factors, self.less) if self.less else self.factors

    def lacks(self, panel: Panel) -> list[str]:
        """The series that it needs and of which `panel` has no value at all."""
        return [name for name in self.needs if np.isnan(panel.common.get(name, np.nan)).all()]


MODELS = {
    "market": Model("market model", ("market",)),
    "market_adjusted": Model("market-adjusted returns", less="market", has_constant=False),
    "mean_adjusted": Model("mean-adjusted returns"),
    "ff3": Model("Fama-French three-factor model", ("mkt_rf", "smb", "hml"), "rf"),
    "carhart": Model("Carhart four-factor model", ("mkt_rf", "smb", "hml", "mom"), "rf"),
    "ff5": Model("Fama-French five-factor model", ("mkt_rf", "smb_5", "hml", "rmw", "cma"), "rf"),
}


def usable_models(panel: Panel) -> list[str]:
    return [name for name, model in MODELS.items() if not model.lacks(panel)]


@dataclass(frozen=True)
class Design:
    """A model's series on every day of the calendar."""

    regressors: Floats
    """Shape (regressors, days), the constant first. Zero on a day that lacks any series."""
    less: Floats
    """NaN on a day that lacks any series, which so drops out of every fit."""

    @classmethod
    def of(cls, model: Model, panel: Panel) -> Design:
        size = len(panel.days)
        series = {name: panel.common.get(name, np.full(size, np.nan)) for name in model.needs}
        less = series[model.less] if model.less else np.zeros(size)
        columns = [np.ones(size)] * model.has_constant + [series[name] for name in model.factors]
        regressors = np.reshape(columns, (len(columns), size))
        is_whole = ~np.isnan(less + regressors.sum(axis=0))
        return cls(np.where(is_whole, regressors, 0), np.where(is_whole, less, np.nan))

    def windows(self, window: Window) -> tuple[Floats, Floats]:
        """Views of (regressors, less) to index by day 0: shapes (day 0, regressors, days) and (day 0, days)."""
        margin = max(abs(window[0]), abs(window[1])) + 1
        regressors = np.pad(self.regressors, [(0, 0), (margin, margin)])[:, margin + window[0] :]
        less = np.pad(self.less, margin, constant_values=np.nan)[margin + window[0] :]
        size = length(window)
        return sliding_window_view(regressors, size, axis=1).transpose(1, 0, 2), sliding_window_view(less, size)


@dataclass(frozen=True)
class Fit:
    """One model per event. Where none could be fitted, `sigma` and every abnormal return are NaN."""

    panel: Panel
    design: Design
    security: Ints
    day: Ints
    estimation: Window
    coefficients: Floats
    """Shape (events, regressors): alpha, then the loadings."""
    inverse: Floats
    """(X'X)^-1, shape (events, regressors, regressors)."""
    sigma: Floats
    """The residual standard deviation, with the divisor `dof`."""
    estimation_days: Ints
    residuals: NDArray[np.float32]
    """Shape (events, estimation days), zero on a missing day. Single precision: they are only ranked and correlated."""

    @property
    def dof(self) -> Ints:
        return self.estimation_days - self.coefficients.shape[1]

    def of(self, rows: Ints) -> Fit:
        """The fits of some of the events."""
        own: dict[str, Any] = {name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **own)

    def is_estimated_on(self, rows: Ints) -> Flags:
        """Which days of the estimation window entered the fits of the events `rows`."""
        day, less = self.day[rows], self.design.windows(self.estimation)[1]
        return ~np.isnan(self.panel.window(self.security[rows], day, self.estimation) + less[day])

    def abnormal(self, window: Window) -> Floats:
        """Daily abnormal returns, shape (events, days). NaN on a day without the security's return or the model's."""
        regressors, less = self.design.windows(window)
        found = self.panel.window(self.security, self.day, window)
        for part in chunks(len(found), window):
            day = self.day[part]
            found[part] -= less[day] + np.einsum("nk,nkt->nt", self.coefficients[part], regressors[day])
        found[np.isnan(self.sigma)] = np.nan
        return found

    def car(self, window: Window, days: Ints | None = None) -> tuple[Floats, Floats]:
        """The cumulative abnormal return and its standard error; NaN if a day is missing.

        Every day's forecast shares the coefficients' error, so the variance is sigma^2 (L + s'(X'X)^-1 s), where s sums
        the regressors over the L days (Mikkelson and Partch 1988). `days` cuts each window to its first so many days.
        """
        abnormal, regressors = self.abnormal(window), self.design.windows(window)[0]
        days = np.full(len(abnormal), length(window)) if days is None else days
        short = np.flatnonzero(days < length(window))
        counts = np.arange(length(window)) < days[short, None]
        abnormal[short] = np.where(counts, abnormal[short], 0)
        car, sums = np.einsum("nt->n", abnormal), regressors.sum(axis=2).take(self.day, axis=0)
        sums[short] = np.einsum("nkt,nt->nk", regressors[self.day[short]], counts)
        forecast = np.einsum("nk,nk->n", np.einsum("nkj,nj->nk", self.inverse, sums), sums)
        return car, np.where(np.isnan(car), np.nan, self.sigma * np.sqrt(days + forecast))


def fit_model(panel: Panel, security: Ints, day: Ints, estimation: Window, min_days: int, model: str = "market") -> Fit:
    """Fit one of MODELS to each event's estimation window, on the days that have returns if there are `min_days`."""
    design = Design.of(MODELS[model], panel)
    regressors, less = design.windows(estimation)
    events, size = len(day), len(design.regressors)
    security = np.where(day == UNKNOWN, UNKNOWN, security)
    day = np.clip(day, 0, len(panel.days))

    # Events of one day with no gap in their returns share X'X.
    is_used = np.bincount(day, minlength=1) > 0
    shared = np.zeros((len(is_used), size, size))
    shared[is_used] = _inverse_gram(regressors[np.flatnonzero(is_used)])
    inverse = shared.take(day, axis=0)

    coefficients, squares = np.empty((events, size)), np.empty(events)
    days, residuals = np.full(events, length(estimation)), np.empty((events, length(estimation)), dtype=np.float32)
    for part in chunks(events, estimation):
        x, y = regressors[day[part]], panel.window(security[part], day[part], estimation)
        y -= less[day[part]]
        gapped = np.flatnonzero(np.isnan(np.einsum("nt->n", y)))
        is_seen = ~np.isnan(y[gapped])
        x[gapped] *= is_seen[:, None]
        y[gapped] = np.where(is_seen, y[gapped], 0)
        inverse[part][gapped] = _inverse_gram(x[gapped])
        days[part][gapped] = is_seen.sum(axis=1)
        coefficients[part] = np.einsum("nkj,nj->nk", inverse[part], np.einsum("nkt,nt->nk", x, y))
        y -= np.einsum("nk,nkt->nt", coefficients[part], x)
        squares[part] = np.einsum("nt,nt->n", y, y)
        residuals[part] = y

    is_fitted = days >= max(min_days, size + 1)
    coefficients[~is_fitted] = np.nan
    sigma = np.sqrt(squares / np.where(is_fitted, days - size, np.nan))
    return Fit(panel, design, security, day, estimation, coefficients, inverse, sigma, days, residuals)


def chunks(events: int, window: Window) -> Iterator[slice]:
    step = max(CELLS_PER_CHUNK // length(window), 1)
    return (slice(start, start + step) for start in range(0, events, step))


def _inverse_gram(x: Floats) -> Floats:
    """(X'X)^-1 for each X of shape (regressors, days); NaN where the regressors are collinear."""
    values, vectors = np.linalg.eigh(x @ x.transpose(0, 2, 1))
    values = np.where(values > SINGULAR * values[:, -1:], values, np.nan)
    return (vectors / values[:, None, :]) @ vectors.transpose(0, 2, 1)
