"""Training the rows of the ablation table, each into a folder of the home, and only when it is out of date."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from tapeline.errors import TapelineError
from tapeline.extras import require_extra
from tapeline.fingerprint import code_version, files_under, fingerprint
from tapeline.instruments.units import text_hash
from tapeline.progress import say
from tapeline.settings.root import Settings
from tapeline.settings.students import Student
from tapeline.students.fitting import fit_student
from tapeline.students.recipe import Recipe, built_in_recipe
from tapeline.training.calibration import fit_temperatures
from tapeline.training.lesson import Lesson, TooFewLabels, digest, pretraining_texts, read_lesson
from tapeline.training.trained import (
    LINEAR_FILE,
    MEMBERS,
    PRETRAINING_FILE,
    RECORD_FILE,
    TEXTS_FILE,
    Pretraining,
    Record,
    TrainedStudent,
    student_folder,
)
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.students import STUDENT_TRAININGS

if TYPE_CHECKING:
    from tapeline.training.fine_tuning import Classifier

MASKED_LOSS_TEXTS, INT8_CHECK_TEXTS = 500, 200


@dataclass(frozen=True)
class School:
    warehouse: Warehouse
    settings: Settings

    @cached_property
    def lesson(self) -> Lesson:
        return read_lesson(self.warehouse, self.settings)

    def train(self, student: Student) -> TrainedStudent:
        """The student, trained unless its folder is current. A failure leaves the earlier student in place."""
        if student.kind in ("encoder", "few_shot"):
            require_extra(
                "neural", f"the student '{student.name}'", "torch", "transformers", "onnxscript", "onnxruntime"
            )
        self._refuse_thin_lesson()
        members = [self.train(self.settings.students.rows[name]) for name in student.members]
        folder = self._folder(student.name)
        with self.warehouse.lock(f"training-{self.lesson.rubric.name}-{student.name}"):
            pretraining = self._pretrain(student) if student.pretrain_words else None
            # An upgrade of Tapeline must not undo days of training. A linear student takes seconds.
            code = code_version("students") if student.kind == "linear" else None
            made_from = fingerprint([student, self.lesson.version, pretraining, code, [m.name for m in members]])
            if not (folder / RECORD_FILE).exists() or TrainedStudent.load(folder).record.made_from != made_from:
                say(f"Training {student.name} on {len(self.lesson.split('train')):,} texts")
                record = Record(
                    student=student,
                    rubric=self.lesson.rubric,
                    made_from=made_from,
                    lesson=self.lesson.version,
                    teachers=self.lesson.teachers,
                    simulated=self.settings.simulated,
                    pretraining=pretraining,
                )
                with _rebuilding(folder, made_from) as (draft, checkpoint):
                    self._examine(self._fit(TrainedStudent(draft, record, True), members, checkpoint))
            trained = TrainedStudent.load(folder, may_run_code=True)
            self._register(trained)
        return trained

    def _pretrained_folder(self, student: Student) -> Path:
        """Rows that differ only in their fine-tuning share one."""
        shared = ["encoder", "folder", "max_tokens", "batch_size", "accumulate", "pretrain_words", "mask_rate", "seed"]
        return self._folder(f"pretrained-{digest([student.model_dump_json(include=set(shared))])}")

    def _folder(self, name: str) -> Path:
        return student_folder(self.warehouse.home, self.settings.students.rubric, name)

    def _refuse_thin_lesson(self) -> None:
        lesson, train = self.lesson, self.lesson.split("train")
        for name in lesson.dimensions:
            if train[name].drop_nulls().n_unique() < 2:
                raise TooFewLabels(
                    f"too little to learn {name} from: {len(train):,} of the {len(lesson.texts):,} labelled texts are "
                    "left once held-out issuers and those of gold test items are set aside, and no two labels differ"
                )

    def _fit(self, draft: TrainedStudent, members: list[TrainedStudent], checkpoint: Path) -> TrainedStudent:
        student, rubric, texts = draft.record.student, self.lesson.rubric, self.lesson.training
        if student.kind == "ensemble":
            for member in members:
                shutil.copytree(member.folder, draft.folder / MEMBERS / member.record.student.name)
            return draft
        if student.kind == "linear":
            recipe = built_in_recipe(rubric.name) if self.lesson.is_built_in else Recipe()
            fit_student(rubric, texts, recipe, folds={}).save(draft.folder / LINEAR_FILE)
            return draft
        from tapeline.training.few_shot import fit_few_shot
        from tapeline.training.fine_tuning import fine_tune

        if student.pretrain_words:
            student = student.model_copy(update={"folder": self._pretrained_folder(student)})
        model = (fit_few_shot if student.kind == "few_shot" else fine_tune)(rubric, texts, student, checkpoint)
        model.save(draft.folder)
        found = {"max_tokens": model.tokenizer.model_max_length, "is_int8": student.int8 and self._int8(model, draft)}
        return replace(draft, record=draft.record.model_copy(update=found))

    def _int8(self, model: Classifier, draft: TrainedStudent) -> bool:
        from tapeline.training.quantizing import try_int8

        texts = self.lesson.texts.filter(pl.col("split").is_in(["train", "calibration"])).sort("split", "unit_id")
        fault = try_int8(self.lesson.rubric, model, draft.folder, texts["text"].head(INT8_CHECK_TEXTS).to_list())
        if fault:
            say(f"warning: {draft.record.student.name} will label with PyTorch and not in int8: {fault}")
        return not fault

    def _pretrain(self, student: Student) -> Pretraining:
        from tapeline.training.pretraining import pretrain

        texts = pretraining_texts(self.warehouse, self.settings, self.lesson, student.pretrain_words)
        if not texts:
            raise TapelineError(
                f"'{student.name}' cannot be pre-trained: no training issuer's paragraph is within reach"
            )
        folder = self._pretrained_folder(student)
        made_from, saved = fingerprint([digest(texts), student.folder]), folder / PRETRAINING_FILE
        with self.warehouse.lock(folder.name):
            if not saved.exists() or Pretraining.model_validate_json(saved.read_bytes()).made_from != made_from:
                held_out = self.lesson.split("calibration")["text"].head(MASKED_LOSS_TEXTS).to_list()
                with _rebuilding(folder, made_from) as (draft, checkpoint):
                    loss = pretrain(texts, held_out, student, checkpoint, draft)
                    done = Pretraining(
                        folder=folder.name,
                        made_from=made_from,
                        paragraphs=len(texts),
                        words=sum(len(text.split()) for text in texts),
                        loss_before=loss.before,
                        loss_after=loss.after,
                    )
                    (draft / PRETRAINING_FILE).write_text(done.model_dump_json(), encoding="utf-8")
            return Pretraining.model_validate_json(saved.read_bytes())

    def _examine(self, draft: TrainedStudent) -> None:
        """Calibrate the student as it will be used, label the held-out texts, and write its record."""
        lesson, record = self.lesson, draft.record
        calibration = lesson.split("calibration")
        # The record is changed in place, so that the network is loaded once.
        record.temperatures = fit_temperatures(lesson.rubric, draft.logits(calibration["text"].to_list()), calibration)
        hashes = pl.Series([text_hash(text) for text in lesson.texts["text"]], dtype=pl.String)
        texts = lesson.texts.with_columns(text_hash=hashes).with_row_index("row")
        held_out = texts.filter(pl.col("split").is_in(["calibration", "test"]))
        parts = []
        for name, found in draft.predict(held_out["text"].to_list()).items():
            given = held_out.select(
                "row", label=pl.Series(found.labels, dtype=pl.String), confidence=found.probabilities.max(axis=1)
            )
            known = texts.select(
                "row", "unit_id", "text_hash", "issuer", "split", dimension=pl.lit(name), reference=name
            )
            parts.append(known.join(given, on="row", how="left", maintain_order="left"))
        pl.concat(parts).write_parquet(draft.folder / TEXTS_FILE)
        record.version = digest([record.made_from, *map(_sha256, files_under(draft.folder))])[:12]
        draft.save_record()

    def _register(self, trained: TrainedStudent) -> None:
        key = {"rubric": trained.record.rubric.name, "student": trained.record.student.name}
        with self.warehouse.transaction() as transaction:
            [(latest,)] = transaction.execute(
                "SELECT arg_max(annotator, trained_at) FROM student_trainings "
                "WHERE rubric = $rubric AND student = $student",
                **key,
            )
            if latest != trained.name:
                row = key | {"annotator": trained.name, "trained_at": datetime.now(UTC)}
                transaction.append(STUDENT_TRAININGS, STUDENT_TRAININGS.frame([row]))


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _rebuilding(folder: Path, made_from: str) -> Iterator[tuple[Path, Path]]:
    """An empty folder that takes the place of `folder` on success, and a checkpoint's path, which outlives failure."""
    work = folder.with_name(f".{folder.name}.work")
    draft, checkpoint = work / "draft", work / f"{made_from}.pt"
    for left in work.glob("*"):
        if left.is_dir():
            shutil.rmtree(left)
        elif left != checkpoint:
            left.unlink()
    draft.mkdir(parents=True)
    yield draft, checkpoint
    if folder.exists():
        folder.rename(work / "earlier")
    draft.rename(folder)
    shutil.rmtree(work)
