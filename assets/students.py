"""Students: a row of the ablation table to an asset, and their scores."""

from dataclasses import replace
from typing import Any

from tapeline.graph.node import Node, Step, asset
from tapeline.instruments.rubric import load_rubrics
from tapeline.settings.root import Settings
from tapeline.settings.students import Student
from tapeline.warehouse.tables.students import (
    CASCADE_AUDIT,
    STUDENT_CALIBRATION,
    STUDENT_METRICS,
    STUDENT_THRESHOLDS,
    STUDENTS,
)

LESSON = ("labels", "label_units", "gold_draw_units", "paragraphs", "filing_catalog")
SCORES = (STUDENTS, STUDENT_METRICS, STUDENT_CALIBRATION, STUDENT_THRESHOLDS)

VOTES = """
    SELECT text_hash, dimension, votes.label, votes.confidence, consensus.label AS reference, source
    FROM annotator_labels AS votes JOIN consensus USING (rubric, unit_id, dimension)
    JOIN label_units USING (rubric, unit_id) WHERE annotator = $annotator"""


@asset(*SCORES, reads=["student_trainings"])
def student_scores(step: Step) -> None:
    """Scores the students that `tapeline train` or [students] train has made, on issuers that they never saw."""
    found = []
    for rubric, name in step.warehouse.read("SELECT DISTINCT rubric, student FROM student_trainings").rows():
        from tapeline.training.results import results
        from tapeline.training.trained import TrainedStudent, student_folder

        if (folder := student_folder(step.home, rubric, name)).exists():
            found.append(results(TrainedStudent.load(folder)))
    step.warehouse.replace_all({table: [each[table] for each in found] for table in SCORES})


@asset(
    CASCADE_AUDIT,
    reads=["annotator_labels", "consensus", "label_units"],
    uses=lambda settings: (settings.labelling.students, settings.labelling.cascade, settings.labelling.audit_share),
)
def cascade_audit(step: Step) -> None:
    """Compares a cascade's student with the LLMs on the random sample of texts that they label whatever it says."""
    labelling, rows = step.settings.labelling, []
    if labelling.cascade:
        from tapeline.instruments.students import cascade_student
        from tapeline.training.results import audit

        for rubric in load_rubrics(labelling.rubrics).values():
            if student := cascade_student(labelling, rubric):
                votes = step.warehouse.read(VOTES, annotator=student.name)
                rows.append({"rubric": rubric.name} | audit(student, votes, labelling.cascade, labelling.audit_share))
    step.warehouse.replace(CASCADE_AUDIT, CASCADE_AUDIT.frame(rows))


def nodes(settings: Settings) -> list[Node]:
    """An asset for each row that [students] train needs, with the scores downstream of them."""
    rows = [_row_node(row, settings) for row in settings.students.needed_for(settings.students.train)]
    return [*rows, replace(student_scores, reads=(*student_scores.reads, *(row.name for row in rows)))]


def _row_node(row: Student, settings: Settings) -> Node:
    def body(step: Step) -> None:
        from tapeline.training.lesson import TooFewLabels
        from tapeline.training.school import School

        try:
            trained = School(step.warehouse, step.settings).train(row)
        except TooFewLabels as lack:  # the LLMs' batches may still be open
            step.gaps.append(f"no student was trained: {lack}")
        else:
            step.metadata |= {"annotator": trained.name, "folder": str(trained.folder)}

    def uses(settings: Settings) -> Any:
        students = settings.students
        rubric = load_rubrics(settings.labelling.rubrics).get(students.rubric)
        shares = students.test_share, students.calibration_share
        return rubric, students.labels, settings.gold.files, shares, students.needed_for([row.name])

    return Node(
        name=f"trained_{row.name}",
        description=f"The student {row.name}: {row.method}. It is trained again when its texts or labels change.",
        group=student_scores.group,
        body=body,
        writes=(),
        reads=(*LESSON, *(f"trained_{member}" for member in row.members)),
        peeks=("sections", "student_trainings"),
        uses=uses,
        makes=f"students/{settings.students.rubric}/{row.name}",
        kinds=("python",),
    )
