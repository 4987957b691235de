import sys
from pathlib import Path
from typing import Annotated

import typer

from tapeline.cli.options import Config, Home
from tapeline.errors import TapelineError
from tapeline.home import DEFAULT_HOME

app = typer.Typer()


@app.command()
def tone(
    file: Annotated[Path, typer.Argument(help="A table with the columns id and text.")],
    dictionary: Annotated[
        list[str] | None,
        typer.Option("--dictionary", "-d", metavar="[NAME=]FILE", help="A word list. Default: those of the settings."),
    ] = None,
    matching: Annotated[
        str | None, typer.Option(metavar="words|stems", help="Whole words, or stems as in R's SentimentAnalysis.")
    ] = None,
    words: Annotated[bool, typer.Option("--words", help="List every word that counted, not the scores.")] = False,
    non_gaap: Annotated[
        bool, typer.Option("--non-gaap", help="Give the tone with and without the sentences on non-GAAP measures.")
    ] = False,
    config: Config = None,
    home: Home = DEFAULT_HOME,
) -> None:
    """Score your own texts with word lists. Prints CSV: a row per text and word list."""
    from tapeline.instruments.classify import read_texts
    from tapeline.progress import say
    from tapeline.project import open_project
    from tapeline.settings.tone import Tone
    from tapeline.tabular.write import csv_text
    from tapeline.tone.non_gaap import changes_of_texts
    from tapeline.tone.scoring import Lexicon

    if words and non_gaap:
        raise TapelineError("give --words or --non-gaap, not both")
    sources: dict[str, list[Path]] = {}
    rules = Tone()
    for given in dictionary or ():
        name, _, path = given.partition("=") if "=" in given and not Path(given).exists() else ("", "", given)
        sources.setdefault(name or Path(path).stem, []).append(Path(path).expanduser())
    if not sources:
        settings = open_project(home, config).settings
        sources = {name: list(paths) for name, paths in settings.dictionaries.items()}
        rules = settings.tone
    if not sources:
        raise TapelineError("no word list: give --dictionary FILE, or name one under [dictionaries] in the settings")
    matching = matching or (rules.non_gaap_matching if non_gaap else rules.matching)
    lexicon, texts = Lexicon.read(sources, matching), read_texts(file)
    for name, category, _, unmatchable in lexicon.summary().iter_rows():
        if unmatchable:
            say(
                f"{name}, {category}: no text can match {len(unmatchable):,} of its entries, such as {unmatchable[0]!r}"
            )
    if non_gaap:
        rows = changes_of_texts(texts["text"], lexicon, rules.more_measures)
    else:
        scored = lexicon.score(texts["text"])
        rows = scored.matches if words else scored.scores
    sys.stdout.write(csv_text(rows.with_columns(text=texts["id"].gather(rows["text"])).rename({"text": "id"})))
