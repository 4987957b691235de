"""A study that a student labels. Its weights stay behind, and its stored answers stand in."""

import polars as pl
import pytest
from packet.packets import change_table, cover_tracks, files_with
from training.lessons import RUBRIC, SETTINGS, filings, labelled

from projects import make_project, update
from tapeline.packet.export import export
from tapeline.packet.verify import verify
from tapeline.training.release import release_model
from tapeline.training.school import School

pytestmark = pytest.mark.slow


def test_labels_are_rebuilt_from_a_students_answers_without_its_weights(tmp_path):
    files = {"risk.toml": RUBRIC, "labels.csv": labelled(400).write_csv()}
    teacher = make_project(tmp_path / "a", SETTINGS + '[students]\nrubric = "risk"\nlabels = "labels.csv"\n', files)
    student = School(teacher.warehouse, teacher.settings).train(teacher.settings.students.rows["linear"])
    release_model(student, tmp_path / "student")
    settings = f'[inputs]\nfilings = "filings"\n{SETTINGS}students = "{tmp_path / "student"}"\n'
    project = make_project(tmp_path / "b", settings, {"risk.toml": RUBRIC, **filings(labelled(12, seed=2))})
    update(project)
    export(project, packet := tmp_path / "packet")
    assert not list(packet.rglob("*.npz")) and not files_with(packet, str(tmp_path))

    change_table(packet, "annotator_labels", pl.col("dimension").eq("topic").cum_sum() == 1, label="forged")
    cover_tracks(packet)
    done = verify(packet)
    assert done.faults and all(f.startswith("annotator_labels") and "'forged' in the packet" in f for f in done.faults)
    assert "students' rows" in done.given["annotations"] and {"consensus", "labels"} <= {*done.recomputed}
