"""The report at 10,000 issuers and 110,000 filings: the time to build it, to build it again, and to use it.

    python benchmarks/report_size.py DEMO_HOME

The tables are synthetic: the rows of a finished demo, repeated under new accessions and spread over new issuers.
"""

import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from tapeline.project import open_project
from tapeline.warehouse.schema import registry

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browser import browser_page

FILINGS, ISSUERS, CHANGED_ISSUERS = 110_000, 10_000, 300
PARAGRAPH_CHARACTERS = 600
IDS = ("accession", "event_id", "unit_id", "paragraph_id", "peer_accession", "prior_accession")


def enlarge(live: Path) -> None:
    with duckdb.connect(live) as database:
        [(held,)] = database.sql("SELECT count(*) FROM filings").fetchall()
        present = {name for (name,) in database.sql("SHOW TABLES").fetchall()}
        for table in registry().values():
            ids = [name for name in IDS if name in table.names]
            if not ids or table.name not in present:
                continue
            changes = [f"{name} || '-' || copy AS {name}" for name in ids]
            for cik, accession in (("cik", "accession"), ("peer_cik", "peer_accession")):
                if {cik, accession} <= set(table.names):
                    changes.append(f"(1 + hash({accession} || '-' || copy) % {ISSUERS})::BIGINT AS {cik}")
            if table.name == "paragraphs":
                changes.append(f"rpad(text, {PARAGRAPH_CHARACTERS}, ' ' || md5(text || copy)) AS text")
            database.execute(f"""
                CREATE OR REPLACE TABLE {table.name} AS SELECT source.* REPLACE ({", ".join(changes)})
                FROM range({-(-FILINGS // held)}) AS copies (copy), {table.name} AS source""")
        database.execute("UPDATE filings SET company = 'Simulated issuer ' || cik")
        counts = "count(DISTINCT cik), count(*), (SELECT count(*) FROM paragraphs), (SELECT count(*) FROM labels)"
        [sizes] = database.sql(f"SELECT {counts} FROM filings").fetchall()
        print("{:,} issuers, {:,} filings, {:,} paragraphs, {:,} labels".format(*sizes), flush=True)


def build(home: Path, label: str) -> None:
    from tapeline.assets.report import report
    from tapeline.graph.node import Step

    project = open_project(home)
    step = Step(project.settings, project.warehouse, [], None)
    wall, cpu = time.monotonic(), time.process_time()
    with project.warehouse.kept_open():
        report.body(step)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{label}: {time.monotonic() - wall:.1f} s, {time.process_time() - cpu:.1f} s of CPU, {peak:,.0f} MB, "
        f"{step.metadata['issuers_rewritten']:,} issuers written"
    )


def browse(folder: Path) -> None:
    largest = max((folder / "data" / "lists").iterdir(), key=lambda path: path.stat().st_size)
    with browser_page() as page:
        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable")

        @contextmanager
        def timed(label: str) -> Iterator[None]:
            def cpu() -> float:
                return {m["name"]: m["value"] for m in devtools.send("Performance.getMetrics")["metrics"]}[
                    "ProcessTime"
                ]

            wall, before = time.monotonic(), cpu()
            yield
            print(f"{label}: {time.monotonic() - wall:.2f} s, {cpu() - before:.2f} s of the page's CPU")

        address = (folder / "issuers.html").as_uri()
        page.goto((folder / "sample.html").as_uri())
        for label, fragment in (
            ("the directory", ""),
            ("an issuer", "#issuer=77"),
            ("a list", f"#list={largest.stem}"),
        ):
            with timed(f"Open {label}"):
                page.goto(address + fragment)
                page.wait_for_selector(f'#view[data-shown="{fragment}"]')
            if label != "an issuer":
                with timed(f"  Search {page.inner_text('#view figcaption')}"):
                    page.fill("input", "issuer 771")


def main(demo: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(shutil.copytree(demo, Path(scratch, "home"), ignore=shutil.ignore_patterns("report", "dagster")))
        live = open_project(home).warehouse.live
        # Each step is a process of its own, so that its peak memory is its own.
        subprocess.run([sys.executable, __file__, live, "enlarge"], check=True)
        subprocess.run([sys.executable, __file__, home, "From nothing"], check=True)
        with duckdb.connect(live) as database:
            database.execute(f"UPDATE filings SET items = '8.01' WHERE cik <= {CHANGED_ISSUERS}")
        subprocess.run([sys.executable, __file__, home, f"With {CHANGED_ISSUERS} issuers changed"], check=True)
        files = [path for path in (home / "report").rglob("*") if path.is_file()]
        print(f"{len(files):,} files, {sum(path.stat().st_size for path in files) / 1e6:,.0f} MB")
        browse(home / "report")


if __name__ == "__main__":
    match sys.argv[1:]:
        case [demo]:
            main(Path(demo))
        case [live, "enlarge"]:
            enlarge(Path(live))
        case [home, label]:
            build(Path(home), label)
        case _:
            sys.exit(__doc__)
