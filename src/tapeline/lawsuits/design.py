"""The paper's experiments, and the ladder that removes what they let a model recognise a case by."""

from dataclasses import dataclass
from typing import Literal

Split = Literal["filing", "issuer", "time"]


@dataclass(frozen=True)
class Rung:
    stage: int
    name: str
    description: str
    split: Split
    identifiers: tuple[str, ...] = ()


RUNGS = (
    Rung(
        1,
        "as published",
        "Ten folds of filings at random, with the CIK and the filing date among the features. Every filing of a case "
        "has its outcome, so a model need only recognise the case.",
        "filing",
        ("cik", "filing_day"),
    ),
    Rung(
        2,
        "without identifiers",
        "No CIK and no date. The length of the class period, and an issuer's wording, still give a case away.",
        "filing",
    ),
    Rung(3, "grouped by case and issuer", "No case or issuer is both trained on and tested.", "issuer"),
    Rung(
        4,
        "forward in time",
        "A case is scored when its class period ends, by models of other issuers' cases that were resolved by then.",
        "time",
    ),
)
LEARNERS = ("random forest", "naive Bayes", "SVM")
FEATURES = ("all features", "tone and period", "tone alone")
SAMPLES = {"all sectors": None, "top three": "top", "bottom three": "bottom"}
FOLDS = 10

HEADLINE = {"stage": RUNGS[-1].stage, "sample": "all sectors", "features": "all features", "learner": "random forest"}
"""Fixed beforehand: the best of 27 cells would flatter."""
