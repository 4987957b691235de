"""The leakage ladder: the same evaluation five times, each with one source of hindsight fewer, and the proof."""

from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

from tapeline.errors import TapelineError, did_you_mean
from tapeline.fingerprint import files_under
from tapeline.graph.node import Node, Step, asset
from tapeline.instruments.rubric import load_rubrics
from tapeline.settings.root import Settings
from tapeline.triage.design import LAST_RUNG, RUNGS, UNIVERSE_RUNG, Rung
from tapeline.warehouse.tables.triage import (
    FILING_EMBEDDINGS,
    LADDER_3,
    LADDER_5,
    RANKING_SCORES,
    RUNG_TABLES,
    TRIAGE_INPUTS,
)
from tapeline.warehouse.tables.triage_audit import LEAKAGE_LADDER, LOOKAHEAD_PROOF

EVERY_RUNG = [table.name for table in RUNG_TABLES]


def model_settings(settings: Settings) -> Any:
    """The settings that shape a score. A date under a misspelt name would silently leave its features out."""
    sql = [file.stem for path in settings.triage.sql_features for file in files_under(path)]
    sources = [*load_rubrics(settings.labelling.rubrics), "embeddings", *sql] if settings.triage.trained_through else []
    for name in sorted(set(settings.triage.trained_through) - set(sources)):
        raise TapelineError(f"[triage] trained_through: nothing is named '{name}'; {did_you_mean(name, sources)}")
    return {key: value for key, value in settings.triage if key not in ("draws", "proof_cuts", "chronos_model")}


def fold_mapper(step: Step, label: str) -> Any:
    return partial(step.map, label=label, worth_a_pool=2, anywhere=True)


@asset(FILING_EMBEDDINGS, reads=["events", "sections"], uses=lambda settings: settings.triage.embedding_model)
def filing_embeddings(step: Step) -> None:
    """Embeds the start of each new or changed 8-K. It is empty unless a model is named."""
    import polars as pl

    model = step.settings.triage.embedding_model
    if model is None:
        step.warehouse.replace(FILING_EMBEDDINGS, FILING_EMBEDDINGS.frame())
        return
    from tapeline.triage.pretrained import embed

    texts = """
        SELECT accession, $model AS model, left(string_agg(label_text, ' ' ORDER BY position), 4000) AS opening,
            md5(opening) AS text_hash
        FROM sections SEMI JOIN (FROM events WHERE form_family = '8-K') USING (accession) WHERE words > 0 GROUP BY 1"""
    with step.warehouse.transaction() as transaction:
        stale = f"(accession, model, text_hash) NOT IN (SELECT (accession, model, text_hash) FROM ({texts}))"
        transaction.delete(FILING_EMBEDDINGS, stale, model=model)
        new = transaction.read(f"FROM ({texts}) ANTI JOIN filing_embeddings USING (accession) ORDER BY 1", model=model)
    if len(new):
        vectors = pl.Series(embed(model, new["opening"].to_list())).arr.to_list()
        with step.warehouse.transaction() as transaction:
            transaction.upsert(FILING_EMBEDDINGS, new.with_columns(vector=vectors))


def _rung_asset(rung: Rung) -> Node:
    table = RUNG_TABLES[rung.stage - 1]

    def body(step: Step) -> None:
        from tapeline.triage.dataset import scored_dataset
        from tapeline.triage.evaluation import evaluate
        from tapeline.triage.inputs import read_inputs

        if rung is UNIVERSE_RUNG and step.warehouse.read("FROM membership LIMIT 1").is_empty():
            step.warehouse.replace(table, f"FROM {LADDER_3.name}")  # the same design on the same filings
            return
        settings = step.settings.triage
        dataset = scored_dataset(read_inputs(step.warehouse, settings), rung.design, settings)
        scores = evaluate(dataset, settings, fold_mapper(step, f"Rung {rung.stage}"), explain=rung is LAST_RUNG)
        step.warehouse.replace(table, scores)

    reads = [*TRIAGE_INPUTS, LADDER_3.name] if rung is UNIVERSE_RUNG else TRIAGE_INPUTS
    node = asset(table, reads=reads, uses=model_settings)(body)
    return replace(node, name=table.name, description=rung.description)


naive, purged_folds, shifted_features, point_in_time_universe, point_in_time_entry = map(_rung_asset, RUNGS)


@asset(
    LOOKAHEAD_PROOF,
    reads=[*TRIAGE_INPUTS, *EVERY_RUNG],
    uses=lambda settings: (model_settings(settings), settings.triage.proof_cuts),
)
def lookahead_proof(step: Step) -> None:
    """Corrupts every input after a day's open, builds each rung again, and compares the decisions up to that open.

    The leaky rungs should fail. If the last rung does, no score is published.
    """
    from tapeline.triage.inputs import Inputs, read_inputs
    from tapeline.triage.proof import corrupt, cut_dates, prove

    settings = step.settings.triage
    inputs = read_inputs(step.warehouse, settings)
    scores = {rung: step.warehouse.read(f"FROM {rung.table}") for rung in RUNGS}
    cuts = cut_dates(scores[LAST_RUNG], settings.proof_cuts)
    kept: dict[date, Inputs] = {}

    def corrupted(cut: date) -> Inputs:
        """Each is as large as the inputs, so one is kept at a time. The leaky rungs all stop at the first."""
        if cut not in kept:
            kept.clear()
            kept[cut] = corrupt(inputs, cut)
        return kept[cut]

    rows = [
        {"stage": rung.stage, **row}
        for rung in RUNGS
        if cuts
        for row in prove(inputs, cuts, rung.design, scores[rung], settings, fold_mapper(step, "Proof"), corrupted)
    ]
    step.warehouse.replace(LOOKAHEAD_PROOF, LOOKAHEAD_PROOF.frame(rows))


@asset(RANKING_SCORES, reads=[LADDER_5.name, LOOKAHEAD_PROOF.name])
def ranking_scores(step: Step) -> None:
    """Only the last rung is published, and every published figure is computed from it."""
    step.warehouse.replace(RANKING_SCORES, f"FROM {LADDER_5.name}")


@asset(
    LEAKAGE_LADDER,
    reads=[*EVERY_RUNG, LOOKAHEAD_PROOF.name, "events", "membership"],
    uses=lambda settings: settings.triage.least_training,
)
def leakage_ladder(step: Step) -> None:
    """The fall from one row to the next is what that source of hindsight was worth."""
    from tapeline.triage.ladder import ladder_row

    read = step.warehouse.read
    events, membership = read("SELECT accession, ticker, security FROM events"), read("FROM membership")
    rows = [ladder_row(rung, read(f"FROM {rung.table}"), events, membership, step.settings.triage) for rung in RUNGS]
    step.warehouse.replace(LEAKAGE_LADDER, LEAKAGE_LADDER.frame(rows))
