from pathlib import Path
from typing import Annotated

import typer

from tapeline.errors import TapelineError
from tapeline.home import DEFAULT_SETTINGS

app = typer.Typer()


@app.command()
def init(file: Annotated[Path, typer.Argument(help="Where to write it.")] = DEFAULT_SETTINGS) -> None:
    """Write a settings file with every key explained."""
    from tapeline.settings.template import settings_template

    if file.is_dir():
        file /= DEFAULT_SETTINGS
    if file.exists():
        raise TapelineError(f"{file} exists already; give another name")
    file.write_text(settings_template(), encoding="utf-8")
    print(file)
