"""The latest day's reading list, and the record of the live scores."""

from collections.abc import Iterator
from datetime import date

from tapeline.report.blocks import Block, Col, DataTable, Heading, Links, Page, Row, Text
from tapeline.settings.root import Settings
from tapeline.triage.queue import DAYS, QUEUE, TABLES, band
from tapeline.warehouse.store import Warehouse

BUSY = 5
SHOWN_FILINGS = 100


def blocks(warehouse: Warehouse, settings: Settings) -> Iterator[Block]:
    days = warehouse.read(DAYS).rows()
    if not days:
        return
    triage = settings.triage
    yield Text(
        f"The chance is that of an abnormal move of at least {triage.material_sd:g} standard deviations, up or down, "
        f"over {triage.reaction_days} trading days from the prior close. It says nothing of direction. For any other "
        "day, run tapeline queue --date."
    )
    yield Links([("The method, its tests and its limits", "triage.html")])
    latest, busy = days[-1][0], max((day for day, filings in days if filings > BUSY), default=None)
    yield _queue(warehouse, settings, "triage_queue", latest, "Filings to read")
    if busy and busy != latest:
        yield _queue(warehouse, settings, "triage_queue_busy_day", busy, "The latest busy day: filings to read")
    yield from _track_record(warehouse)


def _queue(warehouse: Warehouse, settings: Settings, name: str, day: date, title: str) -> DataTable:
    def reasons(row: Row) -> str:
        return "; ".join(filter(None, [row["reasons"], row["caveat"] and f"Caveat: {row['caveat']}"])) or "–"

    rows = warehouse.read(QUEUE, day=day)
    columns = [
        Col("#", "rank"),
        Col("Chance", "probability", ".0%"),
        Col(
            "Filing", lambda row: row["company"] or row["ticker"] or row["accession"], is_text=True, filing="accession"
        ),
        Col("Items", lambda row: (row["items"] or "–").replace(",", ", "), is_text=True),
        Col("Volatility", band),
        Col("Main reasons", reasons, is_text=True),
    ]
    notes = (
        "Volatility is the 80% band for the next 20 trading days, annualised; it is blank where no forecaster's bands "
        "hold or prices are lacking. A reason is what raised the score above an average filing's."
    )
    if rows["scored"].n_unique() > 1:
        columns.append(Col("Scored", "scored", is_text=True))
    else:
        notes += f" Scored: {rows['scored'][0]}."
    if rows["url"].count() and not settings.simulated:
        columns.append(Col("Source", lambda row: "EDGAR" if row["url"] else "–", is_text=True, link="url"))
    notes += f" These are the first {SHOWN_FILINGS} of {len(rows):,}." * (len(rows) > SHOWN_FILINGS)
    return DataTable(name, f"{title} before the open on {day}", rows.head(SHOWN_FILINGS), columns, notes)


def _track_record(warehouse: Warehouse) -> Iterator[Block]:
    import polars as pl

    from tapeline.stats.ranking import average_precision, brier_score

    live = warehouse.read("""
        SELECT live.probability, is_before_open, material
        FROM live_scores AS live LEFT JOIN ranking_scores USING (accession, entry_date) ORDER BY accession""")
    known = live.filter("is_before_open").drop_nulls("material")
    yield Heading("Live track record")
    yield Text(
        f"New filings scored by the stored model: {len(live):,}. Scored before their open: "
        f"{live['is_before_open'].sum():,}. Of those, with a known outcome: {len(known):,}. A live score is never "
        "rewritten, and one made after the open does not count."
    )
    if known["material"].any():
        outcome, probability = known["material"], known["probability"]
        record = {
            "events": len(known),
            "base_rate": outcome.mean(),
            "mean_probability": probability.mean(),
            "average_precision": average_precision(outcome, probability),
            "brier": brier_score(outcome, probability),
        }
        columns = [
            Col("Filings", "events", ","),
            Col("Material", "base_rate", ".1%"),
            Col("Mean chance given", "mean_probability", ".1%"),
            Col("Average precision", "average_precision", ".3f"),
            Col("Brier score", "brier", ".3f"),
        ]
        notes = "Filings that were scored before their open and whose outcome is known."
        yield DataTable(
            "live_track_record", "Live scores against what followed", pl.DataFrame([record]), columns, notes
        )


QUESTION = "Of the 8-Ks public before the latest open, which should be read first?"
PAGE = Page("queue", "Reading queue", 41, TABLES, blocks, QUESTION)
