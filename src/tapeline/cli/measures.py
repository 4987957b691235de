import sys

import typer

from tapeline.cli.gold import RubricName, open_rubric
from tapeline.cli.options import SHOWN_HOME, Config, Home
from tapeline.errors import TapelineError
from tapeline.progress import say

app = typer.Typer()

_CHOSEN = "model = $model AND window_start = $first AND window_end = $last"
FILINGS = f"""
    SELECT accession, filings.cik, company, ticker, form, filings.fiscal_year, filing_date, security, day0, car,
        CASE WHEN car IS NULL THEN coalesce(reason, 'not_yet_run') END AS no_car
    FROM filings
    LEFT JOIN (SELECT accession, security, day0, car FROM cars WHERE {_CHOSEN}) USING (accession)
    LEFT JOIN (SELECT accession, reason FROM car_exclusions WHERE {_CHOSEN}) USING (accession)
    ORDER BY filings.cik, filing_date, accession"""

OF_FILINGS = "SELECT accession, dimension AS name, label AS value FROM study_labels WHERE rubric = $rubric"

OF_PARAGRAPHS = """
    SELECT accession, units, words, concat_ws('_', dimension, if(estimand = 'share', label, NULL), estimand) AS name,
        value
    FROM filing_measures WHERE rubric = $rubric"""

NOTES = "SELECT dimension || ': ' || note, status FROM label_status WHERE rubric = $rubric ORDER BY dimension"


@app.command()
def measures(rubric: RubricName, config: Config = None, home: Home = SHOWN_HOME) -> None:
    """Print CSV with a row per filing: its issuer, its CAR, and the rubric's measures as of the last run."""
    import polars as pl

    from tapeline import connect
    from tapeline.tabular.write import csv_text

    project, chosen = open_rubric(home, config, rubric)
    rules, name = project.settings.event_study, {"rubric": chosen.name}
    first, last = rules.windows[0]
    with connect(project.home) as connection:
        filings = connection.sql(FILINGS, params={"model": rules.model, "first": first, "last": last}).pl()
        long = connection.sql(OF_FILINGS if chosen.unit == "filing" else OF_PARAGRAPHS, params=name).pl()
        notes = dict(connection.sql(NOTES, params=name).fetchall())
    if long.is_empty():
        blocks = " ".join(note for note, status in notes.items() if status == "failed")
        raise TapelineError(f"'{chosen.name}' has no measures. {blocks or '`tapeline run` makes them.'}")
    rows = filings.join(long.pivot("name", values="value", sort_columns=True), on="accession", maintain_order="left")
    for note in (f"car is a fraction, by the {rules.model} model over days [{first}, {last}].", *notes):
        say(f"note: {note}")
    sys.stdout.write(csv_text(rows.with_columns(simulated=pl.lit(True)) if project.settings.simulated else rows))
