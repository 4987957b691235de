"""Each event's cumulative abnormal return, or the reason that it has none."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from tapeline.events.models import Fit, fit_model, usable_models
from tapeline.events.panel import UNKNOWN, Panel, Window, length
from tapeline.events.reasons import REASONS
from tapeline.events.screen import price_screen
from tapeline.settings.event_study import Anchor, EventStudy
from tapeline.stats.arrays import Floats, Ints

REASON = pl.Enum(list(REASONS))
ROUNDING = 1e-12  # a residual standard deviation below this is zero


def anchored(events: pl.DataFrame, anchor: Anchor, days: pl.Series) -> pl.DataFrame:
    """Rows of `events` with day0 set by `anchor`, and `may_be_early` where day 0 stands in for an unknown time."""
    if anchor == "public_time":
        return events.with_columns(may_be_early=~pl.col("is_time_known"))
    # The period of a 10-K or a 10-Q is the end of its accounts, and no event's date.
    stated = pl.when(pl.col("form_family") == "8-K").then("period")
    dates = events.select(stated if anchor == "event_date" else "filing_date").to_series()
    return events.with_columns(day0=next_trading_day(dates, days), may_be_early=False)


def next_trading_day(dates: pl.Series, days: pl.Series) -> pl.Series:
    """The first of `days` on or after each date; null outside them."""
    found = days.gather(days.search_sorted(dates), null_on_oob=True)
    return pl.select(pl.when(dates >= days.min()).then(found)).to_series()


def fit_events(panel: Panel, events: pl.DataFrame, rules: EventStudy) -> Fit:
    security, day = panel.locate(events["security"], events["day0"])
    return fit_model(panel, security, day, rules.estimation, rules.min_estimation_days, rules.model)


def counted_days(fit: Fit, window: Window) -> Ints:
    """How many days of each window count. A holder is paid out at a delisting, so the days after it do not."""
    panel, last = fit.panel, fit.panel.last[fit.security]
    days = np.full(len(last), length(window))
    if "is_delisting" in panel.series:
        ends = np.flatnonzero((last >= fit.day + max(window[0], 0)) & (last < fit.day + window[1]))
        paid = ends[panel.window(fit.security[ends], last[ends], (0, 0), "is_delisting")[:, 0] == 1]
        days[paid] = last[paid] - fit.day[paid] - window[0] + 1
    return days


def daily_abnormal(fit: Fit, window: Window) -> Floats:
    return np.where(np.arange(length(window)) < counted_days(fit, window)[:, None], fit.abnormal(window), 0)


def measure(events: pl.DataFrame, fit: Fit, window: Window, rules: EventStudy) -> pl.DataFrame:
    """car, car_se, window_days and reason, row for row with `events` (security, day0, may_be_early).

    Either reason or the other three are null.
    """
    panel, security, day = fit.panel, fit.security, fit.day
    counted = counted_days(fit, window)
    car, se = fit.car(window, counted)
    is_missing = np.isnan(car)
    has_market = np.flatnonzero(~np.isnan(panel.common["market"])) if "market" in panel.common else panel.last
    applies = {
        "no_date": events["day0"].is_null().to_numpy(),
        "no_security": events["security"].is_null().to_numpy(),
        "no_prices": security == UNKNOWN,
        "window_open": is_missing & (day + window[1] > has_market.max(initial=UNKNOWN)),
        "prices_start": day + window[0] < panel.first[security],
        "prices_end": is_missing & (day + window[1] > panel.last[security]) & (counted == length(window)),
        "no_model_data": is_missing & np.isnan(fit.design.windows(window)[1].sum(axis=1))[day],
        "short_estimation": fit.estimation_days < rules.min_estimation_days,
        "halted": is_missing & ~np.isnan(fit.sigma),
        "time_unknown": events["may_be_early"].to_numpy() & (not window[0] <= 1 <= window[1]),
        "no_variation": ~(fit.sigma > ROUNDING),
    }
    if "is_other_form" in events:
        applies["other_form"] = events["is_other_form"].to_numpy()
    if rules.price_screen:
        applies |= price_screen(panel, security, day, rules.estimation, window)
    first = np.select([applies.get(name, False) for name in REASONS], list(range(len(REASONS))), len(REASONS))
    reason = pl.Series("reason", list(REASONS), REASON).gather(first, null_on_oob=True)
    values = pl.DataFrame({"car": car, "car_se": se, "window_days": counted})
    return values.select(pl.when(reason.is_null()).then(pl.all()), reason)


def every_car(panel: Panel, events: pl.DataFrame, rules: EventStudy) -> Iterator[pl.DataFrame]:
    """`events` with their fits and the columns of `measure`, for each model and window of `rules` in turn."""
    for model in dict.fromkeys([rules.model, *(usable_models(panel) if rules.models is None else rules.models)]):
        fit = fit_events(panel, events, rules.model_copy(update={"model": model}))
        loadings = np.pad(fit.coefficients, [(0, 0), (0, 2)], constant_values=np.nan)
        fitted = events.with_columns(
            model=pl.lit(model),
            alpha=pl.Series(loadings[:, 0], nan_to_null=True),
            beta=pl.Series(loadings[:, 1], nan_to_null=True),
            residual_sd=pl.Series(fit.sigma, nan_to_null=True),
            estimation_days=fit.estimation_days,
        )
        for window in rules.windows:
            yield fitted.with_columns(
                *measure(events, fit, window, rules), window_start=window[0], window_end=window[1]
            )


def car_rows(rules: EventStudy, batch: tuple[pl.DataFrame, Panel]) -> pl.DataFrame:
    """`every_car` of some filings, which come with their securities' returns."""
    events, panel = batch
    return pl.concat(every_car(panel, anchored(events, rules.anchor, panel.days), rules))
