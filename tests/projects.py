"""Small filings and projects for tests, and the command line as a user runs it."""

import subprocess
import sys
from pathlib import Path

import tapeline
from tapeline.project import open_project

TAPELINE = Path(sys.executable).with_name("tapeline")

EARNINGS = (
    "<p><b>Item 2.02 Results of Operations and Financial Condition.</b></p><p>The company issued a press release "
    "announcing its financial results for the quarter, with revenue and earnings per share above the prior year.</p>"
)


def submission(accession, *, cik=1, form="8-K", filed="20240301", accepted="20240301163000", body=EARNINGS, **header):
    """A full SGML submission. `header` may give period, year_end and company."""
    return (
        f"<SEC-DOCUMENT>{accession}.txt : {filed}\n<SEC-HEADER>{accession}.hdr.sgml : {filed}\n"
        f"<ACCEPTANCE-DATETIME>{accepted}\nACCESSION NUMBER:\t\t{accession}\nCONFORMED SUBMISSION TYPE:\t{form}\n"
        f"CONFORMED PERIOD OF REPORT:\t{header.get('period', filed)}\nFILED AS OF DATE:\t\t{filed}\n\n"
        f"FILER:\n\n\tCOMPANY DATA:\n\t\tCOMPANY CONFORMED NAME:\t\t\t{header.get('company', 'EXAMPLE CORP')}\n"
        f"\t\tCENTRAL INDEX KEY:\t\t\t{cik:010d}\n\t\tFISCAL YEAR END:\t\t\t{header.get('year_end', '')}\n"
        f"</SEC-HEADER>\n<DOCUMENT>\n<TYPE>{form}\n<SEQUENCE>1\n<FILENAME>main.htm\n<TEXT>\n"
        f"<html><body>{body}</body></html>\n</TEXT>\n</DOCUMENT>\n</SEC-DOCUMENT>\n"
    )


def make_project(folder, settings, files=None):
    """Write tapeline.toml and `files` (name to text or bytes) in `folder`. The home is `folder`/home."""
    for name, content in {"tapeline.toml": settings, **(files or {})}.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return open_project(folder / "home", folder / "tapeline.toml")


def update(project, *targets, years=None, nodes=None):
    """Run what is out of date upstream of `targets` without Dagster, which is quicker. Returns the nodes that ran."""
    from types import SimpleNamespace

    from tapeline.discovery import modules
    from tapeline.graph.execute import run_node
    from tapeline.graph.nodes import all_nodes, upstream_of

    resources = {m.__name__.rpartition(".")[2]: m.resource(project) for m in modules("tapeline.resources")}
    if nodes is None:
        nodes = upstream_of(targets, project.settings) if targets else all_nodes(project.settings)
    ran = []
    with project.warehouse.kept_open():
        for node in nodes:
            outcome = run_node(node, project, years if node.by_year else None, SimpleNamespace(**resources))
            broken = {check.name: rows for check, rows in outcome.offenders.items() if rows and check.blocking}
            assert not broken, broken
            ran += [node.name] * outcome.recomputed
    return ran


def query(home, sql):
    with tapeline.connect(home) as connection:
        return connection.sql(sql).pl()


def command(*arguments, **options):
    return subprocess.run([TAPELINE, *map(str, arguments)], capture_output=True, text=True, check=False, **options)
