"""What the last rung's scores are worth."""

from functools import partial
from typing import Any

from tapeline.assets.triage_ladder import fold_mapper, model_settings
from tapeline.graph.node import Step, asset
from tapeline.settings.root import Settings
from tapeline.triage.design import POINT_IN_TIME, Design
from tapeline.warehouse.tables.triage import LADDER_5, TRIAGE_EXCLUSIONS, TRIAGE_FEATURES, TRIAGE_INPUTS
from tapeline.warehouse.tables.triage_audit import (
    ANCHOR_METRICS,
    FEATURE_ABLATIONS,
    RANKING_CAPACITY,
    RANKING_METRICS,
    REACTION_CAPTURE,
)


def refit_settings(settings: Settings) -> Any:
    return model_settings(settings), settings.triage.draws


def _resampler(step: Step) -> Any:
    return partial(step.map, label="Resampling", anywhere=True)


@asset(
    RANKING_METRICS,
    RANKING_CAPACITY,
    REACTION_CAPTURE,
    reads=["ranking_scores", LADDER_5.name],
    uses=lambda settings: settings.triage.draws,
)
def ranking_metrics(step: Step) -> None:
    """Days are resampled whole, as one day's filings share a market. Every comparison uses the same draws."""
    from tapeline.triage.audit import CAPACITIES, capacity, comparisons, reaction_capture, resolved

    rows = resolved(step.warehouse.read(f"FROM {LADDER_5.name}"))
    tables = {
        RANKING_METRICS: list(comparisons(rows, step.settings.triage.draws, _resampler(step))),
        RANKING_CAPACITY: [row for k in CAPACITIES if (row := capacity(rows, k))["days"]],
        REACTION_CAPTURE: list(reaction_capture(rows)),
    }
    with step.warehouse.transaction() as transaction:
        for table, found in tables.items():
            transaction.replace(table, table.frame(found))


@asset(ANCHOR_METRICS, reads=["ranking_scores", *TRIAGE_INPUTS], uses=refit_settings)
def anchor_metrics(step: Step) -> None:
    """From the open, the same scores face a harder label. For day0 the evaluation runs again with features that end
    before day0: a filing made during market hours has that day's move among its published features."""
    from tapeline.triage.audit import compare, resolved
    from tapeline.triage.dataset import scored_dataset
    from tapeline.triage.evaluation import evaluate
    from tapeline.triage.inputs import read_inputs

    settings, scores = step.settings.triage, step.warehouse.read("FROM ranking_scores")
    on_day0 = scored_dataset(read_inputs(step.warehouse, settings), Design(entry="day0"), settings)
    anchors = {
        "prior close": resolved(scores),
        "open": resolved(scores, "material_from_open"),
        "day0": resolved(evaluate(on_day0, settings, fold_mapper(step, "Label at day0"))),
    }
    mapper = _resampler(step)
    rows = [row for name, known in anchors.items() for row in compare(known, {name: "score"}, settings.draws, mapper)]
    step.warehouse.replace(ANCHOR_METRICS, ANCHOR_METRICS.frame(rows))


@asset(FEATURE_ABLATIONS, reads=["ranking_scores", LADDER_5.name, *TRIAGE_INPUTS], uses=refit_settings)
def feature_ablations(step: Step) -> None:
    """Gradient boosting stands in for the other families here, at a fifth of their cost."""
    from tapeline.triage.audit import compare, resolved
    from tapeline.triage.dataset import scored_dataset
    from tapeline.triage.evaluation import evaluate
    from tapeline.triage.inputs import read_inputs

    settings = step.settings.triage
    dataset = scored_dataset(read_inputs(step.warehouse, settings), POINT_IN_TIME, settings)
    rows = step.warehouse.read(f"SELECT accession, entry_date, material, score_hist_gbdt AS none FROM {LADDER_5.name}")
    groups = [name for name, features in dataset.groups.items() if any(feature.known for feature in features)]
    for group in groups:
        scores = evaluate(dataset.without(group), settings, fold_mapper(step, f"Without {group}"), ["hist_gbdt"])
        rows = rows.join(scores.select("accession", **{group: "score"}), on="accession")
    scorers = {name: name for name in ["none", *groups]}
    found = compare(resolved(rows), scorers, settings.draws, _resampler(step), as_probabilities=True)
    step.warehouse.replace(FEATURE_ABLATIONS, FEATURE_ABLATIONS.frame(found))


@asset(TRIAGE_FEATURES, TRIAGE_EXCLUSIONS, reads=["ranking_scores", *TRIAGE_INPUTS], uses=model_settings)
def triage_sample(step: Step) -> None:
    """Accounts for every feature and every 8-K of the last rung."""
    import polars as pl

    from tapeline.triage.dataset import build_dataset
    from tapeline.triage.inputs import read_inputs
    from tapeline.triage.sample import build_sample

    settings = step.settings.triage
    inputs = read_inputs(step.warehouse, settings)
    dataset = build_dataset(inputs, build_sample(inputs, POINT_IN_TIME, settings), settings)
    features = [
        (feature.name, group, feature.description, feature.known, feature.trained_through)
        for group, members in dataset.where(pl.col("left_out").is_null()).groups.items()
        for feature in members
    ]
    unscored = """
        SELECT accession, events.entry_date, CASE WHEN placed.accession IS NULL THEN 'no date on the trading calendar'
            ELSE coalesce(left_out, 'before the first fold, so used for training only') END AS reason
        FROM events LEFT JOIN placed USING (accession) ANTI JOIN ranking_scores USING (accession)
        WHERE form_family = '8-K'"""
    with step.warehouse.transaction() as transaction:
        transaction.replace(TRIAGE_FEATURES, TRIAGE_FEATURES.frame(features))
        transaction.replace(TRIAGE_EXCLUSIONS, unscored, placed=dataset.events.select("accession", "left_out"))
