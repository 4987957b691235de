"""One direct call, from its intent to its line in the log."""

import random
import time

from tapeline.llm.dispatch import Dispatch
from tapeline.llm.ledger import Ledger
from tapeline.llm.provider import Json, Provider, ProviderError, Reply

PAUSES_SECONDS = (1, 4, 15, 45)
"""Before each further attempt. Together they outlast a limit of requests a minute."""

_BUSY = (429, 500, 502, 503, 529)  # the vendor did no work, so asking again costs nothing
_OUT_OF_CREDIT = ("insufficient_quota", "spend limit", "billing")


def call(ledger: Ledger, provider: Provider, dispatch: Dispatch, body: Json) -> ProviderError | None:
    reply, error = _ask(provider, body)
    ledger.settle(dispatch, {}, reply, provider.scrub)
    return error


def _ask(provider: Provider, body: Json) -> tuple[Reply, ProviderError | None]:
    pauses = iter(PAUSES_SECONDS)
    while True:
        try:
            with provider.talking():
                return provider.call(body), None
        except ProviderError as error:
            is_busy = error.status in _BUSY
            if is_busy and not any(word in str(error) for word in _OUT_OF_CREDIT) and (pause := next(pauses, None)):
                time.sleep((error.retry_after if error.retry_after is not None else pause) * random.uniform(1, 1.25))
            elif is_busy or error.was_turned_down:
                return Reply("error", str(error)), error
            else:
                return Reply("lost", str(error), tokens=None), error
