import numpy as np
import polars as pl
import pytest

from tapeline.cyber.estimation import estimate
from tapeline.cyber.hypotheses import BREACH, REACTION


def sample(size, seed=0):
    rng = np.random.default_rng(seed)
    specificity = rng.uniform(1, 4, size)
    return pl.DataFrame(
        {
            "cik": np.arange(size),
            "specificity": specificity,
            "severity": rng.integers(5, size=size),
            "size": rng.normal(9, 1, size),
            "industry": rng.choice(["finance", "trade", "services"], size),
            "fiscal_year": 2024,
            "car": 0.02 * specificity + rng.normal(0, 0.02, size),
            "is_breached": rng.random(size) < 0.5,
            "had_breach": False,
        }
    )


def fitted(hypothesis, rows):
    return {row["term"]: row for row in estimate(hypothesis, rows)}


def test_it_agrees_with_statsmodels():
    from statsmodels.formula.api import ols

    rows = sample(60)
    # With one row to an issuer, CR2 is HC2.
    theirs = ols("car ~ specificity + severity + size + C(industry)", rows.to_pandas()).fit(cov_type="HC2")
    ours = fitted(REACTION, rows)
    for term, row in ours.items():
        assert (row["estimate"], row["se"]) == pytest.approx((theirs.params[term], theirs.bse[term]))
    assert ours["specificity"]["verdict"] == "supported"
    assert fitted(REACTION, rows.with_columns(-pl.col("car")))["specificity"]["verdict"] == "contradicted"


@pytest.mark.parametrize(
    ("hypothesis", "rows", "count"),
    [
        (REACTION, sample(0), "0 of 0 incidents"),
        (REACTION, sample(19), "19 of 19 incidents have every variable; their issuers number 19"),
        (REACTION, sample(90).with_columns(pl.col("cik") % 6), "their issuers number 6"),
        (REACTION, sample(22), "coefficients need 2"),
        (REACTION, sample(90).with_columns(specificity=(pl.col("cik") < 2) + 1.0), "of 90 incidents, a handful"),
        (BREACH, sample(500).with_columns(is_breached=pl.col("cik") < 3), "number 3, and without one 497"),
    ],
)
def test_too_few_observations_give_the_count_and_no_coefficient(hypothesis, rows, count):
    row = fitted(hypothesis, rows)["specificity"]
    assert row["verdict"] == "not_tested"
    assert row["reason"].startswith("Too few observations")
    assert count in row["reason"]
    assert not row.keys() & {"estimate", "se", "p_value"}


def test_a_variable_that_does_not_vary_has_no_coefficient():
    rows = fitted(BREACH, sample(80))
    assert "estimate" in rows["specificity"]
    assert "does not vary" in rows["had_breach"]["reason"]
    assert fitted(BREACH, sample(80).with_columns(specificity=2.0))["specificity"]["verdict"] == "not_tested"


def test_a_control_that_most_rows_lack_is_left_out_and_named():
    rows = fitted(REACTION, sample(60).with_columns(size=pl.when(pl.col("cik") < 5).then("size")))
    assert rows["specificity"]["observations"] == 60
    assert rows["size"]["reason"] == "Not in the model: only 5 of 60 have it."
