"""Writing the report: an overview, a file per page, and each table as CSV and LaTeX."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import jinja2
import polars as pl

from tapeline.atomic import replacing
from tapeline.report.blocks import Block, Chart, DataTable, Page
from tapeline.report.cells import cell
from tapeline.report.charts import chart_svg
from tapeline.report.latex import latex_table
from tapeline.tabular.write import csv_text

SIMULATED = "(simulated data)"


def write_report(folder: Path, pages: Sequence[tuple[Page, Sequence[Block]]], *, simulated: bool) -> None:
    """Write the pages that have blocks, and remove what an earlier report left."""
    filled = [(page, [_marked(block) if simulated else block for block in blocks]) for page, blocks in pages if blocks]
    files = dict(_files(filled, simulated))
    for name, text in files.items():
        with replacing(folder / name) as scratch:
            scratch.write_text(text, encoding="utf-8")
    for old in [*folder.glob("*.html"), *folder.glob("tables/*")]:
        if old.relative_to(folder).as_posix() not in files:
            old.unlink()


def _marked(block: Block) -> Block:
    if isinstance(block, DataTable):
        return replace(block, title=f"{block.title} {SIMULATED}", rows=block.rows.with_columns(simulated=pl.lit(True)))
    return replace(block, title=f"{block.title} {SIMULATED}") if isinstance(block, Chart) else block


def _files(pages: Sequence[tuple[Page, Sequence[Block]]], simulated: bool) -> Iterator[tuple[str, str]]:
    every = [block for _, blocks in pages for block in blocks]
    for table in (block for block in every if isinstance(block, DataTable)):
        yield f"tables/{table.name}.csv", csv_text(table.rows)
        yield f"tables/{table.name}.tex", latex_table(table)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("tapeline.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    svgs = {block.name: chart_svg(block, simulated=simulated) for block in every if isinstance(block, Chart)}
    templates.globals.update(pages=pages, simulated=simulated, svgs=svgs, cell=cell)
    for page, blocks in pages:
        yield f"{page.name}.html", templates.get_template("page.html").render(current=page, blocks=blocks)
    yield "index.html", templates.get_template("index.html").render(current=None)
