"""Fine-tuning an encoder with a head for each dimension.

The heads are slices of one ordinary classification layer, so that plain transformers loads the result.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch
from transformers import AutoModelForSequenceClassification

from tapeline.instruments.rubric import Rubric
from tapeline.settings.students import Student
from tapeline.training import losses
from tapeline.training.batches import Tokens, sorted_batches, training_batches
from tapeline.training.encoders import inputs, open_encoder, tokenize
from tapeline.training.heads import UNLABELLED, Logits, column_names, columns, label_codes
from tapeline.training.loop import optimise


class Classifier:
    def __init__(self, rubric: Rubric, student: Student) -> None:
        names = dict(enumerate(column_names(rubric)))
        self.network, self.tokenizer = open_encoder(
            AutoModelForSequenceClassification,
            student,
            id2label=names,
            label2id={name: column for column, name in names.items()},
            ignore_mismatched_sizes=True,  # the encoder may come with a head for other labels
        )
        self.last_layer: Any = [layer for layer in self.network.modules() if isinstance(layer, torch.nn.Linear)][-1]
        # Labelled texts use few of the words, and the table is up to half of the weights that each step must update.
        self.network.get_input_embeddings().requires_grad_(False)

    def forward(self, tokens: Tokens, rows: Sequence[int]) -> tuple[torch.Tensor, torch.Tensor]:
        """The logits, and the features from which the last layer made them."""
        seen = []
        with self.last_layer.register_forward_pre_hook(lambda _, given: seen.append(given[0])):
            logits = self.network(**inputs(tokens, rows, self.tokenizer.pad_token_id, self.network.device)).logits
        return logits.float(), seen[0].float()

    @torch.inference_mode()
    def apply(self, texts: Sequence[str]) -> tuple[Logits, Logits]:
        """`forward` for any number of texts."""
        tokens = tokenize(self.tokenizer, texts)
        logits, features = (np.empty((len(texts), width)) for width in self.last_layer.weight.shape)
        for rows in sorted_batches(tokens):
            logits[rows], features[rows] = (part.cpu().numpy() for part in self.forward(tokens, rows))
        return logits, features

    def save(self, folder: Path) -> None:
        # A pipeline would otherwise take one softmax across all the dimensions.
        self.network.config.problem_type = "multi_label_classification"
        self.network.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)


def fine_tune(rubric: Rubric, texts: pl.DataFrame, student: Student, checkpoint: Path) -> Classifier:
    """`texts` has `text` and a column for each dimension, null where a text has no label."""
    model = Classifier(rubric, student)
    tokens = tokenize(model.tokenizer, texts["text"].to_list())
    codes, heads = label_codes(rubric, texts), columns(rubric)
    weights = {name: _balanced(labels) for name, labels in codes.items()}

    def loss_of(rows: list[int]) -> torch.Tensor:
        logits, features = model.forward(tokens, rows)
        total = logits.sum() * 0
        for dimension in rubric.dimensions:
            labels = torch.tensor(codes[dimension.name][rows], device=logits.device)
            weight = torch.tensor(weights[dimension.name][rows], device=logits.device)
            has = labels != UNLABELLED
            of_labels = losses.ordinal_loss if dimension.kind == "ordinal" else losses.nominal_loss
            loss = of_labels(logits[has, heads[dimension.name]], labels[has])
            if student.contrastive:
                loss = torch.lerp(loss, losses.contrastive_loss(features[has], labels[has]), student.contrastive)
            total = total + (loss * weight[has]).sum() / student.batch_size
        return total

    batches = training_batches(tokens, student.batch_size, student.epochs, student.seed)
    optimise(model.network, batches, loss_of, student, checkpoint)
    return model


def _balanced(labels: np.ndarray) -> np.ndarray:
    """Each text's weight. Macro-F1 counts a rare label as much as a common one; the root keeps the gradients steady."""
    _, label, counts = np.unique(labels, return_inverse=True, return_counts=True)
    weights = counts[label] ** -0.5
    return (weights / weights[labels != UNLABELLED].mean()).astype(np.float32)
