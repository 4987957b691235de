"""One whole evaluation: folds, every family, nested selection and calibration. Each rung of the ladder is this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from tapeline.settings.triage import Triage
from tapeline.stats.arrays import Flags, Floats
from tapeline.stats.folds import Fold, Rows, shuffled_folds, walk_forward_folds
from tapeline.stats.nested import Mapper, choose, cross_fit, held_out
from tapeline.stats.ranking import average_precision, brier_score
from tapeline.triage.dataset import Dataset
from tapeline.triage.learners import fit_calibrator, fit_families
from tapeline.triage.models import Calibrator
from tapeline.triage.reasons import main_reasons
from tapeline.warehouse.tables.triage import CALIBRATORS, FAMILIES

# The graded outcome rises from 0 to 1 between these multiples of the threshold.
GRADE_FROM, GRADE_TO = 0.25, 1.75


def graded_outcome(events: pl.DataFrame, settings: Triage) -> Floats:
    """What the models learn. Moves of 1.9 and 2.1 SDs say nearly the same, and the yes or no would discard that."""
    multiple = events["z"].abs().to_numpy() / settings.material_sd
    return np.clip((multiple - GRADE_FROM) / (GRADE_TO - GRADE_FROM), 0, 1)


def folds_of(dataset: Dataset, settings: Triage) -> list[Fold]:
    events = dataset.events
    if not dataset.design.is_shuffled:
        return walk_forward(events["entry_date"], events["resolved_date"], settings)
    is_resolved = events["material"].is_not_null().to_numpy()
    folds = [Fold(fold.train[is_resolved[fold.train]], fold.test) for fold in shuffled_folds(len(events))]
    return folds if all(len(fold.train) >= settings.least_training for fold in folds) else []


def walk_forward(entered: pl.Series, resolved: pl.Series, settings: Triage) -> list[Fold]:
    return walk_forward_folds(
        entered.to_numpy(),
        resolved.to_numpy(),
        embargo_days=settings.embargo_days,
        least_training=settings.least_training,
    )


@dataclass(frozen=True)
class Selection:
    family: str
    method: str
    calibrators: Mapping[str, Calibrator]


def select(scores: Mapping[str, Floats], probabilities: Mapping[str, Floats], outcome: Flags, train: Rows) -> Selection:
    """The family and the calibrator for a fold, from the out-of-sample results of its own training rows."""
    family = choose(scores, outcome, train, average_precision)
    method = choose(probabilities, outcome, train, lambda truth, given: -brier_score(truth, given))
    rows = held_out(train, scores[family])
    fitted = {name: fit_calibrator(name, scores[family][rows], outcome[rows]) for name in CALIBRATORS}
    return Selection(family, method, fitted)


def evaluate(
    dataset: Dataset, settings: Triage, mapper: Mapper = map, families: Sequence[str] = FAMILIES, explain: bool = False
) -> pl.DataFrame:
    """The dataset's filings that fall in a test fold, with their out-of-sample scores."""
    events, folds = dataset.events, folds_of(dataset, settings)
    x, outcome = dataset.matrix(dataset.features), events["material"].fill_null(False).to_numpy()
    fit = partial(fit_families, families, list(dataset.features))
    fitted = cross_fit(fit, x, graded_outcome(events, settings), folds, mapper)

    def blank() -> Floats:
        return np.full(len(events), np.nan)

    scores = {name: fitted.scores.get(name, blank()) for name in families}
    probabilities = {name: blank() for name in CALIBRATORS}
    score, probability, fold_number = blank(), blank(), np.zeros(len(events), dtype=np.int32)
    reasons: dict[int, list[str]] = {}
    selections = []
    for number, (fold, models) in enumerate(zip(folds, fitted.models, strict=True), start=1):
        # Shuffled folds have no earlier ones, so some of their training rows have no probability yet.
        known = {name: np.where(np.isnan(p), scores[families[0]], p) for name, p in probabilities.items()}
        chosen = select(scores, known, outcome, fold.train)
        score[fold.test], fold_number[fold.test] = scores[chosen.family][fold.test], number
        for name, calibrate in chosen.calibrators.items():
            probabilities[name][fold.test] = calibrate(score[fold.test])
        probability[fold.test] = probabilities[chosen.method][fold.test]
        if explain:
            credit = models[chosen.family].contributions(x[fold.test])
            found = main_reasons(list(dataset.features.values()), credit, fold.test)
            reasons.update(zip(fold.test.tolist(), found, strict=True))
        selections.append((number, chosen.family, chosen.method, len(fold.train)))

    schema = {"fold": pl.Int32, "family": pl.String, "calibrator": pl.String, "training_events": pl.Int32}
    return events.with_columns(
        *(pl.Series(f"score_{name}", values) for name, values in scores.items()),
        *(pl.Series(f"probability_{name}", values) for name, values in probabilities.items()),
        score=score,
        probability=probability,
        fold=fold_number,
        reasons=pl.Series([reasons.get(row, []) for row in range(len(events))], dtype=pl.List(pl.String)),
    ).join(pl.DataFrame(selections, schema=schema, orient="row"), on="fold", maintain_order="left")
