"""The triage result, the leakage ladder behind it, and the look-ahead proof."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from tapeline.report.blocks import Block, Bullets, Chart, Col, DataTable, Heading, Notice, Page, Row, Text
from tapeline.report.cells import interval, shown
from tapeline.settings.root import Settings
from tapeline.triage.design import RUNGS
from tapeline.warehouse.store import Warehouse

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

LIMITS = (
    "No cost, spread or capacity is counted. A ranking result is not a strategy result.",
    "The label is the size of a move, not its direction.",
    "Filings of one issuer for one entry day share an outcome, and each counts.",
    "Figures hold for these issuers and years. Prices, tickers and industry codes are as today's files give them.",
)


def blocks(warehouse: Warehouse, settings: Settings) -> Iterator[Block]:
    ladder = warehouse.read("FROM leakage_ladder ORDER BY stage")
    sample = warehouse.read("""
        SELECT reason AS status, count(*) AS filings FROM triage_exclusions GROUP BY 1
        UNION ALL SELECT if(material IS NULL, 'scored; outcome not known', 'scored and evaluated'), count(*)
        FROM ranking_scores GROUP BY 1 ORDER BY filings DESC, status""")
    if sample.is_empty():
        return
    if ladder["events"][-1]:
        yield from _result(warehouse, settings)
        yield from _ladder(ladder)
        yield from _proof(warehouse)
    else:
        yield Notice(f"Filing triage. {ladder['note'][-1]}")
    yield Heading("Sample and limits")
    yield DataTable(
        "triage_sample",
        "What became of each 8-K",
        sample,
        [Col("Status", "status", is_text=True), Col("Filings", "filings", ",")],
        f"They add up to {sample['filings'].sum():,}. Only data before its entry decides whether one is scored.",
    )
    yield Bullets(LIMITS)


def _result(warehouse: Warehouse, settings: Settings) -> Iterator[Block]:
    found = {(row["name"], row["metric"]): row for row in warehouse.read("FROM anchor_metrics").to_dicts()}

    def said(anchor: str) -> str:
        row, base = found[anchor, "average_precision"], found[anchor, "base_rate"]["value"]
        return f"{interval(row['value'], row['ci_low'], row['ci_high'], '.3f')} against a base rate of {base:.3f}"

    from_open = (
        f"Measured from the open instead, the same scores reach {said('open')}."
        if ("open", "base_rate") in found
        else "The prices have no opens, so what is left after the open cannot be measured."
    )
    yield Text(
        f"Filing triage ranks {found['prior close', 'base_rate']['events']:,} out-of-sample 8-Ks with an average "
        f"precision of {said('prior close')}. That label starts at the prior close, before anyone can act. {from_open}",
        headline=True,
    )
    triage = settings.triage
    yield Text(
        f"A filing is material if its abnormal return over {triage.reaction_days} trading days from entry is at least "
        f"{triage.material_sd:g} standard deviations, by a market model of the 120 days that end 20 before entry. "
        "Average precision is the area under the precision-recall curve of all filings together; a random order scores "
        "the base rate, which is the share that are material. "
        f"Intervals are 95%, from {triage.draws:,} bootstrap draws of entry days."
    )


def _ladder(ladder: "pl.DataFrame") -> Iterator[Block]:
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
        height=2.8,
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
    yield Bullets([f"Rung {rung.stage}, {rung.name}. {rung.description} {note or ''}".strip() for rung, note in said])


def _draw(ladder: "pl.DataFrame", names: list[str], figure: "Figure") -> None:
    from tapeline.report.charts import INK

    axes, rows, places = figure.subplots(), ladder.fill_null(0), range(len(names))
    bars = axes.barh(places, rows["average_precision"], height=0.6, color=["C6"] * (len(names) - 1) + ["C0"])
    axes.bar_label(bars, [shown(value, ".3f") for value in ladder["average_precision"]], padding=4)
    axes.scatter(ladder["base_rate"], places, marker="|", s=260, color=INK, label="Base rate", zorder=3)
    axes.scatter(ladder["average_precision_from_open"], places, color="C1", label="Label from the open", zorder=3)
    axes.set_yticks(places, names)
    axes.invert_yaxis()
    axes.set(xlim=(0, 1), xlabel="Average precision")
    axes.legend(loc="lower right")


def _proof(warehouse: Warehouse) -> Iterator[Block]:
    proof = warehouse.read("""
        SELECT * REPLACE (array_to_string(changed_features, ' ') AS changed_features), len(changed_features) AS features
        FROM lookahead_proof ORDER BY stage, cut_date""")
    yield Heading("The look-ahead proof")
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


PAGE = Page(
    "triage",
    "Triage and leakage",
    41,
    ["leakage_ladder", "lookahead_proof", "anchor_metrics", "ranking_scores", "triage_exclusions"],
    blocks,
)
