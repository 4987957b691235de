"""Trained students as annotators: in place of the local model, or in front of the LLMs."""

import math
from dataclasses import replace
from pathlib import Path

import polars as pl

from tapeline.errors import TapelineError
from tapeline.instruments.corpus import Corpus
from tapeline.instruments.local_labels import local_votes
from tapeline.instruments.rubric import Rubric
from tapeline.llm.ledger import open_ledger
from tapeline.settings.labelling import Labelling
from tapeline.students.local import LocalModel, local_model
from tapeline.training import cascade
from tapeline.training.trained import TrainedStudent
from tapeline.warehouse.store import Warehouse


def students_in_use(labelling: Labelling) -> dict[str, TrainedStudent]:
    """By the names of their rubrics."""
    found: dict[str, TrainedStudent] = {}
    for student in map(TrainedStudent.load, labelling.students):
        if not student.record.is_released:
            raise TapelineError(f"{student.folder}: training may replace it; name a copy from `tapeline release model`")
        if found.setdefault(student.record.rubric.name, student) is not student:
            raise TapelineError(f"[labelling] students names two students of {student.record.rubric.name}")
    return found


def model_in_use(labelling: Labelling, rubric: Rubric) -> LocalModel | TrainedStudent | None:
    student = students_in_use(labelling).get(rubric.name)
    return student.for_rubric(rubric) if student else local_model(rubric)


def cascade_student(labelling: Labelling, rubric: Rubric) -> TrainedStudent | None:
    """The student that stands in front of the rubric's LLMs, if one does."""
    student = students_in_use(labelling).get(rubric.name)
    if student is None or labelling.cascade is None or not labelling.uses_llms(rubric.name):
        return None
    if any(teacher.startswith("linear-") for teacher in student.record.teachers):
        raise TapelineError(f"{student.folder}: it learnt from the local model, so its agreement with LLMs is unknown")
    if math.isinf(cascade.threshold(student.for_rubric(rubric), labelling.cascade)):
        raise TapelineError(
            f"{student.folder}: no threshold gives {labelling.cascade:.1%} agreement on its calibration texts, so the "
            "LLMs would label everything; lower [labelling] cascade, or unset it"
        )
    return student


def left_for_llms(home: Path, labelling: Labelling, rubric: Rubric, corpus: Corpus) -> Corpus:
    """The corpus without the texts that a cascade's student keeps. An answer that is paid for is always used."""
    student = cascade_student(labelling, rubric)
    if student is None or labelling.cascade is None:
        return corpus
    votes = local_votes(Warehouse(home), rubric, student, corpus).join(corpus.units, on="unit_id")
    with open_ledger(home) as ledger:
        history = ledger.history(rubric.version, "", forgive=False)
    is_annotator = pl.col("annotator").is_in([llm.name for llm in labelling.annotators])
    paid_for = history.filter(is_annotator, pl.col("is_answered") | pl.col("is_in_flight"))
    kept = (
        cascade.sure_texts(student, votes, labelling.cascade)
        .filter(~cascade.is_audited(labelling.audit_share))
        .join(paid_for, on="text_hash", how="anti")
    )
    return replace(corpus, units=corpus.units.join(kept, on="text_hash", how="anti", maintain_order="left"))
