"""Charts as inline SVG that follows the page's light or dark colours."""

import io
from typing import Any

from tapeline.report.blocks import Chart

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
        figure.savefig(out, format="svg", transparent=True, metadata=unsigned)
    svg = out.getvalue()
    return svg[svg.index("<svg") :].replace(INK, "currentColor")
