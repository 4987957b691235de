"""The whole simulated market, and the input files that describe it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import polars as pl

from tapeline.fingerprint import code_version
from tapeline.market.calendar import trading_days
from tapeline.simulation.issuers import FIRST_PRICE, LAST_PRICE, Filing, Issuer, draw_filings, draw_issuers
from tapeline.simulation.prices import BENCHMARK, PLANTED, benchmark_bars, draw_factors, issuer_bars
from tapeline.simulation.submissions import submission

GOLD_SIZE = 600
GOLD_NOISE = 0.03
FACTOR_FILES = {
    "F-F_Research_Data_Factors_daily.csv": ["Mkt-RF", "SMB", "HML", "RF"],
    "F-F_Research_Data_5_Factors_2x3_daily.csv": ["Mkt-RF", "SMB", "HML", "RMW", "CMA", "RF"],
    "F-F_Momentum_Factor_daily.csv": ["Mom"],
}

SETTINGS = f"""\
# The demo's settings. Every input is simulated, and truth.json holds what was planted.
simulated = true

[inputs]
filings = ["filings"]
prices = ["prices.parquet"]
factors = ["factors"]
links = ["links.csv"]
membership = ["membership.csv"]

[market]
benchmark = "{BENCHMARK}"

[gold]
files = ["gold.csv"]
"""


@dataclass(frozen=True)
class Market:
    issuers: list[Issuer]
    filings: list[Filing]
    factors: pl.DataFrame
    prices: pl.DataFrame
    gold: pl.DataFrame


def simulate(seed: int = 0) -> Market:
    rng = np.random.default_rng(seed)
    days = trading_days().filter(pl.col("date").is_between(FIRST_PRICE, LAST_PRICE))["date"].to_list()
    issuers, factors = draw_issuers(rng, days), draw_factors(rng, days)
    filings = {issuer: list(draw_filings(rng, issuer, days)) for issuer in issuers}
    bars = [issuer_bars(rng, issuer, filings[issuer], factors) for issuer in issuers]
    everything = [filing for own in filings.values() for filing in own]
    prices = pl.concat([benchmark_bars(rng, factors), _with_a_bad_print(bars[0]), *bars[1:]])
    return Market(issuers, everything, factors, prices, _gold(rng, everything))


def write_inputs(folder: Path) -> Path:
    """Write the market as a user's files, unless they are there already. Returns the settings file."""
    settings, truth = folder / "tapeline.toml", folder / "truth.json"
    version = code_version("simulation")
    if truth.exists() and version in truth.read_text(encoding="utf-8"):
        return settings
    market = simulate()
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
    settings.write_text(SETTINGS, encoding="utf-8")
    planted = {
        "effects": {kind: asdict(effect) for kind, effect in PLANTED.items()},
        "gold_noise": GOLD_NOISE,
        "events": {
            f.accession: {"event_type": f.kind, "day0": str(f.reaction_day)}
            for f in market.filings
            if f.kind in PLANTED
        },
        "version": version,
    }
    truth.write_text(json.dumps(planted, indent=1), encoding="utf-8")
    return settings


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
