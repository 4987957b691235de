"""Sending questions within the budget, in batches or as concurrent direct calls."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from typing import Any

import polars as pl

from tapeline.errors import TapelineError
from tapeline.llm import batches, direct
from tapeline.llm.dispatch import Dispatch, Item
from tapeline.llm.ledger import QUESTION, Ledger
from tapeline.llm.models import PROVIDERS, WITHDRAWN, Role
from tapeline.llm.orders import Orders
from tapeline.llm.prices import LONGEST_PROMPT_TOKENS, Rates, rates
from tapeline.llm.prompt import Prompt
from tapeline.llm.provider import Json, Provider, ProviderError, connect
from tapeline.progress import track
from tapeline.settings.labelling import Annotator, Labelling

QUESTIONS_PER_READ = 10_000
CALLS_PER_ROUND = 1000
"""Direct calls after which the caller looks at the replies, to turn to the judges or to stop."""
REJECTIONS_IN_A_ROW = 20
FEWEST_BYTES_PER_TOKEN = 3.3
"""Of prose, for deciding whether a prompt fits."""

Seat = tuple[str, Role]
"""An annotator's name and role. One model can be both an annotator and a judge."""


@dataclass
class _Lane:
    """One seat's traffic."""

    annotator: Annotator
    role: Role
    provider: Provider
    is_batch: bool
    rates: Rates
    items: list[Item] = field(default_factory=list)
    bodies: list[Json] = field(default_factory=list)
    bytes: int = 0
    rejections: int = 0
    calls: set[Future[ProviderError | None]] = field(default_factory=set)


@dataclass
class Sender:
    ledger: Ledger
    labelling: Labelling
    prompt: Prompt
    variant: str
    seats: dict[Seat, Annotator]
    read: Callable[[Sequence[str]], list[str]]
    orders: Orders
    provider_for: Callable[[Annotator], Provider] = field(default_factory=lambda: cache(connect))
    stopped: dict[str, str] = field(default_factory=dict)
    """The annotators to which nothing more is sent in this run, and why."""
    holds: list[str] = field(default_factory=list)
    """Why else the last round left questions unsent."""

    def send(self, questions: pl.DataFrame) -> int:
        """Send the questions in order, as far as the budget goes. Returns how many left."""
        self.holds, self._sent, self._calls, self._unsaved_usd = [], 0, 0, 0.0
        is_few = questions["text_hash"].n_unique() <= self.labelling.direct_limit
        is_direct = self.orders.direct == "yes" or (self.orders.direct == "if_few" and is_few)
        seats = sorted(questions.select("annotator", "role").unique().rows())
        lanes = {seat: lane for seat in seats if (lane := self._lane(seat, is_direct))}
        questions = questions.filter(~pl.col("annotator").is_in(list(self.stopped)))
        with ThreadPoolExecutor(1 + sum(_concurrency(lane.annotator) for lane in lanes.values())) as pool:
            label = f"Asking about {self.prompt.rubric.name}"
            for name, role, digest, context, text in track(self._with_texts(questions), label, len(questions)):
                lane = lanes[name, role]
                self._await(lane, _concurrency(lane.annotator) - 1)
                if self._calls >= CALLS_PER_ROUND or all(name in self.stopped for name, _ in lanes):
                    break
                message = self.prompt.message(text, context, name)
                size = len(message.encode())
                if name in self.stopped or not self._fits(lane.annotator, size):
                    continue
                ceiling = lane.rates.ceiling(self.prompt, size, lane.annotator.max_output_tokens)
                if not self._affords(ceiling, lanes) or not self._has_room(lane):
                    break
                lane.items.append(Item(digest, context, self.prompt.hash(message), ceiling))
                lane.bodies.append(lane.provider.body(self.prompt, message))
                lane.bytes += self.prompt.preamble_bytes + size
                self._unsaved_usd += ceiling
                if not lane.is_batch or lane.bytes >= PROVIDERS[lane.annotator.provider].batch_bytes:
                    self._flush(lane, pool)
            for lane in lanes.values():
                self._flush(lane, pool)
                self._await(lane, 0)
        return self._sent

    def _lane(self, seat: Seat, is_direct: bool) -> _Lane | None:
        annotator = self.seats[seat]
        is_batch = is_batched(annotator) and not is_direct
        try:
            if fate := WITHDRAWN.get(f"{annotator.provider}/{annotator.model}"):
                raise TapelineError(f"the model {fate}; name a current one")
            price = rates(annotator, is_batch=is_batch, day=datetime.now(UTC).date())
            if not self.labelling.budget_usd and (annotator.provider != "local" or price != Rates()):
                raise TapelineError("set [labelling] budget_usd; `tapeline label RUBRIC --dry-run` shows the cost")
            return _Lane(annotator, seat[1], self.provider_for(annotator), is_batch, price)
        except TapelineError as error:
            self.stopped[annotator.name] = str(error)
            return None

    def _with_texts(self, questions: pl.DataFrame) -> Iterator[tuple[Any, ...]]:
        for part in questions.select(QUESTION).iter_slices(QUESTIONS_PER_READ):
            for row, text in zip(part.iter_rows(), self.read(part["text_hash"].to_list()), strict=True):
                yield (*row, text)

    def _fits(self, annotator: Annotator, message_bytes: int) -> bool:
        tokens = (self.prompt.preamble_bytes + message_bytes) / FEWEST_BYTES_PER_TOKEN + annotator.max_output_tokens
        limit = min(annotator.context_tokens or LONGEST_PROMPT_TOKENS, LONGEST_PROMPT_TOKENS)
        if tokens > limit:
            self._hold(f"some prompts and their replies would not fit the {limit:,} tokens of {annotator.name}")
        return tokens <= limit

    def _affords(self, ceiling: float, lanes: dict[Seat, _Lane]) -> bool:
        budget = self.labelling.budget_usd or 0

        def fits() -> bool:
            return ceiling == 0 or self.ledger.committed_usd + self._unsaved_usd + ceiling <= budget

        if fits():
            return True
        for lane in lanes.values():  # calls cost less than their ceilings, which frees the rest
            self._await(lane, 0)
        if not fits():
            is_held = bool(self.ledger.batches) or self._unsaved_usd > 1e-9
            then = "more goes out when the open batches have ended" if is_held else "raise budget_usd to go on"
            self._hold(f"${self.ledger.spent_usd:,.2f} of the budget of ${budget:,.2f} is spent; {then}")
        return fits()

    def _has_room(self, lane: _Lane) -> bool:
        annotator = lane.annotator
        if lane.items or not lane.is_batch:
            return True
        running = sum(other.annotator.provider == annotator.provider for other in self.ledger.batches)
        if running >= annotator.open_batches:
            self._hold(f"{annotator.name} has its limit of open batches; more goes out when they have ended")
        return running < annotator.open_batches

    def _flush(self, lane: _Lane, pool: ThreadPoolExecutor) -> None:
        items, bodies, rubric = lane.items, lane.bodies, self.prompt.rubric
        lane.items, lane.bodies, lane.bytes = [], [], 0
        self._unsaved_usd -= sum(item.ceiling_usd for item in items)
        if not items or lane.annotator.name in self.stopped:
            return
        self.ledger.log.keep(self.prompt)
        dispatch = Dispatch(
            id=self.ledger.new_id(),
            created_at=datetime.now(UTC),
            annotator=lane.annotator,
            role=lane.role,
            rubric=rubric.name,
            rubric_version=rubric.version,
            variant=self.variant,
            preamble_hash=self.prompt.preamble_hash,
            allowed={dimension.name: dimension.values for dimension in rubric.dimensions},
            scope=self.orders.scope,
            is_batch=lane.is_batch,
            items=items,
        )
        try:
            if lane.is_batch:
                batches.submit(self.ledger, lane.provider, dispatch, bodies)
            else:
                self.ledger.record(dispatch)
                self._calls += 1
                lane.calls.add(pool.submit(direct.call, self.ledger, lane.provider, dispatch, bodies[0]))
            self._sent += len(items)
        except ProviderError as error:
            self.stopped[lane.annotator.name] = str(error)

    def _await(self, lane: _Lane, at_most: int) -> None:
        while len(lane.calls) > at_most:
            done, lane.calls = wait(lane.calls, return_when=FIRST_COMPLETED)
            for error in (call.result() for call in done):
                lane.rejections = lane.rejections + 1 if error else 0
                # A bad request may be the text's fault. Any other error, the next text would meet too.
                if error and (error.status not in (400, 413, 422) or lane.rejections >= REJECTIONS_IN_A_ROW):
                    self.stopped[lane.annotator.name] = str(error)

    def _hold(self, reason: str) -> None:
        if reason not in self.holds:
            self.holds.append(reason)


def is_batched(annotator: Annotator) -> bool:
    return annotator.batch and annotator.provider != "local"


def _concurrency(annotator: Annotator) -> int:
    return annotator.concurrency or PROVIDERS[annotator.provider].concurrency
