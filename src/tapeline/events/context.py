"""What else was happening around an event: its issuer's other news, its size, and an ordinary day's return."""

import numpy as np
import polars as pl

from tapeline.events.cars import measure
from tapeline.events.models import Fit, fit_model
from tapeline.events.panel import UNKNOWN, Panel, Window, length
from tapeline.settings.event_study import EventStudy
from tapeline.stats.arrays import Floats, Ints

PLACEBOS = 5
PLACEBO_SPACING = 11  # no multiple of 5, so the placebo days fall on every weekday


class News:
    """The days on which each security has a known event. `events` has security and day0."""

    def __init__(self, panel: Panel, events: pl.DataFrame) -> None:
        security, day = panel.locate(events["security"], events["day0"])
        self._keys = np.sort(self._key(security, day)[(security != UNKNOWN) & (day != UNKNOWN)])

    def count(self, security: Ints, day: Ints, window: Window) -> Ints:
        key = self._key(security, day)
        return np.searchsorted(self._keys, key + window[1], "right") - np.searchsorted(self._keys, key + window[0])

    @staticmethod
    def _key(security: Ints, day: Ints) -> Ints:
        return security * 2**32 + day


def with_neighbours(
    events: pl.DataFrame, news: pl.DataFrame, panel: Panel, window: Window, own_day: str
) -> pl.DataFrame:
    """Add other_events and is_near_earnings. `news` has items, and holds each of `events` on its date `own_day`."""
    security, day = panel.locate(events["security"], events["day0"])
    own = panel.locate(events["security"], events[own_day])[1]
    is_own_inside = (security != UNKNOWN) & (own != UNKNOWN) & (own >= day + window[0]) & (own <= day + window[1])
    earnings = News(panel, news.filter(pl.col("items").str.contains(r"\b2\.02\b")))
    return events.with_columns(
        other_events=News(panel, news).count(security, day, window) - is_own_inside,
        is_near_earnings=earnings.count(security, day, window) > 0,
    )


def size(fit: Fit) -> Floats:
    """Log mean daily dollar volume in the estimation window. Few filings give the share count for a market value."""
    traded = fit.panel.series.get("dollar_volume", np.full(len(fit.panel.series["ret"]), np.nan))
    total, days = (
        fit.panel.total(values, fit.security, fit.day, fit.estimation) for values in (np.nan_to_num(traded), traded > 0)
    )
    return np.log(np.where((days > 0) & (total > 0), total, np.nan) / np.maximum(days, 1))


def placebo_abs_car(events: pl.DataFrame, fit: Fit, news: News, rules: EventStudy) -> Floats:
    """Each event's mean |CAR| on up to PLACEBOS earlier days that have no news in their window or a day either side.

    Each placebo day gets a fit and a screen of its own, as an event would. NaN if none has a CAR.
    """
    window = rules.windows[0]
    spacing = max(PLACEBO_SPACING, length(window) + 1)
    total, days = np.zeros(len(fit.day)), np.zeros(len(fit.day))
    for step in range(1, PLACEBOS + 1):
        day = fit.day - step * spacing
        is_quiet = (day >= 0) & (news.count(fit.security, day, (window[0] - 1, window[1] + 1)) == 0)
        rows = np.flatnonzero(is_quiet)
        moved = fit_model(
            fit.panel, fit.security[rows], day[rows], rules.estimation, rules.min_estimation_days, rules.model
        )
        car = measure(events.select("security", "day0", "may_be_early")[rows], moved, window, rules)["car"].to_numpy()
        total[rows] += np.abs(np.nan_to_num(car))
        days[rows] += ~np.isnan(car)
    return total / np.where(days > 0, days, np.nan)
