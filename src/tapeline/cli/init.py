from pathlib import Path
from typing import Annotated

import typer

from tapeline.errors import TapelineError
from tapeline.home import DEFAULT_SETTINGS

app = typer.Typer()


@app.command()
def init(
    file: Annotated[Path, typer.Argument(help="Where to write it.")] = DEFAULT_SETTINGS,
    example: Annotated[
        bool,
        typer.Option("--example", help="Write the tutorial's project: short settings, simulated 10-Ks and prices."),
    ] = False,
) -> None:
    """Write a settings file with every key explained."""
    from tapeline.settings.template import settings_template

    if file.is_dir():
        file /= DEFAULT_SETTINGS
    if file.exists():
        raise TapelineError(f"{file} exists already; give another name")
    if example:
        from tapeline.simulation.climate import write_example

        write_example(file)
    else:
        file.write_text(settings_template(), encoding="utf-8")
    print(file)
