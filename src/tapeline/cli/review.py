from pathlib import Path
from typing import Annotated

import typer

from tapeline.cli.gold import SHEETS, Coder, Form, GivenBy, Out, RubricName, SheetFormat, Source, open_rubric, update
from tapeline.cli.options import Config, Home
from tapeline.home import DEFAULT_HOME
from tapeline.progress import say

app = typer.Typer()
review = typer.Typer(no_args_is_help=True, help="Correct the labels that the models disputed or were unsure of.")
app.add_typer(review, name="review")


@review.command()
def export(
    rubric: RubricName,
    below: Annotated[float, typer.Option(min=0, max=1, help="Take labels of less confidence than this.")] = 0.6,
    limit: Annotated[int, typer.Option(min=1, help="The most texts.")] = 200,
    coder: Annotated[str, typer.Option(metavar="NAME", help="Who reviews them.")] = "reviewer",
    form: Form = SheetFormat.xlsx,
    out: Out = SHEETS,
    config: Config = None,
    home: Home = DEFAULT_HOME,
) -> None:
    """Write the review queue, grouped by theme. Test units are never in it."""
    from tapeline.validation.coding import plain_name
    from tapeline.validation.review import review_sheet
    from tapeline.validation.sheets import write_sheets

    project, chosen = open_rubric(home, config, rubric)
    coder = plain_name(coder, "reviewer")
    update(project, "gold_labels")
    sheet = review_sheet(project.warehouse, chosen, coder, below, limit)
    if sheet.is_empty():
        say("Nothing is waiting for review among the labels of the last run.")
    else:
        print(*write_sheets({f"{chosen.name}-review": sheet}, chosen, out, form), sep="\n")


@review.command("import")
def import_sheet(
    rubric: RubricName,
    file: Annotated[Path, typer.Argument(help="The filled-in queue. A blank cell changes nothing.")],
    coder: Coder = None,
    source: GivenBy = Source.person,
    config: Config = None,
    home: Home = DEFAULT_HOME,
) -> None:
    """Record corrections. They override the models in `labels`, and never count in a score."""
    from tapeline.validation.review import import_corrections

    project, chosen = open_rubric(home, config, rubric)
    update(project, "gold_labels")
    changed, kept_out = import_corrections(project.warehouse, chosen, file, coder, source)
    if kept_out:
        say(f"warning: texts left uncorrected because they are now in a test split: {kept_out:,}")
    project.warehouse.publish()
    print(f"New or changed corrections: {changed:,}. `tapeline run` applies them.")
