"""One feature, with the words in which it is given as a reason."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from tapeline.stats.arrays import Floats, ratio

FLAG = "flag"
LABEL_PREFIX = "label:"


@dataclass(frozen=True)
class Feature:
    name: str
    topic: str
    """Features of one topic say much the same, so a filing's reasons name one of each."""
    description: str
    values: Floats
    """One per filing of the sample; NaN where unknown."""
    format: str = ".1f"
    """A format spec, or FLAG for a yes or no."""
    is_log: bool = False
    """Models are given its logarithm."""
    trained_through: date | None = None

    def model_input(self) -> Floats:
        values = np.log(np.maximum(self.values, 1e-4)) if self.is_log else self.values
        # Trees split in single precision. Rounding here also keeps the last bit of a sum from changing a score.
        with np.errstate(over="ignore"):
            values = values.astype(np.float32)
        return np.where(np.isfinite(values), values, np.nan).astype(np.float64)

    @property
    def known(self) -> int:
        """How many filings it says anything about. A label is 0 for a filing that was never labelled."""
        return int((self.values > 0 if self.name.startswith(LABEL_PREFIX) else ~np.isnan(self.values)).sum())

    def said(self, row: int) -> str:
        value = self.values[row]
        if self.format == FLAG:
            return self.description if value else f"{self.description}: no"
        return f"{self.description}: {value:{self.format}}"


def computed(rows: pl.DataFrame, expression: pl.Expr | str) -> Floats:
    return rows.with_columns(_value=expression)["_value"].cast(pl.Float64).to_numpy()


def row_mean(values: Floats) -> Floats:
    """The mean of each row's known values; NaN if it has none."""
    return ratio(np.nansum(values, axis=1), (~np.isnan(values)).sum(axis=1))
