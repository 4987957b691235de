"""Label Studio's task files, and its JSON and JSON-MIN exports."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import polars as pl

from tapeline.errors import TapelineError
from tapeline.instruments.rubric import Rubric
from tapeline.tabular.text import read_json


def write_tasks(rows: pl.DataFrame, rubric: Rubric, path: Path) -> list[Path]:
    """The tasks to import, and beside them the labelling interface to paste into the project's settings."""
    view = ElementTree.Element("View")
    for name in rows.drop("item_code", "coder", "passage").columns:
        ElementTree.SubElement(view, "Text", name=name, value=f"${name}")
    ElementTree.SubElement(view, "Text", name="passage", value="$passage")
    ElementTree.SubElement(view, "Header", value=rubric.instructions or rubric.title, size="6")
    for dimension in rubric.dimensions:
        ElementTree.SubElement(view, "Header", value=dimension.question)
        for rule in dimension.rules:
            ElementTree.SubElement(view, "Header", value=rule, size="6")
        choices = ElementTree.SubElement(view, "Choices", name=dimension.name, toName="passage", choice="single-radio")
        for label in dimension.labels:
            ElementTree.SubElement(choices, "Choice", value=label.name, hint=label.definition)
    ElementTree.indent(view)
    tasks = [{"data": row} for row in rows.cast(pl.String).fill_null("").iter_rows(named=True)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(tasks, ensure_ascii=False, indent=1), encoding="utf-8")
    interface = path.with_suffix(".xml")
    interface.write_text(ElementTree.tostring(view, encoding="unicode"), encoding="utf-8")
    return [path, interface]


def read_annotations(path: Path, dimensions: Sequence[str]) -> pl.DataFrame:
    """item_code, coder, a column per dimension and row, which counts the tasks. Skipped tasks have no row."""
    tasks = read_json(path)
    try:
        rows = [answer | {"row": row} for row, task in enumerate(tasks, 1) for answer in _answers(task)]
        accounts = {json.dumps(row.get("annotator")) for row in rows}
        texts = [{name: _text(row.get(name)) for name in ("item_code", "coder", *dimensions)} for row in rows]
    except (AttributeError, KeyError, TypeError) as error:
        raise TapelineError(f"{path}: not a Label Studio export; export the project as JSON") from error
    if len(accounts) > 1:
        raise TapelineError(f"{path}: {len(accounts)} accounts labelled these tasks; export each coder's own project")
    table = pl.DataFrame(texts, schema=dict.fromkeys(["item_code", "coder", *dimensions], pl.String))
    return table.with_columns(row=pl.Series([row["row"] for row in rows], dtype=pl.Int64))


def _answers(task: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if "data" not in task:  # JSON-MIN, which is already flat
        yield {"item_code": task["item_code"]} | task
        return
    for annotation in task.get("annotations", []):
        if not annotation.get("was_cancelled"):
            chosen = {part["from_name"]: part["value"].get("choices") for part in annotation["result"]}
            yield task["data"] | chosen | {"annotator": annotation.get("completed_by")}


def _text(value: Any) -> str | None:
    """Several choices are joined, so that they are refused as an unknown label."""
    parts = value if isinstance(value, list) else [] if value is None else [value]
    return " and ".join(str(part).strip() for part in parts) or None
