"""Whether the event study's ordering of the classes survives other choices."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tapeline.events.presentation import CLASS, STARS, Shown, shown_studies, side_by_side, with_error
from tapeline.report.blocks import Block, Chart, Col, DataTable, Heading, Links, Page, Row, Text, limits
from tapeline.report.cells import MISSING
from tapeline.report.charts import dot_height, dot_plot
from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.robustness import CHECKS, OF_THE_SAMPLE, SUMMARY, TONE

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

ERRORS = "In percentage points. Standard errors in parentheses are CR2 by firm"


def blocks(warehouse: Warehouse, settings: Settings) -> Iterator[Block]:
    import polars as pl

    from tapeline.tone.scoring import main_dictionary

    with warehouse.transaction() as transaction:
        summaries = transaction.read("FROM robustness_summary ORDER BY position")
        tones = transaction.read("FROM robustness_tone ORDER BY ALL")
        listed = main_dictionary(settings.dictionaries, transaction.read("FROM dictionaries"))
        checks = pl.concat(transaction.read(f"FROM {table.name} ORDER BY ALL") for table in CHECKS)
    studies = [study for study in shown_studies(warehouse, settings) if study.rows(summaries).height]
    if not studies:
        return
    yield from (_verdict(study, study.rows(summaries)) for study in studies if study.is_headline)
    yield Heading("Method")
    yield Text(
        "Each check changes one choice of the event study, such as its window, model, day 0, sample or labels, and "
        "estimates the class means again. A change can rule events out or let others in, so each check has its own N."
    )
    yield Links([("The main study's method and sample", "event-study.html#method")])
    for study in studies:
        summary = study.rows(summaries)
        own = checks.filter(study=study.study, dimension=study.dimension)
        yield Heading(f"By {study.by}")
        yield _summary_table(study, summary)
        means = own.filter(pl.col("label").is_in(list(study.classes)))
        if study.is_headline and (sizes := study.rows(means).filter(pl.col("estimate") > 0, outcome="abs_car")).height:
            yield _chart(study, _of_means(summary).join(sizes, on="variant", maintain_order="left_right"))
        yield _means_table(study, means)
        if (items := own.filter(~pl.col("label").is_in(list(study.classes)))).height:
            notes = (
                "One regression on a constant and an indicator for each common item but 9.01, over all issuer-days. A "
                "coefficient is the difference that goes with listing the item, and is not the item's mean."
            )
            yield _slopes_table(study, "items", "Each item's own coefficient", "Item", items, notes)
        notes = f"The change for one standard deviation of tone by {listed}: positive less negative words, over all."
        if not listed:
            notes = "There are no estimates: no list under [dictionaries] has positive or negative words."
        elif study.rows(tones).is_empty():
            notes = "There are no estimates: none of these events has text."
        yield _slopes_table(study, "tone", f"Tone within a class, by {study.by}", "Class", study.rows(tones), notes)
    skipped = summaries.drop_nulls("reason")["variant"].unique(maintain_order=True)
    yield from limits(
        "The checks share most of their events, so their agreement is not independent evidence.",
        "An ordering can survive because its classes are too noisy to tell apart.",
        len(skipped) and f"Checks that give no ordering in at least one study: {'; '.join(skipped)}.",
    )


def _of_means(summary: pl.DataFrame) -> pl.DataFrame:
    """Without the checks that keep any ordering, and would flatter a count: other errors, or the same sample."""
    is_idle = summary["source"].is_in(OF_THE_SAMPLE) & summary["events"].eq_missing(summary["events"][0])
    return summary.remove(is_idle).remove(source="robustness_inference")


def _verdict(study: Shown, summary: pl.DataFrame) -> Text:
    made = _of_means(summary).drop_nulls("abs_car_verdict")
    same, close = (made.filter(abs_car_verdict=verdict).height for verdict in ("same", "close"))
    reversals = made.filter(abs_car_verdict="reversed")["variant"]
    return Text(
        f"By {study.by}, the classes keep their order by |CAR| in {same} of {made.height} checks that "
        "could change it."
        + f" In {close}, only classes that the main study cannot tell apart change places." * bool(close)
        + f" The order is reversed by: {'; '.join(reversals)}." * bool(len(reversals)),
        headline=True,
    )


def _chart(study: Shown, sizes: pl.DataFrame) -> Chart:
    def draw(figure: Figure) -> None:
        from matplotlib.ticker import LogLocator, NullLocator

        rows = sizes.select(place="variant", series="label", value=100 * sizes["estimate"])
        axes = dot_plot(figure, rows, "Mean |CAR|, points")
        axes.set_xscale("log")  # one bad print in an unscreened sample would flatten every other row
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter("{x:g}")

    title = f"Mean |CAR| under each check, by {study.by}"
    notes = f"On a log scale. The next table has the errors. {study.labels_note}"
    height = dot_height(sizes["variant"].n_unique())
    return Chart(study.name("robustness"), title, draw, notes, height)


def _summary_table(study: Shown, summary: pl.DataFrame) -> DataTable:
    def kept(row: Row) -> str:
        return f"{row['still_significant']} of {row['significant']}" if row["significant"] else MISSING

    def order(row: Row) -> str:
        return row["reason"] or (
            "same"
            if row["abs_car_verdict"] == "same"
            else ": ".join(filter(None, [row["abs_car_verdict"], row["abs_car_order"]]))
        )

    columns = [
        Col("Check", "variant", is_text=True),
        Col("Events", "events", ","),
        Col("Ordering by |CAR|", order, is_text=True),
        Col("By CAR", "car_verdict", is_text=True),
        Col("Still significant", kept),
    ]
    notes = (
        "Same: every class keeps its place. Close: only classes change places that the main study cannot tell apart "
        "(CR2 errors by firm, 5% level, Holm's correction). Reversed: two that it can tell apart do. Other labels are "
        "compared with the study's own on the units that have both. Still significant: of the classes whose mean CAR "
        f"has p < 0.05 in the main study, those that keep it, with the same sign. {study.labels_note}"
    )
    return DataTable(study.name("robustness"), f"Does the ordering by {study.by} survive?", summary, columns, notes)


def _means_table(study: Shown, checks: pl.DataFrame) -> DataTable:
    import polars as pl

    present = [label for label in study.classes if label in checks["label"]]
    wide = side_by_side(checks, "label", ["outcome", "variant"]).sort("outcome", descending=True, maintain_order=True)
    wide = wide.with_columns(pl.col("outcome").replace({"car": "CAR", "abs_car": "|CAR|"}))

    def mean(label: str) -> Col:
        return Col(label, lambda row: with_error(label, starred=row["outcome"] == "CAR")(row))

    columns = [Col("Mean", "outcome", is_text=True), Col("Check", "variant", is_text=True), *map(mean, present)]
    notes = f"{ERRORS} unless the check says otherwise. The table above gives each N. {STARS} {study.labels_note}"
    return DataTable(study.name("checks"), f"Means under each check, by {study.by}", wide, columns, notes)


def _slopes_table(study: Shown, stem: str, title: str, heading: str, rows: pl.DataFrame, notes: str) -> DataTable:
    columns = [
        Col(heading, CLASS.value, is_text=True),
        Col("Events", "car_events", ","),
        Col("Firms", "car_clusters", ","),
        Col("CAR", with_error("car")),
        Col("|CAR|", with_error("abs_car")),
    ]
    notes += f" {ERRORS}. {STARS} {study.labels_note}" if rows.height else ""
    return DataTable(study.name(stem), title, side_by_side(rows, "outcome"), columns, notes)


READS = ["dictionaries", *(table.name for table in (SUMMARY, TONE, *CHECKS))]
QUESTION = "Does the ordering of the classes hold under other windows, models, samples and labels?"
PAGE = Page(
    "robustness", "Robustness", 31, [*READS, "event_classes", "label_status"], blocks, QUESTION, {SUMMARY.name: blocks}
)
