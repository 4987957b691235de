"""Labelling in int8, beside a plain transformers pipeline with the same weights, on each fold's held-out paragraphs.

Run, once student_folds.py has trained a fold or more: python benchmarks/student_inference.py DATA_DIR WORK_DIR
"""

import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import f1_score
from student_folds import FOLDS, ROWS, RUBRIC, paragraphs
from transformers import pipeline

from tapeline.training.fine_tuning import Classifier
from tapeline.training.heads import column_names
from tapeline.training.inference import int8_scorer
from tapeline.training.quantizing import try_int8
from tapeline.training.trained import as_predictions


def plain_scorer(folder: Path, batch_size: int):
    classify = pipeline("text-classification", str(folder), device="cpu", batch_size=batch_size)

    def score(texts):
        replies = classify(texts, top_k=None, truncation=True, function_to_apply="none")
        by_name = [{found["label"]: found["score"] for found in reply} for reply in replies]
        return [[scores[name] for name in column_names(RUBRIC)] for scores in by_name]

    return score


def main(data: Path, work: Path) -> None:
    folds = [fold for fold in FOLDS if (work / f"minilm-{fold}/logits.npy").exists()]
    real = paragraphs(data).filter(pl.col("fold").is_in(folds)).sort("fold", maintain_order=True)
    logits, wall, cpu = {}, Counter(), Counter()
    for fold in folds:
        folder, texts = work / f"minilm-{fold}", real.filter(fold=fold)["text"].to_list()
        model = Classifier(RUBRIC, ROWS["minilm"].model_copy(update={"folder": folder}))
        if fault := try_int8(RUBRIC, model, folder, texts[:20]):
            sys.exit(f"{folder}: {fault}")
        scorers = {
            "Tapeline, int8": int8_scorer(folder, model.tokenizer.model_max_length),
            "pipeline": plain_scorer(folder, 1),
            "pipeline, batches of 8": plain_scorer(folder, 8),
        }
        for name, score in scorers.items():
            score(texts[:2])
            started = time.perf_counter(), time.process_time()
            logits.setdefault(name, []).extend(score(texts))
            wall[name] += time.perf_counter() - started[0]
            cpu[name] += time.process_time() - started[1]
    for name, rows in logits.items():
        found = as_predictions(RUBRIC, np.array(rows))
        scores = ", ".join(f"{d} {f1_score(real[d], found[d].labels, average='macro'):.3f}" for d in found)
        print(f"{name}: {len(real)} texts in {wall[name]:.1f} s, CPU {cpu[name]:.1f} s; macro-F1 {scores}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
