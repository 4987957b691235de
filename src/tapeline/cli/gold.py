from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tapeline.cli.options import Config, Home
from tapeline.errors import TapelineError, did_you_mean
from tapeline.home import DEFAULT_HOME
from tapeline.progress import say

if TYPE_CHECKING:
    from tapeline.instruments.rubric import Rubric
    from tapeline.project import Project
    from tapeline.report.blocks import DataTable

app = typer.Typer()
gold = typer.Typer(no_args_is_help=True, help="Draw a gold set, have it coded, and validate labels against it.")
app.add_typer(gold, name="gold")


class SheetFormat(StrEnum):
    xlsx = "xlsx"
    csv = "csv"
    label_studio = "label-studio"


class Source(StrEnum):
    person = "person"
    model = "model"
    simulated = "simulated"


class Allocation(StrEnum):
    root = "root"
    equal = "equal"
    proportional = "proportional"


RubricName = Annotated[str, typer.Argument(metavar="RUBRIC", help="The name of a rubric in the settings.")]
SetName = Annotated[str | None, typer.Option("--set", metavar="NAME", help="Needed when there are several.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")]
Form = Annotated[SheetFormat, typer.Option("--format", case_sensitive=False)]
Coder = Annotated[str | None, typer.Option(metavar="NAME", help="Who filled it in, if not the one that it names.")]
GivenBy = Annotated[Source, typer.Option(case_sensitive=False, help="What the coder is. Reports say so.")]

SHEETS = Path("sheets")
SHOWN_ROWS = 10


@gold.command()
def draw(
    rubric: RubricName,
    size: Annotated[int, typer.Option(min=1, help="How many units.")] = 400,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Stratify by a dimension, year, industry or length. Repeatable."),
    ] = None,
    allocation: Annotated[Allocation, typer.Option(help="How a stratum's share follows its size.")] = Allocation.root,
    test_share: Annotated[float, typer.Option(min=0, max=1, help="The test split's share; 0 for a pilot.")] = 0.5,
    name: Annotated[str, typer.Option("--set", metavar="NAME")] = "main",
    seed: Annotated[int | None, typer.Option(min=0, max=2**32, help="Default: from the names.")] = None,
    config: Config = None,
    home: Home = DEFAULT_HOME,
) -> None:
    """Draw a probability sample, and split it by issuer into development and test."""
    from tapeline.validation import coding

    project, chosen = open_rubric(home, config, rubric)
    strata = [stratum.strip().lower() for given in by or () for stratum in given.split(",")]
    update(project, "filings", "gold_labels")
    units = coding.draw(project.warehouse, chosen, name, size, strata, allocation, test_share, seed)
    if len(units) < size:
        say(f"There are only {len(units):,} units, and all were taken.")
    for (split,), rows in units.sort("split").group_by("split", maintain_order=True):
        print(f"{split}: {len(rows):,} units of {rows['issuer'].n_unique():,} issuers")


@gold.command()
def export(
    rubric: RubricName,
    coder: Annotated[list[str], typer.Option(metavar="NAME", help="Who gets a sheet. Repeat it: two are advised.")],
    form: Form = SheetFormat.xlsx,
    out: Out = SHEETS,
    name: SetName = None,
    config: Config = None,
    home: Home = DEFAULT_HOME,
) -> None:
    """Write a blind sheet for each coder."""
    from tapeline.validation import coding
    from tapeline.validation.sheets import write_sheets

    project, chosen = open_rubric(home, config, rubric)
    name = coding.drawn_set(project.warehouse, chosen, name)
    sheets = {
        f"{chosen.name}-{name}-{who}": coding.coding_sheet(project.warehouse, chosen, name, who)
        for who in (coding.plain_name(given, "coder") for given in coder)
    }
    print(*write_sheets(sheets, chosen, out, form), sep="\n")


@gold.command("import")
def import_sheets(
    rubric: RubricName,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Coders' or adjudicators' sheets.")],
    coder: Coder = None,
    source: GivenBy = Source.person,
    config: Config = None,
    home: Home = DEFAULT_HOME,
) -> None:
    """Read filled-in sheets, whole or in part, and show how far the coders agree."""
    from tapeline.validation import coding, exhibits

    project, chosen = open_rubric(home, config, rubric)
    say(f"New or changed labels: {coding.import_sheets(project.warehouse, chosen, files, coder, source):,}")
    update(project, "gold_labels", "coder_agreement")
    show([table(project.warehouse, chosen.name) for table in (exhibits.progress_table, exhibits.coder_table)])


@gold.command()
def adjudicate(
    rubric: RubricName,
    coder: Annotated[str, typer.Option(metavar="NAME", help="Who settles them.")] = "adjudicator",
    form: Form = SheetFormat.xlsx,
    out: Out = SHEETS,
    name: SetName = None,
    config: Config = None,
    home: Home = DEFAULT_HOME,
) -> None:
    """Write a sheet of the units on which the coders disagree. `gold import` reads it back."""
    from tapeline.validation import coding
    from tapeline.validation.sheets import write_sheets

    project, chosen = open_rubric(home, config, rubric)
    name, coder = coding.drawn_set(project.warehouse, chosen, name), coding.plain_name(coder, "coder")
    sheet = coding.adjudication_sheet(project.warehouse, chosen, name, coder)
    if sheet.is_empty():
        say("Nothing is in dispute.")
    else:
        print(*write_sheets({f"{chosen.name}-{name}-disputes": sheet}, chosen, out, form), sep="\n")


@gold.command()
def match(
    rubric: RubricName,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table of text and a column for each dimension.")],
    config: Config = None,
    home: Home = DEFAULT_HOME,
) -> None:
    """Find paragraphs that were labelled elsewhere by their text, and print them as a gold file."""
    from tapeline.instruments.classify import as_csv
    from tapeline.validation.matching import match_texts

    project, chosen = open_rubric(home, config, rubric)
    update(project, "label_units")
    matched = match_texts(project.warehouse, chosen, file)
    for cause, rows in matched.left_out.items():
        listed = ", ".join(map(str, rows[:SHOWN_ROWS])) + ", ..." * (len(rows) > SHOWN_ROWS)
        say(f"warning: {file}: {len(rows):,} left out (row {listed}): {cause}")
    if matched.gold.is_empty():
        raise TapelineError(f"{file}: no text was matched")
    print(as_csv(matched.gold), end="")


@gold.command()
def score(rubric: RubricName, config: Config = None, home: Home = DEFAULT_HOME) -> None:
    """Label and score the development split alone, as often as you like."""
    _score_split(*open_rubric(home, config, rubric))


@gold.command()
def test(rubric: RubricName, name: SetName = None, config: Config = None, home: Home = DEFAULT_HOME) -> None:
    """Freeze the present version, then label and score the test split. Every look is counted and reported."""
    from tapeline.validation import coding

    project, chosen = open_rubric(home, config, rubric)
    _score_split(project, chosen, coding.drawn_set(project.warehouse, chosen, name))
    say("`tapeline run` labels the other units, and puts this result in the report.")


@gold.command()
def retire(
    rubric: RubricName,
    name: Annotated[str, typer.Option("--set", metavar="NAME")],
    config: Config = None,
    home: Home = DEFAULT_HOME,
) -> None:
    """Stop using a drawn set. Its records stay, and so does any block that it caused."""
    from tapeline.validation import coding

    project, chosen = open_rubric(home, config, rubric)
    coding.retire(project.warehouse, chosen, coding.drawn_set(project.warehouse, chosen, name))
    update(project, "gold_labels")


def open_rubric(home: Path, config: Path | None, name: str) -> tuple[Project, Rubric]:
    from tapeline.instruments.rubric import load_rubrics
    from tapeline.project import open_project

    project = open_project(home, config)
    if project.config is None and not project.overrides:
        raise TapelineError("no settings: give --config FILE, or the --home of an earlier run")
    rubrics = load_rubrics(project.settings.labelling.rubrics)
    if name not in rubrics:
        raise TapelineError(f"no rubric '{name}' under [labelling] rubrics; {did_you_mean(name, rubrics)}")
    return project, rubrics[name]


def update(project: Project, *targets: str) -> None:
    from tapeline.graph.run import materialize

    done = materialize(project, targets=targets)
    for line in [*(f"warning: {line}" for line in done.warnings), *(f"incomplete: {line}" for line in done.gaps)]:
        say(line)
    if done.failures:
        raise TapelineError(done.failures[0])


def show(tables: Iterable[DataTable]) -> None:
    from tapeline.report.cells import cell

    for table in (table for table in tables if not table.rows.is_empty()):
        lines = [[column.title for column in table.columns]]
        lines += [[cell(column, row) for column in table.columns] for row in table.rows.iter_rows(named=True)]
        widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
        print(table.title)
        for line in lines:
            cells = zip(line, widths, table.columns, strict=True)
            print(
                *(text.ljust(width) if column.is_text else text.rjust(width) for text, width, column in cells), sep="  "
            )
        print()


def _score_split(project: Project, rubric: Rubric, test_set: str | None = None) -> None:
    from tapeline.validation import exhibits
    from tapeline.validation.trial import trial
    from tapeline.warehouse.tables.validation import REFERENCE_METRICS

    update(project, "filings", "gold_labels")
    found = trial(project, rubric, test_set)
    project.warehouse.publish()
    metrics, dimensions = REFERENCE_METRICS.frame(found.metrics), {one.name: one for one in rubric.dimensions}
    if project.settings.simulated:
        print("Simulated data\n")
    for verdict in found.verdicts:
        scores = metrics.filter(dimension=verdict["dimension"], reference=verdict["reference"])
        overall, dimension = scores.filter(breakdown="overall"), dimensions[verdict["dimension"]]
        tables = [table(overall, verdict, dimension) for table in (exhibits.class_table, exhibits.confusion_table)]
        show([*tables, exhibits.breakdown_table("merged", scores, verdict)])
        if test_set:
            print(f"{dimension.name} {verdict['outcome']}: {verdict['reason']}.\n")
