"""A band for annualised volatility over the 20 days from entry. It is no input to the ranking, and has no direction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from tapeline.stats.arrays import Flags, Floats
from tapeline.stats.folds import Fold
from tapeline.triage.feature import computed

HORIZON = 20
QUANTILES = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
QUANTILE_COLUMNS = ["q10", "q25", "q50", "q75", "q90"]
FORECASTERS = ("random_walk", "climatology", "har")
ANNUAL = np.sqrt(252)
LEAST_VOLATILITY = 0.01
RETURNS_AT_ONCE = 500_000

# HAR starts from these coefficients (constant, 1, 5 and 22 days), with the weight of this many days.
HAR_PRIOR, HAR_PRIOR_DAYS = np.array([0.0, 0.0, 0.0, 1.0]), 20
LEAST_IN_A_CELL = 60
# How far a band's coverage may be from its claim: overall, and in a third, which has fewer filings.
TOLERANCE = {"all": 0.03, "calm": 0.06, "turbulent": 0.06}


def daily_volatility(returns: pl.DataFrame) -> pl.DataFrame:
    """Log annualised volatility at each close: over the horizon, and HAR's three terms."""

    def logged(daily: pl.Expr) -> pl.Expr:
        return (daily * ANNUAL).clip(lower_bound=LEAST_VOLATILITY).log().over("security")

    terms = {f"over_{days}": logged((pl.col("ret") ** 2).rolling_mean(days).abs().sqrt()) for days in (1, 5, 22)}
    # A bad print is capped, or the month after it would be most of every forecaster's loss.
    days = returns.select("security", "date", pl.col("ret").clip(upper_bound=1)).sort("security", "date")
    return days.with_columns(realised=logged(pl.col("ret").rolling_std(HORIZON)), one=pl.lit(1.0), **terms).drop_nulls()


def forecasts_from_returns(events: pl.DataFrame, returns: pl.DataFrame) -> dict[str, Floats]:
    """`point_forecasts`, some securities at a time: its running sums take thirty numbers for every daily return."""
    batches = len(returns) // RETURNS_AT_ONCE + 1
    of_event, of_return = ((rows["security"].hash() % batches).to_numpy() for rows in (events, returns))
    points = {name: np.full(len(events), np.nan) for name in FORECASTERS}
    for batch in np.unique(of_event):
        daily = daily_volatility(returns.select("security", "date", "ret").filter(of_return == batch))
        for name, values in point_forecasts(events.filter(of_event == batch), daily).items():
            points[name][of_event == batch] = values
    return points


def point_forecasts(events: pl.DataFrame, daily: pl.DataFrame) -> dict[str, Floats]:
    """Log volatility by each forecaster, from the issuer's closes before entry; NaN if it has none.

    HAR (Corsi 2009) is refitted for every filing, from running sums over the days whose horizon had ended.
    """
    terms = ["one", "over_1", "over_5", "over_22"]
    products = [
        (pl.col(a).shift(HORIZON) * (pl.col(b) if b == "realised" else pl.col(b).shift(HORIZON)))
        .fill_null(0)
        .cum_sum()
        .over("security")
        .alias(f"{a}*{b}")
        for a in terms
        for b in [*terms, "realised"]
    ]
    mean = (pl.col("realised").cum_sum() / pl.col("one").cum_sum()).over("security")
    known = events.select("security", "entry_date").join_asof(
        daily.with_columns(products, mean=mean),
        left_on="entry_date",
        right_on="date",
        by="security",
        allow_exact_matches=False,
        check_sortedness=False,
    )
    sums = known.select(product.meta.output_name() for product in products).fill_null(0).to_numpy().reshape(-1, 4, 5)
    coefficients = np.linalg.solve(
        sums[:, :, :4] + HAR_PRIOR_DAYS * np.eye(4), (sums[:, :, 4] + HAR_PRIOR_DAYS * HAR_PRIOR)[:, :, None]
    )
    har = (known.select(terms).to_numpy() * coefficients[:, :, 0]).sum(axis=1)
    return {"random_walk": known["realised"].to_numpy(), "climatology": known["mean"].to_numpy(), "har": har}


@dataclass(frozen=True)
class Errors:
    """Quantiles of a forecaster's past log errors, apart for results filings and for each third of volatility."""

    thirds: Floats
    quantiles: Floats
    """Shape (6, 5), by `_cell`."""

    @classmethod
    def of(cls, errors: Floats, trailing: Floats, with_earnings: Flags) -> Errors:
        thirds = np.quantile(trailing, [1 / 3, 2 / 3])
        cell = _cell(thirds, trailing, with_earnings)
        cells = (errors[cell == number] for number in range(6))
        return cls(
            thirds, np.array([np.quantile(e if len(e) >= LEAST_IN_A_CELL else errors, QUANTILES) for e in cells])
        )

    def bands(self, forecast: Floats, trailing: Floats, with_earnings: Flags) -> Floats:
        return np.exp(forecast[:, None] + self.quantiles[_cell(self.thirds, trailing, with_earnings)])


def _cell(thirds: Floats, trailing: Floats, with_earnings: Flags) -> Any:
    return np.searchsorted(thirds, trailing) + 3 * with_earnings


@dataclass(frozen=True)
class Forecasts:
    events: pl.DataFrame
    """With accession, with_earnings and outcome: the annualised volatility that followed, or null."""
    points: dict[str, Floats]

    @property
    def trailing(self) -> Floats:
        return self.points["random_walk"]

    def errors(self, forecaster: str, rows: Any) -> Errors:
        outcome = computed(self.events, pl.col("outcome").clip(lower_bound=LEAST_VOLATILITY).log())
        errors = outcome - self.points[forecaster]
        return Errors.of(errors[rows], self.trailing[rows], self.events["with_earnings"].to_numpy()[rows])

    def bands(self, forecaster: str, errors: Errors, rows: Any) -> Floats:
        with_earnings = self.events["with_earnings"].to_numpy()
        return errors.bands(self.points[forecaster][rows], self.trailing[rows], with_earnings[rows])

    def out_of_sample(self, folds: Sequence[Fold]) -> Iterator[pl.DataFrame]:
        for name in FORECASTERS:
            for fold in folds:
                yield self.as_rows(name, self.bands(name, self.errors(name, fold.train), fold.test), fold.test)

    def as_rows(self, forecaster: str, bands: Floats, rows: Any) -> pl.DataFrame:
        return self.events.select("accession", "outcome")[rows].with_columns(
            *pl.DataFrame(bands, schema=QUANTILE_COLUMNS, orient="row"),
            forecaster=pl.lit(forecaster),
            trailing_volatility=np.exp(self.trailing[rows]),
        )


def band_metrics(bands: pl.DataFrame) -> pl.DataFrame:
    """Pinball loss and coverage by forecaster and regime, and which forecaster ships.

    The thirds are those of volatility before entry. Thirds of the outcome would fail every honest band.
    """
    outcome, trailing = pl.col("outcome"), pl.col("trailing_volatility")
    bands = bands.drop_nulls("outcome").sort("forecaster", "accession")
    regimes = {"all": pl.lit(True), "calm": trailing <= trailing.quantile(1 / 3)}
    regimes["turbulent"] = trailing >= trailing.quantile(2 / 3)
    misses = [(outcome - pl.col(name), q) for name, q in zip(QUANTILE_COLUMNS, QUANTILES, strict=True)]
    metrics = pl.concat(
        bands.filter(chosen)
        .group_by("forecaster")
        .agg(
            events=pl.len(),
            pinball_loss=pl.mean_horizontal(pl.max_horizontal(q * miss, (q - 1) * miss) for miss, q in misses).mean(),
            coverage_50=outcome.is_between("q25", "q75").mean(),
            coverage_80=outcome.is_between("q10", "q90").mean(),
            width_80=(pl.col("q90") - pl.col("q10")).mean(),
        )
        .with_columns(regime=pl.lit(regime), tolerance=TOLERANCE[regime])
        for regime, chosen in regimes.items()
    )
    gap = pl.max_horizontal((pl.col("coverage_50") - 0.5).abs(), (pl.col("coverage_80") - 0.8).abs())
    metrics = metrics.with_columns(holds=(gap <= pl.col("tolerance")).all().over("forecaster"))
    return metrics.with_columns(is_shipped=pl.col("forecaster").eq_missing(best_that_holds(metrics)))


def best_that_holds(metrics: pl.DataFrame) -> str | None:
    holding = metrics.filter("holds", regime="all").sort("pinball_loss", "forecaster")
    return next(iter(holding["forecaster"]), None)
