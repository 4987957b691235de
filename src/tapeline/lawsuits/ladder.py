"""Every experiment on every rung, scored out of sample. A settlement is the positive class, and a filing the unit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from tapeline.lawsuits.design import FEATURES, FOLDS, LEARNERS, RUNGS, SAMPLES, Rung, Split
from tapeline.settings.lawsuits import Lawsuits
from tapeline.stats import agreement
from tapeline.stats.arrays import Floats
from tapeline.stats.bootstrap import cluster_counts, percentile_interval
from tapeline.stats.folds import Fold, grouped_folds, shuffled_folds, walk_forward_folds
from tapeline.stats.nested import Mapper, cross_fit
from tapeline.stats.ranking import ranking_draws, roc_auc

TONE = "tone:"
DRAWS = 1000
LEAST_OF_EACH_OUTCOME = 3  # cases
# In grouped folds each of two cases helps to score the other. Where there is no effect, a chance likeness between them
# thus counts twice, which doubles the variance that a bootstrap of fixed scores sees. Forward in time it counts once.
GROUPED_WIDENING = 2**0.5


@dataclass(frozen=True)
class Experiment:
    sample: str
    split: Split
    columns: tuple[str, ...]


def study_rows(cases: pl.DataFrame, changes: pl.DataFrame) -> pl.DataFrame:
    """A row per case and filing, with its features and its `group`: the cases linked by an issuer or a case name.

    `cases` joins `lawsuits` to `lawsuit_filings`. `changes` has accession, dictionary and tone_change.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    tones = changes.with_columns(dictionary=TONE + pl.col("dictionary"))
    tones = tones.pivot("dictionary", index="accession", values="tone_change", sort_columns=True)
    rows = cases.join(tones, on="accession").sort("case_id", "accession")
    name = pl.coalesce(pl.col("case_name").str.to_lowercase(), pl.format("\n{}", "case_id"))
    issuer, case = rows.select(pl.col("cik").rank("dense") - 1, name.rank("dense") - 1).to_numpy().T
    links = coo_array((np.ones(len(rows)), (issuer, case + len(rows))), shape=(2 * len(rows) + 1,) * 2)
    return rows.with_columns(
        group=connected_components(links, directed=False)[1][issuer],
        filing_day=pl.col("filing_date").cast(pl.Int32),
        period_days=(pl.col("class_end") - pl.col("class_start")).dt.total_days() + 1,
    )


def folds_of(rows: pl.DataFrame, split: Split, least_training: int) -> list[Fold]:
    if split == "filing":
        return shuffled_folds(len(rows), FOLDS)
    group = rows["group"].to_numpy()
    if split == "issuer":
        return grouped_folds(group, FOLDS)
    _, first, case = np.unique(rows["case_id"].to_numpy(), return_index=True, return_inverse=True)
    ended, resolved = (rows[name].to_numpy()[first] for name in ("class_end", "resolved_date"))
    folds = []
    for fold in walk_forward_folds(ended, resolved, embargo_days=0, least_training=least_training):
        is_tested = np.isin(case, fold.test)
        is_usable = np.isin(case, fold.train) & ~np.isin(group, group[is_tested])
        folds.append(Fold(np.flatnonzero(is_usable), np.flatnonzero(is_tested)))
    return folds


def ladder_rows(
    rows: pl.DataFrame,
    settings: Lawsuits,
    mapper: Mapper = map,
    samples: Sequence[str] = tuple(SAMPLES),
    features: Sequence[str] = FEATURES,
) -> Iterator[dict[str, Any]]:
    """The rows of `lawsuit_ladder`, from those of `study_rows`. Cells with the same design share one evaluation."""
    tones = tuple(name for name in rows.columns if name.startswith(TONE))

    def columns(rung: Rung, chosen: str) -> tuple[str, ...]:
        beside = {"all features": (*rung.identifiers, "period_days"), "tone and period": ("period_days",)}
        return (*tones, *beside.get(chosen, ()))

    cells = {
        (rung, sample, chosen): Experiment(sample, rung.split, columns(rung, chosen))
        for rung in RUNGS
        for sample in samples
        for chosen in features
    }
    distinct = list(dict.fromkeys(cells.values()))
    results = dict(zip(distinct, mapper(partial(evaluate, rows, settings), distinct), strict=True))
    for (rung, sample, chosen), experiment in cells.items():
        for learner, result in results[experiment].items():
            yield {
                "stage": rung.stage,
                "name": rung.name,
                "sample": sample,
                "features": chosen,
                "learner": learner,
            } | result


def evaluate(rows: pl.DataFrame, settings: Lawsuits, experiment: Experiment) -> dict[str, dict[str, Any]]:
    """Each learner's metrics, or a note that says why there are none."""
    from tapeline.lawsuits.learners import fit_learners

    def no_result(note: str) -> dict[str, dict[str, Any]]:
        return {learner: {"cases": 0, "filings": 0, "note": note} for learner in LEARNERS}

    if sectors := SAMPLES[experiment.sample]:
        rows = rows.filter(sector_group=sectors)
    if _too_few(rows):
        return no_result(f"It needs {LEAST_OF_EACH_OUTCOME} settled and as many dismissed cases that have filings.")
    folds = folds_of(rows, experiment.split, settings.least_training)
    tested = np.concatenate([np.empty(0, np.intp), *(fold.test for fold in folds)])
    if _too_few(rows[tested]):
        if experiment.split == "issuer":
            return no_result("All the cases are linked by issuer or case name.")
        return no_result(f"Too few class periods end after {settings.least_training} cases have been resolved.")
    x, y = (rows.select(names).cast(pl.Float64).to_numpy() for names in (experiment.columns, "is_settled"))
    scores = cross_fit(partial(fit_learners, settings.trees), x, y.ravel(), folds).scores
    widening = GROUPED_WIDENING if experiment.split == "issuer" else 1
    return {learner: metrics(rows[tested], scores[learner][tested], widening) for learner in LEARNERS}


def _too_few(rows: pl.DataFrame) -> bool:
    return any(
        rows.filter(is_settled=outcome)["case_id"].n_unique() < LEAST_OF_EACH_OUTCOME for outcome in (True, False)
    )


def metrics(rows: pl.DataFrame, score: Floats, widening: float = 1) -> dict[str, Any]:
    """The interval resamples groups, as the filings of a case are one observation of its outcome."""
    truth, said = rows["is_settled"].to_numpy(), score > 0.5
    confusion = np.bincount(2 * truth + said, minlength=4).reshape(2, 2).astype(np.float64)
    groups, group = np.unique(rows["group"].to_numpy(), return_inverse=True)
    area, draws = roc_auc(truth, score), ranking_draws(truth, score, group, cluster_counts(len(groups), DRAWS))
    low, high = np.clip(area + widening * (percentile_interval(draws.roc_auc) - area), 0, 1)
    return {
        "cases": rows["case_id"].n_unique(),
        "filings": len(rows),
        "settled_share": truth.mean(),
        "majority_accuracy": max(truth.mean(), 1 - truth.mean()),
        "accuracy": float(agreement.observed_agreement(confusion)),
        "recall": agreement.recall(confusion)[1],
        "precision": agreement.precision(confusion)[1] if said.any() else None,
        "f1": agreement.f1(confusion)[1],
        "roc_auc": area,
        "roc_auc_low": low,
        "roc_auc_high": high,
    }
