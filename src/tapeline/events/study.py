"""An event study of one list of classified events. The assets and `tapeline.event_study` both run this."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np
import polars as pl

from tapeline.events import context
from tapeline.events.cars import REASON, daily_abnormal, fit_events, measure
from tapeline.events.classes import CLUSTERINGS, Classes
from tapeline.events.models import Fit
from tapeline.events.panel import Panel, Window
from tapeline.events.significance import TESTS, Group, run_test
from tapeline.settings.event_study import EventStudy

MAX_CLASSES = 50
_WINDOW = {"window_start": pl.Int32, "window_end": pl.Int32}


class Study:
    """Each table is a Polars frame, computed when first read. Returns are fractions.

    Args:
        events: event_id, security, day0, may_be_early and label, an Enum in the order of the tables. Of several events
            with one security, day and label, the first that has a CAR is counted.
        news: The events, with security and day0, that placebo days keep clear of; by default `events`.
    """

    def __init__(self, panel: Panel, events: pl.DataFrame, rules: EventStudy, news: pl.DataFrame | None = None) -> None:
        self.panel, self.events, self.rules = panel, events, rules
        self.news = events if news is None else news
        self.labels: list[str] = cast(pl.Enum, events["label"].dtype).categories.to_list()
        self._outcomes: dict[Window, pl.DataFrame] = {}

    def with_rules(self, **changes: Any) -> Study:
        return Study(self.panel, self.events, self.rules.model_copy(update=changes), self.news)

    def with_events(self, events: pl.DataFrame) -> Study:
        return Study(self.panel, events, self.rules, self.news)

    @cached_property
    def fit(self) -> Fit:
        return fit_events(self.panel, self.events, self.rules)

    def outcomes(self, window: Window | None = None) -> pl.DataFrame:
        """Every event with its CAR over `window` (by default the first), and the reason if the tables leave it out."""
        window = window or self.rules.windows[0]
        if window not in self._outcomes:
            rows = self.events.with_columns(
                *measure(self.events, self.fit, window, self.rules), row=pl.int_range(pl.len()), firm=self.fit.security
            )
            issuer_day = (pl.col("firm") * 2**20 + pl.Series(self.fit.day)) * 2**16 + pl.col("label").to_physical()
            is_counted = pl.when(pl.col("reason").is_null()).then(issuer_day).is_first_distinct()
            repeat = pl.when(~is_counted).then(pl.lit("same_issuer_day", REASON))
            self._outcomes[window] = rows.with_columns(
                reason=pl.coalesce("reason", repeat), abs_car=pl.col("car").abs()
            )
        return self._outcomes[window]

    def sample(self, window: Window | None = None) -> pl.DataFrame:
        """The events that the tables count."""
        return self.outcomes(window).filter(pl.col("reason").is_null())

    @cached_property
    def cars(self) -> pl.DataFrame:
        """A row per event and window, in the order given. `reason` says why the tables leave an event out."""
        own = ["event_id", "security", "day0", "label"]
        return pl.concat(
            self.outcomes(window).select(*own, *_bounds(window), "car", "car_se", "window_days", "reason")
            for window in self.rules.windows
        )

    @cached_property
    def exclusions(self) -> pl.DataFrame:
        """How many events each window loses, by reason."""
        return self.cars.drop_nulls("reason").group_by(*_WINDOW, "reason").len("events").sort(*_WINDOW, "reason")

    @cached_property
    def summary(self) -> pl.DataFrame:
        """For each window and class: the count, the mean and median CAR, and the chosen test."""
        return self._tested([self.rules.test])

    @cached_property
    def tests(self) -> pl.DataFrame:
        """`summary` with every test."""
        return self._tested(list(TESTS))

    @cached_property
    def detail(self) -> pl.DataFrame:
        """The first window's outcomes, with each event's size and its |CAR| on placebo days."""
        placebo = context.placebo_abs_car(self.events, self.fit, context.News(self.panel, self.news), self.rules)
        return self.outcomes().with_columns(
            size=pl.Series(context.size(self.fit), nan_to_null=True),
            placebo_abs_car=pl.Series(placebo, nan_to_null=True),
        )

    @cached_property
    def reactions(self) -> pl.DataFrame:
        """Mean CAR and |CAR| by class over the first window, with CR2 errors, by specification and clustering."""
        return reactions_of(self.detail.filter(pl.col("reason").is_null()))

    @cached_property
    def path(self) -> pl.DataFrame:
        """The mean CAR from the first day of `rules.path` to each later day, for the events that have every day."""
        window = (max(self.rules.path[0], self.rules.estimation[1] + 1), self.rules.path[1])
        sample, days = self.sample(window), [str(day) for day in range(window[0], window[1] + 1)]
        running = daily_abnormal(self.fit, window)[sample["row"].to_numpy()].cumsum(axis=1)
        means = Classes(sample.select("label", "firm").hstack(pl.DataFrame(running, days, orient="row"))).means(days)
        return means.cast({"outcome": pl.Int32}).rename({"outcome": "day"})

    def groups(self, window: Window) -> Iterator[tuple[str, Group]]:
        outcomes = self.outcomes(window)
        member = outcomes["label"].to_physical().to_numpy()
        is_counted, car, se = outcomes["reason"].is_null().to_numpy(), *outcomes.select("car", "car_se").to_numpy().T
        for number, label in enumerate(self.labels):
            if len(rows := np.flatnonzero(is_counted & (member == number))):
                yield label, Group(self.fit, window, rows, car[rows], se[rows])

    def _tested(self, tests: Sequence[str]) -> pl.DataFrame:
        rows = [
            (
                label,
                *window,
                len(car := group.car),
                car.mean(),
                np.median(car),
                (car > 0).mean(),
                test,
                *run_test(test, group),
            )
            for window in self.rules.windows
            for label, group in self.groups(window)
            for test in tests
        ]
        described = dict.fromkeys(["mean_car", "median_car", "share_positive"], pl.Float64)
        tested = {"test": pl.String, "statistic": pl.Float64, "p_value": pl.Float64}
        schema = {"label": pl.String, **_WINDOW, "events": pl.Int64, **described, **tested}
        return pl.DataFrame(rows, schema, orient="row").fill_nan(None)

    def __repr__(self) -> str:
        left_out = f"\nLeft out:\n{self.exclusions}" if self.exclusions.height else ""
        return f"Event study of {self.events.height:,} events\n{self.summary}{left_out}"


def reactions_of(sample: pl.DataFrame) -> pl.DataFrame:
    """`Study.reactions` from the events that count, which needs no returns."""
    paired = sample.drop_nulls("placebo_abs_car").with_columns(
        excess_abs_car=pl.col("abs_car") - pl.col("placebo_abs_car")
    )
    tables = [("means", "firm", Classes(paired).means(["placebo_abs_car", "excess_abs_car"]))]
    tables += [("means", clustering, Classes(sample, clustering).means()) for clustering in CLUSTERINGS]
    tables += [("size_month", "firm", Classes(sample).controlled_means())]
    tables += [("firm_effects", "firm", Classes(sample).within_firms())]
    named = (t.select(pl.lit(s).alias("specification"), pl.lit(c).alias("clustering"), pl.all()) for s, c, t in tables)
    return pl.concat(named, how="diagonal")


def _bounds(window: Window) -> list[pl.Expr]:
    return [pl.lit(day, pl.Int32).alias(name) for name, day in zip(_WINDOW, window, strict=True)]
