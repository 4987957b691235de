"""What has been asked, answered and spent in a home. One process at a time holds it, so the budget cannot be raced."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from uuid import uuid4

import polars as pl

from tapeline.llm.audit import AuditLog, Scrub, audit_line
from tapeline.llm.dispatch import Dispatch, open_dispatches
from tapeline.llm.provider import Reply
from tapeline.warehouse.store import Warehouse

QUESTION = ["annotator", "role", "text_hash", "context"]
"""With the rubric's version and the variant, what is paid for once."""

INTERRUPTED = Reply("lost", "Tapeline was stopped while the call was under way", tokens=None)


class Ledger:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.log = AuditLog(home)
        self.opened_at = datetime.now(UTC)
        self._warehouse = Warehouse(home)
        self._session, self._serial = uuid4().hex[:16], count()
        self._counting = threading.Lock()
        self.log.load()
        self.open = {dispatch.id: dispatch for dispatch in open_dispatches(home)}
        self._is_loaded = True
        self.spent_usd: float = self._warehouse.read("SELECT coalesce(sum(cost_usd), 0) FROM llm_calls").item()
        self.reserved_usd = sum(dispatch.ceiling_usd for dispatch in self.open.values())
        """The most that the open dispatches can still cost."""
        # A process can die between logging a dispatch's replies and closing it.
        self._logged = set(
            self._warehouse.read(
                "SELECT call_id FROM llm_calls WHERE split_part(call_id, '-', 1) IN (FROM ids)",
                ids=pl.DataFrame({"id": list(self.open)}, schema={"id": pl.String}),
            )["call_id"]
        )
        for dispatch in list(self.open.values()):
            if not dispatch.is_batch or self._logged.issuperset(dispatch.call_ids):
                self.settle(dispatch, {}, INTERRUPTED)

    @property
    def committed_usd(self) -> float:
        with self._counting:
            return self.spent_usd + self.reserved_usd

    @property
    def batches(self) -> list[Dispatch]:
        return [dispatch for dispatch in list(self.open.values()) if dispatch.is_batch]

    def new_id(self) -> str:
        return f"{self._session}{next(self._serial):06x}"

    def record(self, dispatch: Dispatch) -> None:
        """Write down an intent, or the batch that it has become."""
        dispatch.save(self.home)
        with self._counting:
            self.reserved_usd += 0 if dispatch.id in self.open else dispatch.ceiling_usd
            self.open[dispatch.id] = dispatch

    def settle(self, dispatch: Dispatch, replies: Mapping[str, Reply], rest: Reply, scrub: Scrub = str) -> list[dict]:
        """Log how each request ended, then close the dispatch. Returns the new lines."""
        lines = [
            audit_line(dispatch, call_id, item, replies.get(call_id, rest), scrub)
            for call_id, item in zip(dispatch.call_ids, dispatch.items, strict=True)
            if call_id not in self._logged
        ]
        self._is_loaded = False
        self.log.append(lines)
        self.close(dispatch, sum(line["cost_usd"] for line in lines))
        return lines

    def close(self, dispatch: Dispatch, cost_usd: float = 0) -> None:
        dispatch.close(self.home)
        with self._counting:
            del self.open[dispatch.id]
            self.spent_usd += cost_usd
            self.reserved_usd = max(self.reserved_usd - dispatch.ceiling_usd, 0)

    def catch_up(self) -> None:
        if not self._is_loaded:
            self.log.load()
            self._is_loaded = True

    def history(self, rubric_version: str, variant: str, *, forgive: bool) -> pl.DataFrame:
        """How each question has fared. With `forgive`, failures from before the ledger was opened do not count."""
        self.catch_up()
        calls = self._warehouse.read(
            """SELECT annotator, role, text_hash, context,
                      bool_or(outcome = 'ok') AS is_answered,
                      bool_or(outcome IN ('refused', 'invalid')) AS is_unanswerable,
                      max(max_output_tokens) FILTER (outcome = 'cut') AS cut_at,
                      count(*) AS attempts,
                      arg_max(detail, log_end) FILTER (outcome IN ('error', 'expired', 'lost')) AS last_error,
                      bool_or(starts_with(call_id, $session)) AS was_just_tried
               FROM llm_calls
               WHERE rubric_version = $version AND variant = $variant
                 AND (outcome = 'ok' OR recorded_at >= $since OR NOT $forgive)
               GROUP BY ALL""",
            version=rubric_version,
            variant=variant,
            session=self._session,
            since=self.opened_at,
            forgive=forgive,
        )
        waiting = [
            (dispatch.annotator.name, dispatch.role, item.text_hash, item.context)
            for dispatch in self.open.values()
            if (dispatch.rubric_version, dispatch.variant) == (rubric_version, variant)
            for item in dispatch.items
        ]
        in_flight = pl.DataFrame(waiting, schema=dict.fromkeys(QUESTION, pl.String), orient="row").unique()
        return calls.join(in_flight.with_columns(is_in_flight=True), on=QUESTION, how="full", coalesce=True)

    def answers(self, rubric_version: str, variant: str) -> pl.DataFrame:
        self.catch_up()
        return self._warehouse.read(
            """SELECT annotator, role, text_hash, context, dimension, label, confidence FROM annotations
               WHERE rubric_version = $version AND variant = $variant AND role <> 'local'""",
            version=rubric_version,
            variant=variant,
        )


@contextmanager
def open_ledger(home: Path, *, wait: bool = True) -> Iterator[Ledger]:
    """Raises filelock.Timeout if another process has it and `wait` is off."""
    warehouse = Warehouse(home)
    with warehouse.turn("llm", "its LLM calls") if wait else warehouse.lock("llm").acquire(blocking=False):
        ledger = Ledger(home)
        yield ledger
        ledger.catch_up()
