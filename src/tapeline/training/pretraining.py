"""Domain-adaptive pre-training: more masked-language training, on filings (Gururangan et al. 2020)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from transformers import AutoModelForMaskedLM, DataCollatorForLanguageModeling

from tapeline.settings.students import Student
from tapeline.training.batches import training_batches
from tapeline.training.encoders import best_device, low_precision, open_encoder
from tapeline.training.loop import optimise

LEARNING_RATE = 5e-5


@dataclass(frozen=True)
class MaskedLoss:
    """The mean loss for a hidden token of the held-out texts, with the same tokens hidden both times."""

    before: float | None
    after: float | None


def pretrain(
    texts: Sequence[str], held_out: Sequence[str], student: Student, checkpoint: Path, folder: Path
) -> MaskedLoss:
    """One pass over `texts`. The adapted encoder is saved in `folder`."""
    network, tokenizer = open_encoder(AutoModelForMaskedLM, student)
    network.to(best_device())
    hide = DataCollatorForLanguageModeling(tokenizer, mlm_probability=student.mask_rate)

    def summed_loss(batch: Sequence[str]) -> tuple[torch.Tensor, int]:
        # Tokenized a batch at a time: a whole corpus of token lists would not fit in memory.
        masked = hide([{"input_ids": ids} for ids in tokenizer(list(batch), truncation=True)["input_ids"]])
        labels = masked.pop("labels").to(network.device)
        logits = network(**masked.to(network.device)).logits[labels >= 0].float()
        return torch.nn.functional.cross_entropy(logits, labels[labels >= 0], reduction="sum"), len(logits)

    def loss_of(rows: list[int]) -> torch.Tensor:
        total, hidden = summed_loss([texts[row] for row in rows])
        return total / max(hidden, 1)

    def held_out_loss() -> float | None:
        torch.manual_seed(student.seed)
        with torch.no_grad(), low_precision(network.device):
            batches = training_batches(held_out, student.batch_size, 1, student.seed)
            sums = [summed_loss([held_out[row] for row in rows]) for rows in batches]
        hidden = sum(count for _, count in sums)
        return sum(total.item() for total, _ in sums) / hidden if hidden else None

    before = held_out_loss()
    recipe = student.model_copy(update={"name": f"{student.name} on filings", "learning_rate": LEARNING_RATE})
    optimise(network, training_batches(texts, student.batch_size, 1, student.seed), loss_of, recipe, checkpoint)
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return MaskedLoss(before, held_out_loss())
