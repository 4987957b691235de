"""How well the labels agree with their references."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from tapeline.disclosure.sources import READS
from tapeline.instruments.rubric import Dimension, Rubric
from tapeline.report.blocks import (
    Block,
    Chart,
    Col,
    DataTable,
    Heading,
    Links,
    Notice,
    Page,
    Row,
    Terms,
    Text,
    limits,
)
from tapeline.report.charts import INK
from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

    from tapeline.disclosure.record import Record

LEAST_IN_SUBGROUP = 50


def blocks(warehouse: Warehouse, settings: Settings) -> Iterator[Block]:
    from tapeline.disclosure.record import records

    if not (in_use := list(records(warehouse, settings))):
        return
    yield Heading("Method")
    yield _method()
    yield Links([("Who labelled what, the freeze and the versions tried", "instruments.html")])
    for record in in_use:
        yield Heading(f"{record.rubric.name}: {record.rubric.title}")
        yield from _sample(record)
        for dimension in record.rubric.dimensions:
            yield from _dimension(warehouse, record.rubric, dimension)
        yield from (table for table in _stability(warehouse, record.rubric.name) if not table.rows.is_empty())
    yield from limits(
        *(limit for record in in_use for limit in _limits(record)),
        "Agreement with a reference is not truth: an error that the labels and the reference share is not counted.",
    )


def _method() -> Terms:
    from tapeline.validation.scores import FEWEST_ISSUERS, FEWEST_TO_RESAMPLE
    from tapeline.validation.verdict import FEWEST_TO_VALIDATE

    return Terms(
        [
            (
                "Comparison",
                "The models' labels, before any correction, against the best test split: people's labels first, then a "
                "model's or a filer's, then the filer's item numbers. A sampled unit is weighted by the inverse of its "
                "chance of being drawn.",
            ),
            (
                "Measures",
                "Precision is the share of a label's units that the reference agrees with, and recall the share of a "
                "class that gets its label. Macro-F1 gives every class the same weight. Kappa and alpha are agreement "
                "beyond chance. Accuracy is left out, as it hides rare classes.",
            ),
            (
                "Intervals",
                "95%, from a bootstrap of issuers. A class's are widened to Wilson's, and so are the others when there "
                f"are fewer than {FEWEST_TO_RESAMPLE} agreements or disagreements.",
            ),
            (
                "Verdict",
                f"Labels are validated if they meet their pass marks on at least {FEWEST_TO_VALIDATE} test units "
                f"from {FEWEST_ISSUERS} issuers. Labels that miss a mark enter no study. The rest enter marked as not "
                "validated.",
            ),
        ]
    )


def _sample(record: Record) -> Iterator[DataTable]:
    import polars as pl

    from tapeline.disclosure.provenance import DECISIONS, corrections
    from tapeline.disclosure.wording import counted, sentences
    from tapeline.validation.exhibits import progress_table

    rubric, units = record.rubric, record.units
    counts = {(dimension, agreement): count for dimension, agreement, count in record.decisions.rows()}
    outcomes = [outcome for outcome in DECISIONS if outcome in record.decisions["agreement"]]
    by_dimension = {f"{d.name}_units": [counts.get((d.name, one), 0) for one in outcomes] for d in rubric.dimensions}
    columns = [Col("Outcome", lambda row: DECISIONS[row["outcome"]], is_text=True)]
    columns += [Col(d.name, f"{d.name}_units", ",", total=True) for d in rubric.dimensions]
    notes = sentences(
        f"Of {counted(units['units'], rubric.unit)} in the rubric's scope, from {counted(units['issuers'], 'issuer')}. "
        "A unit without a label is in no score and no study. Each table below says what else it leaves out.",
        corrections(record),
    )
    rows = pl.DataFrame({"outcome": outcomes} | by_dimension)
    tables = [DataTable(f"label_sample_{rubric.name}", f"Units of {rubric.name}", rows, columns, notes)]
    tables.append(progress_table(record.warehouse, rubric.name))
    yield from (table for table in tables if not table.rows.is_empty())


def _dimension(warehouse: Warehouse, rubric: Rubric, dimension: Dimension) -> Iterator[Block]:
    from tapeline.validation import exhibits

    key = {"rubric": rubric.name, "dimension": dimension.name}
    where, subject = "WHERE rubric = $rubric AND dimension = $dimension", exhibits.subject(**key)
    if len(rubric.dimensions) > 1:
        yield Heading(dimension.name, level=3)
    status, note = warehouse.read(f"SELECT status, note FROM label_status {where}", **key).row(0)
    yield (Text if status == "validated" else Notice)(f"{subject}. {note}", headline=True)
    verdicts = warehouse.read(
        f"FROM reference_verdicts {where} ORDER BY is_headline DESC, split DESC, standing DESC, units DESC, reference",
        **key,
    )
    for place, verdict in enumerate(verdicts.iter_rows(named=True)):
        scores = exhibits.overall_scores(warehouse, verdict)
        caution = note if verdict["is_headline"] else ""
        if verdict["split"] == "development":
            caution = "The rubric may be tuned on this split, so it validates nothing."
        yield replace(exhibits.class_table(scores, verdict, dimension, caution), headline=verdict["is_headline"])
        if place == 0:
            yield exhibits.confusion_table(scores, verdict, dimension)
            yield from _details(warehouse, verdict)


def _details(warehouse: Warehouse, verdict: Row) -> Iterator[Block]:
    from tapeline.validation.exhibits import BREAKDOWNS, OF_REFERENCE, breakdown_table

    scores = warehouse.read(f"FROM reference_metrics WHERE {OF_REFERENCE}", **verdict)
    tables = [breakdown_table(name, scores, verdict) for name in BREAKDOWNS]
    yield from (table for table in tables if not table.rows.is_empty())
    yield from _reliability(warehouse, verdict)


def _headline_charts(warehouse: Warehouse, _: Settings) -> Iterator[Chart]:
    for verdict in warehouse.read("FROM reference_verdicts WHERE is_headline ORDER BY rubric, dimension").to_dicts():
        yield from _reliability(warehouse, verdict)


def _reliability(warehouse: Warehouse, verdict: Row) -> Iterator[Chart]:
    from tapeline.validation.exhibits import OF_REFERENCE, file_stem, subject

    key, against = (verdict["rubric"], verdict["dimension"]), f"Against {verdict['description']}."
    bins = warehouse.read(f"FROM calibration WHERE {OF_REFERENCE} ORDER BY bin", **verdict)
    if not bins.is_empty():
        error = (bins["share"] * (bins["value"] - bins["confidence"]).abs()).sum()
        yield Chart(
            f"reliability_{file_stem(*key)}",
            f"Reliability diagram of {subject(*key)}",
            partial(draw_reliability, bins),
            f"{against} A point is a tenth of the confidence scale, with its 95% interval and its number of units. "
            f"Below the diagonal the labels are overconfident. The expected calibration error is {error:.3f}.",
        )


def draw_reliability(bins: pl.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color=INK, linewidth=0.6, linestyle=":")
    axes.vlines(bins["confidence"], bins["ci_low"], bins["ci_high"], color="C0", linewidth=1)
    axes.plot(bins["confidence"], bins["value"], "o", color="C0", markersize=4)
    for confidence, top, units in bins.select("confidence", "ci_high", "units").iter_rows():
        axes.annotate(f"{units:,}", (confidence, top), (0, 3), textcoords="offset points", ha="center", size=8)
    axes.set(xlim=(0, 1.02), ylim=(0, 1.08), xlabel="Mean confidence", ylabel="Share that agrees with the reference")


def _stability(warehouse: Warehouse, rubric: str) -> Iterator[DataTable]:
    from tapeline.validation.exhibits import coder_table, summary_table

    yield coder_table(warehouse, rubric)
    yield summary_table(
        f"probes_{rubric}",
        f"Labels of {rubric} given again",
        warehouse.read("FROM probe_agreement WHERE rubric = $rubric ORDER BY dimension, probe", rubric=rubric),
        {"dimension": "Dimension", "probe": "Probe", "annotator": "Annotator"},
        "Agreement with the first labels, on a random sample. masked hides names, tickers and dates; other_vendor "
        "changes the model; repeat changes nothing. It shows stability, not accuracy.",
    )


def _limits(record: Record) -> Iterator[str]:
    from tapeline.disclosure import findings

    scored = {dimension.name for dimension, _, _ in record.headlines}
    for dimension in (one.name for one in record.rubric.dimensions if one.name not in scored):
        yield f"No test split has been scored for {record.subject(dimension)}, so its rate of error is unknown."
    yield from findings.reference_limits(record)
    yield findings.systematic_error(record)
    weakest = record.read(
        """SELECT dimension, breakdown, part, value, reference_metrics.units FROM reference_metrics
           JOIN reference_verdicts USING (rubric, dimension, reference, split)
           WHERE rubric = $rubric AND is_headline AND breakdown IN ('year', 'industry', 'length')
               AND metric = 'agreement' AND reference_metrics.units BETWEEN $least AND reference_verdicts.units - 1
           QUALIFY row_number() OVER (PARTITION BY dimension ORDER BY value, breakdown, part) = 1 ORDER BY dimension""",
        least=LEAST_IN_SUBGROUP,
    )
    for name, breakdown, part, value, units in weakest.rows():
        yield (
            f"Of the subgroups with {LEAST_IN_SUBGROUP} test units, {record.subject(name)} agrees least in {breakdown} "
            f"{part}: on {value:.0%} of {units:,}. The lowest of many figures is low partly by chance."
        )
    if (record.looks["versions"] > 1).any():
        yield f"Several versions of {record.rubric.name} were scored on one test split, so its score is optimistic."
    if known := findings.hindsight(record):
        yield f"The LLMs that labelled {record.rubric.name} may have read what happened next. {known}"


QUESTION = "How well do the labels agree with an independent reference, and may they enter the studies?"
PAGE = Page(
    "validation", "Validation", 20, [*READS, "calibration"], blocks, QUESTION, {"calibration": _headline_charts}
)
