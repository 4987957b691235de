from pathlib import Path
from typing import Annotated

import typer

from tapeline.cli.label import NOT_VALIDATED, end_incomplete
from tapeline.cli.options import Config, Home
from tapeline.errors import TapelineError
from tapeline.home import DEFAULT_HOME
from tapeline.progress import say

app = typer.Typer()


@app.command()
def classify(
    rubric: Annotated[str, typer.Argument(help="A built-in rubric's name, or the path of a rubric's TOML file.")],
    file: Annotated[Path, typer.Argument(help="A table with the columns id and text.")],
    confidence: Annotated[bool, typer.Option("--confidence", help="Add each label's confidence.")] = False,
    llm: Annotated[
        bool, typer.Option("--llm", help="Use the LLMs of the settings, by direct calls within their budget.")
    ] = False,
    student: Annotated[
        str | None, typer.Option(metavar="NAME|DIR", help="Use a student that was trained in this home, or a folder.")
    ] = None,
    config: Config = None,
    home: Home = DEFAULT_HOME,
) -> None:
    """Label your own texts, by default with the local model. Prints CSV: id, and a column per dimension."""
    from tapeline.instruments.classify import as_csv, label_locally, one_row_each, read_texts
    from tapeline.instruments.rubric import load_rubric

    if llm and student:
        raise TapelineError("give --llm or --student, not both; [labelling] cascade puts the two together")
    chosen, table = load_rubric(rubric), read_texts(file)
    texts, gaps = table["text"].to_list(), []
    if llm:
        from tapeline.instruments.labelling import label_directly
        from tapeline.project import open_project

        done = label_directly(open_project(home, config), chosen, texts)
        labels, gaps = done.labels, done.gaps
    elif student:
        from tapeline.training.trained import find_student

        labels = label_locally(chosen, texts, find_student(home.expanduser(), chosen, student))
    else:
        labels = label_locally(chosen, texts)
    print(as_csv(one_row_each(chosen, table.select("id"), labels, confidence=confidence)), end="")
    say(NOT_VALIDATED)
    end_incomplete(gaps)
