import sys
from datetime import datetime
from typing import Annotated

import typer

from tapeline.cli.options import Home
from tapeline.cli.sql import Format
from tapeline.errors import TapelineError
from tapeline.home import DEFAULT_HOME

app = typer.Typer()


@app.command()
def queue(
    day: Annotated[
        datetime | None,
        typer.Option(
            "--date",
            formats=["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d"],
            metavar="YYYY-MM-DD",
            help="The trading day before whose open to read. Default: the latest with scores.",
        ),
    ] = None,
    home: Home = DEFAULT_HOME,
    output: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.table,
) -> None:
    """List a day's 8-Ks, the likeliest to move the price first."""
    from tapeline import connect
    from tapeline.progress import say
    from tapeline.project import is_simulated
    from tapeline.tabular.write import csv_text
    from tapeline.triage.queue import DAYS, QUEUE, UNSCORED, as_text

    with connect(home) as connection:
        days = [entry for entry, _ in connection.execute(DAYS).fetchall()]
        if not days:
            raise TapelineError(f"{home} holds no triage scores; the note in its leakage_ladder table says why")
        wanted = day.date() if day else days[-1]
        if wanted not in days:
            nearest = min(days, key=lambda entry: (abs(entry - wanted), entry < wanted))
            raise TapelineError(f"no scored 8-K enters on {wanted}; the nearest day with one is {nearest}")
        rows = connection.sql(QUEUE, params={"day": wanted}).pl()
        unscored = connection.execute(UNSCORED, {"day": wanted}).fetchall()
    simulated = is_simulated(home)
    if output is Format.table:
        sys.stdout.write(as_text(rows, simulated=simulated))
    else:
        rows = rows.with_columns(simulated=True) if simulated else rows
        sys.stdout.write(csv_text(rows) if output is Format.csv else rows.write_ndjson())
    for reason, count in unscored:
        say(f"Not ranked: {count:,} ({reason})")
