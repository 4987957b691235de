"""The one optimisation loop, which pre-training, fine-tuning and the few-shot baseline share."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import get_linear_schedule_with_warmup

from tapeline.atomic import replacing
from tapeline.errors import TapelineError
from tapeline.progress import say, track
from tapeline.settings.students import Student
from tapeline.training.encoders import best_device, low_precision

# RoBERTa's fine-tuning recipe (Liu et al. 2019).
WARM_UP, WEIGHT_DECAY = 0.06, 0.1

SECONDS_BETWEEN_CHECKPOINTS = 300


def optimise(
    network: Any,
    batches: Sequence[list[int]],
    loss_of: Callable[[list[int]], torch.Tensor],
    student: Student,
    checkpoint: Path,
) -> None:
    """AdamW with a linear warm-up and decay. A run that finds `checkpoint` ends as if it had never been stopped."""
    device = best_device()
    network.to(device).train()
    if device.type == "cuda":
        save_memory(network)
    steps = [batches[start : start + student.accumulate] for start in range(0, len(batches), student.accumulate)]
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    groups = [
        {"params": [weight for weight in weights if weight.ndim > 1], "weight_decay": WEIGHT_DECAY},
        {"params": [weight for weight in weights if weight.ndim <= 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, lr=student.learning_rate, fused=True)
    schedule = get_linear_schedule_with_warmup(optimiser, int(WARM_UP * len(steps)), len(steps))
    parts = {"network": network, "optimiser": optimiser, "schedule": schedule}
    if checkpoint.exists():
        for name, state in torch.load(checkpoint, map_location="cpu", weights_only=True).items():
            parts[name].load_state_dict(state)
        say(f"  {student.name}: resuming after step {schedule.last_epoch:,} of {len(steps):,}")

    saved_at, left = time.monotonic(), range(schedule.last_epoch, len(steps))
    for step in track(left, f"Training {student.name}", len(left)):
        # Dropout and masks then depend on the step alone, so no generator's state has to be saved.
        torch.manual_seed(student.seed * 1_000_003 + step)
        for rows in steps[step]:
            with low_precision(device):
                loss = loss_of(rows) / len(steps[step])
            loss.backward()
        if not torch.nn.utils.clip_grad_norm_(weights, 1.0).isfinite():
            raise TapelineError(f"training '{student.name}' diverged at step {step + 1}; lower its learning_rate")
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        if time.monotonic() - saved_at >= SECONDS_BETWEEN_CHECKPOINTS:
            with replacing(checkpoint) as scratch:
                torch.save({name: part.state_dict() for name, part in parts.items()}, scratch)
            saved_at = time.monotonic()
    network.eval()


def save_memory(network: Any) -> None:
    """Gradient checkpointing: activations are computed again in the backward pass, and not kept."""
    if network.supports_gradient_checkpointing:
        network.activation_checkpointing_enable()
