"""Fitting the model that ships, and the volatility forecasts that are judged beside it."""

from typing import Any

import numpy as np
import polars as pl

from tapeline.events.screen import MAX_EVENT_RETURN
from tapeline.fingerprint import fingerprint
from tapeline.settings.triage import Triage
from tapeline.stats.folds import Fold
from tapeline.triage.dataset import Dataset
from tapeline.triage.design import POINT_IN_TIME
from tapeline.triage.evaluation import graded_outcome, select, walk_forward
from tapeline.triage.filing_features import with_context
from tapeline.triage.inputs import Inputs
from tapeline.triage.learners import fit_families
from tapeline.triage.sample import build_sample
from tapeline.triage.stored import StoredModel
from tapeline.triage.volatility import ANNUAL, HORIZON, Forecasts, forecasts_from_returns
from tapeline.warehouse.tables.triage import CALIBRATORS, FAMILIES


def volatility_forecasts(inputs: Inputs, settings: Triage) -> tuple[Forecasts, list[Fold]]:
    """Forecasts for the last rung's filings, and folds that are purged by the longer horizon."""
    sample = build_sample(inputs, POINT_IN_TIME, settings)
    returns = sample.series("ret", (0, HORIZON - 1))
    returns[returns > MAX_EVENT_RETURN] = np.nan
    outcome = pl.Series(returns.std(axis=1, ddof=1) * ANNUAL, nan_to_null=True)
    ends = inputs.panel.days.gather(sample.fit.day + HORIZON - 1, null_on_oob=True)
    events = with_context(sample).with_columns(outcome=outcome, resolved_date=pl.when(outcome.is_not_null()).then(ends))
    events = events.filter(pl.col("left_out").is_null())
    folds = walk_forward(events["entry_date"], events["resolved_date"], settings)
    return Forecasts(events, forecasts_from_returns(events, inputs["returns"])), folds


def final_model(
    dataset: Dataset, scores: pl.DataFrame, forecasts: Forecasts, forecaster: str | None, settings: Triage
) -> dict[str, Any] | None:
    """A row of triage_model: one more fold, which starts now. `scores` are the last rung's."""
    dataset = dataset.where(pl.col("material").is_not_null())
    events, names = dataset.events, list(dataset.features)
    if len(events) < settings.least_training:
        return None
    past = events.select("accession").join(scores, on="accession", how="left", maintain_order="left")
    chosen = select(
        {name: past[f"score_{name}"].to_numpy() for name in FAMILIES},
        {name: past[f"probability_{name}"].to_numpy() for name in CALIBRATORS},
        events["material"].to_numpy(),
        np.arange(len(events)),
    )
    ranker = fit_families([chosen.family], names, (dataset.matrix(names), graded_outcome(events, settings)))
    errors = forecasts.errors(forecaster, forecasts.events["outcome"].is_not_null().to_numpy()) if forecaster else None
    label = settings.model_dump(include={"material_sd", "reaction_days"})
    model = StoredModel(names, ranker[chosen.family], chosen.calibrators[chosen.method], forecaster, errors, label)
    text = model.to_json()
    return {
        "model_id": fingerprint(text),
        "trained_through": events["resolved_date"].max(),
        "training_events": len(events),
        "family": chosen.family,
        "calibrator": chosen.method,
        "forecaster": forecaster,
        "model": text,
    }
