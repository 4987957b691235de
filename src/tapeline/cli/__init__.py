"""The command line. Each module here has a Typer `app`, and imports the library only when its command runs."""

import io
import sys

import typer

from tapeline.discovery import modules
from tapeline.errors import TapelineError, disk_fault
from tapeline.progress import say


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Turn SEC filings into validated measurements, and test them against the market.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for module in modules(__name__):
        if hasattr(module, "app"):
            app.add_typer(module.app)
    return app


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        build_app()(prog_name="tapeline")
    except Exception as error:
        if fault := disk_fault(str(error)):
            say(f"error: {fault}")
        elif isinstance(error, OSError) and error.filename:
            say(f"error: {error.filename}: {error.strerror}")
        elif isinstance(error, TapelineError | OSError):
            say(f"error: {error}")
        else:
            raise
        sys.exit(1)
