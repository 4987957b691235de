"""Requests to EDGAR: within the shared limit, retried, and checked before anything is believed.

edgartools' own transport is not used. Its limiter is per process, it reports a block as an empty feed, and it caches an
error page that came with status 200 for ever.
"""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any, Self

import httpx2

from tapeline.edgar.limiter import Limiter
from tapeline.errors import TapelineError
from tapeline.filings.source import MAX_FILE_BYTES, MEGABYTE, UnusableFiling
from tapeline.progress import say
from tapeline.settings.edgar import Edgar

ATTEMPTS = 3
FIRST_BACKOFF_SECONDS = 0.5
TIMEOUT_SECONDS = 30
LONGEST_PAUSE_SECONDS = 3600
# Enough requests in flight to use the whole rate limit when each takes half a second.
THREADS = 4
# After this many failed downloads in a row EDGAR or the network is down, and the rest wait for the next run.
FAILURES_IN_AN_OUTAGE = 8


class Unavailable(Exception):
    """EDGAR did not give a usable answer. A later run may get one."""


class Absent(Unavailable):
    """EDGAR answered that there is no such file."""


class Stopped(Unavailable):
    """The client sends no more requests: it is blocked, out of time, or EDGAR is down."""


class TooLarge(Unavailable):
    """The body is longer than the caller would take."""


class _Blocked(Exception):
    """A pause has begun."""


class EdgarClient:
    """Safe to share between threads. With `seconds`, it starts no request after that time and waits for no pause."""

    def __init__(self, settings: Edgar, seconds: float | None = None) -> None:
        self.settings = settings
        self.limiter = Limiter.for_site(settings.site, settings.requests_per_second)
        self._deadline = time.monotonic() + seconds if seconds else float("inf")
        self._patience = 0.0 if seconds else settings.patience_seconds
        self._waiting = threading.Lock()
        self._failures_in_a_row = 0
        self._last_failure = ""
        self._http = httpx2.Client(
            headers={b"User-Agent": settings.user_agent.encode()},
            timeout=min(TIMEOUT_SECONDS, seconds / 3) if seconds else TIMEOUT_SECONDS,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def get[Result](self, path: str, parse: Callable[[bytes], Result], limit: int = MAX_FILE_BYTES) -> Result:
        """The parsed body at `path`. `parse` raises ValueError or UnusableFiling for a body that is not what was asked
        for, which is then a failed attempt like any other.
        """
        site = self.settings.data_site if path.startswith("/submissions/") else self.settings.site
        failed = blocked = 0
        while failed < ATTEMPTS and blocked < ATTEMPTS:
            self._wait_or_stop()
            try:
                result = parse(self._body(site + path, limit))
            except _Blocked:
                blocked, cause = blocked + 1, "the SEC blocked the request"
            except (httpx2.HTTPError, ValueError, UnusableFiling) as error:
                failed, cause = failed + 1, " ".join(str(error).split())[:200] or type(error).__name__
                if failed < ATTEMPTS:
                    time.sleep(FIRST_BACKOFF_SECONDS * 2 ** (failed - 1))
            else:
                self._failures_in_a_row = 0
                return result
        self._failures_in_a_row += 1
        self._last_failure = cause
        raise Unavailable(cause)

    def map[Item, Result](
        self, fetch: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Result | Unavailable]:
        """Each item's result in order, or why there is none."""

        def attempt(item: Item) -> Result | Unavailable:
            try:
                return fetch(item)
            except Unavailable as error:
                return error

        with ThreadPoolExecutor(THREADS) as pool:
            yield from pool.map(attempt, items)

    def _wait_or_stop(self) -> None:
        if self._failures_in_a_row >= FAILURES_IN_AN_OUTAGE:
            raise Stopped(self._last_failure)
        if time.monotonic() > self._deadline:
            raise Stopped("out of time")
        with self._waiting:
            while left := self.limiter.pause_left():
                until = f"{datetime.fromtimestamp(time.time() + left).astimezone():%H:%M:%S %Z}"
                if left > self._patience:
                    raise Stopped(f"the SEC blocked a request, so none is sent before {until}")
                say(f"  The SEC blocked a request; waiting until {until}")
                self._patience -= left
                time.sleep(left)

    def _body(self, url: str, limit: int) -> bytes:
        with self._http.stream("GET", url, extensions={"trace": self._before_sending}) as reply:
            body = bytearray()
            for chunk in reply.iter_bytes():
                body += chunk
                if len(body) > limit:
                    raise TooLarge(f"past a limit: it is over {limit // MEGABYTE} MB")
        self._judge(reply, bytes(body[:2048]))
        return bytes(body)

    def _before_sending(self, event: str, _: dict[str, Any]) -> None:
        # The turn is taken once the connection is up. Turns taken before slow handshakes would arrive in a bunch.
        if event.endswith("send_request_headers.started") and not self.limiter.take_turn():
            raise _Blocked

    def _judge(self, reply: httpx2.Response, head: bytes) -> None:
        """The status alone does not say: 403 is a block or a missing file, and a block can come with 200."""
        status = reply.status_code
        if b"| Your Request Originates from an Undeclared Automated Tool</title>" in head:
            raise TapelineError(
                f"the SEC refused the identity {self.settings.user_agent!r}; give your name and e-mail address"
            )
        if status == 404 or b"<Code>AccessDenied</Code>" in head:
            raise Absent("EDGAR has no such file")
        if status in (403, 429) or b"| Request Rate Threshold Exceeded</title>" in head:
            asked = reply.headers.get("Retry-After", "")
            seconds = min(int(asked), LONGEST_PAUSE_SECONDS) if asked.isdecimal() else 0
            self.limiter.pause(max(seconds, self.settings.pause_seconds))
            raise _Blocked
        if status != 200:
            raise ValueError(f"HTTP {status} from {reply.url.host}")
