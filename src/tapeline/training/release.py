"""Folders for the Hugging Face Hub, which `datasets` and `transformers` load. Nothing is uploaded."""

import json
import shutil
from pathlib import Path
from typing import Any

import jinja2

from tapeline.errors import TapelineError
from tapeline.llm.prompt import Prompt
from tapeline.new_folder import new_folder
from tapeline.report.cells import interval
from tapeline.settings.root import Settings
from tapeline.training.lesson import read_lesson
from tapeline.training.results import results
from tapeline.training.splits import NEAR_DUPLICATE
from tapeline.training.trained import MEMBERS, PRETRAINING_FILE, RECORD_FILE, Pretraining, TrainedStudent
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.students import STUDENT_METRICS, STUDENTS

SPLITS = {"train": "train", "calibration": "validation", "test": "test", NEAR_DUPLICATE: "near_duplicates"}
"""By the names that the Hub's users expect."""


def release_dataset(warehouse: Warehouse, settings: Settings, out: Path) -> None:
    """The warehouse's labels, whoever gave them. Gold labels stay out, so that they can still test."""
    if not warehouse.live.exists():
        raise TapelineError(f"{warehouse.home} holds no warehouse; make one with `tapeline run`")
    own = settings.model_copy(update={"students": settings.students.model_copy(update={"labels": None})})
    lesson = read_lesson(warehouse, own, with_students=True)
    rubric = lesson.rubric
    splits = {name: rows for split, name in SPLITS.items() if len(rows := lesson.split(split))}
    status = warehouse.read(
        "SELECT dimension, status, note FROM label_status WHERE rubric = $rubric ORDER BY ALL", rubric=rubric.name
    )
    with new_folder(out) as folder:
        (folder / "data").mkdir()
        for name, rows in splits.items():
            rows.drop("split", "issuer").write_parquet(folder / "data" / f"{name}.parquet")
        (folder / "rubric.md").write_text(f"{Prompt(rubric).instructions}\n", encoding="utf-8")
        counts = {name: dict(lesson.texts[name].value_counts().rows()) for name in lesson.dimensions}
        _card(
            folder,
            "dataset",
            rubric=rubric,
            splits=splits,
            counts=counts,
            teachers=lesson.teachers,
            status=status.to_dicts(),
            years=lesson.texts["fiscal_year"],
            simulated=settings.simulated,
        )


def release_model(trained: TrainedStudent, out: Path) -> None:
    with new_folder(out) as folder:
        shutil.copytree(trained.folder, folder, dirs_exist_ok=True)
        for path in list(folder.rglob(RECORD_FILE)):
            _publish(TrainedStudent.load(path.parent))


def _publish(trained: TrainedStudent) -> None:
    record, tables = trained.record, results(trained)
    scores = tables[STUDENT_METRICS].to_dicts()
    _card(
        trained.folder,
        "model",
        **dict(record),
        name=trained.name,
        sizes=tables[STUDENTS].row(0, named=True),
        scores=[row | {"shown": interval(row["value"], row["ci_low"], row["ci_high"], ".3f")} for row in scores],
        members=MEMBERS,
    )
    record.is_released = True
    trained.save_record(portable=True)


def release_encoder(trained: TrainedStudent, out: Path) -> None:
    record = trained.record
    if record.pretraining is None:
        raise TapelineError(f"the student '{record.student.name}' was not pre-trained")
    source = trained.folder.with_name(record.pretraining.folder)
    saved = source / PRETRAINING_FILE
    if not saved.exists() or Pretraining.model_validate_json(saved.read_bytes()) != record.pretraining:
        raise TapelineError(f"{source}: no longer the encoder of '{record.student.name}'; train that again")
    with new_folder(out) as folder:
        shutil.copytree(source, folder, dirs_exist_ok=True)
        _card(folder, "encoder", **dict(record))


def _card(folder: Path, kind: str, **values: Any) -> None:
    cards = jinja2.Environment(
        loader=jinja2.PackageLoader("tapeline.training", "cards"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    cards.filters |= {"text": _as_markdown_text, "quoted": json.dumps}
    (folder / "README.md").write_text(cards.get_template(f"{kind}.md").render(values), encoding="utf-8")


def _as_markdown_text(text: str) -> str:
    return "".join(f"\\{mark}" if mark in "\\`*[]<>|#" else mark for mark in " ".join(text.split()))
