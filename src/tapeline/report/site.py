"""Writing the report: an overview, a file per page, each table as CSV and LaTeX, and each chart as SVG."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import jinja2

from tapeline.report import charts
from tapeline.report.blocks import Block, Chart, DataTable, Heading, Page, marked
from tapeline.report.cells import totals
from tapeline.report.files import remove_others, write_if_changed
from tapeline.report.html_table import column_of
from tapeline.report.latex import latex_table
from tapeline.report.links import PAGE as ISSUERS
from tapeline.report.links import Linker
from tapeline.tabular.write import csv_text
from tapeline.warehouse.store import Warehouse

Pages = Sequence[tuple[Page, Sequence[Block]]]

OWNED = ("*.html", "tables/*", "figures/*", "static/*", "data/lists/*")


def write_report(folder: Path, pages: Pages, *, simulated: bool, warehouse: Warehouse | None = None) -> None:
    """Write the pages that have blocks, and remove what an earlier report left.

    With `warehouse`, tables link to the filings behind them, on the pages whose data `write_issuers` writes.
    """
    filled = [(page, [marked(block) if simulated else block for block in blocks]) for page, blocks in pages if blocks]
    written = set()
    for name, content in _files(filled, simulated, Linker(warehouse)):
        write_if_changed(folder / name, content)
        written.add(name)
    for pattern in OWNED:
        remove_others(folder, pattern, written)


def _files(pages: Pages, simulated: bool, linker: Linker) -> Iterator[tuple[str, str | bytes]]:
    for file in (files("tapeline.report") / "static").iterdir():
        yield f"static/{file.name}", file.read_bytes()
    columns, svgs = {}, {}
    for page, block in ((page, block) for page, blocks in pages for block in blocks):
        if isinstance(block, DataTable):
            yield f"tables/{block.name}.csv", csv_text(block.rows)
            yield f"tables/{block.name}.tex", latex_table(block)
            columns[id(block)] = [column_of(block, c, linker.addresses(page.name, block, c)) for c in block.columns]
        elif isinstance(block, Chart):
            svg = charts.chart_svg(block, simulated=simulated)
            yield f"figures/{block.name}.svg", charts.standalone(svg)
            svgs[block.name] = charts.inline(svg)
    yield from linker.files()
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("tapeline.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(
        pages=pages,
        simulated=simulated,
        has_issuers=linker.warehouse is not None,
        version=version("tapeline"),
        svgs=svgs,
        columns=lambda table: columns[id(table)],
        totals=totals,
    )
    for page, blocks in pages:
        anchored = list(zip(blocks, _anchors(blocks), strict=True))
        yield (
            f"{page.name}.html",
            templates.get_template("page.html").render(here=page.name, page=page, blocks=anchored),
        )
    if linker.warehouse:
        yield ISSUERS, templates.get_template(ISSUERS).render(here="issuers", blocks=[])
    # Last, as a report counts as written once its overview is there.
    yield "index.html", templates.get_template("index.html").render(here="index", blocks=[])


def _anchors(blocks: Sequence[Block]) -> Iterator[str]:
    """For each heading an id that no other heading or table of the page has."""
    seen = Counter(block.name for block in blocks if isinstance(block, DataTable))
    for block in blocks:
        if isinstance(block, Heading):
            words = "-".join(re.findall("[a-z0-9]+", block.text.lower())) or "section"
            seen[words] += 1
            yield words if seen[words] == 1 else f"{words}--{seen[words]}"
        else:
            yield ""
