from typing import Annotated

import typer

from tapeline.cli.options import SHOWN_HOME, Home

app = typer.Typer()


@app.command()
def status(
    home: Home = SHOWN_HOME,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Say what is pending, what failed and why, what was spent, and what to do next. It changes nothing."""
    from tapeline.status.survey import survey

    found = survey(home)
    print(found.as_json() if as_json else found.as_text())
