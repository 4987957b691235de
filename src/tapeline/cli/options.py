"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from tapeline.home import HOME_VARIABLE, home_to_show

SHOWN_HOME = home_to_show()

Home = Annotated[
    Path,
    typer.Option(
        "--home", envvar=HOME_VARIABLE, metavar="DIR", help="The folder of the warehouse, raw filings and report."
    ),
]
Config = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="The settings. Default: the home's last, else ./tapeline.toml."),
]
