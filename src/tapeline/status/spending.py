"""What LLM calls have cost, and the batches that are still open."""

import json
from contextlib import suppress
from pathlib import Path

from tapeline.errors import TapelineError
from tapeline.llm.dispatch import open_dispatches
from tapeline.llm.models import has_key, key_variable
from tapeline.project import Project
from tapeline.status.snapshot import Snapshot
from tapeline.status.summary import Spending, Status

QUERIES = {"spent": "SELECT count(*), coalesce(sum(cost_usd), 0), coalesce(max(log_end), 0) FROM llm_calls"}


def survey(status: Status, home: Path, project: Project | None, snapshot: Snapshot) -> None:
    requests, spent, loaded = next(iter(snapshot.rows["spent"]), (0, 0.0, 0))
    later = _costs_after(home / "audit" / "calls.jsonl", loaded)
    try:
        dispatches = open_dispatches(home)
    except TapelineError as error:
        status.fail("batches", str(error))
        dispatches = []
    budget = project.settings.labelling.budget_usd if project else None
    reserved = sum(dispatch.ceiling_usd for dispatch in dispatches)
    status.spending = Spending(round(spent + sum(later), 8), round(reserved, 8), budget, requests + len(later))
    if batches := [dispatch for dispatch in dispatches if dispatch.is_batch]:
        asked, oldest = sum(len(batch.items) for batch in batches), batches[0].created_at
        message = f"Open batches: {len(batches):,}, with {asked:,} requests. Oldest: {oldest:%Y-%m-%d %H:%M} UTC."
        status.wait("batches", message, count=len(batches), requests=asked, oldest=oldest.isoformat())
        status.suggest("run", "collects the batches that have ended")
    llms = project.settings.labelling.llms if project else []
    if missing := sorted({str(key_variable(llm)) for llm in llms if not has_key(llm)}):
        status.warn("keys", f"Keys that are not set in this shell: {', '.join(missing)}.", keys=missing)


def _costs_after(log: Path, start: int) -> list[float]:
    """The log runs ahead of `llm_calls` during a run, and after one was killed."""
    costs = []
    with suppress(FileNotFoundError), log.open("rb") as lines:
        lines.seek(start)
        for line in lines:
            with suppress(ValueError, LookupError, TypeError):  # the last line may be half written
                costs.append(float(json.loads(line)["cost_usd"]))
    return costs
