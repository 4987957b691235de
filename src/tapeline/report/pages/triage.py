"""Filing triage: its method, what the model may know, its sample, its results and their limits."""

import hashlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tapeline.events.wording import window_name
from tapeline.fingerprint import files_under
from tapeline.report.blocks import (
    Block,
    Bullets,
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
from tapeline.report.pages import triage_comparisons, triage_ladder
from tapeline.settings.root import Settings
from tapeline.settings.triage import Triage
from tapeline.warehouse.store import Warehouse

if TYPE_CHECKING:
    import polars as pl

SHOWN_FILES = 8
FATES = """
    SELECT accession, reason AS status, entry_date, NULL::DOUBLE AS probability, NULL::BOOLEAN AS material
    FROM triage_exclusions
    UNION ALL
    SELECT accession, if(material IS NULL, 'scored; outcome not known', 'scored and evaluated'), entry_date,
        probability, material
    FROM ranking_scores"""
INPUTS = {"events": "filing_date", "returns": "date", "market_returns": "date", "membership": "start_date"}
GLOSSARY = (
    ("Base rate", "The share of filings that are material. A random order has this precision."),
    ("Precision at k", "The material share of a day's k highest scores, averaged over days."),
    ("Lift", "That share, divided by the share among k filings of the same days taken at random."),
    ("Average precision", "Precision averaged over every depth of one ranking of all filings, weighted by recall."),
    ("ROC AUC", "How often a material filing outranks one that is not. One half is chance."),
    ("Brier score", "The mean squared gap between the stated chance and what happened."),
    ("Pinball loss", "The error of a quantile forecast, which is least for the true quantile."),
    ("Walk-forward", "Each period is scored by a model of earlier periods alone."),
    ("Purge and embargo", "Training leaves out filings whose outcome ends in, or just before, the period scored."),
    ("Point in time", "Built only from what had been published when the decision was due."),
)


def blocks(warehouse: Warehouse, settings: Settings) -> Iterator[Block]:
    ladder = warehouse.read("FROM leakage_ladder ORDER BY stage")
    sample = warehouse.read(f"SELECT status, count(*) AS filings FROM ({FATES}) GROUP BY 1 ORDER BY 2 DESC, 1")
    if sample.is_empty():
        return
    has_result = bool(ladder["events"][-1])
    yield _result(warehouse) if has_result else Notice(f"Filing triage. {ladder['note'][-1]}")
    yield from _method(settings.triage)
    yield from _point_in_time(warehouse, settings.triage)
    yield Heading("Sample")
    yield DataTable(
        "triage_sample",
        "What became of each 8-K",
        sample,
        [
            Col("Status", lambda row: row["status"][0].upper() + row["status"][1:], is_text=True),
            Col("Filings", "filings", ",", listing=_with_status, total=True),
        ],
        "Only data from before its entry decides whether a filing is scored.",
    )
    if has_result:
        yield from triage_ladder.sections(warehouse, ladder)
    yield from triage_comparisons.sections(warehouse, settings.triage)
    yield from _limits(warehouse, ladder, sample)
    yield from _provenance(warehouse, settings)
    yield from (Heading("Glossary"), Terms(GLOSSARY))


def _ladder(warehouse: Warehouse, _: Settings) -> Iterator[Block]:
    if (ladder := warehouse.read("FROM leakage_ladder ORDER BY stage")).height and ladder["events"][-1]:
        yield from triage_ladder.rungs(ladder)


def _with_status(row: Row) -> Listing:
    columns = [Col("Entry", "entry_date", is_text=True)]
    if row["status"].startswith("scored"):
        columns += [Col("Chance", "probability", ".1%"), Col("Material", "material")]
    return Listing(
        f"8-Ks: {row['status']}", f"FROM ({FATES}) WHERE status = $status", {"status": row["status"]}, columns
    )


def _result(warehouse: Warehouse) -> Text:
    found = {(row["name"], row["metric"]): row for row in warehouse.read("FROM anchor_metrics").to_dicts()}

    def said(anchor: str) -> str:
        row, base = found[anchor, "average_precision"], found[anchor, "base_rate"]["value"]
        return f"{interval(row['value'], row['ci_low'], row['ci_high'], '.3f')} against a base rate of {base:.3f}"

    from_open = (
        f"Measured from the open instead, the same scores reach {said('open')}."
        if ("open", "base_rate") in found
        else "The prices have no opens, so what is left after the open cannot be measured."
    )
    return Text(
        f"Filing triage ranks {found['prior close', 'base_rate']['events']:,} out-of-sample 8-Ks with an average "
        f"precision of {said('prior close')}. That label starts at the prior close, before anyone can act. {from_open}",
        headline=True,
    )


def _method(triage: Triage) -> Iterator[Block]:
    from tapeline.triage.sample import ESTIMATION

    yield Heading("Method")
    yield Text("The scores order a day's reading. They are judged by what followed, and forecast no return.")
    items = {
        "Label": f"A filing is material if its abnormal return is at least {triage.material_sd:g} standard deviations, "
        "up or down.",
        "Event window": f"{triage.reaction_days} trading days from entry, measured from the close before it.",
        "Normal return": f"A market model, fitted on days {window_name(ESTIMATION)} from entry.",
        "Validation": f"Walk-forward folds, from the month in which {triage.least_training:,} outcomes are known. A "
        f"filing trains a fold only if its outcome ended {triage.embargo_days} calendar days before that fold began.",
        "Intervals": f"95%, from {triage.draws:,} bootstrap draws of entry days. Comparisons share the draws.",
    }
    yield Terms(list(items.items()))


def _point_in_time(warehouse: Warehouse, triage: Triage) -> Iterator[Block]:
    has_index = not warehouse.read("FROM membership LIMIT 1").is_empty()
    yield Heading("What the model may know")
    yield Bullets(
        [
            "A filing enters at the first open after it became public. With no known time, that is the first open "
            "after its filing date.",
            "Every trailing window of prices and volume ends on the day before entry.",
            "An issuer counts on the days when it was in the index, whatever became of it later."
            if has_index
            else "No index membership was given, so the universe is every issuer in the warehouse.",
            "An earlier filing's outcome enters the issuer's history only once it has ended.",
            "Labels and embeddings are used for every filing, though their models may have read what happened next."
            if triage.allow_model_hindsight
            else "Labels and embeddings are used only for filings later than their model's training data.",
        ]
    )


def _limits(warehouse: Warehouse, ladder: pl.DataFrame, sample: pl.DataFrame) -> list[Block]:
    scored, issuers, first, last, unknown, untimed, shared = warehouse.read("""
        SELECT count(material), count(DISTINCT security), min(entry_date), max(entry_date), count(*) - count(material),
            count(*) FILTER (NOT is_time_known), count(*) - count(DISTINCT (security, entry_date))
        FROM ranking_scores JOIN (SELECT accession, security, is_time_known FROM events) USING (accession)""").row(0)
    untested = ladder.filter(~ladder["is_tested"]).select("name", "note").rows() if scored else []
    return limits(
        scored
        and f"The figures hold for {scored:,} of {sample['filings'].sum():,} 8-Ks, of {issuers:,} issuers, entered "
        f"from {first} to {last}. Other forms, markets and years may differ.",
        *(f"The ladder cannot measure the {name}. {note}" for name, note in untested),
        unknown and f"Scored filings with no known outcome, as after a delisting, are in no metric: {unknown:,}.",
        untimed and f"Filings with no acceptance time may enter a day late: {untimed:,}.",
        shared and f"Filings that repeat another's issuer and entry day, and so its outcome, count too: {shared:,}.",
        "No cost, spread or capacity is counted, so this is no trading strategy.",
        "The label is the size of a move and not its direction, and other news can be behind it.",
        "Prices, tickers and industry codes are as today's files give them.",
    )


def _provenance(warehouse: Warehouse, settings: Settings) -> Iterator[Block]:
    items = []
    for table, day in INPUTS.items():
        rows, first, last = warehouse.read(f"SELECT count(*), min({day}), max({day}) FROM {table}").row(0)
        items.append((table, f"{rows:,} rows" + f", dated {shown(first)} to {shown(last)}" * bool(first)))
    items += [("Model", model) for model in warehouse.read("SELECT model_id FROM triage_model")["model_id"]]
    for name in ("filing_index", "prices", "membership"):
        files = [file for path in getattr(settings.inputs, name) if path.exists() for file in files_under(path)]
        for file in files[:SHOWN_FILES]:
            with file.open("rb") as content:
                items.append((file.name, f"SHA-256 {hashlib.file_digest(content, 'sha256').hexdigest()}"))
        if len(files) > SHOWN_FILES:
            items.append((f"[inputs] {name}", f"{len(files) - SHOWN_FILES:,} more files"))
    yield Heading("Provenance")
    yield Text("The tables that triage read, the model that it stored, and the input files that the settings name.")
    yield Terms(items)


PAGE = Page(
    "triage",
    "Triage and leakage",
    40,
    ["leakage_ladder", "lookahead_proof", "ranking_scores", "triage_exclusions", *INPUTS, *triage_comparisons.READS],
    blocks,
    "Can the 8-Ks public before a day's open be ordered so that those followed by an unusually large move come first?",
    {"leakage_ladder": _ladder, "ranking_capacity": lambda warehouse, _: triage_comparisons.capacity(warehouse)},
)
