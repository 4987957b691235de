"""Each paragraph rubric's filing-level measures, and how they go with the market's reaction to the filing."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tapeline.events.presentation import STARS, with_error
from tapeline.events.wording import window_name
from tapeline.instruments.rubric import BUILT_IN, Rubric, load_rubrics
from tapeline.report.blocks import Block, Chart, Col, DataTable, Heading, Listing, Notice, Page, Row, Text, limits
from tapeline.report.charts import INK, dot_height, dot_plot
from tapeline.settings.event_study import EventStudy
from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

SUMMARY = """
    SELECT form_family AS form, dimension, estimand, label, count(value) AS filings,
        count(DISTINCT cik) FILTER (value IS NOT NULL) AS issuers, round(avg(value), 12) AS mean,
        round(stddev_samp(value), 12) AS sd, median(value) AS median, max(value) AS most,
        avg((value > 0)::INTEGER) AS share_positive
    FROM filing_measures JOIN filings USING (accession) WHERE rubric = $rubric GROUP BY ALL"""

FATES = """
    WITH measured AS (
        SELECT accession, count(value) > 0 AS is_measured FROM filing_measures WHERE rubric = $rubric GROUP BY ALL),
    unpriced AS (FROM car_exclusions WHERE model = $model AND window_start = $first AND window_end = $last)
    SELECT accession, CASE WHEN is_measured THEN coalesce('No CAR: ' || explanation, 'Measured, with a CAR.')
        WHEN NOT is_measured THEN 'No measure: too few of its paragraphs have a label.'
        WHEN document_sha256 IS NULL THEN 'No measure: it is known from an index, and has no text.'
        ELSE 'No measure: the rubric''s sections are absent, not applicable or given by reference.' END AS outcome
    FROM filings LEFT JOIN measured USING (accession) LEFT JOIN unpriced USING (accession)
    WHERE form_family = $form"""

FLOW = f"""
    SELECT outcome, count(*) AS filings FROM ({FATES})
    GROUP BY outcome ORDER BY outcome NOT LIKE 'Measured%', count(*) DESC, outcome"""

MEASURE = ["form", "dimension", "estimand", "label"]


def _name(row: Row) -> str:
    return f"{row['dimension']}: {row['label'] if row['estimand'] == 'share' else 'mean level'}".replace("_", " ")


NAME = Col("Measure", _name, is_text=True)


def blocks(warehouse: Warehouse, settings: Settings) -> Iterator[Block]:
    rubrics = load_rubrics(settings.labelling.rubrics).values()
    parts = [part for rubric in rubrics for part in _parts(warehouse, settings.event_study, rubric)]
    if not parts:
        return
    yield Heading("Method")
    yield Text(
        "A rubric that labels paragraphs gives each filing a share for every label, and a mean level on an ordinal "
        "dimension. The filing's cumulative abnormal return (CAR) is then regressed on each in turn."
    )
    yield Heading("Sample")
    yield from (flow for flow, *_ in parts)
    yield Heading("Results")
    yield from (block for _, *results in parts for block in results)
    slopes = len(warehouse.read("FROM measure_slopes WHERE estimate IS NOT NULL AND controls = 'none'"))
    yield from limits(
        "The slopes take the labels as true. Label error is corrected only for the class means of the event study.",
        slopes and f"There are {slopes} slopes before controls, and no p-value is corrected for their number.",
        "A slope is an association. A filing holds much else, and other news can fall in the same window.",
    )


def _parts(warehouse: Warehouse, rules: EventStudy, rubric: Rubric) -> Iterator[list[Block]]:
    """For each form that the rubric reads: its sample, its measures, and their slopes."""
    summary = _in_order(warehouse.read(SUMMARY, rubric=rubric.name), rubric)
    slopes = warehouse.read("FROM measure_slopes WHERE rubric = $rubric ORDER BY ALL", rubric=rubric.name)
    status = warehouse.read("SELECT dimension, note FROM label_status WHERE rubric = $rubric", rubric=rubric.name)
    labels = " ".join(f"Labels of {dimension}. {note}" for dimension, note in status.sort("dimension").rows())
    subject, (first, last) = rubric.name.replace("_", " "), rules.windows[0]
    for (form,), rows in summary.group_by("form", maintain_order=True):
        name, own = f"{rubric.name}-{form.lower()}", _in_order(slopes.filter(form=form), rubric)
        key = {"rubric": rubric.name, "form": form, "model": rules.model, "first": first, "last": last}
        found = [
            _flow_table(warehouse, name, f"{form} filings measured for {subject}", key),
            _summary_table(name, f"Measures of {subject} in {form} filings", rows, labels),
        ]
        if own["estimate"].count():
            table = _slopes_table(name, rubric, own, rules, labels)
            yield [*found, *_slopes_chart(table, own, labels), table]
        else:
            why = own["reason"][0] if own.height else "None of them has a CAR."
            yield [*found, Notice(f"There is no slope on {subject} for {form} filings. {why}")]


def _flow_table(warehouse: Warehouse, name: str, title: str, key: Row) -> DataTable:
    def listing(row: Row) -> Listing:
        query = f"FROM ({FATES}) WHERE outcome = $outcome"
        return Listing(title, query, key | {"outcome": row["outcome"]}, notes=row["outcome"])

    return DataTable(
        f"measured-{name}",
        f"{title}, and left out",
        warehouse.read(FLOW, **key),
        [Col("Outcome", "outcome", is_text=True), Col("Filings", "filings", ",", listing=listing, total=True)],
        "The warehouse's filing_measures and car_exclusions tables name each one.",
    )


def _in_order(rows: pl.DataFrame, rubric: Rubric) -> pl.DataFrame:
    """As the rubric lists them, with a score after its shares."""
    import polars as pl

    listed = [(one.name, label) for one in rubric.dimensions for label in one.values]
    places = pl.DataFrame(listed, ["dimension", "label"], orient="row").with_row_index("place")
    dimension = pl.col("dimension").cast(pl.Enum([one.name for one in rubric.dimensions]), strict=False)
    placed = rows.join(places, on=["dimension", "label"], how="left", maintain_order="left")
    return placed.sort("form", dimension, pl.col("estimand") == "score", "place", maintain_order=True).drop("place")


def _summary_table(name: str, title: str, rows: pl.DataFrame, labels: str) -> DataTable:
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


def _slopes_table(name: str, rubric: Rubric, slopes: pl.DataFrame, rules: EventStudy, labels: str) -> DataTable:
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


def _slopes_chart(table: DataTable, slopes: pl.DataFrame, labels: str) -> Iterator[Chart]:
    import polars as pl

    rows = slopes.filter(outcome="car", controls="none").drop_nulls("estimate")
    rows = rows.select(
        pl.col("ci_low", "ci_high") * 100,
        value=pl.col("estimate") * 100,
        place=pl.Series(map(_name, rows.to_dicts()), dtype=pl.String),
        series=pl.lit("Without controls"),
    )

    def draw(figure: Figure) -> None:
        axes = dot_plot(figure, rows, "Change in CAR for one standard deviation, points")
        axes.hlines(range(len(rows)), rows["ci_low"].to_numpy(), rows["ci_high"].to_numpy(), color="C0", linewidth=1)
        axes.axvline(0, color=INK, linewidth=0.5)

    if rows.height:
        notes = f"Lines are 95% intervals, from CR2 errors by firm. The next table has the method and each N. {labels}"
        yield Chart(table.name, table.title, draw, notes, dot_height(len(rows)))


PAGE = Page(
    "measures",
    "Filing measures",
    35,
    ["filing_measures", "measure_slopes", "filings", "car_exclusions", "label_status"],
    blocks,
    "How much does each filing say on the subject, and does that go with the market's reaction to it?",
)
