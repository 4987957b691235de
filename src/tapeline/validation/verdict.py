"""When agreement with a reference validates labels, and when a miss of the pass mark blocks them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from tapeline.validation.scores import FEWEST_ISSUERS, Score, overall

FEWEST_TO_BLOCK = 20
FEWEST_TO_VALIDATE = 50
FEWEST_OF_A_CLASS = 5

METRIC_NAMES = {"macro_f1": "macro-F1", "kappa": "kappa", "weighted_kappa": "weighted kappa", "alpha": "alpha"}

Outcome = Literal["passed", "missed", "undecided"]


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    reason: str


def judge(scores: Sequence[Score], issuers: int, pass_marks: Mapping[str, float]) -> Verdict:
    """In a sample that is large enough the estimates decide. A small one can only block, and only beyond doubt."""
    summary = overall(scores)
    support = [found.units for found in scores if found.metric == "recall" and found.units]
    units = sum(support)
    too_few = Verdict(
        "undecided",
        f"too few to validate, which takes {FEWEST_TO_VALIDATE} units from {FEWEST_ISSUERS} issuers, "
        f"with {FEWEST_OF_A_CLASS} in each of two classes",
    )
    # With one class in the reference, kappa is 0 however good the labels are.
    if units < FEWEST_TO_BLOCK or sum(count >= FEWEST_OF_A_CLASS for count in support) < 2:
        return too_few
    if not pass_marks:
        return Verdict("undecided", "the rubric sets no pass mark")
    is_large = units >= FEWEST_TO_VALIDATE and issuers >= FEWEST_ISSUERS
    certain: list[str] = []
    doubtful: list[str] = []
    for metric, mark in pass_marks.items():
        found = summary.get(metric, summary["kappa"])  # weighted kappa is kappa on a nominal scale
        assert found.value is not None and found.ci_high is not None, "two classes define every metric"
        if found.value < mark:
            # One unit of a rare class can swing macro-F1 by a whole class's share.
            is_firm = is_large and (metric != "macro_f1" or min(support) >= FEWEST_OF_A_CLASS)
            miss = f"{METRIC_NAMES[metric]} {found.value:.3f} is below the pass mark of {mark:g}"
            (certain if is_firm or found.ci_high < mark else doubtful).append(miss)
    if certain:
        return Verdict("missed", " and ".join(certain))
    if not is_large:
        return too_few
    if doubtful:
        return Verdict("undecided", f"{doubtful[0]}, but a class has too few units to be sure")
    marks = " and ".join(f"{METRIC_NAMES[metric]} {mark:g}" for metric, mark in pass_marks.items())
    return Verdict("passed", f"the pass mark is {marks}")
