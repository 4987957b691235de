"""Charts. Each is drawn as SVG: for its page, for a file of its own and for its asset in the Dagster UI."""

import io
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tapeline.discovery import declared
from tapeline.report.blocks import Chart, Page, marked
from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

INK = "#010203"
"""Drawn in the page's text colour."""
# Okabe and Ito's colours, which stay distinct for colour-blind readers.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c8c8c")

STYLE: dict[Any, Any] = {
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], INK),
    "axes.prop_cycle": f"cycler(color={list(PALETTE)})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.titlesize": 10,
    "grid.color": INK,
    "grid.alpha": 0.12,
    "font.size": 9,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "svg.fonttype": "none",
    "text.parse_math": False,
}


def chart_svg(chart: Chart, *, simulated: bool) -> str:
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(STYLE | {"svg.hashsalt": chart.name}):
        figure = Figure(figsize=(7.2, chart.height), layout="constrained")
        chart.draw(figure)
        if simulated:
            figure.text(0.995, 0.005, "Simulated data", ha="right", va="bottom", color=PALETTE[1], size=8)
        out = io.StringIO()
        unsigned = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(out, format="svg", transparent=True, dpi=200, metadata=unsigned)
    svg = out.getvalue()
    return re.sub(r'<g id="\w+"', "<g", svg[svg.index("<svg") :])  # the ids would repeat within a page


def dot_height(places: int) -> float:
    return 1.0 + 0.21 * places


def dot_plot(figure: Figure, rows: pl.DataFrame, xlabel: str) -> Axes:
    """A line for each `place`, with a point at the `value` of each `series`, in the order of the rows."""
    axes, places = figure.subplots(), {name: n for n, name in enumerate(rows["place"].unique(maintain_order=True))}
    series = rows.partition_by("series", maintain_order=True)
    for number, own in enumerate(series):
        heights, marker = [places[name] for name in own["place"]], "os^Dv<>"[number % 7]
        axes.scatter(own["value"], heights, 22, marker=marker, label=own["series"][0], lw=0, alpha=0.85, zorder=3)
    axes.set_yticks(range(len(places)), list(places))
    axes.set(xlabel=xlabel, ylim=(len(places) - 0.4, -0.6))
    axes.tick_params("y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="y")
    figure.legend(loc="outside upper right", ncols=min(len(series), 4), handletextpad=0.1, columnspacing=1)
    return axes


def inline(svg: str) -> str:
    """For a page, whose style sheet gives the colours for light and dark."""
    colours = {INK: "currentColor"} | {colour: f"var(--c{number})" for number, colour in enumerate(PALETTE)}
    return re.sub(r"(?<=: )#[0-9a-f]{6}", lambda found: colours.get(found[0], found[0]), svg)


def standalone(svg: str) -> str:
    """For a file or an image, which has no page behind it."""
    return svg.replace("<svg ", '<svg style="background: white" ', 1)


def charts_of(asset: str, warehouse: Warehouse, settings: Settings) -> Iterator[tuple[str, str]]:
    """The title and SVG of each chart that an asset shows."""
    for page in declared("tapeline.report.pages", Page):
        for block in page.on_assets[asset](warehouse, settings) if asset in page.on_assets else ():
            if isinstance(block, Chart):
                chart = marked(block) if settings.simulated else block
                yield chart.title, standalone(chart_svg(chart, simulated=settings.simulated))
