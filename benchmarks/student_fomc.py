"""The trainer on sentences that people labelled (Shah, Paturi and Chava 2023), on the authors' three splits.

Run: python benchmarks/student_fomc.py DATA_DIR WORK_DIR ENCODER EPOCHS

The other settings are the trainer's defaults, which are from RoBERTa's recipe. A stopped run goes on where it was.
"""

import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import f1_score

from tapeline.instruments.rubric import Rubric
from tapeline.settings.students import Student
from tapeline.training.fine_tuning import fine_tune

PUBLISHED = {"FacebookAI/roberta-base": 0.698, "google-bert/bert-base-uncased": 0.636}

STANCES = [{"name": code, "definition": name} for code, name in enumerate(["dovish", "hawkish", "neutral"])]
RUBRIC = Rubric(
    name="fomc",
    title="Monetary policy stance",
    unit="paragraph",
    sections=[{"form": "8-K"}],  # a rubric needs a scope; none is read here
    dimensions=[{"name": "label", "question": "Which stance does the sentence take?", "labels": STANCES}],
)


def main(data: Path, work: Path, encoder: str, epochs: int) -> None:
    student = Student(name="fomc", encoder=encoder, epochs=epochs)
    published, work = PUBLISHED[encoder], work / f"{encoder}-{epochs}"
    sentences = pl.read_parquet(data / "labels/fomc_hawkish_dovish.parquet").rename({"sentence": "text"})
    scores = []
    for (seed,), split in sentences.group_by("seed", maintain_order=True):
        train, test = split.filter(split="train"), split.filter(split="test")
        saved, checkpoint, start = work / f"{seed}.npy", work / f"{seed}.pt", time.process_time()
        if not saved.exists():
            model = fine_tune(RUBRIC, train.cast({"label": pl.String}), student, checkpoint)
            work.mkdir(parents=True, exist_ok=True)
            np.save(saved, model.apply(test["text"].to_list())[0])
            checkpoint.unlink(missing_ok=True)
        scores.append(f1_score(test["label"], np.load(saved).argmax(axis=1), average="weighted"))
        print(f"split {seed}: weighted F1 {scores[-1]:.3f}, CPU {time.process_time() - start:.0f} s", flush=True)
    print(f"mean {np.mean(scores):.3f}, SD {np.std(scores, ddof=1):.3f}; the authors report {published}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], int(sys.argv[4]))
