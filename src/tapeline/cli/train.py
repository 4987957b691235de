from pathlib import Path
from typing import Annotated

import typer

from tapeline.cli.options import Config, Home
from tapeline.errors import TapelineError
from tapeline.home import DEFAULT_HOME

app = typer.Typer()


@app.command()
def train(
    rubric: Annotated[
        str | None, typer.Argument(help="A rubric's name, or the path of its TOML file. Default: [students] rubric.")
    ] = None,
    student: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="A row of the ablation table. Repeatable. Default: [students] train, or linear."
        ),
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(metavar="NAME|DIR", help="Fine-tune this encoder, by its hub name or its folder.")
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Learn from this table: text, cik and a column per dimension.")
    ] = None,
    config: Config = None,
    home: Home = DEFAULT_HOME,
) -> None:
    """Teach a small model a rubric from its labels. Prints CSV: its agreement with them on held-out issuers."""
    from tapeline.project import open_project
    from tapeline.training.options import with_options
    from tapeline.training.results import summary
    from tapeline.training.school import School

    project = open_project(home, config)
    settings = with_options(project.settings, rubric, student or [], encoder, labels)
    if not settings.students.labels and not project.warehouse.live.exists():
        raise TapelineError(f"{project.home} holds no labels; make some with `tapeline run`, or give --labels FILE")
    school = School(project.warehouse, settings)
    rows = settings.students.needed_for(settings.students.train)
    print(summary([school.train(row) for row in rows]).write_csv(float_precision=3), end="")
