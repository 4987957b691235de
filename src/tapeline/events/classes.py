"""Mean CAR and |CAR| by class: regressions on class indicators, with and without controls."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
import polars as pl

from tapeline.stats.arrays import Floats, Ints
from tapeline.stats.regression import ZERO, Estimates, codes, indicators, regress, within, within_both

OUTCOMES = ("car", "abs_car")
CLUSTERINGS = {"firm": ("firm",), "date": ("day0",), "firm_and_date": ("firm", "day0")}
MOST_EVENTS_WITH_MONTH_COLUMNS = 20_000
ESTIMATE = dict.fromkeys(("estimate", "se", "df", "ci_low", "ci_high", "p_value"), pl.Float64())
SCHEMA = pl.Schema(
    {"label": pl.String(), "outcome": pl.String()} | ESTIMATE | {"events": pl.Int64(), "clusters": pl.Int64()}
)

Regression = Callable[[Floats, Floats, Sequence[Ints]], Estimates]


class Classes:
    """A sample's classes as regressors. `sample` has label (an Enum), firm, day0 and the outcomes."""

    def __init__(self, sample: pl.DataFrame, clustering: str | None = "firm") -> None:
        self.sample = sample
        self.labels = sample["label"].unique().sort().cast(pl.String).to_list()
        self.member = codes(sample["label"].to_physical())
        self.x = indicators(self.member, len(self.labels))
        self.clusters = [codes(sample[name].to_physical()) for name in (CLUSTERINGS[clustering] if clustering else ())]
        self.events = np.bincount(self.member)
        self.cluster_counts = np.min([self._count(cluster) for cluster in self.clusters] or [self.events], axis=0)

    def means(self, outcomes: Sequence[str] = OUTCOMES, method: Regression = regress) -> pl.DataFrame:
        if not self.labels:
            return SCHEMA.to_frame()
        return self._table(method(self.x, self._values(outcomes), self.clusters), outcomes)

    def controlled_means(self) -> pl.DataFrame:
        """The means at the sample's average size and mix of months."""
        if not self.labels:
            return SCHEMA.to_frame()
        x, y = self._with_controls()
        return self._table(regress(x, y, self.clusters, np.eye(len(self.labels), x.shape[1])))

    def within_firms(self) -> pl.DataFrame:
        """With firm effects too, which leave only differences from `versus`: the class other, or else the largest."""
        if len(self.labels) < 2:
            return SCHEMA.to_frame().with_columns(versus=pl.lit(None, pl.String))
        base = self.labels.index("other") if "other" in self.labels else int(self.events.argmax())
        firm = codes(self.sample["firm"])
        x, y = self._with_controls(firm)
        each = np.eye(len(self.labels), x.shape[1])
        fewest = np.minimum(self.cluster_counts, self.cluster_counts[base])
        table = self._table(regress(x, y, [firm], each - each[base]), fewest=fewest)
        return table.with_columns(versus=pl.lit(self.labels[base])).filter(pl.col("label") != pl.col("versus"))

    def slopes(self, column: str) -> pl.DataFrame:
        """Within each class, the change in the outcome for one standard deviation of `column`."""
        if not self.labels:
            return SCHEMA.to_frame()
        centred = self.x * within(self._values([column]), self.member)
        spread = np.sqrt(np.square(centred).sum(axis=0) / self.events)
        x = np.hstack([centred / np.where(spread > 1e-12, spread, np.inf), self.x])
        return self._table(regress(x, self._values(OUTCOMES), self.clusters, np.eye(len(self.labels), x.shape[1])))

    def distinct_pairs(self) -> dict[str, list[tuple[str, str]]]:
        """For each outcome, the pairs of classes that differ at the 5% level after Holm's correction, larger first."""
        from statsmodels.stats.multitest import multipletests

        pairs = list(combinations(np.flatnonzero(self.cluster_counts > 1), 2))
        found: dict[str, list[tuple[str, str]]] = {outcome: [] for outcome in OUTCOMES}
        if pairs:
            each = np.eye(len(self.labels))
            gaps = regress(
                self.x, self._values(OUTCOMES), self.clusters, np.array([each[a] - each[b] for a, b in pairs])
            )
            for outcome, values, p_values in zip(OUTCOMES, gaps.value.T, gaps.p_value.T, strict=True):
                differs = multipletests(np.nan_to_num(p_values, nan=1), method="holm")[0]
                ordered = [(a, b) if value > 0 else (b, a) for (a, b), value in zip(pairs, values, strict=True)]
                found[outcome] = [
                    (self.labels[a], self.labels[b]) for (a, b), d in zip(ordered, differs, strict=True) if d
                ]
        return found

    def _count(self, cluster: Ints) -> Ints:
        size = cluster.max(initial=0) + 1
        return np.count_nonzero(
            np.bincount(self.member * size + cluster, minlength=len(self.labels) * size).reshape(-1, size), axis=1
        )

    def _values(self, columns: Sequence[str]) -> Floats:
        return self.sample.select(columns).to_numpy(order="c")

    def _with_controls(self, firm: Ints | None = None) -> tuple[Floats, Floats]:
        """Regressors and outcomes. Controls are centred, so that a class's coefficient stays a mean.

        CR2 needs the months among the regressors, since a month with few events fits them closely. In a large sample
        none does, and the months are absorbed instead, which gives the same estimates in far less memory.
        """
        size = self.sample["size"].to_numpy()
        month = codes(self.sample["day0"].dt.truncate("1mo").to_physical())
        is_large = self.sample.height > MOST_EVENTS_WITH_MONTH_COLUMNS
        months = [] if is_large else [indicators(month, int(month.max()) + 1)]
        controls = np.column_stack([np.nan_to_num(size), np.isnan(size), *months])
        controls = controls[:, np.ptp(controls, axis=0) > 0]
        given = np.hstack([self.x, controls - controls.mean(axis=0), self._values(OUTCOMES)])
        if firm is not None:
            data = within_both(given, firm, month) if is_large else within(given, firm)
            data[:, np.abs(data).max(axis=0) < ZERO * np.abs(given).max(axis=0)] = 0  # all but rounding was absorbed
        else:
            data = within(given, month) + given.mean(axis=0) if is_large else given
        return data[:, : -len(OUTCOMES)], data[:, -len(OUTCOMES) :]

    def _table(
        self, estimates: Estimates, outcomes: Sequence[str] = OUTCOMES, fewest: Ints | None = None
    ) -> pl.DataFrame:
        fewest = self.cluster_counts if fewest is None else fewest
        return estimate_rows(estimates, self.labels, outcomes, self.events, self.cluster_counts, has_error=fewest > 1)


def estimate_rows(
    estimates: Estimates,
    labels: Sequence[str],
    outcomes: Sequence[str],
    events: Ints,
    clusters: Ints,
    has_error: np.ndarray,
) -> pl.DataFrame:
    """A row per label and outcome. One cluster says nothing about a class's error, whatever the formula gives."""
    se, df = (np.where(has_error[:, None], values, np.nan) for values in (estimates.se, estimates.df))
    columns = {"label": np.repeat(labels, len(outcomes)), "outcome": np.tile(outcomes, len(labels))}
    counts = {"events": np.repeat(events, len(outcomes)), "clusters": np.repeat(clusters, len(outcomes))}
    return pl.DataFrame(columns | Estimates(estimates.value, se, df).columns() | counts, SCHEMA).fill_nan(None)
