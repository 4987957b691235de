from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
    years: Annotated[
        str | None,
        typer.Option(metavar="2023-2025", help="Fiscal years. Default: all in your files; from EDGAR, last year on."),
    ] = None,
    asset: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this asset and what it needs. Repeatable.")
    ] = None,
    tickers: Annotated[list[str] | None, typer.Option(metavar="AAPL,MSFT", help="Fetch these from EDGAR.")] = None,
    ciks: Annotated[list[str] | None, typer.Option(metavar="320193,789019", help="The same, by CIK.")] = None,
    companies: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The same, from a file of CIKs or tickers.")
    ] = None,
    members: Annotated[bool, typer.Option("--members", help="The same, for [inputs] membership.")] = False,
    all_filers: Annotated[bool, typer.Option("--all-filers", help="The same, for every company.")] = False,
    forms: Annotated[str | None, typer.Option(metavar="8-K,10-K", help="The forms to fetch; also 10-Q.")] = None,
    identity: Annotated[
        str | None, typer.Option(metavar='"NAME EMAIL"', help="Who you are, which the SEC requires.")
    ] = None,
) -> None:
    """Materialize what is out of date, and print the report's path. The home remembers the options for EDGAR."""
    from tapeline.project import open_project

    span = parse_years(years) if years else None
    edgar: dict[str, Any] = {key: value for key, value in {"identity": identity, "forms": forms}.items() if value}
    named = {
        "tickers": tickers or [],
        "ciks": ciks or [],
        "companies": [companies.expanduser().resolve()] if companies else [],
        "members": members,
        "all_filers": all_filers,
    }
    if any(named.values()):
        # They take the place of those named before, and later runs keep to their years.
        edgar |= named | ({"years": years} if years else {})
    project = open_project(home, config, {"edgar": edgar} if edgar else None)
    if project.config is None and not project.settings.edgar.names_companies:
        raise TapelineError("no settings: give --tickers, or --config FILE (`tapeline init` writes one)")
    bring_up_to_date(project, span, asset or ())


def bring_up_to_date(project: Project, years: Sequence[int] | None = None, targets: Collection[str] = ()) -> None:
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
