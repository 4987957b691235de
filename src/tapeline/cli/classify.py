from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def classify(
    rubric: Annotated[str, typer.Argument(help="A built-in rubric's name, or the path of a rubric's TOML file.")],
    file: Annotated[Path, typer.Argument(help="A table with the columns id and text.")],
    confidence: Annotated[bool, typer.Option("--confidence", help="Add each label's confidence.")] = False,
) -> None:
    """Label your own texts with the local model. Prints CSV: id, and a column per dimension."""
    from tapeline.instruments.classify import as_csv, label_locally, one_row_each, read_texts
    from tapeline.instruments.rubric import load_rubric

    chosen, table = load_rubric(rubric), read_texts(file)
    labels = label_locally(chosen, table["text"].to_list())
    print(as_csv(one_row_each(chosen, table.select("id"), labels, confidence=confidence)), end="")
