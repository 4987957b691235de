"""The daily queue: the stored model, the volatility band, and the live record of new filings' scores."""

from datetime import UTC, datetime

from tapeline.assets.triage_ladder import model_settings
from tapeline.graph.node import Step, asset
from tapeline.warehouse.tables.triage import (
    LADDER_5,
    LIVE_SCORES,
    TRIAGE_INPUTS,
    TRIAGE_MODEL,
    VOLATILITY_BANDS,
)
from tapeline.warehouse.tables.triage_audit import VOLATILITY_METRICS


@asset(
    VOLATILITY_BANDS,
    VOLATILITY_METRICS,
    reads=TRIAGE_INPUTS,
    uses=lambda settings: (model_settings(settings), settings.triage.chronos_model),
)
def volatility_bands(step: Step) -> None:
    """Each forecaster's band comes from its own earlier errors. One ships only if its bands hold."""
    import numpy as np
    import polars as pl

    from tapeline.triage.inputs import read_inputs
    from tapeline.triage.pretrained import chronos_bands
    from tapeline.triage.training import volatility_forecasts
    from tapeline.triage.volatility import band_metrics, daily_volatility

    settings = step.settings.triage
    inputs = read_inputs(step.warehouse, settings)
    forecasts, folds = volatility_forecasts(inputs, settings)
    parts = list(forecasts.out_of_sample(folds))
    if settings.chronos_model and folds:
        rows = np.concatenate([fold.test for fold in folds])
        found = chronos_bands(settings.chronos_model, forecasts.events[rows], daily_volatility(inputs["returns"]))
        parts.append(forecasts.as_rows("chronos", found, rows))
    bands = pl.concat(parts) if parts else VOLATILITY_BANDS.frame()
    with step.warehouse.transaction() as transaction:
        transaction.replace(VOLATILITY_BANDS, bands)
        transaction.replace(VOLATILITY_METRICS, band_metrics(bands))


@asset(
    TRIAGE_MODEL,
    reads=["ranking_scores", LADDER_5.name, VOLATILITY_METRICS.name, *TRIAGE_INPUTS],
    uses=model_settings,
)
def triage_model(step: Step) -> None:
    """The family and calibrator are chosen as in every fold. Chronos is never stored, so scoring needs no PyTorch."""
    from tapeline.triage.dataset import scored_dataset
    from tapeline.triage.design import POINT_IN_TIME
    from tapeline.triage.inputs import read_inputs
    from tapeline.triage.training import final_model, volatility_forecasts
    from tapeline.triage.volatility import best_that_holds

    settings = step.settings.triage
    inputs = read_inputs(step.warehouse, settings)
    forecaster = best_that_holds(step.warehouse.read("FROM volatility_metrics WHERE forecaster <> 'chronos'"))
    forecasts, _ = volatility_forecasts(inputs, settings)
    scores = step.warehouse.read(f"FROM {LADDER_5.name}")
    row = final_model(scored_dataset(inputs, POINT_IN_TIME, settings), scores, forecasts, forecaster, settings)
    step.warehouse.replace(TRIAGE_MODEL, TRIAGE_MODEL.frame([row] if row else []))


@asset(LIVE_SCORES, reads=[TRIAGE_MODEL.name, "labels", *TRIAGE_INPUTS], peeks=["label_status"])
def live_scores(step: Step) -> None:
    """Scores each 8-K that enters after all that the stored model has learnt, once. It reads only their issuers."""
    with step.warehouse.transaction() as transaction:
        new = transaction.read("""
            SELECT accession, security FROM events ANTI JOIN live_scores USING (accession)
            WHERE form_family = '8-K' AND entry_date > (SELECT trained_through FROM triage_model)""")
        if new.is_empty():
            return
        stored = transaction.read("SELECT model_id, trained_through, model FROM triage_model")
    from tapeline.triage.inputs import read_inputs
    from tapeline.triage.stored import StoredModel, score_new

    settings = step.settings.triage
    inputs = read_inputs(step.warehouse, settings, only=new)
    scores = score_new(StoredModel.from_json(stored["model"].item()), inputs, new["accession"], settings)
    rows = "SELECT *, $now AS scored_at, $now < open_at AS is_before_open FROM scores, stored"
    with step.warehouse.transaction() as transaction:
        transaction.append(LIVE_SCORES, rows, scores=scores, stored=stored.drop("model"), now=datetime.now(UTC))
