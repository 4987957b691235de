"""Labelling a user's own table of texts."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from tapeline.instruments.local_labels import credited, predictions
from tapeline.instruments.rubric import Rubric, no_annotator
from tapeline.students.local import local_model
from tapeline.tabular.read import Field, read_table
from tapeline.tabular.write import escape_formulas
from tapeline.training.trained import TrainedStudent

FIELDS = (Field("id", "text"), Field("text", "text"))


def read_texts(path: Path) -> pl.DataFrame:
    """id and text. Ids are text, so 007 stays 007, and they may repeat."""
    return read_table(path, FIELDS).select("id", pl.col("text").fill_null(""))


def label_locally(rubric: Rubric, texts: Sequence[str], student: TrainedStudent | None = None) -> pl.DataFrame:
    """row, dimension, label and confidence, for the texts that are not blank. Nothing is stored."""
    model = student or local_model(rubric)
    if model is None:
        raise no_annotator(rubric)
    credited(model, rubric)
    rows = pl.DataFrame({"text": texts}, schema={"text": pl.String}).with_row_index("row")
    distinct = rows.filter(pl.col("text").str.contains(r"\S")).group_by("text").agg("row")
    given = predictions(model, distinct["text"].to_list())
    return given.with_columns(row=distinct["row"].gather(given["row"])).explode("row")


def one_row_each(rubric: Rubric, table: pl.DataFrame, labels: pl.DataFrame, *, confidence: bool) -> pl.DataFrame:
    """`table` with a column for each dimension. `labels` names a row of it by its place."""
    wide = table.with_row_index("_row")
    for name in (dimension.name for dimension in rubric.dimensions):
        columns = {name: "label"} | ({f"{name}_confidence": "confidence"} if confidence else {})
        answers = labels.filter(dimension=name).select(_row=pl.col("row").cast(wide["_row"].dtype), **columns)
        wide = wide.join(answers, on="_row", how="left", maintain_order="left")
    return wide.drop("_row")


def as_csv(table: pl.DataFrame) -> str:
    """Ids such as -x7 and @a are keys to join on and stay as given. Only what a spreadsheet would run is escaped."""
    cell = pl.col(pl.String)
    return table.with_columns(
        pl.when(cell.str.contains(r"^\s*[=＝]|[(|!]")).then(escape_formulas(cell)).otherwise(cell).name.keep()
    ).write_csv()
