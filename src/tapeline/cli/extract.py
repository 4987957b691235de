import sys
from pathlib import Path
from typing import Annotated

import typer

from tapeline.errors import TapelineError
from tapeline.progress import say, track

app = typer.Typer()


@app.command()
def extract(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Filings, gzipped or not, or folders of them.")],
    form: Annotated[str | None, typer.Option(help="Read them as this form, such as 10-K, whatever they say.")] = None,
    item: Annotated[list[str] | None, typer.Option(help="Only these items: --item 1A,1C. Can be repeated.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes to use; one per core by default.")] = None,
) -> None:
    """Print the sections and paragraphs of filings as JSON Lines, one line per section."""
    from functools import partial

    from tapeline.compute import parallel_map
    from tapeline.filings.forms import form_family
    from tapeline.filings.records import json_lines

    if form and not form_family(form):
        raise TapelineError(f"--form {form}: choose 10-K, 10-Q or 8-K, or an amendment or variant of one")
    names = [name for file in files for name in _files(file)]
    has_failed = False
    results = parallel_map(partial(json_lines, form, _items(item or [])), names, workers)
    for name, (lines, error) in zip(names, track(results, "Extracting", len(names)), strict=True):
        sys.stdout.buffer.write(lines)
        if error:
            say(f"error: {name}: {error}")
            has_failed = True
    sys.stdout.flush()
    raise typer.Exit(int(has_failed))


def _files(name: str) -> list[str]:
    if not Path(name).is_dir():
        return [name]
    from tapeline.fingerprint import files_under

    if found := [str(file) for file in files_under(Path(name))]:
        return found
    raise TapelineError(f"{name}: the folder has no files")


def _items(options: list[str]) -> frozenset[str]:
    from tapeline.errors import did_you_mean
    from tapeline.filings.forms import ITEMS

    known = {code for items in ITEMS.values() for code in items} | {"7-ANNEX", "BODY"}
    codes = frozenset(code.strip().upper() for option in options for code in option.split(",") if code.strip())
    for code in sorted(codes - known):
        if not code.startswith("EX-99"):
            raise TapelineError(f"--item {code}: no form has that item; {did_you_mean(code, known)}")
    return codes
