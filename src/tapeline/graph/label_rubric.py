"""Running the label assets for one rubric, as `tapeline label` does."""

import time
from types import SimpleNamespace

from tapeline.assets.labels import annotate, labels
from tapeline.fiscal_years import all_years
from tapeline.graph.execute import run_node
from tapeline.graph.stamps import store_stamp
from tapeline.llm.batches import collect
from tapeline.llm.ledger import open_ledger
from tapeline.llm.orders import COLLECTED_TAG, RUBRIC_TAG
from tapeline.progress import say
from tapeline.project import Project
from tapeline.resources import compute
from tapeline.resources.annotators import AnnotatorsResource

LONGEST_PAUSE_SECONDS = 60


def label_rubric(
    project: Project, rubric: str, years: list[int], *, direct: bool, retry: bool, wait: bool
) -> list[str]:
    """No other rubric's texts are sent. Returns what is left undone of this one."""
    tags = {RUBRIC_TAG: rubric}
    while True:
        annotators = AnnotatorsResource(direct=direct, retry=retry)
        resources = SimpleNamespace(
            annotators=annotators, compute=compute.resource(project), warehouse=SimpleNamespace(run_tags=tags)
        )
        gaps = run_node(annotate, project, years, resources).step.gaps
        gaps = [gap for gap in gaps if gap.startswith(f"{rubric}:")]
        run_node(labels, project, years, resources)
        project.warehouse.publish()
        if not (wait and gaps and _await_a_batch(project)):
            return gaps
        retry, tags = False, tags | {COLLECTED_TAG: "true"}


def mark_labels_stale(project: Project) -> None:
    """New answers to old questions change no table or setting that the asset's stamp covers."""
    store_stamp(project.warehouse, annotate, all_years(), None)


def _await_a_batch(project: Project) -> bool:
    """Sleep until a batch has ended. False if there is none to wait for."""
    pause, before = 1.0, None
    while True:
        with open_ledger(project.home) as ledger:
            before = before or {batch.id for batch in ledger.batches}
            done = collect(ledger, project.settings.labelling)
        if not before:
            return False
        if before - set(ledger.open):  # collected here, or by the sensor meanwhile
            return True
        say("; ".join([f"Waiting for {len(ledger.batches):,} open batches", *done.troubles.values()]))
        time.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
