from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from tapeline.cli.options import Config, Home
from tapeline.errors import TapelineError
from tapeline.fiscal_years import parse_years
from tapeline.home import DEFAULT_HOME
from tapeline.progress import say

if TYPE_CHECKING:
    from tapeline.project import Project

INCOMPLETE = 3
"""The exit status of a run that left work for the next one."""

app = typer.Typer()


@app.command()
def run(
    config: Config = None,
    home: Home = DEFAULT_HOME,
    years: Annotated[str | None, typer.Option(metavar="2023-2025", help="Fiscal years. Default: all.")] = None,
    asset: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this asset and what it needs. Repeatable.")
    ] = None,
) -> None:
    """Materialize what is out of date, and print the report's path."""
    from tapeline.project import open_project

    project = open_project(home, config)
    if project.config is None and not project.overrides:
        raise TapelineError("no settings: give --config FILE (`tapeline init` writes one)")
    bring_up_to_date(project, parse_years(years) if years else None, asset or ())


def bring_up_to_date(project: "Project", years: Sequence[int] | None = None, targets: Collection[str] = ()) -> None:
    """Run, and tell the user how it went."""
    from tapeline.graph.run import materialize

    done = materialize(project, years, targets)
    for kind, lines in {"warning": done.warnings, "incomplete": done.gaps, "error": done.failures}.items():
        for line in lines:
            say(f"{kind}: {line}")
    if done.failures:
        raise typer.Exit(1)
    if not done.recomputed:
        say("Everything is up to date.")
    if not targets:
        print(project.report)
    if done.gaps:
        raise typer.Exit(INCOMPLETE)
