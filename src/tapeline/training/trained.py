"""A trained student: its folder, and labelling with it. It can stand wherever the local model does."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel, ValidationError

from tapeline.errors import TapelineError
from tapeline.instruments.rubric import Rubric
from tapeline.settings.students import Student
from tapeline.students.linear import Prediction
from tapeline.students.loading import load_linear
from tapeline.training import inference
from tapeline.training.heads import Logits, columns, probabilities

STUDENTS = "students"
"""The folder of a home in which each row of the ablation table has a folder."""
RECORD_FILE, LINEAR_FILE, TEXTS_FILE, MEMBERS = "student.json", "linear.npz", "texts.parquet", "members"
PRETRAINING_FILE = "pretraining.json"
NAME_PREFIX = "student-"


class Pretraining(BaseModel):
    folder: str
    """Where the adapted encoder lies, beside the student's folder."""
    made_from: str
    paragraphs: int
    words: int
    loss_before: float | None
    loss_after: float | None


class Record(BaseModel):
    """What a student is, and what it was made from."""

    student: Student
    rubric: Rubric
    made_from: str
    """A hash of the row's settings and its texts. Training is skipped while it stays the same."""
    lesson: str
    """A hash of the texts, their labels and their splits. Students that share it were scored on the same texts."""
    teachers: dict[str, int]
    simulated: bool
    max_tokens: int | None = None
    is_int8: bool = False
    pretraining: Pretraining | None = None
    temperatures: dict[str, float] = {}
    version: str = ""
    """A hash of the finished files."""
    is_released: bool = False
    """It is a copy that no later training replaces."""


@dataclass(frozen=True)
class TrainedStudent:
    folder: Path
    record: Record
    may_run_code: bool = False

    @classmethod
    def load(cls, folder: Path, *, may_run_code: bool = False) -> Self:
        path = folder / RECORD_FILE
        if not path.is_file():
            raise TapelineError(f"{folder}: not a student's folder, as it has no {RECORD_FILE}")
        try:
            return cls(folder, Record.model_validate_json(path.read_bytes()), may_run_code)
        except ValidationError as error:
            raise TapelineError(f"{path}: not a student's record: {error.errors()[0]['msg']}") from error

    def save_record(self, *, portable: bool = False) -> None:
        """`portable` names the encoder without its folder, as a path on this machine is nobody else's business."""
        if portable and (folder := self.record.student.folder):
            self.record.student = self.record.student.model_copy(update={"folder": None, "encoder": folder.name})
        (self.folder / RECORD_FILE).write_text(self.record.model_dump_json(indent=2), encoding="utf-8")

    @property
    def name(self) -> str:
        return f"{NAME_PREFIX}{self.record.student.name}-{self.record.version}"

    @cached_property
    def texts(self) -> pl.DataFrame:
        """A row for each labelled text and dimension: unit_id, text_hash, issuer, split, dimension and reference.

        Held-out texts also have the student's label and confidence.
        """
        return pl.read_parquet(self.folder / TEXTS_FILE)

    @property
    def fitted_on(self) -> pl.DataFrame:
        """The rows of `texts` that shaped its weights, temperatures or thresholds."""
        return self.texts.filter(pl.col("split").is_in(["train", "calibration"]))

    def for_rubric(self, rubric: Rubric) -> Self:
        learnt = self.record.rubric
        if learnt.name != rubric.name:
            raise TapelineError(f"{self.folder}: this student learnt the rubric '{learnt.name}', not '{rubric.name}'")
        if learnt.version != rubric.version:
            raise TapelineError(f"{self.folder}: the rubric '{rubric.name}' has changed since this student learnt it")
        return self

    def fold(self, cik: int | None) -> int | None:
        return None  # it is one model for every issuer

    def logits(self, texts: Sequence[str]) -> Logits:
        """Divided by the temperatures, once those are fitted."""
        heads = columns(self.record.rubric)
        scale = np.concatenate([[self.record.temperatures.get(n, 1)] * (h.stop - h.start) for n, h in heads.items()])
        return self._scorer(texts) / scale if len(texts) else np.empty((0, len(scale)))

    def predict(self, texts: Sequence[str], ciks: Sequence[int | None] | None = None) -> dict[str, Prediction]:
        return as_predictions(self.record.rubric, self.logits(texts))

    @cached_property
    def _scorer(self) -> inference.Scorer:
        student = self.record.student
        if student.kind == "linear":
            model = load_linear(self.folder / LINEAR_FILE)
            return lambda texts: np.log(np.hstack([p.probabilities for p in model.predict(texts).values()]) + 1e-12)
        if student.kind == "ensemble":
            members = [self.load(self.folder / MEMBERS / m, may_run_code=self.may_run_code) for m in student.members]
            return lambda texts: np.mean([member.logits(texts) for member in members], axis=0)
        if self.record.is_int8:
            return inference.int8_scorer(self.folder, self.record.max_tokens or student.max_tokens)
        return inference.torch_scorer(self.folder, needs_code=student.remote_code, may_run_code=self.may_run_code)


def as_predictions(rubric: Rubric, logits: Logits) -> dict[str, Prediction]:
    found = probabilities(rubric, logits)
    return {
        d.name: Prediction([d.values[best] for best in found[d.name].argmax(axis=1)], found[d.name])
        for d in rubric.dimensions
    }


def student_folder(home: Path, rubric: str, name: str) -> Path:
    return home / STUDENTS / rubric / name


def find_student(home: Path, rubric: Rubric, name_or_folder: str) -> TrainedStudent:
    """A student that was trained in this home by its name, or any student by its folder."""
    trained_here, given = student_folder(home, rubric.name, name_or_folder), Path(name_or_folder).expanduser()
    if not (trained_here / RECORD_FILE).exists() and not given.exists():
        raise TapelineError(f"no student '{name_or_folder}' of {rubric.name} in {home}; `tapeline train` makes one")
    return TrainedStudent.load(trained_here if (trained_here / RECORD_FILE).exists() else given).for_rubric(rubric)
