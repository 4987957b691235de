"""A measurement card for each instrument: what it stands for, who applied it, and how far it can be trusted."""

from collections.abc import Iterator

import polars as pl

from tapeline.disclosure import findings, provenance
from tapeline.disclosure.record import Record, records
from tapeline.disclosure.word_cards import peers_card, word_list_cards
from tapeline.disclosure.wording import counted, days, listed, sentences, stated
from tapeline.instruments.reading import MAX_CHARACTERS
from tapeline.instruments.rubric import Scope
from tapeline.report.blocks import Block, Col, DataTable, Heading, Terms
from tapeline.settings.root import Settings
from tapeline.validation.exhibits import class_table
from tapeline.warehouse.store import Warehouse


def cards(warehouse: Warehouse, settings: Settings, *, with_scores: bool = False) -> Iterator[Block]:
    """`with_scores` adds the tables by class, for a reader who does not have the report's validation page."""
    for record in records(warehouse, settings):
        yield Heading(f"Rubric {record.rubric.name}: {record.rubric.title}")
        yield Terms(list(_facts(record)))
        if with_scores:
            yield from (class_table(scores, verdict, dimension) for dimension, verdict, scores in record.headlines)
        yield from (table for table in _tables(record) if not table.rows.is_empty())
    yield from word_list_cards(warehouse, settings)
    yield from peers_card(warehouse)


def _facts(record: Record) -> Iterator[tuple[str, str]]:
    rubric, units = record.rubric, record.units
    questions = [f"{d.question} ({d.name}, {d.kind}: {', '.join(d.values)})" for d in rubric.dimensions]
    stands_for = record.settings.disclosure.stands_for.get(rubric.name)
    yield "Stands for", stated(stands_for, "The authors have named nothing beyond the rubric's questions.")
    yield "Asks", sentences(*questions)
    filed = f", filed {days(units['first'], units['last'])}" if units["first"] else ""
    sample = f"{counted(units['units'], rubric.unit)} of {counted(units['issuers'], 'issuer')}{filed}"
    read = "Boilerplate is left out."
    if rubric.unit == "filing":
        read = f"A filing's sections are joined and cut to {MAX_CHARACTERS:,} characters, with 8-K item numbers hidden."
    yield "Reads", f"{'; '.join(map(_scope, rubric.sections))}. That is {sample}. {read}"
    labellers = list(provenance.labellers(record)) or ["Nothing has been labelled under the present wording."]
    yield "Labelled by", sentences(*labellers, provenance.corrections(record))
    yield "Checked against", sentences(*provenance.gold_sets(record)) or "Nothing: there is no gold set."
    yield "Validation", findings.validation(record)
    yield "Systematic error", findings.systematic_error(record) or "Unknown, as no test split has been scored."
    yield "Random error", _random_error(record)
    yield "Freeze", sentences(findings.freeze(record), findings.trials(record))
    if limits := sentences(*findings.reference_limits(record)):
        yield "Limits of the test", limits


def _scope(scope: Scope) -> str:
    items = f", item{'s' * (len(scope.items) > 1)} {listed(scope.items)}" if scope.items else ""
    incident = ", where an incident is reported" * scope.incidents_only
    words = f", with a word that starts with {' or '.join(scope.containing)}" if scope.containing else ""
    return f"Form {scope.form}{items}{incident}{words}"


def _random_error(record: Record) -> str:
    if not record.llms:
        return "None: the model gives the same label every time." if record.sources else "Unknown."
    repeat = (
        findings.probe(record, "repeat") or "An LLM can answer differently when asked again. That was not measured."
    )
    return sentences(repeat, findings.disagreement(record))


def _tables(record: Record) -> Iterator[DataTable]:
    rubric = record.rubric
    labels = [(d.name, label.name, label.definition) for d in rubric.dimensions for label in d.labels]
    yield DataTable(
        f"codebook_{rubric.name}",
        f"The labels of {rubric.name}",
        pl.DataFrame(labels, ["dimension", "label", "definition"], orient="row"),
        [Col(name.capitalize(), name, is_text=True) for name in ("dimension", "label", "definition")],
        f"Wording {rubric.version}, without its rules and examples.",
    )
    versions = record.versions.select(
        "version",
        "annotators",
        "is_present",
        first_used=pl.col("first_used_at").dt.date(),
        frozen=pl.min_horizontal("tested_at", "met_at").dt.date(),
        met_returns=pl.col("met_at").dt.date(),
        is_revised="is_revised",
        wording="rubric_version",
    )
    columns = [Col(name.capitalize(), name, is_text=True) for name in ("version", "wording", "annotators")]
    columns += [Col("In use", "is_present"), Col("First used", "first_used"), Col("Frozen", "frozen")]
    yield DataTable(
        f"versions_{rubric.name}",
        f"Every version of {rubric.name} that was tried",
        versions,
        [*columns, Col("Met returns", "met_returns"), Col("Revised after returns", "is_revised")],
        "A version is a wording of the rubric and the annotators that the settings named. It is frozen when it is "
        "first scored on a test split, or when its labels first meet returns. Dates are UTC.",
    )
    columns = [Col("Dimension", "dimension", is_text=True), Col("Reference", "reference", is_text=True)]
    columns += [Col("Looks", "looks"), Col("Versions", "versions"), Col("Misses", "misses")]
    yield DataTable(
        f"looks_{rubric.name}",
        f"Looks at the test splits of {rubric.name}",
        record.looks,
        [*columns, Col("First", "first_look"), Col("Last", "last_look")],
        "A look is new when the version, the units or any label on either side differs. Scores that follow many "
        "versions' looks at one split are optimistic.",
    )
