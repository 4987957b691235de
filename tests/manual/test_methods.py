"""The formulas of docs/methods.md, written out naively, give the library's numbers."""

from datetime import date, timedelta
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy.linalg import fractional_matrix_power
from scipy.stats import rankdata

import tapeline
from tapeline.stats import agreement
from tapeline.stats.correction import Ratio, correct
from tapeline.stats.regression import regress


def test_abnormal_returns_and_their_tests():
    rng, firms, n, span = np.random.default_rng(0), 12, 110, 3
    days = [date(2020, 1, 1) + timedelta(day) for day in range(140)]
    market = rng.normal(0, 0.01, 140)
    returns = market + rng.normal(0, 0.01, 140) + rng.normal(0, 0.02, (firms, 140))
    names = [f"F{firm}" for firm in range(firms)]
    series = zip([*names, "SPY"], [*returns, market], strict=True)
    prices = pl.concat(pl.DataFrame({"ticker": name, "date": days, "ret": values}) for name, values in series)
    events = pl.DataFrame({"ticker": names, "date": days[130]})
    study = tapeline.event_study(events, prices, trading_days=days, windows=[(-1, 1)])

    x, estimation, window = np.column_stack([np.ones(140), market]), slice(10, 120), slice(129, 132)
    abnormal = returns - (x @ np.linalg.lstsq(x[estimation], returns[:, estimation].T)[0]).T
    residuals, car, s = abnormal[:, estimation], abnormal[:, window].sum(1), x[window].sum(0)
    se = np.sqrt((residuals**2).sum(1) / (n - 2) * (span + s @ np.linalg.inv(x[estimation].T @ x[estimation]) @ s))
    assert study.cars.select("car", "car_se").to_numpy() == pytest.approx(np.column_stack([car, se]))

    z, d, p = car / se, n - 2, (residuals > 0).mean()
    r = np.mean([np.corrcoef(pair)[0, 1] for pair in combinations(residuals, 2)])
    ranks = rankdata(np.hstack([residuals, abnormal[:, window]]), axis=1)
    u = (ranks / (n + span + 1) - 0.5).sum(0) / np.sqrt(firms)
    bmp = np.sqrt(firms) * z.mean() / z.std(ddof=1)
    assert dict(study.tests.select("test", "statistic").rows()) == pytest.approx(
        {
            "t": np.sqrt(firms) * car.mean() / car.std(ddof=1),
            "patell": z.sum() / np.sqrt(firms * d / (d - 2)),
            "bmp": bmp,
            "adjusted_bmp": bmp * np.sqrt((1 - r) / (1 + (firms - 1) * r)),
            "generalised_sign": ((car > 0).sum() - firms * p) / np.sqrt(firms * p * (1 - p)),
            "rank": u[-span:].sum() / np.sqrt(span * (u**2).mean()),
        },
        rel=1e-5,
    )


def test_cr2():
    rng = np.random.default_rng(0)
    x, y, cluster = rng.normal(size=(60, 3)), rng.normal(size=60), rng.integers(8, size=60)
    bread, meat = np.linalg.inv(x.T @ x), np.zeros((3, 3))
    e = y - x @ bread @ x.T @ y
    for own in (cluster == g for g in range(8)):
        score = x[own].T @ fractional_matrix_power(np.eye(own.sum()) - x[own] @ bread @ x[own].T, -0.5) @ e[own]
        meat += np.outer(score, score).real
    assert regress(x, y[:, None], [cluster]).se.ravel() == pytest.approx(np.sqrt(np.diag(bread @ meat @ bread)))


def test_kappa_and_alpha():
    counts = np.array([[20.0, 4, 1], [3, 11, 5], [0, 2, 9]])
    p, o, apart = counts / counts.sum(), counts + counts.T, np.subtract.outer(range(3), range(3))
    for penalty, c in {"none": apart != 0, "linear": abs(apart), "quadratic": apart**2}.items():
        expected = 1 - (c * p).sum() / (c * np.outer(p.sum(1), p.sum(0))).sum()
        assert agreement.kappa(counts, penalty) == pytest.approx(expected)
    middle = np.unique(rankdata(np.repeat(range(3), o.sum(1).astype(int))))
    for level, delta in {"nominal": apart != 0, "ordinal": np.subtract.outer(middle, middle) ** 2}.items():
        expected = 1 - (o.sum() - 1) * (delta * o).sum() / (delta * np.outer(o.sum(1), o.sum(1))).sum()
        assert agreement.alpha(agreement.coincidences_of_two(counts), level) == pytest.approx(expected)


def test_the_correction():
    rng = np.random.default_rng(0)
    true, car = rng.random((500, 1)) < 0.4, rng.normal(size=(500, 1))
    said, gold, chance = true ^ (rng.random((500, 1)) < 0.1), np.arange(150), rng.uniform(0.2, 0.4, 150)
    a, b, w = (true * car)[gold], true[gold] * 1.0, 1 / chance[:, None]
    found = correct(Ratio(said * car, said * 1.0), Ratio(a, b), gold, chance, rng.integers(40, size=500))
    naive = (said * car).sum() / said.sum()
    luck = (w * (said * car - naive * said)[gold]).sum()
    assert 0 < found.tuning[0] <= 1
    assert found.corrected.value == pytest.approx(((w * a).sum() - found.tuning * luck) / (w * b).sum())
