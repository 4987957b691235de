"""A batch's life: intent, submission, finding it again after a crash, and collection."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cache

from tapeline.errors import TapelineError
from tapeline.llm.dispatch import Dispatch
from tapeline.llm.ledger import Ledger
from tapeline.llm.provider import Ended, Json, Provider, ProviderError, Reply, Sought, connect
from tapeline.settings.labelling import Annotator, Labelling

CLOCK_SLACK = timedelta(days=1)
"""How far this machine's clock may be ahead of the vendor's."""
RESULTS_KEPT = timedelta(days=45)
"""Longer than any vendor keeps a batch's results."""

CONTRADICTED = Reply("lost", "the batch gave different replies under this key", tokens=None)
GONE = Reply("lost", "the vendor no longer has the batch's results", tokens=None)


def submit(ledger: Ledger, provider: Provider, dispatch: Dispatch, requests: list[Json]) -> None:
    bodies = dict(zip(dispatch.call_ids, requests, strict=True))
    with provider.talking():
        upload = provider.upload(bodies)
    # No vendor takes an idempotency key, so the intent goes to disk first.
    ledger.record(dispatch := dispatch.model_copy(update={"upload": upload, "created_at": datetime.now(UTC)}))
    try:
        with provider.talking():
            batch_id = provider.create(dispatch.id, bodies, upload)
    except ProviderError as error:
        if error.was_turned_down:
            ledger.close(dispatch)
        else:  # a timeout has used up the time that the batch is given to appear, so that starts again
            ledger.record(dispatch.model_copy(update={"created_at": datetime.now(UTC)}))
        raise
    ledger.record(dispatch.model_copy(update={"batch_id": batch_id}))


@dataclass
class Collection:
    closed: list[Dispatch] = field(default_factory=list)
    troubles: dict[str, str] = field(default_factory=dict)
    """By annotator."""


def collect(
    ledger: Ledger,
    labelling: Labelling,
    provider_for: Callable[[Annotator], Provider] | None = None,
    seconds: float = float("inf"),
) -> Collection:
    """Log the replies of every batch that has ended. No batch is begun after `seconds`."""
    provider_for, deadline, done = provider_for or cache(connect), time.monotonic() + seconds, Collection()
    # The settings know how the annotator is reached today, if they still name it.
    current = {llm.name: llm for llm in labelling.llms}
    unreachable = set()
    for dispatch in ledger.batches:
        name = dispatch.annotator.name
        if time.monotonic() > deadline or name in unreachable:
            continue
        try:
            _advance(ledger, provider_for(current.get(name, dispatch.annotator)), dispatch, labelling)
        except (ProviderError, TapelineError) as error:
            done.troubles[name] = f"batch {dispatch.batch_id or dispatch.id} of {name} cannot be read: {error}"
            unreachable |= {name} if getattr(error, "was_unsent", True) else set()
        if dispatch.id not in ledger.open:
            done.closed.append(dispatch)
    return done


def _advance(ledger: Ledger, provider: Provider, dispatch: Dispatch, labelling: Labelling) -> None:
    age = datetime.now(UTC) - dispatch.created_at
    if dispatch.batch_id is None:
        others = {other.batch_id for other in ledger.batches if other.batch_id}
        sought = Sought(dispatch.id, dispatch.upload, len(dispatch.items), dispatch.created_at - CLOCK_SLACK, others)
        with provider.talking():
            found = provider.find(sought)
        if found is False and age.total_seconds() >= labelling.listing_delay_seconds:
            ledger.close(dispatch)
        if not found:
            return
        ledger.record(dispatch := dispatch.model_copy(update={"batch_id": found}))
    try:
        with provider.talking():
            ended = provider.ended(str(dispatch.batch_id))
    except ProviderError as error:
        # A key of another project also gets 404, so only age proves that the results are gone.
        if error.status != 404 or age < RESULTS_KEPT:
            raise
        ended = Ended([], GONE)
    if ended:
        ledger.settle(dispatch, _by_key(ledger, provider, dispatch, ended), ended.rest, provider.scrub)


def _by_key(ledger: Ledger, provider: Provider, dispatch: Dispatch, ended: Ended) -> dict[str, Reply]:
    """Replies come in any order. One that cannot be matched to exactly one request is set aside, never used."""
    asked = set(dispatch.call_ids)
    replies: dict[str, Reply] = {}
    contradicted = {key for key, reply in ended.replies if replies.setdefault(key, reply) != reply}
    strays = [(key, reply) for key, reply in ended.replies if key not in asked or key in contradicted]
    if strays:
        lines = (
            {"batch_id": dispatch.batch_id, "key": key, "raw": provider.scrub(json.dumps(r.raw))} for key, r in strays
        )
        ledger.log.append(lines, "unmatched.jsonl")
    return replies | dict.fromkeys(contradicted, CONTRADICTED)
