"""How long the sensor's run takes to turn one new accession into labelled, scored rows, under the real daemon.

    python benchmarks/sensor.py --home DIR [--filings 100000] [--runs 5]

The warehouse is simulated: the demo's market, and further issuers, without prices, that file in the same four years.
Every filing has text and labels. Building it takes minutes, so it is kept in DIR for the next time. Run time is
Dagster's own, from a run's start to its end; the delay also holds the polling, the queue and the process's start.
"""

import argparse
import signal
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

import dagster as dg
import numpy as np
import polars as pl

from tapeline.edgar.archive import Fetched
from tapeline.edgar.downloads import Row, keep, save
from tapeline.graph.instance import open_instance
from tapeline.graph.run import materialize
from tapeline.market.calendar import trading_days
from tapeline.project import Project, open_project
from tapeline.sensors.new_filings import NEW_ACCESSIONS, per_filing_nodes
from tapeline.simulation.edgar_server import LoopbackEdgar
from tapeline.simulation.issuers import FIRST_PRICE, LAST_PRICE, Filing, Issuer, draw_filings
from tapeline.simulation.live import new_filing
from tapeline.simulation.market import simulate, write_inputs
from tapeline.simulation.submissions import submission
from tapeline.warehouse.tables.edgar import EDGAR_LISTINGS

COUNTED = ("filings", "paragraphs", "labels", "live_scores")


def further_filings(issuers: list[Issuer]) -> Iterator[Filing]:
    rng = np.random.default_rng(1)
    days = trading_days().filter(pl.col("date").is_between(FIRST_PRICE, LAST_PRICE))["date"].to_list()
    for number in count():
        issuer = replace(issuers[number % len(issuers)], cik=8_000_000 + number, name=f"Simulated No. {number} Inc.")
        yield from draw_filings(rng, issuer, days)


def fill(project: Project, filings: Iterator[Filing]) -> None:
    """Store filings as if they had been downloaded, which at the SEC's rate would take hours."""

    def download(filing: Filing) -> Row:
        listed = {"accession": filing.accession, "fiscal_year": filing.filing_date.year, "failures": 0}
        return keep(project.home, listed, Fetched(submission(filing).encode(), is_whole=True))

    save(project.warehouse, map(download, filings))
    project.warehouse.replace(EDGAR_LISTINGS, "FROM edgar_downloads")


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 600
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("the daemon did not get there in ten minutes; see ui.log in the home")
        time.sleep(0.5)


def measure(project: Project, edgar: LoopbackEdgar, filing: Filing, instance: dg.DagsterInstance) -> float:
    def finished() -> list[dg.RunRecord]:
        statuses = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE]
        return list(instance.get_run_records(dg.RunsFilter(job_name=NEW_ACCESSIONS, statuses=statuses)))

    def counts() -> dict[str, int]:
        return {table: project.warehouse.read(f"SELECT count(*) FROM {table}").item() for table in COUNTED}

    earlier, before, released = len(finished()), counts(), time.time()
    edgar.release(submission(filing))
    wait_for(lambda: len(finished()) > earlier)
    run = finished()[0]
    added = {table: rows - before[table] for table, rows in counts().items()}
    if not run.dagster_run.is_success or added["filings"] != 1 or not all(added.values()):
        sys.exit(f"run {run.dagster_run.run_id} ended as {run.dagster_run.status.value} and added {added}")
    steps = {s.step_key: s.end_time - s.start_time for s in instance.get_run_step_stats(run.dagster_run.run_id)}
    print(f"run {run.end_time - run.start_time:.2f} s, delay {run.end_time - released:.1f} s, added {added}")
    print("  " + ", ".join(f"{name} {seconds:.2f}" for name, seconds in steps.items()), flush=True)
    return run.end_time - run.start_time


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--home", type=Path, required=True)
    parser.add_argument("--filings", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()

    market = simulate()
    with LoopbackEdgar({issuer.ticker: issuer.cik for issuer in market.issuers if not issuer.delisted}) as edgar:
        watching = {"identity": "Benchmark bench@example.org", "url": edgar.url, "all_filers": True, "poll_seconds": 15}
        project = open_project(options.home, write_inputs(options.home / "simulated"), {"edgar": watching})
        if project.warehouse.read("FROM edgar_listings LIMIT 1").is_empty():
            fill(project, islice(further_filings(market.issuers), max(0, options.filings - len(market.filings))))
        assets = [name for node in per_filing_nodes(["edgar_listings"], project.settings) for name in node.assets]
        if failures := materialize(project, targets=assets).failures:
            sys.exit("\n".join(failures))
        held, noticed = project.warehouse.read(
            "SELECT count(*), (SELECT count(*) FROM edgar_notices) FROM filings"
        ).row(0)
        if not options.runs:
            return

        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        command = [Path(sys.executable).with_name("tapeline"), "ui", "--home", project.home, "--port", str(port)]
        with (project.home / "ui.log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as ui:
            try:
                with open_instance(project.home) as instance:
                    filings = (new_filing(market.issuers, noticed + n) for n in range(options.runs))
                    seconds = [measure(project, edgar, filing, instance) for filing in filings]
            finally:
                ui.send_signal(signal.SIGINT)
    print(f"median run time on {held:,} simulated filings: {statistics.median(seconds):.2f} s (target: under 5 s)")


if __name__ == "__main__":
    main()
