"""The threats to a study's conclusions: for each, what this run checked, what it found and what is left."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import polars as pl

from tapeline.disclosure import findings
from tapeline.disclosure.event_counts import event_counts
from tapeline.disclosure.record import Record, records
from tapeline.disclosure.wording import counted, listed, sentences, stated
from tapeline.report.blocks import Col, DataTable
from tapeline.report.cells import interval, shown
from tapeline.settings.root import Settings
from tapeline.training.trained import NAME_PREFIX
from tapeline.validation.exhibits import subject
from tapeline.validation.references import FILER_ITEMS
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables import event_study
from tapeline.warehouse.tables.robustness import OF_THE_SAMPLE

NOT_CHECKED = "Not checked."
_OTHER_STUDIES = {event_study.FILER_ITEMS: "the filers' item numbers", event_study.OWN_LIST: "the authors' own list"}


class Threat(NamedTuple):
    threat: str
    checked: Literal["yes", "partly", "no", "does not apply"]
    found: str
    remains: str


def threat_tables(warehouse: Warehouse, settings: Settings) -> Iterator[DataTable]:
    for record in records(warehouse, settings):
        if record.sources:
            name = record.rubric.name
            checks = (_hindsight, _label_error, _error_follows_returns, _shopping, _instability, _one_model)
            yield _table(f"threats_{name}", f"Threats to the labels of {name}", (check(record) for check in checks))
    if market := list(_market_threats(warehouse, settings)):
        yield _table("threats-market", "Threats to the results on returns", market)


def _table(name: str, title: str, threats: Iterable[Threat]) -> DataTable:
    titles = ["Threat", "Checked", "What this run did and found", "What remains"]
    return DataTable(
        name,
        title,
        pl.DataFrame(list(threats), Threat._fields, orient="row"),
        [Col(heading, column, is_text=True) for heading, column in zip(titles, Threat._fields, strict=True)],
        "Checked says whether a check was run, and not that it was passed. Brackets are 95% intervals.",
    )


def _hindsight(record: Record) -> Threat:
    name, masked = "The model knows what happened next", _relabelled(record, "masked")
    if not record.llms:
        is_student = any(source.startswith(NAME_PREFIX) for source in record.sources)
        found = "No LLM was asked for these labels, and the model reads only the text."
        remains = "It may have learnt from later filings, and from a model that had read about them."
        if is_student:
            remains = "A student passes on what its teachers and any pre-trained encoder knew."
        return Threat(name, "partly" if masked else "no", sentences(found, masked), remains)
    rebuilt, matched = record.read("""
        SELECT coalesce(sum(rebuilt), 0)::BIGINT, coalesce(sum(matched), 0)::BIGINT
        FROM llm_prompts JOIN instrument_versions USING (rubric, rubric_version) WHERE rubric = $rubric""").row(0)
    later = findings.after_cutoff(record)
    order = _ordering(_reruns(record.warehouse, ["after_cutoff"], record.rubric.name))
    found = sentences(
        findings.hindsight(record),
        rebuilt and f"Of {rebuilt:,} requests rebuilt from the prompt and one text alone, {matched:,} match the log.",
        masked or "No masked texts were labelled.",
        later or "No test unit is known to be later than a cutoff.",
        order and f"The event study was rerun on the filings after every cutoff. {order}",
    )
    remains = "A model may recognise a masked filing. Only filings made after its cutoff are beyond its memory."
    is_whole = masked and later and not findings.unknown_cutoffs(record)
    return Threat(name, "yes" if is_whole else "partly" if masked or later or order else "no", found, remains)


def _label_error(record: Record) -> Threat:
    name, scored = "The labels are wrong", len(record.headlines)
    if not scored:
        return Threat(name, "no", findings.validation(record), "The rate of error is unknown.")
    is_decided = [row["outcome"] != "undecided" and row["reference"] != FILER_ITEMS for _, row, _ in record.headlines]
    checked: Literal["yes", "partly"] = "yes" if sum(is_decided) == len(record.rubric.dimensions) else "partly"
    limits = sentences(*findings.reference_limits(record)) or "The reference has errors of its own."
    return Threat(name, checked, findings.validation(record), limits)


def _error_follows_returns(record: Record) -> Threat:
    name = "Label errors go with returns"
    rows = record.read("""
        SELECT dimension, label, 100 * naive.estimate AS naive, 100 * own.estimate AS corrected,
            100 * own.ci_low AS low, 100 * own.ci_high AS high, own.reason
        FROM corrected_estimates AS own JOIN corrected_estimates AS naive USING (study, dimension, estimand, label)
        WHERE study = $rubric AND estimand = 'car' AND own.method = 'corrected' AND naive.method = 'naive'
            AND naive.estimate IS NOT NULL
        ORDER BY abs(naive.estimate - own.estimate) DESC NULLS LAST, dimension, label""")
    done = rows.drop_nulls("corrected")
    remains = "The main tables take the labels as true, so their means can be biased in either direction."
    if done.is_empty() and not record.read("FROM study_events WHERE study = $rubric AND reason IS NULL LIMIT 1").height:
        return Threat(name, "does not apply", "No return is compared across these labels.", "Nothing.")
    if done.is_empty():
        return Threat(name, "no", sentences(NOT_CHECKED, *rows["reason"].unique(maintain_order=True)[:1]), remains)
    most = done.row(0, named=True)
    found = (
        f"The mean CARs of {len(done):,} of {len(rows):,} classes were corrected with the gold set. That of "
        f"{most['label']} moves most, from {shown(most['naive'], '.2f')} to "
        f"{interval(most['corrected'], most['low'], most['high'])} points."
    )
    return Threat(name, "yes" if len(done) == len(rows) else "partly", found, remains)


def _shopping(record: Record) -> Threat:
    registered = stated(record.settings.disclosure.preregistration, "No preregistration is stated.")
    return Threat(
        "The instrument was tuned until a result appeared",
        "yes",
        sentences(findings.freeze(record), findings.trials(record)),
        f"The records cover one home, and not what was tried elsewhere. {registered}",
    )


def _instability(record: Record) -> Threat:
    name = "Labelling again gives other labels"
    if not record.llms:
        return Threat(name, "does not apply", "The model is deterministic, and its name holds its hash.", "Nothing.")
    changed = sorted({llm["annotator"] for llm in record.llms if len(llm["models"]) > 1})
    repeat = findings.probe(record, "repeat")
    found = sentences(
        "Every reply is stored, and the studies read the stored labels.",
        repeat or "No text was asked twice to measure it.",
        f"More than one model answered for {listed(changed)}." if changed else "Each LLM's replies name one model.",
    )
    return Threat(name, "yes" if repeat else "partly", found, "A vendor can change or withdraw a model.")


def _one_model(record: Record) -> Threat:
    other, panel = _relabelled(record, "other_vendor"), findings.disagreement(record)
    found = sentences(panel, other or "The studies were not repeated with another vendor's labels.")
    checked: Literal["yes", "partly", "no"] = "yes" if other else "partly" if panel else "no"
    return Threat("The result is one model's quirk", checked, found, "Different models can share an error.")


def _reruns(warehouse: Warehouse, checks: list[str], study: str | None = None) -> pl.DataFrame:
    """The event studies' variants under these robustness checks, but for those that changed nothing."""
    return warehouse.read(
        """SELECT study, dimension, variant, 'reversed' IN (abs_car_verdict, car_verdict) AS is_reversed,
               abs_car_verdict = 'same' AND car_verdict = 'same' AS is_same,
               significant > 0 AS can_lose, significant > still_significant AS has_lost
           FROM (SELECT *, arg_min(events, position) OVER (PARTITION BY study, dimension) AS main_events
                 FROM robustness_summary)
           WHERE list_contains($sources, source) AND study = coalesce($study, study) AND car_verdict IS NOT NULL
               AND NOT (list_contains($of_the_sample, source) AND events = main_events)
           ORDER BY study, dimension, position""",
        sources=[f"robustness_{check}" for check in checks],
        of_the_sample=list(OF_THE_SAMPLE),
        study=study,
    )


def _ordering(reruns: pl.DataFrame) -> str:
    """Whether the classes keep their order by CAR and |CAR|. Empty if nothing was rerun."""
    same = reruns["is_same"].sum()
    turned = [
        f"{_OTHER_STUDIES.get(study) or subject(study, dimension)} ({variant})"
        for study, dimension, variant, *_ in reruns.filter("is_reversed").rows()
    ]
    close = len(reruns) - same - len(turned)
    return sentences(
        len(reruns) and f"The classes keep their order by return in {same:,} of {counted(len(reruns), 'rerun')}.",
        close and f"In {close:,}, only classes that cannot be told apart change places.",
        turned and f"The order is reversed for {listed(turned)}.",
    )


def _significance(reruns: pl.DataFrame) -> str:
    """A study with no significant mean has none to lose, so its reruns are no evidence."""
    if (at_stake := reruns.filter("can_lose")).is_empty():
        return "No mean CAR of these studies is significant at 5%, so there is no significance to lose."
    return (
        f"A mean CAR that is significant at 5% stops being so in {at_stake['has_lost'].sum():,} of "
        f"{counted(len(at_stake), 'rerun')} of the studies that have one."
    )


def _relabelled(record: Record, probe: str) -> str:
    """Significance is not compared, as a probe covers only a sample."""
    found = findings.probe(record, probe)
    return found and sentences(found, _ordering(_reruns(record.warehouse, [probe], record.rubric.name)))


def _market_threats(warehouse: Warehouse, settings: Settings) -> Iterator[Threat]:
    events = event_counts(warehouse)

    def rerun(name: str, checks: list[str], done: str, remains: str, known: object = "") -> Threat:
        if (reruns := _reruns(warehouse, checks)).is_empty():
            return Threat(name, "no", sentences(known, NOT_CHECKED), remains)
        order = checks != ["inference"] and _ordering(reruns)  # other errors leave the means as they are
        return Threat(name, "yes", sentences(known, done, order, _significance(reruns)), remains)

    if events.counted:
        name, unseen = "Other news moves the price", "News that is not a filing in the warehouse is unseen."
        near = f"{events.crowded:,} of {events.counted:,} events have another filing of their issuer in the window."
        done = "The studies were rerun without them."
        yield rerun(name, ["isolated"], done, unseen, near) if events.crowded else Threat(name, "yes", near, unseen)
        yield rerun(
            "The news came before the filing",
            ["anchors", "windows", "known_time"],
            "Day 0 and the window were varied.",
            "A reaction to an earlier press release or leak is missed.",
            events.dated
            and f"{events.late:,} of {events.dated:,} 8-Ks were filed two or more trading days after the date they "
            "state.",
        )
        yield rerun(
            "The model of returns, or bad prices, make the result",
            ["models", "unscreened"],
            "The model and the price screen were varied.",
            "Every model is an estimate of the normal return.",
        )
        yield rerun(
            "Errors are too small because events are related",
            ["inference"],
            "Errors are clustered by firm, and were computed in other ways too.",
            "No p-value is adjusted for the number of classes, windows and studies.",
        )
        yield Threat(
            "Only survivors have prices",
            "no",
            f"{events.without_car:,} of {events.classified:,} classified events have no CAR. Whether they differ was "
            "not checked.",
            "Free price sources leave out delisted companies.",
        )
    cuts, passed = warehouse.read("SELECT count(*), count(*) FILTER (passed) FROM lookahead_proof WHERE stage = 5").row(
        0
    )
    if cuts:
        hindsight = "Features from models were allowed for every filing, so those models' hindsight may be in them."
        yield Threat(
            "The triage ranking sees the future",
            "yes",
            f"All later inputs were corrupted at {counted(cuts, 'date')}. At {passed:,}, no earlier decision changed.",
            hindsight if settings.triage.allow_model_hindsight else "It covers those dates and the stored inputs only.",
        )
