"""The small students on issuer-grouped folds of the model-labelled cyber paragraphs, and the cascade replayed on them.

Run: python benchmarks/student_folds.py DATA_DIR WORK_DIR [--linear-only]

WORK_DIR keeps each fold's network and logits, so a second run trains nothing; student_inference.py reads it too. A
fold's temperatures and thresholds are fitted on the other folds.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from students import baseline_labels, is_test_issuer, report

from tapeline.instruments.rubric import load_rubric
from tapeline.instruments.units import text_hash
from tapeline.settings.students import Students
from tapeline.students.local import local_model
from tapeline.students.starter_texts import cyber_paragraphs, written_passages
from tapeline.training.calibration import fit_temperatures
from tapeline.training.cascade import fit_threshold, is_audited
from tapeline.training.few_shot import fit_few_shot
from tapeline.training.fine_tuning import fine_tune
from tapeline.training.heads import columns
from tapeline.training.near_duplicates import has_near_duplicate
from tapeline.training.trained import as_predictions

RUBRIC, ROWS, FOLDS = load_rubric("cyber"), Students().rows, range(5)
AGREEMENTS, AUDIT_SHARE = (0.97, 0.98, 0.99), 0.05


def paragraphs(data: Path) -> pl.DataFrame:
    """With the folds of the shipped linear model."""
    real = cyber_paragraphs(data)
    return real.with_columns(
        fold=pl.col("issuer").replace_strict(local_model(RUBRIC).folds),
        text_hash=pl.Series(map(text_hash, real["text"])),
    )


def network_logits(real: pl.DataFrame, name: str, work: Path) -> np.ndarray:
    logits = np.empty((len(real), sum(len(dimension.values) for dimension in RUBRIC.dimensions)))
    for fold in FOLDS:
        folder, is_held = work / f"{name}-{fold}", real["fold"].to_numpy() == fold
        if not (folder / "logits.npy").exists():
            texts = pl.concat([real.filter(~is_held), written_passages(RUBRIC)], how="diagonal")
            fit = fit_few_shot if ROWS[name].kind == "few_shot" else fine_tune
            model = fit(RUBRIC, texts, ROWS[name], folder / "checkpoint.pt")
            model.save(folder)
            np.save(folder / "logits.npy", model.apply(real["text"].filter(is_held).to_list())[0])
            (folder / "checkpoint.pt").unlink(missing_ok=True)
        logits[is_held] = np.load(folder / "logits.npy")
    return logits


def calibrated(real: pl.DataFrame, logits: np.ndarray) -> np.ndarray:
    scaled = logits.copy()
    for is_held in (real["fold"].to_numpy() == fold for fold in FOLDS):
        for name, temperature in fit_temperatures(RUBRIC, logits[~is_held], real.filter(~is_held)).items():
            scaled[is_held, columns(RUBRIC)[name]] /= temperature
    return scaled


def replay(real: pl.DataFrame, found: dict, dimensions: list[str], agreement: float) -> None:
    """The shared labels stand in for the LLMs' answers, so every loss of agreement is the student's."""
    sureness = np.prod([found[name].probabilities.max(axis=1) for name in dimensions], axis=0)
    is_right = np.all([real[name].to_numpy() == found[name].labels for name in dimensions], axis=0)
    is_kept = np.zeros(len(real), dtype=bool)
    for is_held in (real["fold"].to_numpy() == fold for fold in FOLDS):
        is_kept[is_held] = sureness[is_held] >= fit_threshold(sureness[~is_held], is_right[~is_held], agreement)
    is_kept &= ~real.select(is_audited(AUDIT_SHARE)).to_series().to_numpy()
    print(
        f"  cascade on {' and '.join(dimensions)} at {agreement:.0%}: {is_kept.mean():.1%} of calls saved, "
        f"{100 * (is_kept & ~is_right).mean():.2f} points of agreement lost"
    )


def main(data: Path, work: Path, *, is_linear_only: bool) -> None:
    real = paragraphs(data)
    texts, folds = real["text"].to_numpy(), [real["fold"].to_numpy() == fold for fold in FOLDS]
    is_new = np.zeros(len(real), dtype=bool)
    for is_held in folds:
        is_new[is_held] = ~has_near_duplicate(texts[is_held], texts[~is_held])
    subsets = {
        "all issuers": np.ones(len(real), dtype=bool),
        "no near-duplicate in another fold": is_new,
        "issuers that no cue was written from": np.array([is_test_issuer("cyber", cik) for cik in real["issuer"]]),
    }
    shipped = local_model(RUBRIC).predict(list(texts), real["issuer"].to_list())
    logits = {"linear": np.log(np.hstack([found.probabilities for found in shipped.values()]) + 1e-12)}
    logits |= {name: network_logits(real, name, work) for name in ("minilm", "few_shot") if not is_linear_only}
    logits = {name: calibrated(real, each) for name, each in logits.items()}
    if not is_linear_only:
        members = [logits[name] for name in ROWS["small_ensemble"].members]
        logits["small_ensemble"] = calibrated(real, np.mean(members, axis=0))
    plain = {dimension.name: baseline_labels(real, dimension.name, folds) for dimension in RUBRIC.dimensions}
    for name, each in logits.items():
        print(f"\n{name}")
        found = as_predictions(RUBRIC, each)
        for dimension in RUBRIC.dimensions:
            for title, rows in subsets.items():
                labels = np.array(found[dimension.name].labels)
                report(title, real.filter(rows), dimension, labels[rows], plain[dimension.name][rows])
        for dimensions, agreement in product([["category"], ["category", "specificity"]], AGREEMENTS):
            replay(real, found, dimensions, agreement)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), is_linear_only="--linear-only" in sys.argv)
