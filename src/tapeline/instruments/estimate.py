"""What labelling would cost, before anything is sent."""

from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl

from tapeline.instruments.corpus import Corpus
from tapeline.instruments.panel import Panel, Standing
from tapeline.llm.models import PROVIDERS
from tapeline.llm.prices import rates
from tapeline.llm.prompt import Prompt
from tapeline.llm.provider import Tokens
from tapeline.llm.sender import is_batched

DISPUTED_SHARE = 0.17
"""Assumed until enough texts have been read to measure it; about what Ma et al. (2026) found."""
ENOUGH_TO_MEASURE = 100
SAMPLE = 5000
THINKING_TOKENS = 100
"""A guess for low effort, until the annotator's own replies can be averaged."""


@dataclass(frozen=True)
class Cost:
    """For one annotator or judge, in US dollars."""

    annotator: str
    role: str
    is_batch: bool
    requests: int
    cached: float
    """If the rubric is always read from the vendor's cache."""
    uncached: float
    ceiling: float


@dataclass(frozen=True)
class Estimate:
    costs: list[Cost]
    disputed_share: float
    is_share_measured: bool


def estimate(panel: Panel, standing: Standing, corpus: Corpus, replies: dict[str, float], *, direct: bool) -> Estimate:
    """`replies` has the mean output tokens so far, by annotator."""
    prompt, questions = Prompt(panel.rubric), standing.questions
    is_open = pl.col("state") != "settled"
    texts = questions.filter(role="annotator").group_by("text_hash").agg(is_open=is_open.any()).sort("text_hash")
    read = texts.filter(~pl.col("is_open"))
    is_measured = len(read) >= ENOUGH_TO_MEASURE
    disputed = questions.filter(role="judge").join(read, on="text_hash", how="semi")["text_hash"].n_unique()
    share = disputed / len(read) if is_measured else DISPUTED_SHARE
    due = questions.filter(pl.col("state").is_in(["unsent", "keyless"]))
    sample = corpus.read(due["text_hash"].unique().sort().head(SAMPLE).to_list())
    message_bytes = sum(len(prompt.message(text).encode()) for text in sample) // max(len(sample), 1)
    costs = []
    for (name, role), llm in panel.seats.items():
        requests = len(due.filter(annotator=name, role=role))
        if role == "judge" and len(panel.annotators) > 1:
            requests += round(share * (len(texts) - len(read)))
        is_batch, facts = is_batched(llm) and not direct, PROVIDERS[llm.provider]
        price = rates(llm, is_batch=is_batch, day=datetime.now(UTC).date())
        fixed, own = (round(size / facts.bytes_per_token) for size in (prompt.preamble_bytes, message_bytes))
        output = round(replies.get(name, THINKING_TOKENS + 35 + 20 * len(panel.rubric.dimensions)))
        cacheable = fixed if fixed >= facts.least_cached_tokens else 0
        cached = price.cost(Tokens(fixed + own, cacheable, 0, output))
        uncached = price.cost(Tokens(fixed + own, 0, cacheable, output))
        ceiling = price.ceiling(prompt, message_bytes, llm.max_output_tokens)
        costs.append(Cost(name, role, is_batch, requests, requests * cached, requests * uncached, requests * ceiling))
    return Estimate(costs, share, is_measured)
