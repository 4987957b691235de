"""The whole simulated market, and the input files that describe it."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tapeline.fingerprint import code_version
from tapeline.simulation import cyber, fundamentals, tone
from tapeline.simulation.issuers import ISSUERS, Filing, Issuer, draw_filings, draw_issuers, simulated_days
from tapeline.simulation.planting import Planting
from tapeline.simulation.prices import BENCHMARK, PLANTED, benchmark_bars, draw_factors, issuer_bars
from tapeline.simulation.submissions import submission

GOLD_SIZE = 600
GOLD_NOISE = 0.03
FACTOR_FILES = {
    "F-F_Research_Data_Factors_daily.csv": ["Mkt-RF", "SMB", "HML", "RF"],
    "F-F_Research_Data_5_Factors_2x3_daily.csv": ["Mkt-RF", "SMB", "HML", "RMW", "CMA", "RF"],
    "F-F_Momentum_Factor_daily.csv": ["Mom"],
}

SETTINGS: dict[str, dict[str, Any]] = {
    "inputs": {
        "filings": ["filings"],
        "prices": ["prices.parquet"],
        "factors": ["factors"],
        "links": ["links.csv"],
        "membership": ["membership.csv"],
    },
    "market": {"benchmark": BENCHMARK},
    "gold": {"files": ["gold.csv"]},
    # The shipped model never saw a simulated filing, so its labels hold nothing of this market's future.
    "triage": {"trained_through.event_type": date(2020, 12, 31)},
}

Study = Callable[[np.random.Generator, Sequence[Filing]], Planting]
STUDIES: Mapping[str, Study] = {"cyber": cyber.plant, "tone": tone.plant, "accruals": fundamentals.plant}
"""Each sees the filings as those before it left them. Its truth goes under its name in truth.json."""


@dataclass(frozen=True)
class Market:
    issuers: list[Issuer]
    filings: list[Filing]
    factors: pl.DataFrame
    prices: pl.DataFrame
    gold: pl.DataFrame
    plantings: dict[str, Planting]


def simulate(
    seed: int = 0,
    studies: Mapping[str, Study] = STUDIES,
    size: int = ISSUERS,
    choose: Callable[[list[Filing]], list[Filing]] = list,
) -> Market:
    """A market of `size` issuers. `choose` picks the filings that are made, before anything is planted in them."""
    rng = np.random.default_rng(seed)
    days = simulated_days()
    issuers, factors = draw_issuers(rng, days, size), draw_factors(rng, days)
    filings = choose([filing for issuer in issuers for filing in draw_filings(rng, issuer, days)])
    plantings = {}
    for name, plant in studies.items():
        plantings[name] = plant(np.random.default_rng([seed, *name.encode()]), filings)
        filings = plantings[name].applied_to(filings)
    made: dict[int, list[Filing]] = {issuer.cik: [] for issuer in issuers}
    for filing in filings:
        made[filing.issuer.cik].append(filing)
    bars = [issuer_bars(rng, issuer, made[issuer.cik], factors) for issuer in issuers]
    prices = pl.concat([benchmark_bars(rng, factors), _with_a_bad_print(bars[0]), *bars[1:]])
    return Market(issuers, filings, factors, prices, _gold(rng, filings), plantings)


def write_inputs(folder: Path) -> Path:
    """Write the market as a user's files, unless they are there already. Returns the settings file."""
    truth = folder / "truth.json"
    if not truth.exists() or code_version("simulation") not in truth.read_text(encoding="utf-8"):
        write_market(folder, simulate())
    return folder / "tapeline.toml"


def write_market(folder: Path, market: Market) -> None:
    _write_filings(folder / "filings", market.filings)
    _write_factors(folder / "factors", market.factors)
    market.prices.write_parquet(folder / "prices.parquet")
    market.gold.write_csv(folder / "gold.csv")
    spells = pl.DataFrame(
        {"cik": issuer.cik, "ticker": issuer.ticker, "start_date": issuer.listed, "end_date": issuer.delisted}
        for issuer in market.issuers
    )
    spells.write_csv(folder / "links.csv")
    spells.drop("cik").write_csv(folder / "membership.csv")
    files = {name: text for planting in market.plantings.values() for name, text in planting.files.items()}
    for name, text in (files | {"tapeline.toml": _settings(market)}).items():
        (folder / name).write_text(text, encoding="utf-8")
    planted = {
        "effects": {kind: asdict(effect) for kind, effect in PLANTED.items()},
        "gold_noise": GOLD_NOISE,
        "events": {
            f.accession: {"event_type": f.kind, "day0": str(f.reaction_day)}
            for f in market.filings
            if f.kind in PLANTED
        },
        **{name: planting.truth for name, planting in market.plantings.items()},
        "version": code_version("simulation"),
    }
    (folder / "truth.json").write_text(json.dumps(planted, indent=1), encoding="utf-8")


def _settings(market: Market) -> str:
    parts = [SETTINGS, *(planting.settings for planting in market.plantings.values())]
    text = "# The demo's settings. Every input is simulated, and truth.json holds what was planted.\nsimulated = true\n"
    for section in dict.fromkeys(section for part in parts for section in part):
        keys = {key: value for part in parts for key, value in part.get(section, {}).items()}
        text += f"\n[{section}]\n" + "".join(f"{key} = {_toml(value)}\n" for key, value in keys.items())
    return text


def _toml(value: Any) -> str:
    return str(value) if isinstance(value, date) else json.dumps(value)


def _with_a_bad_print(bars: pl.DataFrame) -> pl.DataFrame:
    """One day's prices a hundred times too high, as vendors sometimes send, for the price screen to find."""
    scale = pl.when(pl.int_range(pl.len()) == pl.len() // 2).then(100).otherwise(1)
    return bars.with_columns(pl.col("open", "high", "low", "close", "adj_close") * scale)


def _gold(rng: np.random.Generator, filings: list[Filing]) -> pl.DataFrame:
    """A simple random sample of the 8-Ks, with a few labels changed at random."""
    events = [filing for filing in filings if filing.kind in PLANTED]
    drawn = [events[index] for index in rng.choice(len(events), GOLD_SIZE, replace=False)]
    labels = [
        str(rng.choice([kind for kind in PLANTED if kind != f.kind])) if rng.random() < GOLD_NOISE else f.kind
        for f in drawn
    ]
    return pl.DataFrame(
        {
            "rubric": "event_type",
            "unit_id": [filing.accession for filing in drawn],
            "dimension": "event_type",
            "label": labels,
            "source": "simulated",
            "inclusion_probability": GOLD_SIZE / len(events),
            "split": "test",
        }
    )


def _write_filings(folder: Path, filings: list[Filing]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    texts = {f"{filing.accession}.txt": submission(filing) for filing in filings}
    texts["failed-download.txt"] = ""  # to show where unusable files go
    for old in folder.glob("0009*.txt"):
        old.unlink()
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")


def _write_factors(folder: Path, factors: pl.DataFrame) -> None:
    """In the layout of Kenneth French's library: a note, an unnamed date column, and percentages."""
    folder.mkdir(exist_ok=True)
    for name, columns in FACTOR_FILES.items():
        rows = factors.select(pl.col("date").dt.strftime("%Y%m%d"), pl.col(columns) * 100)
        table = rows.write_csv(include_header=False, float_precision=4)
        (folder / name).write_text(f"Simulated factors.\n\n,{','.join(columns)}\n{table}", encoding="utf-8")
