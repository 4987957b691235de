"""What fine-tuning minimises. Each function gives one loss for each text."""

import torch

CONTRASTIVE_TEMPERATURE = 0.3


def nominal_loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.cross_entropy(logits, labels, reduction="none")


def ordinal_loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """The log loss of each question "is it above this level?", summed, so that a far miss costs more than a near one.

    The score is proper, and the head stays a softmax: its logits can be averaged and calibrated like any others.
    """
    log_p = logits.log_softmax(dim=1)
    at_most = log_p.logcumsumexp(dim=1)[:, :-1]
    above = log_p.flip(1).logcumsumexp(dim=1).flip(1)[:, 1:]
    is_above = labels[:, None] > torch.arange(above.shape[1], device=labels.device)
    return -torch.where(is_above, above, at_most).sum(dim=1)


def contrastive_loss(features: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """The supervised contrastive loss (Gunel et al. 2021). A text with no other of its label in the batch has none."""
    unit = torch.nn.functional.normalize(features, dim=1)
    is_self = torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    log_p = ((unit @ unit.T).float() / CONTRASTIVE_TEMPERATURE).masked_fill(is_self, -1e9).log_softmax(dim=1)
    is_partner = (labels[:, None] == labels) & ~is_self
    return -(log_p * is_partner).sum(dim=1) / is_partner.sum(dim=1).clamp(min=1)
