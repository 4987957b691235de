"""The tutorial's project: simulated 10-Ks on climate risk, their prices, and the true label of each passage."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tapeline.errors import TapelineError
from tapeline.settings.toml_file import read_toml
from tapeline.simulation.issuers import FIRST_FILING, LAST_FILING, Filing, Issuer, draw_issuers, simulated_days, timed
from tapeline.simulation.prices import BENCHMARK, benchmark_bars, draw_factors, issuer_bars
from tapeline.simulation.submissions import CHOICE, submission

PLANTED_SLOPE = -0.01
"""On a 10-K's return, of one standard deviation in the share of Item 1A on physical risk. Nothing else has one."""
LEVELS = {"general": 0.5, "named": 0.3, "quantified": 0.2}

SETTINGS = f"""\
simulated = true

[inputs]
filings = ["filings"]
prices = ["prices.csv"]

[market]
benchmark = "{BENCHMARK}"
"""


def write_example(settings: Path) -> None:
    """Write the settings, and beside them filings/, prices.csv and answers.csv."""
    folder, prices, answers = (settings.with_name(name) for name in ("filings", "prices.csv", "answers.csv"))
    for path in (folder, prices, answers):
        if path.exists():
            raise TapelineError(f"{path} exists already; make the example in an empty folder")
    filings, bars, truth = simulate()
    folder.mkdir()
    for filing in filings:
        (folder / f"{filing.accession}.txt").write_text(submission(filing), encoding="utf-8")
    bars.select("ticker", "cik", "date", "adj_close", "volume").write_csv(prices, float_precision=4)
    truth.write_csv(answers)
    settings.write_text(SETTINGS, encoding="utf-8")


def simulate(seed: int = 0) -> tuple[list[Filing], pl.DataFrame, pl.DataFrame]:
    """The 10-Ks, the daily bars, and each distinct passage on climate with its risk and concreteness."""
    rng, days = np.random.default_rng(seed), simulated_days()
    passages = read_toml(Path(__file__).with_name("climate_passages.toml"))
    issuers, factors = draw_issuers(rng, days), draw_factors(rng, days)
    filings, answers, physical = [], [], []
    for issuer in issuers:
        habit = {risk: rng.gamma(2, 0.5) for risk in passages["risks"]}
        for filing in _annual_reports(rng, issuer, days):
            said = [_passage(rng, passages, risk) for risk, mean in habit.items() for _ in range(rng.poisson(mean))]
            risks = {row["passage"]: row["risk"] for row in said}
            item = [*(_worded(rng, text) for text in passages["ordinary"]), *risks]
            words = [len(text.split()) for text in item]
            physical.append(np.average([risks.get(text) == "physical" for text in item], weights=words))
            # The kind "other" has a small reaction of its own, with a mean of zero.
            filings.append(replace(filing, kind="other", items={"1A": item}))
            answers += said
    effects = PLANTED_SLOPE * (np.array(physical) - np.mean(physical)) / np.std(physical, ddof=1)
    filings = [replace(filing, extra_return=effect) for filing, effect in zip(filings, effects, strict=True)]
    bars = [
        issuer_bars(rng, issuer, [f for f in filings if f.issuer is issuer], factors).with_columns(cik=issuer.cik)
        for issuer in issuers
    ]
    truth = pl.DataFrame(answers).unique(maintain_order=True)
    return filings, pl.concat([benchmark_bars(rng, factors), *bars], how="diagonal"), truth


def _annual_reports(rng: np.random.Generator, issuer: Issuer, days: list[date]) -> Iterator[Filing]:
    for year in range(FIRST_FILING.year, LAST_FILING.year + 1):
        place = days.index(next(day for day in days if day >= date(year, 2, 1))) + int(rng.integers(28))
        if issuer.listed <= days[place] and days[place + 1] <= (issuer.delisted or date.max):
            yield timed(rng, f"{issuer.cik:010d}-{year % 100}-000001", issuer, "annual", *days[place : place + 2])


def _passage(rng: np.random.Generator, passages: dict[str, Any], risk: str) -> dict[str, str]:
    own, level = passages["risks"][risk], str(rng.choice(list(LEVELS), p=list(LEVELS.values())))
    text = _worded(rng, f"{rng.choice(own['openings'])} {rng.choice(own[level])}")
    return {"passage": text, "risk": risk, "concreteness": level}


def _worded(rng: np.random.Generator, template: str) -> str:
    return CHOICE.sub(lambda choice: str(rng.choice(choice[1].split("|"))), template)
