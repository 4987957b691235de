"""A simulated sample of the paper's shape, for showing what each rung of the lawsuit ladder does with known truth."""

from datetime import date, timedelta

import numpy as np
import polars as pl

QUARTER = 91  # days
DICTIONARIES = ("gi", "henry", "lm", "qdap")


def draw_cases(seed: int, effect: float = 0.0, cases: int = 96) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The arguments of `study_rows`. Each case settles on the toss of a coin.

    An issuer keeps its habits of wording from quarter to quarter. `effect` moves those of a case that settles, in
    standard deviations of the habits.
    """
    rng, rows, changes = np.random.default_rng(seed), [], []
    for case in range(cases):
        start = date(1997, 1, 1) + timedelta(int(rng.integers(18 * 365)))
        end = start + timedelta(int(rng.integers(2 * QUARTER, 14 * QUARTER)))
        is_settled = bool(rng.random() < 0.5)
        habit = rng.normal(effect * is_settled, 1, len(DICTIONARIES))
        facts = {
            "case_id": case,
            "cik": int(rng.integers(10**6)),
            "case_name": f"case {case}",
            "sector_group": "top" if case % 2 else "bottom",
            "class_start": start,
            "class_end": end,
            "resolved_date": end + timedelta(int(rng.integers(365, 4 * 365))),
            "is_settled": is_settled,
        }
        for day in range(0, (end - start).days, QUARTER):
            rows.append(facts | {"accession": (accession := f"{case}-{day}"), "filing_date": start + timedelta(day)})
            changes += [(accession, *pair) for pair in zip(DICTIONARIES, rng.normal(habit, 0.5) / 1000, strict=True)]
    return pl.DataFrame(rows), pl.DataFrame(changes, ["accession", "dictionary", "tone_change"], orient="row")
