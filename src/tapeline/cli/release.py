from pathlib import Path
from typing import Annotated

import typer

from tapeline.cli.options import Config, Home
from tapeline.home import DEFAULT_HOME

app = typer.Typer()
release = typer.Typer(help="Export labels or a student as a folder for the Hugging Face Hub.", no_args_is_help=True)
app.add_typer(release, name="release")

Out = Annotated[Path, typer.Argument(help="A new or empty folder.")]
Rubric = Annotated[str | None, typer.Option(metavar="NAME", help="The rubric. Default: [students] rubric.")]


@release.command()
def dataset(out: Out, rubric: Rubric = None, config: Config = None, home: Home = DEFAULT_HOME) -> None:
    """Export a rubric's texts and labels, split by issuer, with a card, the rubric and the prompt."""
    from tapeline.project import open_project
    from tapeline.training.options import with_rubric
    from tapeline.training.release import release_dataset

    project = open_project(home, config)
    release_dataset(project.warehouse, with_rubric(project.settings, rubric), out)
    print(out)


@release.command()
def model(
    student: Annotated[str, typer.Argument(help="The name of a student that was trained in this home.")],
    out: Out,
    pretrained: Annotated[
        bool, typer.Option("--pretrained", help="Export its encoder as pre-training left it, without the heads.")
    ] = False,
    rubric: Rubric = None,
    config: Config = None,
    home: Home = DEFAULT_HOME,
) -> None:
    """Export a student with its card. Later training does not change the copy."""
    from tapeline.project import open_project
    from tapeline.training.lesson import chosen_rubric
    from tapeline.training.options import with_rubric
    from tapeline.training.release import release_encoder, release_model
    from tapeline.training.trained import find_student

    project = open_project(home, config)
    trained = find_student(project.home, chosen_rubric(with_rubric(project.settings, rubric)), student)
    (release_encoder if pretrained else release_model)(trained, out)
    print(out)
