"""Units that have no label, labels that are blocked or not validated, and each gold set's next step."""

from tapeline.project import Project
from tapeline.status.snapshot import Snapshot
from tapeline.status.summary import Status

QUERIES = {
    "units": """
        WITH decided AS (
            SELECT rubric, unit_id, list(consensus.agreement) FILTER (labels.label IS NULL) AS causes
            FROM consensus LEFT JOIN (FROM labels WHERE agreement = 'corrected') AS labels
                USING (rubric, unit_id, dimension)
            GROUP BY ALL)
        SELECT rubric, count(*), count(*) FILTER (decided.unit_id IS NULL OR 'waiting' IN causes),
            count(*) FILTER ('disputed' IN causes), count(*) FILTER ('failed' IN causes)
        FROM label_units LEFT JOIN decided USING (rubric, unit_id) GROUP BY rubric ORDER BY rubric""",
    "unusable": """
        SELECT rubric, annotator, outcome, count(*), min(detail) FROM (
            SELECT rubric, annotator, arg_max(outcome, log_end) AS outcome, arg_max(detail, log_end) AS detail
            FROM llm_calls SEMI JOIN (
                SELECT rubric_version, text_hash FROM consensus JOIN label_units USING (rubric, unit_id)
                WHERE label IS NULL) USING (rubric_version, text_hash)
            WHERE variant = '' GROUP BY rubric, annotator, role, text_hash, context HAVING NOT bool_or(outcome = 'ok'))
        GROUP BY ALL ORDER BY ALL""",
    "statuses": """
        SELECT rubric, dimension, status, note FROM label_status
        WHERE status <> 'validated' AND rubric IN (SELECT rubric FROM label_units) ORDER BY ALL""",
    "drawn": """
        SELECT rubric, gold_set, coalesce(max(labelled + disputed), 0) > 0, coalesce(max(disputed), 0),
            coalesce(bool_and(is_complete) FILTER (split = 'test'), false),
            (rubric, gold_set) IN (
                SELECT (rubric, gold_set) FROM test_openings JOIN instrument_versions USING (rubric, version))
        FROM gold_draws ANTI JOIN gold_retirements USING (rubric, gold_set)
        SEMI JOIN (FROM gold_draw_units WHERE split = 'test') USING (rubric, gold_set)
        LEFT JOIN gold_sets USING (rubric, gold_set) GROUP BY rubric, gold_set ORDER BY rubric, gold_set""",
    "set_names": "SELECT rubric, gold_set FROM gold_draws",
}
_PAID = ("refused", "cut", "invalid")


def survey(status: Status, project: Project | None, snapshot: Snapshot) -> None:
    for rubric, units, waiting, disputed, failed in snapshot.rows["units"]:
        if waiting:
            message = f"{rubric}: {waiting:,} of {units:,} units await labels."
            status.wait("unlabelled", message, rubric=rubric, count=waiting)
            if project and project.settings.labelling.uses_llms(rubric):
                status.suggest("label", "shows what the rest would cost, and sends nothing", rubric, "--dry-run")
            status.suggest("run", "labels them, as far as the budget goes")
        for count, cause in ((disputed, "the models reached no majority"), (failed, "no model gave a usable reply")):
            if count:
                message = f"{rubric}: units with no label, as {cause}: {count:,}."
                status.fail("labels", message, rubric=rubric, count=count)
                status.suggest("review export", "writes a sheet on which to label them yourself", rubric)
    for rubric, annotator, outcome, count, detail in snapshot.rows["unusable"]:
        message = f"{rubric}: requests to {annotator} that ended as {outcome}: {count:,}."
        message += f" One says: {detail}" if detail else ""
        status.fail("llm_calls", message, rubric=rubric, annotator=annotator, outcome=outcome, count=count)
        if outcome in _PAID:
            status.suggest("label", "pays to ask again where a reply was unusable", rubric, "--retry")
    _validation(status, snapshot)


def _validation(status: Status, snapshot: Snapshot) -> None:
    unvalidated = set()
    for rubric, dimension, state, note in snapshot.rows["statuses"]:
        message = f"{' '.join(dict.fromkeys([rubric, dimension]))}. {note}"
        if state == "failed":
            status.fail("blocked", message, rubric=rubric, dimension=dimension)
        else:
            status.warn("not_validated", message, rubric=rubric, dimension=dimension)
            unvalidated.add(rubric)
    for rubric, name, is_begun, disputed, is_settled, is_opened in snapshot.rows["drawn"]:
        if is_opened:
            continue
        unvalidated.discard(rubric)
        if disputed:
            status.suggest("gold adjudicate", "writes a sheet of the coders' disagreements", rubric, "--set", name)
        elif is_settled:
            status.suggest("gold test", "once the rubric is final: freezes it and scores it", rubric, "--set", name)
        elif is_begun:
            status.warn("gold", f"{rubric}: gold set {name} is partly coded; import the rest.", rubric=rubric)
        else:
            why = "writes a blind sheet for each coder, which `tapeline gold import` reads back"
            status.suggest("gold export", why, rubric, "--set", name, "--coder", "a", "--coder", "b")
    for rubric in sorted(unvalidated):
        taken = {name for of, name in snapshot.rows["set_names"] if of == rubric}
        name = next(name for name in ("main", *(f"set{n}" for n in range(2, len(taken) + 3))) if name not in taken)
        status.suggest("gold draw", "draws a sample to validate the labels against", rubric, "--set", name)
