"""The triage page's metrics beside baselines, other labels, models and features; and the volatility band."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from tapeline.report.blocks import Block, Chart, Col, DataTable, Heading, Row, Text
from tapeline.report.cells import interval, shown
from tapeline.report.charts import INK
from tapeline.settings.triage import Triage
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.triage import FAMILIES

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

READS = [
    *("ranking_metrics", "ranking_capacity", "anchor_metrics", "reaction_capture", "feature_ablations"),
    *("triage_features", "triage_model", "volatility_metrics"),
]
METRICS = {
    ("model", "precision_at_5"): ("Daily top five", ".1%", "The mean material share of a day's five highest scores."),
    ("random", "precision_at_5"): ("Five at random", ".1%", "The same for any five filings of those days."),
    ("model", "average_precision"): ("Average precision", ".3f", "Of all filings in one ranking, and not day by day."),
    ("model", "roc_auc"): ("ROC AUC", ".3f", "How often a material filing outranks another."),
    ("model", "base_rate"): ("Base rate", ".1%", "The share of all these filings that are material."),
}
ORDER = [
    *("model", "random", "earliest first", "Item 2.02 first", "perfect foresight", *FAMILIES, "stratified_dummy"),
    *("identity", "isotonic", "sigmoid", "prior close", "open", "day0"),
    *("none", "filing", "issuer history", "market", "deterministic text", "embeddings", "rubric labels", "your SQL"),
]
PAIRED = "Brackets hold 95% intervals from a bootstrap over entry days. A difference is from the first row, paired."


def _wide(warehouse: Warehouse, source: str) -> pl.DataFrame:
    """A row per name, with columns such as value_roc_auc."""
    rows = warehouse.read(
        f"SELECT * FROM {source} ORDER BY list_position($order, name), metric",
        order=ORDER,
    )
    return rows.drop("comparison", strict=False).pivot("metric", index=["name", "events"])


def _estimate(title: str, metric: str, spec: str = ".3f") -> Col:
    def cell(row: Row) -> str:
        return interval(row[f"value_{metric}"], row[f"ci_low_{metric}"], row[f"ci_high_{metric}"], spec)

    return Col(title, cell)


def _difference(metric: str, spec: str = "+.3f") -> Col:
    def cell(row: Row) -> str:
        return interval(
            row[f"difference_{metric}"], row[f"difference_low_{metric}"], row[f"difference_high_{metric}"], spec
        )

    return Col("Difference", cell)


def _name(title: str) -> Col:
    return Col(title, lambda row: row["name"][0].upper() + row["name"][1:].replace("_", " "), is_text=True)


PRECISION = _estimate("Average precision", "average_precision")
AUC = Col("ROC AUC", "value_roc_auc", ".3f")


def sections(warehouse: Warehouse, triage: Triage) -> Iterator[Block]:
    if not warehouse.read("FROM ranking_metrics LIMIT 1").is_empty():
        yield from _metrics(warehouse, triage)
        for section in (_baselines, capacity, _tradability, _models, _calibration, _ablations):
            yield from section(warehouse)
    yield from _volatility(warehouse)


def _metrics(warehouse: Warehouse, triage: Triage) -> Iterator[Block]:
    import polars as pl

    found = warehouse.read(
        "SELECT name, metric, events, value, ci_low, ci_high FROM ranking_metrics WHERE comparison = 'baselines'"
    )
    rows = pl.concat(found.filter(name=name, metric=metric) for name, metric in METRICS)
    days, busy = warehouse.read("""
        SELECT count(*), count(*) FILTER (filings > 5)
        FROM (SELECT count(*) AS filings FROM ranking_scores WHERE material IS NOT NULL GROUP BY entry_date)""").row(0)

    def about(row: Row) -> tuple[str, str, str]:
        return METRICS[row["name"], row["metric"]]

    columns = [
        Col("Metric", lambda row: about(row)[0], is_text=True),
        Col("Value", lambda row: interval(row["value"], row["ci_low"], row["ci_high"], about(row)[1])),
        Col("What it measures", lambda row: about(row)[2], is_text=True),
    ]
    notes = (
        f"N = {rows['events'][0]:,} out-of-sample 8-Ks. Brackets hold 95% intervals from {triage.draws:,} bootstrap "
        f"draws of their {days:,} entry days. The first two rows are over the {busy:,} days with more than five "
        "filings. The top five is a share of filings, and not the chance that a day's five hold a material one."
    )
    yield Heading("Ranking metrics")
    yield DataTable("ranking_headline", "The last rung's ranking", rows, columns, notes)


def _baselines(warehouse: Warehouse) -> Iterator[Block]:
    yield Heading("Baselines")
    yield DataTable(
        "ranking_baselines",
        "The ranking and its baselines",
        _wide(warehouse, "ranking_metrics WHERE comparison = 'baselines'"),
        [
            _name("Rule"),
            _estimate("Top five", "precision_at_5", ".1%"),
            _difference("precision_at_5", "+.1%"),
            PRECISION,
            AUC,
        ],
        f"Top five is the mean material share of a day's top five, over days with more than five filings. {PAIRED}",
    )


def capacity(warehouse: Warehouse) -> Iterator[Block]:
    rows = warehouse.read("FROM ranking_capacity ORDER BY k")
    yield Heading("Reading capacity")
    if rows["model"].count() > 1:
        notes = (
            "The ceiling is the best order of each day. Each point is over the days with more filings than are read."
        )
        title = "The material share of the filings read"
        yield Chart("ranking_capacity", title, partial(_draw_capacity, rows), notes, 2.7)
    shares = [Col(title, title.lower(), ".1%") for title in ("Random", "Model", "Ceiling")]
    yield DataTable(
        "ranking_capacity",
        "Reading more or fewer filings a day",
        rows,
        [
            Col("Read", "k"),
            Col("Days", "days", ","),
            *shares,
            Col("Lift", "lift", ".2f"),
            Col("Span captured", "span_captured", ".0%"),
        ],
        "Each row is over the days with more filings than are read. The ceiling is the best order of each day, which "
        "a day with few material filings holds down. Span captured is the model's part of the way from random to it.",
    )


def _draw_capacity(rows: pl.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    for name, colour, line in (("ceiling", INK, ":"), ("model", "C0", "-"), ("random", "C6", "--")):
        axes.plot(rows["k"], 100 * rows[name], line, marker="o", markersize=3.5, color=colour, label=name.title())
    axes.set(xlabel="Filings read each day", ylabel="Material, %", xticks=rows["k"], ylim=(0, None))
    axes.grid(axis="y")
    figure.legend(loc="outside upper right", ncols=3)


def _tradability(warehouse: Warehouse) -> Iterator[Block]:
    yield Heading("What is left to act on")
    capture = warehouse.read("FROM reaction_capture ORDER BY position")
    for share, events in capture.filter(filings="material").select("share_in_open", "events").rows():
        yield Text(
            f"For the median of {events:,} material filings, {shown(share, '.1%')} of the move was already in the "
            "entry day's opening price, the first at which a reader of the queue could trade."
        )
    yield DataTable(
        "ranking_anchors",
        "The ranking under three labels",
        _wide(warehouse, "anchor_metrics"),
        [
            _name("Label starts at"),
            Col("Filings", "events", ","),
            Col("Base rate", "value_base_rate", ".1%"),
            PRECISION,
            AUC,
        ],
        "The open row judges the same scores by the move that was left after the entry day's open. The day0 row runs "
        "the evaluation again from the close before the first day that could react, with features that end there; for "
        "a filing made during market hours, that close precedes the filing.",
    )
    if capture.height:
        yield DataTable(
            "reaction_capture",
            "The share of the move that was already in the open",
            capture,
            [
                Col("Filings", "filings", is_text=True),
                Col("Count", "events", ","),
                Col("In the open", "share_in_open", ".1%"),
            ],
            "The median of the abnormal opening gap over the abnormal return, by when the filing became public.",
        )


def _models(warehouse: Warehouse) -> Iterator[Block]:
    yield Heading("Model families")
    stored = warehouse.read("SELECT family, calibrator, training_events, trained_through FROM triage_model")
    for family, calibrator, events, through in stored.rows():
        yield Text(
            f"The model that ships is {family.replace('_', ' ')} with {calibrator} calibration, trained on {events:,} "
            f"filings through {through}. Nested selection chose it, not the best row below: each fold picks from the "
            "out-of-sample results of earlier folds, and the row named model is what that procedure scored."
        )
    yield DataTable(
        "ranking_families",
        "Model families on the same filings",
        _wide(warehouse, "ranking_metrics WHERE comparison = 'families'"),
        [_name("Family"), PRECISION, _difference("average_precision"), AUC],
        f"The blend is the mean of logistic, extra trees and hist gbdt (gradient boosting). {PAIRED} A difference "
        "whose interval holds zero puts neither family ahead.",
    )


def _calibration(warehouse: Warehouse) -> Iterator[Block]:
    yield Heading("Calibration")
    yield DataTable(
        "ranking_calibrators",
        "Calibrators, each fitted on earlier folds",
        _wide(warehouse, "ranking_metrics WHERE comparison = 'calibrators'"),
        [
            _name("Calibrator"),
            Col("Brier score", "value_brier", ".4f"),
            _difference("brier", "+.4f"),
            Col("Calibration error", "value_calibration_error", ".3f"),
            Col("Average precision", "value_average_precision", ".3f"),
            AUC,
        ],
        "Lower Brier scores and errors are better. The error is over ten bins of equal width. Filings are ranked here "
        f"by their calibrated chance, and elsewhere by their score. {PAIRED}",
    )


def _ablations(warehouse: Warehouse) -> Iterator[Block]:
    groups = warehouse.read("""
        SELECT feature_group AS name, count(*) AS features, max(events) AS known_for FROM triage_features
        GROUP BY 1 ORDER BY 1""")
    fenced = warehouse.read("SELECT feature_group FROM triage_features GROUP BY 1 HAVING max(events) = 0 ORDER BY 1")
    notes = (
        f"Gradient boosting is refitted without each group. {PAIRED} The intervals take the fitted models as given, so "
        "a small difference can be the noise of fitting again."
    )
    if len(fenced):
        notes += (
            f" Unused, as no filing has them: {', '.join(fenced['feature_group'])}. A feature from a model is used "
            "only for filings after the date in [triage] trained_through."
        )
    yield Heading("Ablations")
    yield DataTable(
        "feature_ablations",
        "What each group of features adds",
        _wide(warehouse, "feature_ablations").join(groups, on="name", how="left", maintain_order="left"),
        [
            _name("Left out"),
            Col("Features", "features"),
            Col("Filings with any", "known_for", ","),
            Col("Average precision", "value_average_precision", ".3f"),
            _difference("average_precision"),
            AUC,
            Col("Brier score", "value_brier", ".4f"),
        ],
        notes,
    )


def _volatility(warehouse: Warehouse) -> Iterator[Block]:
    from tapeline.triage.volatility import HORIZON, TOLERANCE

    rows = warehouse.read("FROM volatility_metrics ORDER BY forecaster, regime")
    if rows.is_empty():
        return
    shipped = next(iter(rows.filter("is_shipped")["forecaster"]), None)
    yield Heading("Volatility")
    yield Text(f"A band for annualised volatility over the {HORIZON} days from entry. The ranking does not use it.")
    yield Text(
        f"The queue shows the band of {shipped.replace('_', ' ')}, which has the least loss of those whose bands hold."
        if shipped
        else "No forecaster's bands hold on these filings, so the queue shows none."
    )
    columns = [
        Col("Forecaster", lambda row: row["forecaster"].replace("_", " "), is_text=True),
        Col("Third", "regime", is_text=True),
        Col("Filings", "events", ","),
        Col("Pinball loss", "pinball_loss", ".4f"),
        Col("In the 50% band", "coverage_50", ".1%"),
        Col("In the 80% band", "coverage_80", ".1%"),
        Col("Its width", "width_80", ".3f"),
        Col("Holds", "holds"),
    ]
    notes = (
        f"Bands hold if both cover within {100 * TOLERANCE['all']:.0f} points of their claim overall, and within "
        f"{100 * TOLERANCE['calm']:.0f} in the calm and the turbulent third by volatility before entry."
    )
    notes += " Chronos was trained after many of these filings, which may flatter it." * (
        "chronos" in rows["forecaster"]
    )
    yield DataTable("volatility_metrics", "Volatility forecasters, out of sample", rows, columns, notes)
