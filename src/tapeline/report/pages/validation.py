"""How well the labels agree with their references, and the record of how they came to be."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from tapeline.instruments.rubric import Dimension, Rubric, load_rubrics
from tapeline.llm.models import training_cutoff
from tapeline.report.blocks import Block, Chart, Col, DataTable, Heading, Notice, Page, Row, Text
from tapeline.report.charts import INK
from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

READS = [
    *("label_status", "gold_metrics", "reference_metrics", "reference_verdicts", "calibration", "coder_agreement"),
    *("probe_agreement", "gold_sets", "instrument_versions", "versions_tried", "freezes", "test_looks"),
    *("label_units", "filings", "labels"),
]

_VERSIONS = """
    WITH frozen AS (
        SELECT version, min(frozen_at) AS frozen_at, min(frozen_at) FILTER (cause = 'returns') AS met_at
        FROM freezes WHERE rubric = $rubric GROUP BY version)
    SELECT version, annotators,
        version IN (SELECT version FROM instrument_versions WHERE rubric = $rubric) AS is_present,
        first_used_at::DATE AS first_used, frozen_at::DATE AS frozen, met_at::DATE AS met_returns,
        coalesce(coalesce(met_at, first_used_at) > min(met_at) OVER (), false) AS is_revised
    FROM versions_tried LEFT JOIN frozen USING (version) WHERE rubric = $rubric ORDER BY first_used_at"""

_LOOKS = """
    SELECT dimension, reference, count(DISTINCT look) AS looks, count(DISTINCT version) AS versions,
        count(DISTINCT look) FILTER (outcome = 'missed') AS misses, min(looked_at)::DATE AS first_look,
        max(looked_at)::DATE AS last_look
    FROM test_looks WHERE rubric = $rubric GROUP BY dimension, reference ORDER BY dimension, reference"""


def blocks(warehouse: Warehouse, settings: Settings) -> Iterator[Block]:
    in_use = warehouse.read("SELECT rubric FROM label_units UNION SELECT rubric FROM gold_sets")["rubric"]
    for rubric in load_rubrics(settings.labelling.rubrics).values():
        if rubric.name in in_use:
            yield Heading(f"{rubric.name}: {rubric.title}")
            for dimension in rubric.dimensions:
                yield from _dimension(warehouse, rubric, dimension)
            yield from _hindsight(warehouse, settings, rubric)
            yield from (table for table in _records(warehouse, rubric.name) if not table.rows.is_empty())


def _dimension(warehouse: Warehouse, rubric: Rubric, dimension: Dimension) -> Iterator[Block]:
    from tapeline.validation import exhibits

    key = {"rubric": rubric.name, "dimension": dimension.name}
    where, subject = "WHERE rubric = $rubric AND dimension = $dimension", exhibits.subject(**key)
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
            yield from _details(warehouse, verdict, subject)
    [corrected] = warehouse.read(f"SELECT count(*) FROM labels {where} AND agreement = 'corrected'", **key).row(0)
    if corrected:
        yield Text(f"Labels of {subject} that were given in review: {corrected:,}. No score on this page counts them.")


def _details(warehouse: Warehouse, verdict: Row, subject: str) -> Iterator[Block]:
    from tapeline.validation.exhibits import BREAKDOWNS, OF_REFERENCE, breakdown_table, file_stem

    stem, against = file_stem(verdict["rubric"], verdict["dimension"]), f"Against {verdict['description']}."
    scores = warehouse.read(f"FROM reference_metrics WHERE {OF_REFERENCE}", **verdict)
    tables = [breakdown_table(name, scores, verdict) for name in BREAKDOWNS]
    yield from (table for table in tables if not table.rows.is_empty())
    bins = warehouse.read(f"FROM calibration WHERE {OF_REFERENCE} ORDER BY bin", **verdict)
    if not bins.is_empty():
        error = (bins["share"] * (bins["value"] - bins["confidence"]).abs()).sum()
        yield Chart(
            f"reliability_{stem}",
            f"Reliability diagram of {subject}",
            partial(draw_reliability, bins),
            f"{against} A point is a tenth of the confidence scale, with its 95% interval and its number of units. "
            f"Below the diagonal the labels are overconfident. The expected calibration error is {error:.3f}.",
        )


def draw_reliability(bins: "pl.DataFrame", figure: "Figure") -> None:
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color=INK, linewidth=0.6, linestyle=":")
    axes.vlines(bins["confidence"], bins["ci_low"], bins["ci_high"], color="C0", linewidth=1)
    axes.plot(bins["confidence"], bins["value"], "o", color="C0", markersize=4)
    for confidence, top, units in bins.select("confidence", "ci_high", "units").iter_rows():
        axes.annotate(f"{units:,}", (confidence, top), (0, 3), textcoords="offset points", ha="center", size=8)
    axes.set(xlim=(0, 1.02), ylim=(0, 1.08), xlabel="Mean confidence", ylabel="Share that agrees with the reference")


def _hindsight(warehouse: Warehouse, settings: Settings, rubric: Rubric) -> Iterator[Block]:
    for annotator in settings.labelling.annotators if settings.labelling.uses_llms(rubric.name) else ():
        if (cutoff := training_cutoff(annotator)) is None:
            yield Text(f"The training cutoff of {annotator.name} is unknown, so it may have read about any filing.")
            continue
        earlier, units = warehouse.read(
            """SELECT count(*) FILTER (filing_date <= $cutoff), count(*)
               FROM label_units JOIN filings USING (accession) WHERE rubric = $rubric""",
            cutoff=cutoff,
            rubric=rubric.name,
        ).row(0)
        if earlier:
            yield Notice(
                f"{earlier:,} of {units:,} units were filed before the training cutoff of {annotator.name}, {cutoff}. "
                "It may have read what happened next."
            )


def _records(warehouse: Warehouse, rubric: str) -> Iterator[DataTable]:
    from tapeline.validation.exhibits import coder_table, progress_table, summary_table

    yield progress_table(warehouse, rubric)
    yield coder_table(warehouse, rubric)
    yield summary_table(
        f"probes_{rubric}",
        f"Labels of {rubric} given again",
        warehouse.read("FROM probe_agreement WHERE rubric = $rubric ORDER BY dimension, probe", rubric=rubric),
        {"dimension": "Dimension", "probe": "Probe", "annotator": "Annotator"},
        "Agreement with the first labels, on a random sample. masked hides names, tickers and dates; other_vendor "
        "changes the model; repeat changes nothing. It shows stability, not accuracy.",
    )
    columns = [Col("Version", "version", is_text=True), Col("Annotators", "annotators", is_text=True)]
    columns += [Col("In use", "is_present"), Col("First used", "first_used"), Col("Frozen", "frozen")]
    columns += [Col("Met returns", "met_returns"), Col("Revised after seeing returns", "is_revised")]
    yield DataTable(
        f"versions_{rubric}",
        f"Every version of {rubric} that was tried",
        warehouse.read(_VERSIONS, rubric=rubric),
        columns,
        "A version is a rubric's wording and its annotators. It is frozen when it is first scored on a test split, or "
        "when its labels first meet returns. Dates are UTC.",
    )
    columns = [Col("Dimension", "dimension", is_text=True), Col("Reference", "reference", is_text=True)]
    columns += [Col("Looks", "looks"), Col("Versions", "versions"), Col("Misses", "misses")]
    yield DataTable(
        f"looks_{rubric}",
        f"Looks at the test splits of {rubric}",
        warehouse.read(_LOOKS, rubric=rubric),
        [*columns, Col("First", "first_look"), Col("Last", "last_look")],
        "A look is new when the version, the units or any label on either side differs. Scores that follow many "
        "versions' looks at one split are optimistic.",
    )


PAGE = Page("validation", "Validation", 20, READS, blocks)
