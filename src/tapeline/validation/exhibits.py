"""The validation tables, which the report shows and `tapeline gold` prints."""

import re
from collections.abc import Sequence

import polars as pl

from tapeline.instruments.rubric import Dimension
from tapeline.report.blocks import Col, DataTable, Row
from tapeline.report.cells import interval
from tapeline.validation.population import SUBGROUPS
from tapeline.warehouse.store import Warehouse

TITLES = {
    "macro_f1": "Macro-F1",
    "kappa": "Cohen's kappa",
    "weighted_kappa": "Quadratic-weighted kappa",
    "fleiss_kappa": "Fleiss's kappa",
    "alpha": "Krippendorff's alpha",
    "agreement": "Same label",
}
BREAKDOWNS = {
    "annotator": ("by annotator", "Annotator", "Each annotator alone, before consensus."),
    "cutoff": ("around training cutoffs", "Annotator", "A model cannot have read a filing made after its cutoff."),
    "merged": ("with adjacent levels merged", "Levels", "Both sides are merged after labelling."),
    "subgroup": (
        "by subgroup",
        "Subgroup",
        "Industries are ranges of SIC codes. Where a subgroup holds almost only one class, every figure can be low.",
    ),
}
OF_REFERENCE = "rubric = $rubric AND dimension = $dimension AND reference = $reference AND split = $split"


def subject(rubric: str, dimension: str) -> str:
    return rubric if rubric == dimension else f"{rubric} {dimension}"


def file_stem(*parts: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", "_".join(dict.fromkeys(parts)).lower())


def with_interval(value: float | None, low: float | None, high: float | None) -> str:
    """To two decimals, or as many more as tell the ends apart: [1.00, 1.00] would claim certainty."""
    if low is None or high is None:
        return interval(value, low, high)
    digits = next((n for n in range(2, 6) if f"{low:.{n}f}" != f"{high:.{n}f}"), 2)
    return interval(value, low, high, f".{digits}f")


def estimate(title: str, metric: str) -> Col:
    return Col(title, lambda row: with_interval(row[metric], row[f"{metric}_low"], row[f"{metric}_high"]))


def spread(scores: pl.DataFrame, by: Sequence[str], metrics: Sequence[str]) -> pl.DataFrame:
    """A row for each group of `by`, with its units and three columns for each metric."""
    suffixes = {"value": "", "ci_low": "_low", "ci_high": "_high"}
    cells = [
        pl.col(column).filter(pl.col("metric") == metric).first().alias(metric + suffix)
        for metric in metrics
        for column, suffix in suffixes.items()
    ]
    return scores.group_by(by, maintain_order=True).agg(pl.col("units").max(), *cells)


def summary_table(name: str, title: str, scores: pl.DataFrame, by: dict[str, str], notes: str) -> DataTable:
    """A row for each group of the columns `by`, whose values are their titles."""
    metrics = [metric for metric in TITLES if metric in scores["metric"]]
    if "macro_f1" in metrics:
        metrics.remove("agreement")  # against a reference it is accuracy, which hides rare classes
    columns = [Col(heading, column, is_text=True) for column, heading in by.items()]
    columns += [Col("Units", "units", ","), *(estimate(TITLES[metric], metric) for metric in metrics)]
    return DataTable(name, title, spread(scores, list(by), metrics), columns, notes)


def breakdown_table(name: str, scores: pl.DataFrame, verdict: Row) -> DataTable:
    """One of BREAKDOWNS, from a reference's rows of reference_metrics."""
    title, heading, notes = BREAKDOWNS[name]
    kinds = list(SUBGROUPS) if name == "subgroup" else [name]
    rows = scores.filter(pl.col("breakdown").is_in(kinds)).sort(pl.col("breakdown").cast(pl.Enum(kinds)), "part")
    return summary_table(
        _stem(f"agreement_{name}", verdict),
        f"Agreement of {subject(verdict['rubric'], verdict['dimension'])} {title}",
        rows,
        ({"breakdown": "By"} if len(kinds) > 1 else {}) | {"part": heading},
        f"Against {verdict['description']}. {notes} Brackets are 95% intervals.",
    )


def overall_scores(warehouse: Warehouse, verdict: Row) -> pl.DataFrame:
    """The metrics behind a row of reference_verdicts."""
    return warehouse.read(f"FROM reference_metrics WHERE {OF_REFERENCE} AND breakdown = 'overall'", **verdict)


def class_table(scores: pl.DataFrame, verdict: Row, dimension: Dimension, note: str = "") -> DataTable:
    """Precision, recall and F1 by class, their macro averages, and agreement beyond chance."""
    metrics, metric = ["precision", "recall", "f1"], pl.col("metric")
    chance = {name: TITLES[name] for name in ("kappa", "weighted_kappa", "alpha")}
    average = pl.when(metric.str.starts_with("macro_")).then(pl.lit("Macro average"))
    name = pl.coalesce("class_name", average, metric.replace_strict(chance, default=None))
    order = [*dimension.values, "Macro average", *chance.values()]
    rows = scores.with_columns(
        name.alias("class"), metric.str.strip_prefix("macro_").replace(dict.fromkeys(chance, "f1"))
    ).filter(metric.is_in(metrics))
    rows = spread(rows, ["class"], metrics).sort(pl.col("class").cast(pl.Enum(order)))

    def share(title: str, name: str) -> Col:
        shown = estimate(title, name).value
        assert callable(shown)
        return Col(title, lambda row: "" if row["class"] in chance.values() else shown(row))

    columns = [Col("Class", "class", is_text=True), share("Precision", "precision"), share("Recall", "recall")]
    columns += [estimate("F1, or agreement", "f1"), Col("Support", "units", ",")]
    level = "ordinal" if dimension.kind == "ordinal" else "nominal"
    notes = (
        f"{verdict['units']:,} units of {verdict['issuers']:,} issuers; version {verdict['version']}, before any "
        f"correction. Support counts the reference's units, and the macro average is over the classes that it holds. "
        f"Alpha is {level}. {verdict['caveats']} {note}"
    )
    title = f"Labels of {subject(verdict['rubric'], dimension.name)} against {verdict['description']}"
    return DataTable(_stem("validation", verdict), title, rows, columns, notes.strip())


def confusion_table(scores: pl.DataFrame, verdict: Row, dimension: Dimension) -> DataTable:
    cells = {(row["class_name"], row["predicted"]): row for row in scores.filter(metric="confusion").to_dicts()}

    def column(label: str) -> Col:
        def count_and_share(row: Row) -> str:
            found = cells[row["reference"], label]
            return f"{found['units']:,} ({found['value']:.0%})" if found["units"] else "0"

        return Col(label.replace("_", " "), count_and_share)

    counts = {f"as_{label}": [cells[true, label]["units"] for true in dimension.values] for label in dimension.values}
    return DataTable(
        _stem("confusion", verdict),
        f"Confusion matrix of {subject(verdict['rubric'], dimension.name)} against {verdict['description']}",
        pl.DataFrame({"reference": dimension.values} | counts),
        [Col("Reference", "reference", is_text=True), *map(column, dimension.values)],
        "Columns are the labels given. A cell has its count, and its share of the row weighted for the design.",
    )


def _stem(kind: str, verdict: Row) -> str:
    reference = [] if verdict["is_headline"] else [verdict["reference"], verdict["split"]]
    return file_stem(kind, verdict["rubric"], verdict["dimension"], *reference)


def coder_table(warehouse: Warehouse, rubric: str) -> DataTable:
    scores = warehouse.read(
        """SELECT * REPLACE (coalesce(merged, 'none') AS merged) FROM coder_agreement WHERE rubric = $rubric
           ORDER BY gold_set, dimension, coders <> 'all', coders, coder_agreement.merged NULLS FIRST""",
        rubric=rubric,
    )
    by = {"gold_set": "Gold set", "dimension": "Dimension", "coders": "Coders"}
    by |= {"merged": "Levels merged"} if (scores["merged"] != "none").any() else {}
    notes = "Both splits, before adjudication, weighted for the design. Alpha is ordinal on an ordinal scale."
    return summary_table(f"coders_{rubric}", f"Agreement between the coders of {rubric}", scores, by, notes)


def progress_table(warehouse: Warehouse, rubric: str) -> DataTable:
    rows = warehouse.read("FROM gold_sets WHERE rubric = $rubric ORDER BY ALL", rubric=rubric)
    columns = [
        Col(name.replace("_", " ").capitalize(), name, is_text=True) for name in ("gold_set", "dimension", "split")
    ]
    columns += [Col("Units", "units", ","), Col("Settled", "labelled", ","), Col("Disputed", "disputed", ",")]
    notes = "A unit is settled when it has a text and one gold label. Only settled units are scored."
    return DataTable(f"gold_sets_{rubric}", f"Gold sets of {rubric}", rows, columns, notes)
