import sys
from enum import StrEnum
from typing import Annotated

import typer

from tapeline.cli.options import SHOWN_HOME, Home
from tapeline.errors import TapelineError

app = typer.Typer()


class Format(StrEnum):
    table = "table"
    csv = "csv"
    jsonl = "jsonl"


@app.command()
def sql(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="One SELECT, such as 'SHOW TABLES'.")],
    home: Home = SHOWN_HOME,
    output: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="table (the first 100 rows), csv or jsonl.")
    ] = Format.table,
) -> None:
    """Query the warehouse, read-only."""
    import duckdb

    from tapeline import connect

    with connect(home) as connection:
        try:
            kinds = [statement.type for statement in connection.extract_statements(query)]
            if not kinds or kinds[-1] not in (duckdb.StatementType.SELECT, duckdb.StatementType.EXPLAIN):
                raise TapelineError("the warehouse is read-only: give a SELECT")
            if {duckdb.StatementType.COPY, duckdb.StatementType.EXPORT, duckdb.StatementType.ATTACH} & set(kinds):
                raise TapelineError("the warehouse is read-only: to save rows, use --format csv > FILE")
            result = connection.sql(query)
            if output is Format.table:
                result.show(max_rows=100)
                return
            rows = result.pl()
        except duckdb.Error as error:
            raise TapelineError(" ".join(str(error).partition("\n\nLINE ")[0].split())) from error
    from tapeline.tabular.write import csv_text

    sys.stdout.write(csv_text(rows) if output is Format.csv else rows.write_ndjson())
