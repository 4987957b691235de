"""The time to score one new filing with the stored model, in a warehouse of over 100,000 simulated filings.

Run: python benchmarks/triage_live.py
"""

import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import polars as pl

from tapeline.graph.execute import run_node
from tapeline.graph.nodes import upstream_of
from tapeline.project import Project
from tapeline.resources.compute import ComputeResource
from tapeline.settings.root import Settings
from tapeline.simulation.leaks import leaky_market
from tapeline.warehouse.schema import registry

TRAINED_ON, ISSUERS = 60, 1450


def load(project: Project, tables: dict[str, pl.DataFrame]) -> None:
    for name, rows in tables.items():
        project.warehouse.replace(registry()[name], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        project, resources = Project(Path(folder), Settings()), SimpleNamespace(compute=ComputeResource())
        *training, live = (node for node in upstream_of(["live_scores"]) if node.group.startswith("triage"))
        load(project, dict(leaky_market("signal", TRAINED_ON).tables))
        for node in training:
            run_node(node, project, None, resources)

        large = leaky_market("signal", ISSUERS)
        through = project.warehouse.read("SELECT trained_through FROM triage_model").item()
        past = large["events"].filter(pl.col("entry_date") <= through)
        new = past.head(1).with_columns(accession=pl.lit("new"), entry_date=large["returns"]["date"].max())
        load(project, {**large.tables, "events": pl.concat([past, new])})

        started, used = time.perf_counter(), time.process_time()
        scored = run_node(live, project, None, resources).summaries["live_scores"].rows
        print(f"{len(past):,} filings and {len(large['returns']):,} returns: {scored} scored", end=" ")
        print(f"in {time.perf_counter() - started:.2f} s ({time.process_time() - used:.2f} s of CPU)")


if __name__ == "__main__":
    main()
