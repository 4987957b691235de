"""The whole graph from nothing, on 10,000 simulated annual reports and 100,000 simulated 8-Ks, and on a tenth of that.

    python benchmarks/whole_graph.py DIR [--shares 0.1 1]

The market is the demo's with more issuers, and every study is on. Each annual report has seven paragraphs in Item 1C,
and one issuer in ten is sued. The inputs are kept in DIR for the next time. The command is `tapeline run`; each
asset's share of its time and memory comes from Dagster's record of when the step ran.
"""

import argparse
import random
import shutil
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl
from meter import TAPELINE, Usage, metered

import tapeline
from tapeline.graph.instance import open_instance
from tapeline.simulation.issuers import Filing
from tapeline.simulation.market import STUDIES, simulate, write_market
from tapeline.simulation.planting import Planting, with_items

ANNUAL_REPORTS, CURRENT_REPORTS, ISSUERS = 10_000, 100_000, 6_000
PARAGRAPHS = 7
SUED = 0.1  # the demo sues every issuer, to have a sample
SHOWN_ASSETS = 15
COUNTS = """
    SELECT (SELECT count(*) FROM filings WHERE form = '10-K'), (SELECT count(*) FROM filings WHERE form = '8-K'),
    (SELECT count(*) FROM paragraphs WHERE item = '1C'), count(*), (SELECT count(*) FROM returns) FROM paragraphs"""


def write_inputs(folder: Path, share: float) -> None:
    def choose(filings: list[Filing]) -> list[Filing]:
        kept = set()
        for form, wanted in (("10-K", ANNUAL_REPORTS), ("8-K", CURRENT_REPORTS)):
            kept.update(random.Random(0).sample([f.accession for f in filings if f.form == form], int(wanted * share)))
        return [filing for filing in filings if filing.accession in kept]

    write_market(folder, simulate(studies={**STUDIES, "length": lengthen}, size=int(ISSUERS * share), choose=choose))
    pl.read_csv(folder / "lawsuits.csv").sample(fraction=SUED, seed=0).write_csv(folder / "lawsuits.csv")


def lengthen(rng: np.random.Generator, filings: Sequence[Filing]) -> Planting:
    """Fill each Item 1C, and give every paragraph a sentence of its own: a text that repeats is labelled only once."""
    longer = {}
    for filing in (filing for filing in filings if filing.form == "10-K"):
        texts = (filing.items["1C"] * PARAGRAPHS)[:PARAGRAPHS]
        own = [f"{text} We spent {rng.integers(10**6):,} hours on this work." for text in texts]
        longer[filing.accession] = with_items(filing, {"1C": own})
    return Planting(filings=longer)


def measure(folder: Path, share: float) -> dict[str, Usage]:
    inputs, home = folder / f"inputs-{share:g}", folder / f"home-{share:g}"
    if not (inputs / "truth.json").exists():
        with ProcessPoolExecutor(1, get_context("spawn")) as apart:  # which gives its memory back
            apart.submit(write_inputs, inputs, share).result()
    shutil.rmtree(home, ignore_errors=True)
    usage = metered(TAPELINE, "run", "--config", inputs / "tapeline.toml", "--home", home)
    with open_instance(home) as instance:
        steps = instance.get_run_step_stats(instance.get_runs()[0].run_id)
    counts = tapeline.connect(home).execute(COUNTS).fetchone()
    stored = sum(file.stat().st_size for file in home.rglob("*") if file.is_file())
    print("{:,} 10-Ks, {:,} 8-Ks, {:,} paragraphs in Item 1C of {:,}, {:,} daily returns".format(*counts))
    print(f"  {usage}; the home takes {stored / 1e6:,.0f} MB")
    print(f"  again, with nothing to do: {metered(TAPELINE, 'run', '--home', home)}", flush=True)
    return {"whole run": usage} | {step.step_key: usage.between(step.start_time, step.end_time) for step in steps}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shares", type=float, nargs="+", default=[0.1, 1], help="of the full size, rising")
    parser.add_argument("--assets", type=int, default=SHOWN_ASSETS, help="how many of the costliest to show")
    options = parser.parse_args()
    runs = [measure(options.folder.resolve(), share) for share in options.shares]
    print(f"\n{'Simulated':<28}" + f"{'s':>9}{'CPU s':>8}{'MB':>7}" * len(runs) + "  CPU growth")
    for name in sorted(runs[-1], key=lambda name: -runs[-1][name].cpu_seconds)[: 1 + options.assets]:
        used = [run[name] for run in runs]
        cells = "".join(f"{u.seconds:9.1f}{u.cpu_seconds:8.1f}{u.megabytes:7,.0f}" for u in used)
        print(f"{name:<28}{cells}{used[-1].cpu_seconds / max(used[0].cpu_seconds, 0.01):11.1f}x")


if __name__ == "__main__":
    main()
