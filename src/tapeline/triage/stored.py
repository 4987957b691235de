"""The model that ships, and scoring new filings with it. Nothing here imports scikit-learn."""

import json
from dataclasses import asdict, dataclass, replace

import numpy as np
import polars as pl

from tapeline.settings.triage import Triage
from tapeline.triage.dataset import build_dataset
from tapeline.triage.design import POINT_IN_TIME
from tapeline.triage.inputs import Inputs
from tapeline.triage.models import Calibrator, Ranker
from tapeline.triage.reasons import main_reasons
from tapeline.triage.sample import NOT_A_MEMBER, build_sample
from tapeline.triage.volatility import Errors, Forecasts, forecasts_from_returns


@dataclass(frozen=True)
class StoredModel:
    features: list[str]
    ranker: Ranker
    calibrator: Calibrator
    forecaster: str | None
    errors: Errors | None
    label: dict[str, float]
    """The settings that defined its label. They shape the features too, so they stay with it until it is refitted."""

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=lambda array: array.tolist(), separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> StoredModel:
        plain = cls(**(stored := json.loads(text)))
        return replace(
            plain,
            ranker=Ranker.from_plain(stored["ranker"]),
            calibrator=Calibrator.from_plain(stored["calibrator"]),
            errors=stored["errors"] and Errors(**{name: np.array(value) for name, value in stored["errors"].items()}),
        )


def score_new(model: StoredModel, inputs: Inputs, accessions: pl.Series, settings: Triage) -> pl.DataFrame:
    """Score these filings through the evaluation's own features.

    A reader needs every filing placed, so one whose prices fall short is scored on what is known, with a caveat.
    """
    settings = settings.model_copy(update=model.label)
    dataset = build_dataset(inputs, build_sample(inputs, POINT_IN_TIME, settings), settings)
    dataset = dataset.where(
        pl.col("accession").is_in(accessions.implode()) & pl.col("left_out").ne_missing(NOT_A_MEMBER)
    )
    events, x = dataset.events, dataset.matrix(model.features)
    score, rows = model.ranker.predict(x), np.arange(len(x))
    known = [column for column, name in enumerate(model.features) if name in dataset.features]
    features = [dataset.features[model.features[column]] for column in known]
    reasons = main_reasons(features, model.ranker.contributions(x)[:, known], rows)

    bands = np.full((len(x), 5), np.nan)
    if model.forecaster and model.errors:
        forecasts = Forecasts(events, forecasts_from_returns(events, inputs["returns"]))
        bands = forecasts.bands(model.forecaster, model.errors, rows)
        bands[events["left_out"].is_not_null().to_numpy()] = np.nan
    priced = inputs["returns"].select("security", prices_through="date").sort("prices_through")
    return events.join_asof(
        priced,
        left_on="entry_date",
        right_on="prices_through",
        by="security",
        allow_exact_matches=False,
        check_sortedness=False,
    ).with_columns(
        score=score,
        probability=model.calibrator(score),
        reasons=pl.Series(reasons, dtype=pl.List(pl.String)),
        volatility_low=bands[:, 0],
        volatility_median=bands[:, 2],
        volatility_high=bands[:, 4],
        caveat="left_out",
    )
