"""The 8-Ks of one design: where each enters, whether it is scored, and what followed."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tapeline.events.models import Fit, fit_model
from tapeline.events.panel import Window
from tapeline.events.screen import price_screen
from tapeline.settings.triage import Triage
from tapeline.stats.arrays import Flags, Floats
from tapeline.triage.design import Design
from tapeline.triage.inputs import KNOWN_AT, Inputs

ESTIMATION = (-140, -21)
LEAST_ESTIMATION_DAYS = 60
RECENT = (-5, -1)
EARNINGS_ITEMS = ["2.02", "12"]  # Item 12 until August 2004
NOT_A_MEMBER = "not in the index"


@dataclass(frozen=True)
class Sample:
    events: pl.DataFrame
    """Every dated 8-K in order of entry, with `left_out` (why it is not scored, or null) and its outcome."""
    fit: Fit
    """Each one's market model."""
    design: Design
    reaction: Window

    def series(self, name: str, window: Window) -> Floats:
        return self.fit.panel.window(self.fit.security, self.fit.day, window, name)

    def market(self, window: Window, name: str = "market") -> Floats:
        days = self.fit.day[:, None] + np.arange(window[0], window[1] + 1)
        return self.fit.panel.common[name].take(days, mode="clip")

    @property
    def sigma(self) -> Floats:
        """The daily residual standard deviation; NaN for a price that never moved."""
        return np.where(self.fit.sigma > 0, self.fit.sigma, np.nan)


def build_sample(inputs: Inputs, design: Design, settings: Triage) -> Sample:
    events, panel = _entered(inputs, design), inputs.panel
    security, day = panel.locate(events["security"], events["entry_date"])
    fit = fit_model(panel, security, day, ESTIMATION, LEAST_ESTIMATION_DAYS)
    sample = Sample(events, fit, design, (0, settings.reaction_days - 1))
    screen = price_screen(panel, security, day, ESTIMATION, sample.reaction)
    left_out = _left_out(sample, is_member(events, inputs["membership"], design), screen)
    outcomes = _outcomes(sample, screen["extreme_event_return"], settings.material_sd)
    events = events.with_columns(*outcomes, left_out, day=day)
    return Sample(events, fit, design, sample.reaction)


def _entered(inputs: Inputs, design: Design) -> pl.DataFrame:
    days = inputs["trading_days"].sort("date")
    events = inputs["events"].filter(pl.col("form_family") == "8-K", pl.col("entry_date").is_not_null())
    events = events.filter(pl.col("filing_date").is_not_null(), pl.col(design.entry).is_not_null())
    entry, filed = (days[days["date"].search_sorted(events[name])] for name in (design.entry, "filing_date"))
    trading_day = pl.col("filing_date") == filed["date"]
    codes = pl.col("items").fill_null("").str.extract_all(r"[\d.]+").list.sort()
    return (
        events.with_columns(
            entry_date=entry["date"],
            open_at=entry["open_at"],
            known_at=KNOWN_AT,
            codes=codes,
            is_earnings=codes.list.eval(pl.element().is_in(EARNINGS_ITEMS)).list.any(),
            issuer=pl.coalesce("security", "accession"),
            timing=pl.when(pl.col("public_at").is_null())
            .then(pl.lit("time unknown"))
            .when(~trading_day)
            .then(pl.lit("market closed"))
            .when(pl.col("public_at") < filed["open_at"])
            .then(pl.lit("before the open"))
            .when(pl.col("public_at") < filed["close_at"])
            .then(pl.lit("during market hours"))
            .otherwise(pl.lit("after the close")),
        )
        .with_columns(
            decided_at=pl.max_horizontal("open_at", "known_at"),
            is_impossible=(pl.col("public_at") >= pl.col("open_at")).fill_null(False),
        )
        .sort("entry_date", "known_at", "accession")
    )


def is_member(events: pl.DataFrame, membership: pl.DataFrame, design: Design) -> Flags:
    """Whether each filing's issuer is in the universe; with no membership file, every issuer is."""
    if membership.is_empty():
        return np.ones(len(events), dtype=bool)
    held = pl.col("end_date").is_null() if design.is_todays_universe else IN_SPELL
    found = with_spells(events, membership).filter(held)["accession"]
    return events["accession"].is_in(found.implode()).to_numpy()


IN_SPELL = (pl.col("start_date") <= pl.col("entry_date")) & (pl.col("entry_date") < pl.col("end_date")).fill_null(True)
"""Tickers pass from one issuer to another, so a spell speaks only for its own dates."""


def with_spells(events: pl.DataFrame, membership: pl.DataFrame) -> pl.DataFrame:
    """Each filing beside every spell of its ticker or permno."""
    names = pl.concat(events.select("accession", "entry_date", ticker=name) for name in ("ticker", "security"))
    return names.unique().join(membership, on="ticker")


def _left_out(sample: Sample, in_universe: Flags, screen: dict[str, Flags]) -> pl.Series:
    """Only days before entry count here. A screen on the reaction's own days would choose filings by their outcome."""
    reasons = {
        NOT_A_MEMBER: ~in_universe,
        "not linked to a security": sample.events["security"].is_null().to_numpy(),
        "no price in the five days before entry": np.isnan(sample.series("ret", RECENT)).all(axis=1),
        f"under {LEAST_ESTIMATION_DAYS} days to estimate the market model": np.isnan(sample.sigma),
        "a daily return above +300% in the estimation window": screen["extreme_estimation_return"],
        "no volume on most days of the estimation window": screen["no_volume"],
    }
    first = np.select(list(reasons.values()), range(len(reasons)), len(reasons))
    return pl.Series("left_out", [*reasons, None], dtype=pl.String).gather(first)


def _outcomes(sample: Sample, is_bad_print: Flags, material_sd: float) -> list[pl.Series]:
    fit, last = sample.fit, sample.reaction[1]
    abnormal = fit.abnormal(sample.reaction)
    car = np.where(is_bad_print, np.nan, abnormal.sum(axis=1))
    scale = sample.sigma * np.sqrt(last + 1)
    overnight = sample.series("overnight_ret", (0, 0))[:, 0]
    gap = overnight - fit.coefficients[:, 1] * sample.market((0, 0), "market_overnight")[:, 0]
    # A buyer at the open earns the rest of the first day's return, on the opening price.
    from_open = car - abnormal[:, 0] + (abnormal[:, 0] - gap) / np.where(overnight > -1, 1 + overnight, np.nan)
    numbers = {"car": car, "z": car / scale, "gap": gap, "z_from_open": from_open / scale}
    known = {
        name: pl.Series(name, np.where(np.isfinite(v), v, np.nan), nan_to_null=True) for name, v in numbers.items()
    }
    ends = fit.panel.days.gather(fit.day + last, null_on_oob=True)
    return [
        *known.values(),
        (known["z"].abs() >= material_sd).alias("material"),
        (known["z_from_open"].abs() >= material_sd).alias("material_from_open"),
        pl.select(resolved_date=pl.when(known["z"].is_not_null()).then(ends)).to_series(),
    ]
