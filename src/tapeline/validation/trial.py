"""Scoring a rubric on one split by labelling only that split, before the whole corpus is paid for."""

from datetime import UTC, datetime

import polars as pl

from tapeline.errors import TapelineError
from tapeline.instruments.labelling import label_texts
from tapeline.instruments.rubric import Rubric
from tapeline.instruments.units import unit_texts
from tapeline.llm.orders import Orders
from tapeline.project import Project
from tapeline.validation.comparison import Comparisons, compare
from tapeline.validation.gold_sets import LEAST_ANSWERED
from tapeline.validation.population import population
from tapeline.validation.record import instrument, record_looks, record_versions
from tapeline.validation.references import references
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.freezes import TEST_OPENINGS
from tapeline.warehouse.tables.validation import REFERENCE_VERDICTS


def trial(project: Project, rubric: Rubric, test_set: str | None = None) -> Comparisons:
    """Score every development split, or else unseal and score one drawn set's test split.

    Answers are kept, so the next run gives these units the same labels for nothing, and is not another look.
    """
    warehouse, labelling = project.warehouse, project.settings.labelling
    if test_set:
        _require_settled(warehouse, rubric, test_set)
    units, tried = population(warehouse, rubric.name), instrument(labelling, rubric)
    chosen = [
        found
        for found in references(warehouse, rubric, units, [test_set] if test_set else [])
        if ((found.name, found.split) == (test_set, "test") if test_set else found.split == "development")
    ]
    if not chosen:
        raise TapelineError(f"'{rubric.name}' has no settled development label yet; import a coder's sheet first")
    wanted = pl.concat(found.answers["unit_id"] for found in chosen).unique()
    sample = units.join(unit_texts(warehouse, rubric, wanted), on="unit_id").sort("unit_id")
    texts, ciks = sample["text"].to_list(), sample["cik"].to_list()
    done = label_texts(project.home, labelling, rubric, texts, ciks=ciks, orders=Orders(direct="yes"))
    if done.gaps:
        raise TapelineError(f"nothing was scored, because labelling is not finished: {done.gaps[0]}")
    labels = done.labels.with_columns(unit_id=sample["unit_id"].gather(done.labels["row"]))
    found = compare(rubric, tried["version"], chosen, units, labels)
    if not found.verdicts:
        raise TapelineError("nothing was scored, because the models gave no usable label; llm_calls says why")
    with warehouse.transaction() as transaction:
        record_versions(transaction, [tried])
        record_looks(transaction, REFERENCE_VERDICTS.frame(found.verdicts))
        if test_set:
            opening = (rubric.name, test_set, tried["version"], datetime.now(UTC))
            transaction.append(TEST_OPENINGS, TEST_OPENINGS.frame([opening]))
    return found


def _require_settled(warehouse: Warehouse, rubric: Rubric, name: str) -> None:
    states = warehouse.read(
        "FROM gold_sets WHERE rubric = $rubric AND gold_set = $name AND split = 'test' ORDER BY dimension",
        rubric=rubric.name,
        name=name,
    )
    if states.is_empty():
        raise TapelineError(f"gold set '{name}' has no test split")
    for state in states.filter(~pl.col("is_complete")).iter_rows(named=True):
        raise TapelineError(
            f"the test split of '{name}' is not ready: on {state['dimension']}, {state['labelled']} of "
            f"{state['units']} units are settled and {state['disputed']} disputed; it takes {LEAST_ANSWERED:.0%} "
            "and no disputes"
        )
