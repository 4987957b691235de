"""Each paragraph rubric's filing-level measures, and how they go with the market's reaction to the filing."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tapeline.events.presentation import STARS, with_error
from tapeline.events.wording import window_name
from tapeline.instruments.rubric import BUILT_IN, Rubric, load_rubrics
from tapeline.report.blocks import Block, Bullets, Col, DataTable, Heading, Notice, Page, Row, Text
from tapeline.settings.event_study import EventStudy
from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse

if TYPE_CHECKING:
    import polars as pl

SUMMARY = """
    SELECT form_family AS form, dimension, estimand, label, count(value) AS filings,
        count(DISTINCT cik) FILTER (value IS NOT NULL) AS issuers, round(avg(value), 12) AS mean,
        round(stddev_samp(value), 12) AS sd, median(value) AS median, max(value) AS most,
        avg((value > 0)::INTEGER) AS share_positive
    FROM filing_measures JOIN filings USING (accession) WHERE rubric = $rubric GROUP BY ALL"""

MEASURE = ["form", "dimension", "estimand", "label"]
LIMITS = (
    "The slopes take the labels as true. Label error is corrected only for the class means of the event study.",
    "Each slope is a regression of its own, and no p-value is corrected for their number.",
    "A slope is an association. A filing holds much else, and other news can fall in the same window.",
)


def _name(row: Row) -> str:
    return f"{row['dimension']}: {row['label'] if row['estimand'] == 'share' else 'mean level'}".replace("_", " ")


NAME = Col("Measure", _name, is_text=True)


def blocks(warehouse: Warehouse, settings: Settings) -> Iterator[Block]:
    shown = [
        block
        for rubric in load_rubrics(settings.labelling.rubrics).values()
        for block in _of(warehouse, settings, rubric)
    ]
    if shown:
        yield Text(
            "A rubric that labels paragraphs gives each filing a share for every label, and a mean level on an ordinal "
            "dimension. Each is then set against the filing's cumulative abnormal return (CAR)."
        )
        yield from shown
        yield Heading("Limits")
        yield Bullets(LIMITS)


def _of(warehouse: Warehouse, settings: Settings, rubric: Rubric) -> Iterator[Block]:
    summary = _in_order(warehouse.read(SUMMARY, rubric=rubric.name), rubric)
    if summary.is_empty():
        return
    slopes = warehouse.read("FROM measure_slopes WHERE rubric = $rubric ORDER BY ALL", rubric=rubric.name)
    status = warehouse.read("SELECT dimension, note FROM label_status WHERE rubric = $rubric", rubric=rubric.name)
    labels = " ".join(f"Labels of {dimension}: {note}" for dimension, note in status.sort("dimension").rows())
    yield Heading(rubric.title)
    for (form,), rows in summary.group_by("form", maintain_order=True):
        name = f"{rubric.name}-{form.lower()}"
        yield _summary_table(name, f"Measures of {rubric.name.replace('_', ' ')} in {form} filings", rows, labels)
        own = _in_order(slopes.filter(form=form), rubric)
        if own["estimate"].count():
            yield _slopes_table(name, rubric, own, settings.event_study, labels)
        else:
            why = own["reason"][0] if own.height else "None of them has a CAR; car_exclusions gives the reasons."
            yield Notice(f"There is no slope for these {form} filings. {why}")


def _in_order(rows: "pl.DataFrame", rubric: Rubric) -> "pl.DataFrame":
    """As the rubric lists them, with a score after its shares."""
    import polars as pl

    listed = [(one.name, label) for one in rubric.dimensions for label in one.values]
    places = pl.DataFrame(listed, ["dimension", "label"], orient="row").with_row_index("place")
    dimension = pl.col("dimension").cast(pl.Enum([one.name for one in rubric.dimensions]), strict=False)
    placed = rows.join(places, on=["dimension", "label"], how="left", maintain_order="left")
    return placed.sort("form", dimension, pl.col("estimand") == "score", "place", maintain_order=True).drop("place")


def _summary_table(name: str, title: str, rows: "pl.DataFrame", labels: str) -> DataTable:
    figures = {"Mean": "mean", "SD": "sd", "Median": "median", "Most": "most"}
    columns = [
        NAME,
        Col("Filings", "filings", ","),
        Col("Issuers", "issuers", ","),
        *(Col(heading, column, ".3f") for heading, column in figures.items()),
        Col("Above zero", "share_positive", ".0%"),
    ]
    notes = (
        "A label's measure is its share of the words in the paragraphs of the rubric's sections, and zero in a filing "
        "with no such paragraph. A mean level weighs the labelled paragraphs by their words, and needs at least one. "
        f"{labels}"
    )
    return DataTable(f"measures-{name}", title, rows, columns, notes)


def _slopes_table(name: str, rubric: Rubric, slopes: "pl.DataFrame", rules: EventStudy, labels: str) -> DataTable:
    import polars as pl

    from tapeline.events.models import MODELS
    from tapeline.events.presentation import side_by_side

    cells = slopes.with_columns(cell=pl.format("{}_{}", "outcome", "controls")).drop("rubric", "outcome", "controls")
    wide = side_by_side(cells, "cell", [*MEASURE, "events", "firms", "sd"])
    columns = [
        NAME,
        Col("CAR", with_error("car_none")),
        Col("With controls", with_error("car_size_industry_year")),
        Col("|CAR|", with_error("abs_car_none")),
        Col("With controls", with_error("abs_car_size_industry_year")),
        Col("N", "events", ","),
        Col("Firms", "firms", ","),
    ]
    gaps = "".join(f" A dash: {reason}" for reason in slopes["reason"].drop_nulls().unique(maintain_order=True))
    notes = (
        f"The change in CAR over days {window_name(rules.windows[0])}, in percentage points, for one standard "
        f"deviation of the measure; {MODELS[rules.model].title}, estimated over {window_name(rules.estimation)}. Each "
        "cell is a least-squares regression. The controls are log dollar volume, where it is known, and industry and "
        "fiscal-year effects. CR2 standard errors by firm are in parentheses. An issuer-day counts once. "
        f"{STARS}{gaps} {labels}"
    )
    title = f"Reaction to {slopes['form'][0]} filings, by measures of {rubric.name.replace('_', ' ')}"
    is_own = not (BUILT_IN / f"{rubric.name}.toml").exists()
    return DataTable(f"slopes-{name}", title, wide, columns, notes, headline=is_own)


PAGE = Page(
    "measures",
    "Filing measures",
    35,
    ["filing_measures", "measure_slopes", "filings", "label_status"],
    blocks,
    "How much does each filing say on the subject, and does that go with the market's reaction to it?",
)
