"""50,000 paragraphs through two annotators and three judges, and one filing added to 100,000.

    python benchmarks/labelling.py [--paragraphs 50000] [--filings 100000]

The filings and the replies are simulated. The vendors are the tests' loopback server, in this process; the figures are
those of the `tapeline` command, in its own, with the real SDKs. Its CPU time is Tapeline's own time.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path
from types import SimpleNamespace

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from llm.vendors import KEYS, Vendors

from projects import TAPELINE, make_project, query, submission, update
from tapeline.assets.labels import annotate, label_units, labels
from tapeline.graph.execute import run_node
from tapeline.instruments.rubric import load_rubric
from tapeline.resources.annotators import AnnotatorsResource
from tapeline.warehouse.tables.filings import FILING_CATALOG
from tapeline.warehouse.tables.text import EXTRACTIONS, SECTIONS

PER_FILING = 10
SENTENCES = 5
"""About 90 words, the median of real Item 1C paragraphs."""
DISPUTED_PERCENT = 17


def examples(rubric: str) -> list[str]:
    return [
        text for dimension in load_rubric(rubric).dimensions for label in dimension.labels for text in label.examples
    ]


def annual_reports(paragraphs: int) -> dict[str, str]:
    rng, sentences = random.Random(0), [s for s in examples("cyber") if "forward-looking" not in s]  # boilerplate
    files = {}
    for filing in range(paragraphs // PER_FILING):
        texts = (f"Note {filing}-{n} follows. {' '.join(rng.sample(sentences, SENTENCES))}" for n in range(PER_FILING))
        body = "".join(f"<p>{text}</p>" for text in texts)
        body = f"<p><b>Item 1C. Cybersecurity</b></p>{body}<p><b>Item 2. Properties</b></p><p>We lease an office.</p>"
        files[f"filings/{filing}.txt"] = submission(
            f"0000000001-24-{filing:06d}", cik=filing + 1, form="10-K", body=body
        )
    return files


def simulated_labels(asked) -> dict[str, str]:
    draw = zlib.crc32(asked.text.encode())
    dissents = asked.vendor == "gemini" and not asked.is_judge and draw % 100 < DISPUTED_PERCENT
    return {name: values[(draw // 100 + dissents) % len(values)] for name, values in asked.allowed.items()}


def timed(*arguments: object) -> str:
    # A child's peak memory starts from its parent's, so the command is started by a process that is still small.
    meter = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN); print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    start = time.monotonic()
    command = [sys.executable, "-c", meter, TAPELINE, *map(str, arguments)]
    *said, last = subprocess.check_output(command, env=os.environ | KEYS, text=True).splitlines()
    cpu, kilobytes = map(float, last.split())
    figures = f"{time.monotonic() - start:.1f} s in all, {cpu:.1f} s of CPU, {kilobytes / 1024:,.0f} MB at most"
    return "\n".join([*said, f"-> {figures}"])


def panel(folder: Path, paragraphs: int) -> None:
    with Vendors() as server:
        server.labels, server.keeps_requests = simulated_labels, False
        seats = {"annotators": ["anthropic", "gemini"], "judges": ["anthropic", "gemini", "openai"]}
        settings = '[inputs]\nfilings = "filings"\n[labelling]\nrubrics = "cyber"\nbudget_usd = 300\n' + "".join(
            f'[[labelling.{role}]]\nprovider = "{name}"\nbase_url = "{server.annotator(name)["base_url"]}"\n'
            for role, names in seats.items()
            for name in names
        )
        project = make_project(folder, settings, annual_reports(paragraphs))
        project.remember()
        update(project, "paragraphs")
        print(timed("label", "cyber", "--dry-run", "--home", project.home).partition("== The work ==")[2])
        print(timed("label", "cyber", "--wait", "--home", project.home))
        print(f"{server.billed.total():,} requests in {len(server.batches)} batches;", end=" ")
        print(f"the most bills for one: {max(server.billed.values())}")
        print(f"{query(project.home, 'SELECT count(*) FROM labels').item():,} labels")


def one_more_filing(folder: Path, filings: int) -> None:
    """The sections are written straight into the warehouse, so that only the label assets are timed."""
    project = make_project(folder, '[labelling]\nrubrics = "event_type"')
    rng, sentences = random.Random(0), examples("event_type")
    resources = SimpleNamespace(annotators=AnnotatorsResource(), warehouse=SimpleNamespace(run_tags={}))
    for first, last in ((0, filings), (filings, filings + 1)):
        rows = [
            {"accession": f"a{n}", "cik": n % 5000, "fiscal_year": 2015 + n % 10, "form_family": "8-K", "item": "8.01"}
            | {"label_text": f"Report {n}. {' '.join(rng.choices(sentences, k=20))}", "status": "present"}
            for n in range(first, last)
        ]
        with project.warehouse.transaction() as transaction:
            for table in (FILING_CATALOG, EXTRACTIONS, SECTIONS):
                transaction.append(table, table.frame(rows))
        start, cpu = time.monotonic(), time.process_time()
        for node in (label_units, annotate, labels):
            run_node(node, project, None, resources)
        took = f"{time.monotonic() - start:.1f} s in all, {time.process_time() - cpu:.1f} s of CPU"
        print(f"{last - first:,} filings added to {first:,}, local model: {took}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--paragraphs", type=int, default=50_000)
    parser.add_argument("--filings", type=int, default=100_000)
    options = parser.parse_args()
    for measure, size in ((panel, options.paragraphs), (one_more_filing, options.filings)):
        with tempfile.TemporaryDirectory() as scratch:
            if size:
                measure(Path(scratch), size)
