"""What labels are compared with: the splits of gold sets, and for `event_type` the filer's own item numbers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from tapeline.instruments.rubric import Rubric
from tapeline.progress import say
from tapeline.validation.filer_items import CLASS_OF_ITEM, filer_class
from tapeline.warehouse.store import Warehouse

FILER_ITEMS = "filer_items"

# A reference can only lift a block that came from one of no higher standing. The filer's items, at 1, are always there.
SOURCES = {
    "person": (3, "labelled by people"),
    "unstated": (3, "of unstated source"),
    "simulated": (3, "labelled by simulation"),
    "filer": (2, "labelled by the filers"),
    "model": (2, "model-labelled"),
}

_SCORED_GOLD = """
    SELECT dimension, gold_set, split, unit_id, label AS reference, source_kind, 1 / inclusion_probability AS weight,
        units - labelled AS missing
    FROM gold_labels JOIN gold_sets USING (rubric, gold_set, dimension, split)
    WHERE rubric = $rubric
      AND (split = 'development' OR NOT is_drawn OR (is_complete AND list_contains($opened::VARCHAR[], gold_set)))"""


@dataclass(frozen=True)
class Reference:
    name: str
    dimension: str
    split: str
    standing: int
    description: str
    answers: pl.DataFrame
    """unit_id, reference and weight."""
    caveats: tuple[str, ...]


def references(warehouse: Warehouse, rubric: Rubric, units: pl.DataFrame, opened: list[str]) -> list[Reference]:
    """Those that may be scored, best first: test splits, then by standing, then by size.

    A drawn set's test split is sealed unless `opened` names it.
    """
    gold = warehouse.read(_SCORED_GOLD, rubric=rubric.name, opened=opened)
    found = [*_gold(gold.join(units.select("unit_id", "issuer"), on="unit_id")), *_filer(rubric, units)]
    return sorted(found, key=lambda one: (one.split != "test", -one.standing, -len(one.answers), one.name))


def new_to_student(reference: Reference, units: pl.DataFrame, learnt: pl.DataFrame) -> Reference:
    """A test split without the texts and issuers that a student was fitted on, which would test only its memory."""
    names = pl.col("issuer", "ticker", "company").str.to_uppercase()
    is_seen = pl.any_horizontal(
        pl.col("text_hash").is_in(learnt["text_hash"].implode()), names.is_in(learnt["issuer"].implode())
    )
    answers = reference.answers.join(units.filter(is_seen), on="unit_id", how="anti")
    if reference.split != "test" or not (left_out := len(reference.answers) - len(answers)):
        return reference
    if answers.is_empty():
        say(f"warning: {reference.name} cannot test {reference.dimension}: the student learnt from all its issuers")
    return replace(
        reference,
        answers=answers,
        description=f"{reference.description}, on the issuers that are new to the student",
        caveats=(*reference.caveats, f"Left out because the student learnt from their text or issuer: {left_out:,}."),
    )


def _gold(gold: pl.DataFrame) -> Iterator[Reference]:
    tuned_on = gold.filter(split="development")["issuer"].implode()
    for (name, dimension, split), rows in gold.group_by("gold_set", "dimension", "split"):
        standings, sources = zip(*(SOURCES[kind] for kind in sorted(rows["source_kind"].unique())), strict=True)
        is_weighted = not rows["weight"].has_nulls()
        caveats = [
            "Units are weighted by the inverse of their chance of being drawn."
            if is_weighted
            else "The set gives no inclusion probabilities, so the figures describe its own units only."
        ]
        if missing := rows["missing"][0]:
            caveats.append(f"Left out for want of a gold label or a text: {missing:,}.")
        if split == "test" and (shared := rows.filter(pl.col("issuer").is_in(tuned_on))["issuer"].n_unique()):
            caveats.append(f"Issuers that are also in a development split, which can flatter the labels: {shared:,}.")
        description = f"the {split} split of gold set {name}, {' or '.join(sources)}"
        answers = rows.select("unit_id", "reference", pl.col("weight").fill_null(1.0))
        yield Reference(name, dimension, split, min(standings), description, answers, tuple(caveats))


def _filer(rubric: Rubric, units: pl.DataFrame) -> Iterator[Reference]:
    classes = {dimension.name: set(dimension.values) for dimension in rubric.dimensions}.get("event_type")
    if (rubric.name, rubric.unit, classes) != ("event_type", "filing", {*CLASS_OF_ITEM.values(), "other"}):
        return
    reports = units.filter(form_family="8-K")
    answers = reports.select("unit_id", reference=filer_class(pl.col("items"), pl.col("filing_date")), weight=1.0)
    answers = answers.drop_nulls("reference")
    caveats = [
        "Item 2.02 counts as earnings, 5.02 as executive_change, 1.01 and 2.01 as agreement and the rest as other; "
        "item numbers and headings are hidden from the annotators."
    ]
    if left_out := len(reports) - len(answers):
        caveats.append(f"Left out as older than August 2004, without items or in two of those classes: {left_out:,}.")
    yield Reference(FILER_ITEMS, "event_type", "test", 1, "the filer's own item numbers", answers, tuple(caveats))
