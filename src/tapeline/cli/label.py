from collections.abc import Sequence
from typing import Annotated

import typer

from tapeline.cli.options import Config, Home
from tapeline.cli.run import INCOMPLETE
from tapeline.errors import TapelineError, did_you_mean
from tapeline.fiscal_years import all_years, parse_years
from tapeline.home import DEFAULT_HOME
from tapeline.progress import say

app = typer.Typer()

NOT_VALIDATED = "note: these labels are not validated; this command compares them with no gold set"


@app.command()
def label(
    rubric: Annotated[str, typer.Argument(help="The name of one of the settings' rubrics.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the prompt, the count and the cost.")] = False,
    pilot: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Label only N random texts, now, and print them as CSV.")
    ] = None,
    direct: Annotated[bool, typer.Option("--direct", help="Make direct calls, at twice the price.")] = False,
    wait: Annotated[bool, typer.Option("--wait", help="Stay until the batches have ended.")] = False,
    retry: Annotated[
        bool, typer.Option("--retry", help="Pay to ask again where a reply was a refusal, cut short or invalid.")
    ] = False,
    years: Annotated[str | None, typer.Option(metavar="2023-2025", help="Fiscal years. Default: all.")] = None,
    config: Config = None,
    home: Home = DEFAULT_HOME,
) -> None:
    """Label one rubric's texts. LLMs are asked only what has not been answered, and only within the budget."""
    from tapeline.graph.label_rubric import label_rubric, mark_labels_stale
    from tapeline.graph.run import materialize
    from tapeline.instruments import preview
    from tapeline.instruments.rubric import load_rubric, load_rubrics
    from tapeline.project import open_project

    project = open_project(home, config)
    if project.config is None and not project.overrides:
        raise TapelineError("no settings: give --config FILE (`tapeline init` writes one)")
    rubrics = load_rubrics(project.settings.labelling.rubrics)
    name = load_rubric(rubric).name if rubric.lower().endswith(".toml") else rubric
    if name not in rubrics:
        raise TapelineError(f"[labelling] rubrics does not list '{name}'; {did_you_mean(name, rubrics)}")
    span = list(parse_years(years) if years else all_years())
    units = materialize(project, span, ["label_units"])
    if units.failures:
        raise TapelineError(units.failures[0])
    if retry and not dry_run:
        mark_labels_stale(project)
    if dry_run:
        print(preview.dry_run(project, rubrics[name], span, pilot=pilot, direct=direct or bool(pilot), retry=retry))
    elif pilot:
        table, gaps = preview.pilot(project, rubrics[name], span, pilot, retry=retry)
        print(table, end="")
        say(NOT_VALIDATED)
        end_incomplete(gaps)
    else:
        gaps = label_rubric(project, name, span, direct=direct, retry=retry, wait=wait)
        print(preview.summary(project, rubrics[name], span))
        end_incomplete([*units.gaps, *gaps])


def end_incomplete(gaps: Sequence[str]) -> None:
    for gap in gaps:
        say(f"incomplete: {gap}")
    if gaps:
        raise typer.Exit(INCOMPLETE)
