"""The triage page's leakage ladder and look-ahead proof."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from tapeline.report.blocks import Block, Chart, Col, DataTable, Heading, Row, Terms, Text
from tapeline.report.cells import shown
from tapeline.triage.design import RUNGS
from tapeline.warehouse.store import Warehouse

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure


def sections(warehouse: Warehouse, ladder: pl.DataFrame) -> Iterator[Block]:
    yield from rungs(ladder)
    yield from _proof(warehouse)


def rungs(ladder: pl.DataFrame) -> Iterator[Block]:
    def name(row: Row) -> str:
        return f"{row['stage']}. {row['name']}" + " (not tested)" * (not row["is_tested"])

    yield Heading("The leakage ladder")
    yield Text(
        "Each rung removes one source of hindsight and runs the whole evaluation again. Only the last is a result."
    )
    yield Chart(
        "leakage_ladder",
        "Average precision by rung",
        partial(_draw, ladder, [*map(name, ladder.to_dicts())]),
        "Bars are out-of-sample average precision with the label measured from the prior close. Grey rungs use "
        "hindsight.",
        height=2.6,
    )
    columns = [
        Col("Rung", name, is_text=True),
        Col("Filings", "events", ","),
        Col("Base rate", "base_rate", ".1%"),
        Col("Avg. precision", "average_precision", ".3f"),
        Col("From the open", "average_precision_from_open", ".3f"),
        Col("ROC AUC", "roc_auc", ".3f"),
        Col("Top five", "precision_at_5", ".1%"),
        Col("Lift", "lift", ".2f"),
        Col("Impossible entries", "impossible_entries", ","),
    ]
    notes = (
        "Top five is the material share of each day's five highest scores, over days with more than five filings, and "
        "lift divides it by the share among five at random. An impossible entry is at an open before the filing was "
        "public. Rungs differ in their filings and base rates, so a fix can also raise a score."
    )
    rows = list(zip(RUNGS, ladder.to_dicts(), strict=True))
    untested = [f"Rung {row['stage']}. {row['note']}" for _, row in rows if not row["is_tested"]]
    yield DataTable(
        "leakage_ladder", "The leakage ladder", ladder, columns, " ".join([notes, *untested]), headline=True
    )
    said = [(rung, row["note"] if row["is_tested"] else None) for rung, row in rows]
    yield Terms([(f"{rung.stage}. {rung.name}", f"{rung.description} {note or ''}".strip()) for rung, note in said])


def _draw(ladder: pl.DataFrame, names: list[str], figure: Figure) -> None:
    from tapeline.report.charts import INK

    axes, rows, places = figure.subplots(), ladder.fill_null(0), range(len(names))
    axes.barh(places, rows["average_precision"], height=0.6, color=["C6"] * (len(names) - 1) + ["C0"], alpha=0.75)
    ends = rows.select("average_precision", "average_precision_from_open", "base_rate").max_horizontal()
    for place, end, value in zip(places, ends, ladder["average_precision"], strict=True):
        axes.annotate(shown(value, ".3f"), (end, place), (7, 0), textcoords="offset points", va="center")
    axes.scatter(ladder["base_rate"], places, marker="|", s=260, color=INK, label="Base rate", zorder=3)
    axes.scatter(ladder["average_precision_from_open"], places, color="C1", label="Label from the open", zorder=3)
    axes.set_yticks(places, names)
    axes.invert_yaxis()
    axes.set(xlim=(0, 1), xlabel="Average precision")
    figure.legend(loc="outside upper right", ncols=2, markerscale=0.7)


def _proof(warehouse: Warehouse) -> Iterator[Block]:
    proof = warehouse.read("""
        SELECT * REPLACE (array_to_string(changed_features, ' ') AS changed_features), len(changed_features) AS features
        FROM lookahead_proof ORDER BY stage, cut_date""")
    yield Heading("The look-ahead proof", 3)
    yield Text(
        "Every input after one day's open is corrupted, and each rung is built again. A rung without hindsight makes "
        "the same decisions up to that open. The leaky rungs should fail, which shows that the check can."
    )
    columns = [
        Col("Rung", lambda row: f"{row['stage']}. {RUNGS[row['stage'] - 1].name}", is_text=True),
        Col("Cut", "cut_date"),
        Col("Decisions", "decisions", ","),
        Col("Filings in or out", "changed_filings", ","),
        Col("Features changed", "features", ","),
        Col("Training changed", "changed_training", ","),
        Col("Scores changed", "changed_scores", ","),
        Col("Passed", "passed"),
    ]
    notes = "A rung stops at its first failure. Scores are compared at the first cut, where the models are refitted."
    yield DataTable("lookahead_proof", "What a corrupted future changed", proof, columns, notes)
