"""Sheets for coders, adjudicators and reviewers: written as Excel, CSV or Label Studio tasks, and read back.

A sheet has the columns item_code, coder and passage, any columns of context, and one to fill in per dimension.
"""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import polars as pl

from tapeline.atomic import replacing
from tapeline.errors import TapelineError
from tapeline.instruments.rubric import Rubric
from tapeline.tabular.read import Field, read_table, require_values
from tapeline.tabular.write import write_csv
from tapeline.validation import label_studio
from tapeline.validation.answers import spelled_as, without_repeats

Task = Literal["code", "judge", "review"]

SUFFIXES = {"xlsx": ".xlsx", "csv": ".csv", "label-studio": ".json"}
PASSAGE_WIDTH, LINE_POINTS, TALLEST_ROW = 110, 15, 409  # the last is Excel's limit


def item_code(task: Task, *names: str) -> str:
    """Stands for a unit on a sheet. It hides the issuer, and no spreadsheet takes it for a number or a date."""
    return f"{task}-{hashlib.sha256(json.dumps(names).encode()).hexdigest()[:12]}"


def write_sheets(sheets: dict[str, pl.DataFrame], rubric: Rubric, folder: Path, form: str) -> list[Path]:
    """Write each sheet under its name, and return the files. A file may hold work, so none is replaced."""
    paths = {name: folder / f"{name}{SUFFIXES[form]}" for name in sheets}
    for path in paths.values():
        if path.exists():
            raise TapelineError(f"{path} exists and may hold someone's labels; move it, or give another --out")
    written = []
    for name, rows in sheets.items():
        if taken := {dimension.name for dimension in rubric.dimensions} & {*rows.columns, "comment", "row"}:
            raise TapelineError(
                f"rubric {rubric.name}: a sheet has its own column '{taken.pop()}'; rename the dimension"
            )
        path = paths[name]
        blank = rows.with_columns(pl.lit(None, pl.String).alias(c) for c in [*_dimensions(rubric), "comment"])
        if form == "xlsx":
            _write_workbook(blank, rubric, path)
            written.append(path)
        elif form == "csv":
            write_csv(blank, path, for_excel=True)
            codebook = folder / f"{rubric.name}-codebook.txt"
            codebook.write_text("\n".join(" ".join(line) for line in _codebook(rubric)) + "\n", encoding="utf-8")
            written += [path, codebook]
        else:
            written += label_studio.write_tasks(rows, rubric, path)
    return list(dict.fromkeys(written))


def read_answers(path: Path, rubric: Rubric, coder: str | None = None) -> pl.DataFrame:
    """item_code, coder, dimension, label and row, for each cell that is filled in. `coder` overrides the sheet's."""
    names = _dimensions(rubric)
    if path.suffix.lower() == ".json":
        table = label_studio.read_annotations(path, names)
    else:
        answers = [Field(name, "text", required=len(names) == 1) for name in names]
        table = read_table(path, [Field("item_code", "text"), Field("coder", "text", required=False), *answers])
    table = table.filter(pl.any_horizontal(pl.col(names).is_not_null()))
    if table.is_empty():
        raise TapelineError(f"{path}: no label is filled in under {' or '.join(names)}; was the sheet saved?")
    require_values(path, table, ["item_code"])
    if coder:
        table = table.with_columns(coder=pl.lit(coder))
    if table["coder"].has_nulls():
        raise TapelineError(f"{path}: not every row names its coder; give --coder NAME")
    table = table.with_columns(
        *(spelled_as(path, table, dimension.name, dimension.values) for dimension in rubric.dimensions),
        pl.col("item_code", "coder").str.to_lowercase(),
    )
    cells = table.unpivot(names, index=["item_code", "coder", "row"], variable_name="dimension", value_name="label")
    return without_repeats(path, cells.drop_nulls("label"), ["item_code", "coder", "dimension"], ["label"])


def _dimensions(rubric: Rubric) -> list[str]:
    return [dimension.name for dimension in rubric.dimensions]


def _codebook(rubric: Rubric) -> Iterator[tuple[str, str]]:
    """All that the annotators are told, so that coders apply the same rubric."""
    yield "Rubric:", rubric.title
    yield "Instructions:", rubric.instructions
    for dimension in rubric.dimensions:
        yield "", ""
        yield f"Column {dimension.name}:", dimension.question
        for label in dimension.labels:
            yield f"{label.name}:", label.definition
            yield from (("    Example:", example) for example in label.examples)
        yield from (("Rule:", rule) for rule in dimension.rules)


def _write_workbook(rows: pl.DataFrame, rubric: Rubric, path: Path) -> None:
    import xlsxwriter
    from xlsxwriter.utility import xl_range_abs

    as_text = {"strings_to_formulas": False, "strings_to_urls": False}
    with replacing(path) as scratch, xlsxwriter.Workbook(scratch, as_text) as book:
        sheet, codebook, choices = (book.add_worksheet(name) for name in ("Labels", "Codebook", "Choices"))
        bold = book.add_format({"bold": True, "valign": "top"})
        wrapped = book.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
        for column, name in enumerate(rows.columns):
            sheet.set_column(column, column, {"passage": PASSAGE_WIDTH, "coder": 10}.get(name, 24), wrapped)
            sheet.write_string(0, column, name, bold)
            for row, cell in enumerate(rows[name].cast(pl.String), 1):
                if cell:
                    sheet.write_string(row, column, cell, wrapped)  # `write` would run text of the form {=...}
        for row, passage in enumerate(rows["passage"], 1):
            lines = sum(1 + len(line) // PASSAGE_WIDTH for line in passage.split("\n"))
            sheet.set_row(row, min(LINE_POINTS * (lines + 1), TALLEST_ROW))
        sheet.freeze_panes(1, 0)
        # A list written into the drop-down itself may have only 255 characters, and no commas.
        for place, dimension in enumerate(rubric.dimensions):
            for row, value in enumerate(dimension.values):
                choices.write_string(row, place, value)
            column = rows.columns.index(dimension.name)
            source = f"=Choices!{xl_range_abs(0, place, len(dimension.values) - 1, place)}"
            sheet.data_validation(1, column, len(rows), column, {"validate": "list", "source": source})
        choices.hide()
        codebook.set_column(0, 0, 30)
        codebook.set_column(1, 1, PASSAGE_WIDTH)
        for row, (heading, text) in enumerate(_codebook(rubric)):
            codebook.write_string(row, 0, heading, bold)
            codebook.write_string(row, 1, text, wrapped)
