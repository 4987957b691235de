import sys
import textwrap
from typing import Annotated

import typer

from tapeline.cli.options import SHOWN_HOME, Home
from tapeline.cli.sql import Format

app = typer.Typer()


@app.command()
def search(
    query: Annotated[str, typer.Argument(metavar="QUERY", help='Words, and "phrases in double quotes".')],
    as_of: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="Use only what was public by the end of this day, or by 2024-01-31T09:30."),
    ] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="How many passages.")] = 10,
    cik: Annotated[int | None, typer.Option(min=1, max=10**10, help="Only this issuer's.")] = None,
    form: Annotated[str | None, typer.Option(help="Only from this form, such as 10-K.")] = None,
    item: Annotated[str | None, typer.Option(help="Only from this item, such as 1A.")] = None,
    home: Home = SHOWN_HOME,
    output: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.table,
) -> None:
    """Rank the filings' paragraphs against a query, as of a date."""
    from tapeline.progress import say
    from tapeline.project import is_simulated
    from tapeline.tabular.write import csv_text
    from tapeline.words import search as passages

    rows = passages.search(query, as_of, home=home, limit=limit, cik=cik, form=form, item=item)
    simulated = is_simulated(home)
    if rows.is_empty():
        say(f"No passage that was public by {as_of} matches." if as_of else "No passage matches.")
    if output is not Format.table:
        rows = rows.with_columns(simulated=True) if simulated else rows
        sys.stdout.write(csv_text(rows) if output is Format.csv else rows.write_ndjson())
        return
    for rank, row in enumerate(rows.iter_rows(named=True), 1):
        source = (row["company"], row["form"], row["filing_date"], f"item {row['item']}", row["accession"])
        title = f"{rank}. [{row['score']:.2f}] {', '.join(map(str, filter(None, source)))}" + " (simulated)" * simulated
        body = textwrap.fill(row["text"], 100, initial_indent="   ", subsequent_indent="   ")
        print("".join(mark for mark in f"{title}\n{body}\n" if mark == "\n" or mark.isprintable()))
