"""Labelling by a panel of LLMs: annotators read every text, and judges those on which the annotators differ."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from tapeline.instruments.consensus import consensus
from tapeline.instruments.corpus import Corpus
from tapeline.instruments.rubric import Rubric
from tapeline.llm.batches import collect
from tapeline.llm.ledger import QUESTION, Ledger
from tapeline.llm.models import Role, has_key, key_variable
from tapeline.llm.orders import Orders
from tapeline.llm.prompt import Prompt
from tapeline.llm.sender import Seat, Sender
from tapeline.settings.labelling import Annotator, Labelling

UNATTENDED_ATTEMPTS = 3
ENOUGH_TO_DISTRUST = 50
"""Paid replies after which a model that mostly fails is given no more texts."""

_CELL = ["text_hash", "dimension"]


@dataclass(frozen=True)
class Standing:
    """Where a panel's work stands."""

    questions: pl.DataFrame
    """Every question for an annotator or judge, with its `state`: settled, in_flight, unsent or keyless."""
    votes: pl.DataFrame
    labels: pl.DataFrame


@dataclass(frozen=True)
class Panel:
    rubric: Rubric
    annotators: Sequence[Annotator]
    judges: Sequence[Annotator] = ()
    variant: str = ""

    @cached_property
    def seats(self) -> dict[Seat, Annotator]:
        roles: dict[Role, Sequence[Annotator]] = {"annotator": self.annotators, "judge": self.judges}
        return {(llm.name, role): llm for role, llms in roles.items() for llm in llms}

    def work(self, ledger: Ledger, labelling: Labelling, corpus: Corpus, orders: Orders) -> tuple[Standing, list[str]]:
        """Collect and send until only waiting is left. Returns the standing, and what is undone."""
        sender = Sender(ledger, labelling, Prompt(self.rubric), self.variant, self.seats, corpus.read, orders)
        may_send = orders.scope.rubric in (None, self.rubric.name)
        while True:
            troubles = collect(ledger, labelling, sender.provider_for).troubles
            standing = self.standing(ledger, corpus, retry=orders.retry and may_send)
            due = standing.questions.filter(pl.col("state") == "unsent", ~pl.col("was_just_tried").fill_null(False))
            if orders.is_unattended:
                due = due.filter(pl.col("attempts").fill_null(0) < UNATTENDED_ATTEMPTS)
            # Judges first and then text by text, so that a budget which runs out has bought whole labels.
            due = due.sort(pl.col("role") != "judge", pl.col("attempts").fill_null(0), "text_hash", "annotator")
            if len(due) and (distrusted := _mostly_failing(standing.questions)):
                sender.holds = distrusted
                break
            if not may_send or not sender.send(due):
                break
        if sender.stopped:  # a batch whose creation is in doubt has joined the open ones
            standing = self.standing(ledger, corpus, retry=orders.retry and may_send)
        stops = [f"nothing more was sent to {name}: {cause}" for name, cause in sender.stopped.items()]
        return standing, self._undone(standing, [*troubles.values(), *stops, *sender.holds])

    def standing(self, ledger: Ledger, corpus: Corpus, *, retry: bool = False) -> Standing:
        history = ledger.history(self.rubric.version, self.variant, forgive=retry)
        answers = ledger.answers(self.rubric.version, self.variant)
        texts = corpus.units.select("text_hash", context=pl.lit("")).unique()
        first = self._questions(texts, "annotator", history)
        # An annotator without a key is left out, so that one key is enough.
        is_ready = (pl.col("state") == "settled").any() & ~_is_pending().any()
        ready = first.filter(is_ready.over("text_hash") & (pl.col("state") == "settled"))
        votes = self._votes(ready, answers)
        unsettled = consensus(votes, judges=len(self.judges), by=_CELL).filter(pl.col("label").is_null())
        second = self._questions(_disputes(votes, unsettled), "judge", history)
        verdicts = self._votes(second, answers)
        decided = consensus(votes, verdicts, len(self.judges), _CELL)
        is_sitting = pl.col("text_hash").is_in(second.filter(_is_pending())["text_hash"].implode())
        is_waiting = pl.col("agreement").is_null() | (pl.col("label").is_null() & is_sitting)
        labels = (
            self._per_dimension(texts.select("text_hash"))
            .join(decided, on=_CELL, how="left")
            .with_columns(agreement=pl.when(is_waiting).then(pl.lit("waiting")).otherwise("agreement"))
        )
        questions = pl.concat([first, second])
        return Standing(questions, self._votes(questions, answers).drop_nulls("label"), labels)

    def _questions(self, texts: pl.DataFrame, role: Role, history: pl.DataFrame) -> pl.DataFrame:
        llms = self.judges if role == "judge" else self.annotators
        can_decide = role == "annotator" or 2 * sum(map(has_key, llms)) > len(llms)
        seats = pl.DataFrame(
            [(llm.name, role, llm.max_output_tokens, can_decide and has_key(llm)) for llm in llms],
            schema={"annotator": pl.String, "role": pl.String, "room": pl.Int32, "has_key": pl.Boolean},
            orient="row",
        )
        state = (
            pl.when("is_answered")
            .then(pl.lit("settled"))
            .when("is_in_flight")
            .then(pl.lit("in_flight"))
            # These were paid for, and the same request would likely end the same way. More room is another request.
            .when(pl.col("is_unanswerable") | (pl.col("cut_at") >= pl.col("room")))
            .then(pl.lit("settled"))
            .when("has_key")
            .then(pl.lit("unsent"))
            .otherwise(pl.lit("keyless"))
        )
        asked = texts.join(seats, how="cross").join(history, on=QUESTION, how="left")
        return asked.select(*QUESTION, "is_answered", "attempts", "was_just_tried", "last_error", state=state)

    def _per_dimension(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.join(pl.DataFrame({"dimension": [d.name for d in self.rubric.dimensions]}), how="cross")

    def _votes(self, questions: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
        return self._per_dimension(questions.select(QUESTION)).join(answers, on=[*QUESTION, "dimension"], how="left")

    def _undone(self, standing: Standing, causes: list[str]) -> list[str]:
        questions, name = standing.questions, " ".join(filter(None, [self.rubric.name, self.variant]))
        waiting = standing.labels.filter(agreement="waiting")["text_hash"].n_unique()
        in_flight, unsent = (questions.filter(state=state) for state in ("in_flight", "unsent"))
        if not waiting and in_flight.is_empty() and unsent.is_empty():
            return []
        said = [f"{waiting:,} texts are waiting for labels"] if waiting else []
        if len(in_flight):
            said.append(f"{len(in_flight):,} requests are in open batches, which the next run or the sensor collects")
        failed = unsent.drop_nulls("last_error").group_by("annotator").agg(pl.len(), pl.col("last_error").mode().min())
        said += [
            f"{n:,} requests to {llm} failed, for the next run to repeat: {e}" for llm, n, e in sorted(failed.rows())
        ]
        if not any(map(has_key, self.annotators)):
            said.append(f"{' and '.join(self.missing_keys)} must be set")
        return [f"{name}: {line}" for line in [*said, *causes]]

    @property
    def missing_keys(self) -> list[str]:
        return sorted({str(key_variable(llm)) for llm in self.seats.values() if not has_key(llm)})


def _is_pending() -> pl.Expr:
    return pl.col("state").is_in(["in_flight", "unsent"])


def _mostly_failing(questions: pl.DataFrame) -> list[str]:
    """Going on would pay for more of the same, and for judges on nearly every text."""
    paid = questions.filter(state="settled").group_by("annotator").agg(pl.len(), bad=(~pl.col("is_answered")).sum())
    return [
        f"{bad:,} of {replies:,} replies of {name} were refused, cut or invalid (see llm_calls), so nothing more is "
        "sent; raise its max_output_tokens, change the model, or use --retry"
        for name, replies, bad in sorted(paid.rows())
        if replies >= ENOUGH_TO_DISTRUST and 2 * bad > replies
    ]


def _disputes(votes: pl.DataFrame, unsettled: pl.DataFrame) -> pl.DataFrame:
    """Each text for the judges, with the labels that it was given on its unsettled dimensions as `context`."""
    proposed = (
        votes.join(unsettled, on=_CELL, how="semi")
        .group_by(_CELL)
        .agg(pl.col("label").drop_nulls().unique().sort())
        .sort(_CELL)
        .group_by("text_hash", maintain_order=True)
        .agg("dimension", "label")
    )
    contexts = [
        json.dumps({name: labels for name, labels in zip(names, lists, strict=True) if labels})
        for _, names, lists in proposed.iter_rows()
    ]
    return proposed.select("text_hash", context=pl.Series(contexts, dtype=pl.String))
