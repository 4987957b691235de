"""Simulated annual fundamentals whose normal accruals follow the modified Jones model."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from tapeline.simulation.issuers import Filing
from tapeline.simulation.planting import Planting

YEARS = range(2015, 2025)
NORMAL = {"revenue": 0.2, "ppe": -0.06, "noise": 0.03}


def draw_fundamentals(rng: np.random.Generator, sic_of: Mapping[int, str]) -> pl.DataFrame:
    """With `discretion`, the part of accruals over lagged assets that the model does not explain."""
    firms = len(sic_of)
    assets = rng.lognormal(6, 1, firms)
    revenue, receivables, years = assets * rng.uniform(0.6, 1.4, firms), assets * 0.15, []
    for year in YEARS:
        growth, discretion = rng.normal(0.05, 0.12, firms), rng.normal(0, NORMAL["noise"], firms)
        on_credit, ppe = 0.1 * growth + rng.normal(0, 0.01, firms), rng.uniform(0.2, 0.9, firms)
        accruals = NORMAL["revenue"] * (growth - on_credit) + NORMAL["ppe"] * ppe + discretion
        revenue, receivables = revenue + growth * assets, receivables + on_credit * assets
        cash = assets * rng.normal(0.1, 0.04, firms)
        amounts = {"revenue": revenue, "receivables": receivables, "ppe": ppe * assets, "operating_cash_flow": cash}
        amounts |= {"income": cash + accruals * assets, "discretion": discretion}
        assets = assets * (1 + growth / 2)
        keys = {"cik": list(sic_of), "fiscal_year": year, "sic": list(sic_of.values())}
        years.append(pl.DataFrame({**keys, "total_assets": assets, **amounts}))
    return pl.concat(years)


def plant(rng: np.random.Generator, filings: Sequence[Filing]) -> Planting:
    rows = draw_fundamentals(rng, {filing.issuer.cik: filing.issuer.sic for filing in filings})
    return Planting(
        files={"fundamentals.csv": rows.drop("discretion").write_csv(float_precision=4)},
        settings={"accruals": {"files": ["fundamentals.csv"]}},
        truth=NORMAL,
    )
