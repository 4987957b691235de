"""Labels: the units that each rubric reads, and what the annotators make of them."""

from functools import partial
from typing import Any

from tapeline.compute import NEVER
from tapeline.graph.node import Step, asset
from tapeline.instruments.rubric import load_rubrics
from tapeline.instruments.state import instruments_state
from tapeline.settings.root import Settings
from tapeline.warehouse.schema import Table
from tapeline.warehouse.tables.labels import ANNOTATOR_LABELS, CONSENSUS, LABEL_UNITS, LABELS

IN_YEARS = "fiscal_year IN $years"

CORRECTED = """
    WITH latest AS (
        SELECT rubric, unit_id, text_hash, dimension, arg_max(label, corrected_at) AS label
        FROM corrections GROUP BY ALL),
    binding AS (SELECT * FROM latest SEMI JOIN allowed USING (rubric, dimension, label))
    SELECT rubric, rubric_version, unit_id, dimension, accession, label_units.fiscal_year,
           coalesce(binding.label, consensus.label) AS label,
           if(binding.label IS NULL, confidence, NULL) AS confidence,
           if(binding.label IS NULL, source, 'correction') AS source,
           if(binding.label IS NULL, agreement, 'corrected') AS agreement
    FROM consensus JOIN label_units USING (rubric, unit_id)
    LEFT JOIN binding USING (rubric, unit_id, text_hash, dimension)
    WHERE label_units.fiscal_year IN $years AND coalesce(binding.label, consensus.label) IS NOT NULL"""


def _scopes(settings: Settings) -> Any:
    return {name: (rubric.unit, rubric.sections) for name, rubric in load_rubrics(settings.labelling.rubrics).items()}


def _allowed(settings: Settings) -> list[tuple[str, str, str]]:
    rubrics = load_rubrics(settings.labelling.rubrics).values()
    return [(rubric.name, d.name, value) for rubric in rubrics for d in rubric.dimensions for value in d.values]


def instruments(settings: Settings) -> Any:
    return instruments_state(settings.labelling)


@asset(LABEL_UNITS, reads=["sections", "paragraphs", "extractions", "filing_catalog"], uses=_scopes, by_year=True)
def label_units(step: Step) -> None:
    """Picks the sections in each rubric's scope and leaves out boilerplate. A filing's item numbers are hidden."""
    from tapeline.instruments.units import current_units

    rubrics = load_rubrics(step.settings.labelling.rubrics).values()
    units = [current_units(step.warehouse, rubric) for rubric in rubrics]
    step.warehouse.replace_all({LABEL_UNITS: units}, IN_YEARS)


@asset(
    ANNOTATOR_LABELS,
    CONSENSUS,
    reads=["label_units"],
    peeks=["sections", "paragraphs", "filing_catalog"],
    uses=instruments,
    resources=["annotators"],
    by_year=True,
)
def annotate(step: Step) -> None:
    """Labels each distinct text once: with the local model, and with the LLMs that the settings name.

    Where LLMs label a rubric, their agreement decides, or else a majority of the judges. With no majority there is no
    label. Batches that are still open are collected by a later run. Every answer is kept in `annotations`, and every
    call in `llm_calls` and the audit log.
    """
    import polars as pl

    from tapeline.instruments.corpus import stored_corpus
    from tapeline.instruments.labelling import label_corpus

    labelling = step.settings.labelling
    orders = step.resources.annotators.orders(step.resources.warehouse.run_tags, step.years)
    mapper = partial(step.resources.compute.map, worth_a_pool=NEVER, anywhere=True)  # the models run on threads
    parts: dict[Table, list[pl.DataFrame]] = {ANNOTATOR_LABELS: [], CONSENSUS: []}
    for rubric in load_rubrics(labelling.rubrics).values():
        corpus = stored_corpus(step.warehouse, rubric)
        if corpus.units.is_empty():
            continue
        done = label_corpus(step.home, labelling, rubric, corpus, orders, mapper=mapper)
        step.gaps += done.gaps
        units = corpus.units.with_columns(rubric=pl.lit(rubric.name), rubric_version=pl.lit(rubric.version))
        for table, rows in ((ANNOTATOR_LABELS, done.votes), (CONSENSUS, done.labels)):
            parts[table].append(rows.join(units, on="unit_id"))
    step.warehouse.replace_all(parts, IN_YEARS)


@asset(LABELS, reads=["consensus", "label_units", "corrections"], uses=_allowed, by_year=True)
def labels(step: Step) -> None:
    """A reviewer's latest correction overrides the models, while its text is unchanged and its label still exists."""
    import polars as pl

    schema = dict.fromkeys(["rubric", "dimension", "label"], pl.String)
    step.warehouse.replace(
        LABELS, CORRECTED, IN_YEARS, allowed=pl.DataFrame(_allowed(step.settings), schema, orient="row")
    )
