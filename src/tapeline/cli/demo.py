from pathlib import Path
from typing import Annotated

import typer

from tapeline.cli.run import bring_up_to_date
from tapeline.home import DEMO_HOME
from tapeline.progress import say

app = typer.Typer()


@app.command()
def demo(
    home: Annotated[
        Path, typer.Option(metavar="DIR", help="Where to put the simulated inputs and the results.")
    ] = DEMO_HOME,
    live: Annotated[
        bool, typer.Option("--live", help="Then serve the UI, while a simulated EDGAR releases filings to the sensor.")
    ] = False,
    port: Annotated[int, typer.Option(min=1, max=65535, metavar="N", help="The UI's port, with --live.")] = 3000,
) -> None:
    """Run the whole graph on a simulated market, and print the report's path."""
    from tapeline.project import open_project, refuse_mixing
    from tapeline.simulation.market import write_inputs
    from tapeline.warehouse.store import Warehouse

    home = home.expanduser()
    Warehouse(home).refuse_newer()
    refuse_mixing(home, simulated=True)
    say("Simulating issuers, filings and prices with planted effects.")
    settings = write_inputs(home / "simulated")
    bring_up_to_date(open_project(home, settings))
    if live:
        from tapeline.simulation.live import run_live

        raise typer.Exit(run_live(open_project(home, settings), port))
