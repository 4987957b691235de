"""Whether non-GAAP tone predicts how class actions end, on each rung of the ladder."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from tapeline.lawsuits.design import HEADLINE, RUNGS
from tapeline.report.blocks import (
    Block,
    Chart,
    Col,
    DataTable,
    Heading,
    Listing,
    Notice,
    Page,
    Row,
    Terms,
    Text,
    limits,
)
from tapeline.report.cells import interval, shown
from tapeline.settings.lawsuits import Lawsuits
from tapeline.settings.root import Settings
from tapeline.warehouse.store import Warehouse

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

METRICS = (
    Col("Recall", "recall", ".2f"),
    Col("Precision", "precision", ".2f"),
    Col("F1", "f1", ".2f"),
    Col("Accuracy", "accuracy", ".2f"),
    Col("ROC AUC", lambda row: interval(row["roc_auc"], row["roc_auc_low"], row["roc_auc_high"])),
)
NOTES = (
    "Out of sample, by filing, with a settlement as the positive class. Majority is the accuracy of always naming the "
    "commoner outcome. Always predicting a settlement has a recall of 1, so recall alone shows nothing. Intervals are "
    "95%, from a bootstrap over issuers. Rung 3's are widened by the root of 2, as its folds train on each other."
)
LIMITS = (
    "It predicts how a case ends, given that there is one. It says nothing of who is sued.",
    "Cases that are still open are left out, so the latest years lean to those that end quickly.",
    "The intervals are for these fitted models. Other training cases would give other models.",
)


def blocks(warehouse: Warehouse, settings: Settings) -> Iterator[Block]:
    sample = warehouse.read("""
        SELECT coalesce(reason, 'studied') AS status, count(*) AS cases, sum(filings)::BIGINT AS filings,
            array_to_string(list(coalesce(company, 'row ' || "row") ORDER BY case_id)[:3], '; ') AS examples
        FROM lawsuits GROUP BY 1 ORDER BY cases DESC, status""")
    if sample.is_empty():
        return
    ladder = warehouse.read("FROM lawsuit_ladder ORDER BY stage, sample, features, learner")
    assumed = len(warehouse.read("FROM lawsuits WHERE reason IS NULL AND is_resolved_date_assumed"))
    yield Heading("Method")
    yield Text(
        "Each 10-K and 10-Q filed in a class period is scored by the change that its non-GAAP sentences make to its "
        "tone, and models predict from that whether the case was settled or dismissed. The first rung is a published "
        "design. Each later one removes a way to recognise a case, and only the last is a result."
    )
    yield Terms([(f"{rung.stage}. {rung.name}", rung.description) for rung in RUNGS])
    columns = [
        Col("Status", lambda row: row["status"][0].upper() + row["status"][1:], is_text=True),
        Col("Cases", "cases", ",", total=True),
        Col("Filings", "filings", ",", listing=_filings, total=True),
        Col("Such as", "examples", is_text=True),
    ]
    notes = "Of the files under [lawsuits]. A filing counts once for each class period that it lies in."
    yield from (Heading("Sample"), DataTable("lawsuit_sample", "What became of each case", sample, columns, notes))
    if (sectors := warehouse.read("FROM lawsuit_sectors ORDER BY is_total, sector")).height:
        yield _sector_table(sectors)
    yield Heading("Results")
    if ladder.is_empty():
        yield Notice("No result: no case has a 10-K or 10-Q with a tone. The study needs lists under [dictionaries].")
    else:
        yield from _results(ladder, assumed, settings.lawsuits)
    if assumed:
        yield Notice(
            f"Cases with no resolved_date: {assumed:,}. Each is taken to end {settings.lawsuits.years_to_resolve:g} "
            "years after its class period. One that lasted longer trains the last rung before its outcome was known."
        )
    studied, settled = warehouse.read(
        "SELECT count(*), count(*) FILTER (is_settled) FROM lawsuits WHERE reason IS NULL"
    ).row(0)
    yield from limits(
        studied and f"It rests on {studied:,} of {sample['cases'].sum():,} cases, of which {settled:,} were settled.",
        *LIMITS,
    )


def _sector_table(sectors: pl.DataFrame) -> DataTable:
    def millions(title: str, name: str) -> Col:
        return Col(title, lambda row: shown(row[name] and row[name] / 1e6, ",.2f"))

    columns = [
        Col("Sector", lambda row: "All" if row["is_total"] else row["sector"].capitalize(), is_text=True),
        *(Col(name.title(), name, ",") for name in ("cases", "settled")),
        Col("Filings", "filings", ",", listing=_of_sector),
        Col("Median class period, days", "median_period_days", ",.0f"),
    ]
    notes = "The cases that are studied. Those that did not settle were dismissed."
    if sectors["total_settlement_usd"].count():
        columns += [Col("Amounts known", "amounts", ",")]
        columns += [
            millions("Their sum, $m", "total_settlement_usd"),
            millions("Largest, $m", "largest_settlement_usd"),
        ]
        notes += " Amounts are in millions of dollars. Rows that share a case count once in them, and each as a case."
    return DataTable("lawsuit_sectors", "Cases by sector", sectors, columns, notes)


def _in_periods(title: str, where: str, **values: object) -> Listing:
    query = f"FROM lawsuit_filings JOIN lawsuits USING (case_id) WHERE {where}"
    columns = [Col("Class period from", "class_start"), Col("To", "class_end"), Col("Outcome", "outcome", is_text=True)]
    return Listing(f"Filings in class periods: {title}", query, values, columns)


def _filings(row: Row) -> Listing | None:
    listing = _in_periods(row["status"], "coalesce(reason, 'studied') = $status", status=row["status"])
    return listing if row["filings"] else None


def _of_sector(row: Row) -> Listing:
    where = "reason IS NULL AND ($is_total OR coalesce(lower(sector), 'not given') = $sector)"
    return _in_periods(row["sector"], where, is_total=row["is_total"], sector=row["sector"])


def _results(ladder: pl.DataFrame, assumed: int, rules: Lawsuits) -> Iterator[Block]:
    rungs = ladder.filter(**{key: value for key, value in HEADLINE.items() if key != "stage"})
    first, last = rungs.row(0, named=True), rungs.row(-1, named=True)
    if last["note"]:
        yield Notice(f"Lawsuits have no result forward in time. {last['note']}")
    else:
        yield Text(
            f"Forward in time, a random forest on non-GAAP tone and the length of the class period predicts settlement "
            f"for the {last['filings']:,} filings of {last['cases']:,} cases with a ROC AUC of "
            f"{interval(last['roc_auc'], last['roc_auc_low'], last['roc_auc_high'])}, recall {last['recall']:.2f} and "
            f"precision {shown(last['precision'], '.2f')}. Its accuracy is {last['accuracy']:.2f}, against "
            f"{last['majority_accuracy']:.2f} for the commoner outcome. The published design gives a ROC AUC of "
            f"{first['roc_auc']:.2f}."
            + (f" Cases whose date of resolution is assumed: {assumed:,}." if assumed else ""),
            headline=True,
        )
    rung = Col("Rung", lambda row: f"{row['stage']}. {row['name']}", is_text=True)
    sized = [Col(name.capitalize(), name, ",") for name in ("cases", "filings")]
    if not first["note"]:
        about = "A random forest on all features and sectors, out of sample. Lines are 95% intervals over issuers."
        yield Chart("lawsuit_ladder", "ROC AUC by rung", partial(_draw, rungs), about, 2.0)
    yield DataTable(
        "lawsuit_ladder",
        "The ladder: random forest, all features, all sectors",
        rungs,
        [rung, *sized, *METRICS, Col("Majority", "majority_accuracy", ".2f")],
        NOTES,
    )
    design = [Col(name.capitalize(), name, is_text=True) for name in ("sample", "features", "learner")]
    for shown_rung in (RUNGS[-1], RUNGS[0]):
        rows = ladder.filter(stage=shown_rung.stage)
        gaps = rows.drop_nulls("note").select("sample", "note").unique(maintain_order=True)
        notes = [f"No result for {sample}. {note}" for sample, note in gaps.iter_rows()]
        if not shown_rung.identifiers:  # "all features" then repeats "tone and period"
            rows = rows.remove(features="tone and period")
            notes.append(
                "Without identifiers, all features are tone and period. The table lawsuit_ladder has every rung."
            )
        rows = rows.filter(rows["note"].is_null())
        sizes = rows.select("sample", "cases", "filings", "majority_accuracy").unique(maintain_order=True)
        notes += ["For {}: {:,} cases, {:,} filings, majority {:.2f}.".format(*size) for size in sizes.iter_rows()]
        notes.append(f"Top three: {', '.join(rules.top_sectors)}. Bottom three: {', '.join(rules.bottom_sectors)}.")
        notes.append("Out of sample, by filing, with a settlement as the positive class and 95% intervals.")
        title = f"Every experiment, {shown_rung.name}"
        yield DataTable(f"lawsuit_rung_{shown_rung.stage}", title, rows, [*design, *METRICS], " ".join(notes))


def _draw(rungs: pl.DataFrame, figure: Figure) -> None:
    from tapeline.report.charts import INK

    axes, places = figure.subplots(), range(len(rungs))
    colours = ["C6"] * (len(rungs) - 1) + ["C0"]
    axes.hlines(places, rungs["roc_auc_low"].to_numpy(), rungs["roc_auc_high"].to_numpy(), colors=colours)
    axes.scatter(rungs["roc_auc"].to_numpy(), places, c=colours, zorder=3, clip_on=False)
    axes.axvline(0.5, color=INK, linewidth=0.6, linestyle="--")
    axes.set_yticks(places, [f"{stage}. {name}" for stage, name in rungs.select("stage", "name").iter_rows()])
    axes.set(xlim=(0, 1), ylim=(len(rungs) - 0.5, -0.5), xlabel="ROC AUC; 0.5 is chance")


READS = ["lawsuits", "lawsuit_filings", "lawsuit_sectors", "lawsuit_ladder"]
QUESTION = "Is the tone of non-GAAP sentences associated with whether a class action is settled or dismissed?"
PAGE = Page("lawsuits", "Lawsuits", 61, READS, blocks, QUESTION, {"lawsuit_ladder": blocks})
