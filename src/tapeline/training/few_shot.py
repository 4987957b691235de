"""A few-shot baseline after SetFit (Tunstall et al. 2022): learn from pairs of texts, then fit a logistic head."""

from pathlib import Path

import numpy as np
import polars as pl
import torch
from sklearn.linear_model import LogisticRegression

from tapeline.instruments.rubric import Rubric
from tapeline.settings.students import Student
from tapeline.training.batches import training_batches
from tapeline.training.encoders import tokenize
from tapeline.training.fine_tuning import Classifier
from tapeline.training.heads import UNLABELLED, columns, label_codes
from tapeline.training.loop import optimise


def shots(rubric: Rubric, texts: pl.DataFrame, student: Student) -> pl.DataFrame:
    """A random few texts of each label, each with the labels that it was drawn for. Real texts come first."""
    shuffled = texts.sample(fraction=1, shuffle=True, seed=student.seed)
    labels = [pl.col(dimension.name) for dimension in rubric.dimensions]
    return (
        shuffled.sort(pl.col("issuer").is_null(), maintain_order=True)
        .with_columns(pl.when(pl.int_range(pl.len()).over(label) < student.shots).then(label) for label in labels)
        .filter(pl.any_horizontal(label.is_not_null() for label in labels))
    )


def fit_few_shot(rubric: Rubric, texts: pl.DataFrame, student: Student, checkpoint: Path) -> Classifier:
    model, few = Classifier(rubric, student), shots(rubric, texts, student)
    tokens, codes = tokenize(model.tokenizer, few["text"].to_list()), label_codes(rubric, few)

    def loss_of(rows: list[int]) -> torch.Tensor:
        """Over every pair in the batch: the cosine should be 1 for texts of one label, and else 0."""
        unit = torch.nn.functional.normalize(model.forward(tokens, rows)[1], dim=1)
        cosines = (unit @ unit.T).float()
        total = cosines.sum() * 0
        for labels in (torch.tensor(each[rows], device=unit.device) for each in codes.values()):
            is_pair = torch.outer(labels != UNLABELLED, labels != UNLABELLED).triu(1)
            for target, is_chosen in enumerate([labels[:, None] != labels, labels[:, None] == labels]):
                errors = cosines[is_pair & is_chosen] - target
                total = total + errors.square().sum() / max(len(errors), 1)
        return total

    batches = training_batches(tokens, student.batch_size, student.epochs, student.seed)
    optimise(model.network, batches, loss_of, student, checkpoint)

    features = model.apply(few["text"].to_list())[1]
    for name, head in columns(rubric).items():
        has = codes[name] != UNLABELLED
        fitted = LogisticRegression(max_iter=2_000).fit(features[has], codes[name][has])
        weights = np.column_stack([fitted.coef_, fitted.intercept_])
        weights = torch.tensor(weights if len(weights) > 1 else np.vstack([0 * weights, weights]))
        model.last_layer.weight.data[head], model.last_layer.bias.data[head] = weights[:, :-1], weights[:, -1]
    return model
