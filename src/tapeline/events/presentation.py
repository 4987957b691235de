"""What the event study's pages share: the list of studies, their names, and their cells."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tapeline.events.forms import compared_forms
from tapeline.instruments.rubric import load_rubrics
from tapeline.report.blocks import Col, Row
from tapeline.report.cells import interval, shown
from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.event_study import FILER_ITEMS, OWN_LIST

if TYPE_CHECKING:
    import polars as pl

CLASS = Col("Class", "label", is_text=True)
STARS = "* p < 0.10, ** p < 0.05, *** p < 0.01."


@dataclass(frozen=True)
class Shown:
    """One study, as a page sees it."""

    study: str
    dimension: str
    by: str
    """Ends a title, as in "Reaction by ..."."""
    labels_note: str
    classes: Sequence[str]
    is_headline: bool

    def name(self, stem: str) -> str:
        return "-".join([stem, *dict.fromkeys([self.study, self.dimension])]).removesuffix(
            "-class" * ("-" in self.study)
        )

    def rows(self, table: pl.DataFrame) -> pl.DataFrame:
        """Its part of a table, with the classes in order."""
        import polars as pl

        own = table.filter(study=self.study, dimension=self.dimension)
        places = {label: place for place, label in enumerate(self.classes)}
        return (
            own.sort(pl.col("label").replace_strict(places, default=-1), maintain_order=True) if "label" in own else own
        )


def shown_studies(warehouse: Warehouse, settings: Settings) -> Iterator[Shown]:
    """Rubrics that label whole filings, the filer's items, the user's list if there is one, then the other rubrics."""
    notes = {
        (row[0], row[1]): row[2] for row in warehouse.read("SELECT rubric, dimension, note FROM label_status").rows()
    }
    given = warehouse.read("SELECT DISTINCT study, label, position FROM event_classes ORDER BY position")
    rubrics = load_rubrics(settings.labelling.rubrics)
    forms = compared_forms(warehouse, rubrics)

    def of_rubrics(unit: str) -> Iterator[Shown]:
        for rubric, dimension in ((r, d) for r in rubrics.values() if r.unit == unit for d in r.dimensions):
            by = " ".join(dict.fromkeys([rubric.name, dimension.name])).replace("_", " ") + " label"
            note = notes.get((rubric.name, dimension.name), "The labels are not validated.")
            if unit == "paragraph":
                rule = (
                    "the level nearest the mean of" if dimension.kind == "ordinal" else "the label that covers most of"
                )
                note = f"A filing's class is {rule} its labelled words. {note}"
            if rubric.name in forms:
                note = f"Forms are not pooled: only {forms[rubric.name]}s count. {note}"
            yield Shown(rubric.name, dimension.name, by, note, dimension.values, unit == "filing")

    yield from of_rubrics("filing")
    note = (
        "Classes are the filer's own item numbers, for every 8-K with or without text: 2.02 earnings, 5.02 executive "
        "change, 1.01 and 2.01 agreement, the rest other. Filings before August 2004, or in two of the first three "
        "classes, are left out."
    )
    yield Shown(FILER_ITEMS, "class", "filer item", note, given.filter(study=FILER_ITEMS)["label"].to_list(), True)
    if own := given.filter(study=OWN_LIST)["label"].to_list():
        yield Shown(OWN_LIST, "class", "class in your list", "Events and classes are those of your list.", own, True)
    yield from of_rubrics("paragraph")


def side_by_side(rows: pl.DataFrame, on: str, index: Sequence[str] = ("label",)) -> pl.DataFrame:
    """One row per `index`. Every other column comes once for each value of `on`, named like car_estimate."""
    wide = rows.select(index).unique(maintain_order=True)
    for (name,), part in rows.drop({"study", "dimension"} - {*index}, strict=False).group_by(on, maintain_order=True):
        own = part.drop(on).rename(
            {column: f"{name}_{column}" for column in part.columns if column not in index}, strict=False
        )
        wide = wide.join(own, on=index, how="left", nulls_equal=True, maintain_order="left")
    return wide


def points(value: float | None) -> float | None:
    return None if value is None else 100 * value


def stars(p_value: float | None) -> str:
    return "" if p_value is None else "*" * sum(p_value < level for level in (0.1, 0.05, 0.01))


def in_points(column: str) -> Callable[[Row], str]:
    return lambda row: shown(points(row.get(column)), ".2f")


def with_error(prefix: str, *, starred: bool = True) -> Callable[[Row], str]:
    """An estimate and its error, in points: 1.42** (0.61)."""

    def cell(row: Row) -> str:
        value, se = (in_points(f"{prefix}_{name}")(row) for name in ("estimate", "se"))
        mark = stars(row.get(f"{prefix}_p_value")) if starred else ""
        return value if row.get(f"{prefix}_estimate") is None else f"{value}{mark} ({se})"

    return cell


def with_interval(prefix: str) -> Callable[[Row], str]:
    """An estimate and its interval, in points unless it is a score."""

    def cell(row: Row) -> str:
        values = [row.get(f"{prefix}_{name}") for name in ("estimate", "ci_low", "ci_high")]
        value, low, high = values if row["estimand"] == "score" else map(points, values)
        return interval(value, low, high, ".1f" if row["estimand"] == "share" else ".2f")

    return cell


def p_cell(p_value: float | None) -> str:
    return "<0.001" if p_value is not None and p_value < 0.001 else shown(p_value, ".3f")
