"""The Jones (1991) and modified Jones (Dechow, Sloan and Sweeney 1995) models, by industry and year."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tapeline.accruals.fundamentals import SCALED
from tapeline.stats.arrays import Floats, Ints
from tapeline.stats.regression import codes, within

MODELS = ("jones", "modified_jones")
ACCRUALS, INVERSE_ASSETS, REVENUE, RECEIVABLES, PPE = range(len(SCALED))


@dataclass(frozen=True)
class Panel:
    """The usable firm-years. `values` has a column for each of SCALED."""

    values: Floats
    firm: Ints
    year: Ints
    cell: Ints
    """The industry and year."""

    @classmethod
    def of(cls, rows: pl.DataFrame) -> Panel:
        firm, year, industry = (rows[name].rank("dense").to_numpy() for name in ("firm", "fiscal_year", "industry"))
        return cls(rows.select(SCALED).to_numpy(), codes(firm), codes(year), codes(year, industry))


def discretionary(panel: Panel, winsorize: float) -> Floats:
    """A column for each of MODELS, as a share of lagged assets.

    Both take their coefficients from the Jones regression, with a constant. The modified model then treats the change
    in receivables as discretion, and leaves it out of the revenue that explains normal accruals.
    """
    values = panel.values.copy()
    for year in range(panel.year.max() + 1):
        rows = panel.year == year
        values[rows] = np.clip(values[rows], *np.quantile(values[rows], [winsorize, 1 - winsorize], axis=0))
    centred = within(values[:, [REVENUE, INVERSE_ASSETS, PPE, ACCRUALS]], panel.cell)
    sums = np.array([[np.bincount(panel.cell, a * b) for b in centred.T] for a in centred.T[:3]]).transpose(2, 0, 1)
    # Scaling each regressor keeps 1/assets, which is tiny in dollars, from being taken for zero.
    squares = np.column_stack([np.bincount(panel.cell, values[:, i] ** 2) for i in (REVENUE, INVERSE_ASSETS, PPE)])
    scale = np.sqrt(np.where(squares > 0, squares, 1))
    gram = sums[:, :, :3] / scale[:, :, None] / scale[:, None, :]
    inverse = np.linalg.pinv(gram, rtol=1e-12, hermitian=True)
    slopes = (np.einsum("cij,cj->ci", inverse, sums[:, :, 3] / scale) / scale)[panel.cell]
    jones = centred[:, 3] - (slopes * centred[:, :3]).sum(axis=1)
    return np.column_stack([jones, jones + slopes[:, 0] * values[:, RECEIVABLES]])
