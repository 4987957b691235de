"""The same tables from a Dask cluster as from this machine, and one line when the cluster fails."""

import os
import shutil
import socket
import time
from pathlib import Path

import pytest
from deployment.servers import end, needs_dask
from training.lessons import SETTINGS, labelled_project

import tapeline
from projects import command, make_project, query, submission, update
from tapeline.cluster.client import DaskCluster
from tapeline.compute import parallel_map
from tapeline.errors import TapelineError
from tapeline.packet.compare import compare_homes
from tapeline.project import open_project
from tapeline.training.release import release_model
from tapeline.training.trained import TrainedStudent, student_folder

pytestmark = [pytest.mark.slow, needs_dask]

ONE_FILING = {"a.txt": submission("0000000001-24-000001")}


def on(cluster, function, items, wait_seconds=120):
    return parallel_map(function, items, cluster=DaskCluster(cluster.address, wait_seconds), anywhere=True)


def test_with_workers_killed_in_every_kind_of_work_the_tables_equal_the_local_ones(cluster, host, demo_home):
    kinds = {"filing_rows", "label", "car_rows", "in_every_draw", "fit_families"}
    cluster.add_workers(2, kill_at=kinds, restarted=True)
    settings = shutil.copytree(demo_home / "simulated", host / "simulated") / "tapeline.toml"
    settings.write_text(settings.read_text() + cluster.settings())
    done = command("run", "--config", settings, "--home", host)
    assert done.returncode == 0, done.stderr
    assert cluster.deaths() == kinds
    assert [str(found) for found in compare_homes(demo_home, host)] == []


def test_an_int8_student_is_sent_to_workers_that_cannot_see_it(cluster, host, encoder):
    cluster.add_workers(2, kill_at=["label"])  # and the one that dies does not come back
    row = f'{{name = "tiny", folder = "{encoder.as_posix()}", epochs = 2, learning_rate = 5e-3}}'
    school = labelled_project(host, f'[students]\nrubric = "risk"\ntrain = ["tiny"]\nablations = [{row}]\n')
    update(school, "student_metrics")
    student = TrainedStudent.load(student_folder(school.home, "risk", "tiny"))
    assert student.record.is_int8
    release_model(student, host / "released")
    settings = f'[inputs]\nfilings = "filings"\n{SETTINGS}students = ["released"]\n'
    for name, compute in {"here": "", "there": cluster.settings()}.items():
        (host / f"{name}.toml").write_text(settings + compute)
        update(open_project(host / name, host / f"{name}.toml"), "labels")
    assert cluster.deaths() == {"label"}
    assert query(host / "there", "SELECT DISTINCT source FROM labels").item() == student.name
    assert compare_homes(host / "here", host / "there", ["labels"]) == []


def test_a_worker_with_other_code_is_refused(cluster, host, tmp_path):
    other = shutil.copytree(Path(tapeline.__file__).parent, tmp_path / "other" / "tapeline")
    with (other / "filings" / "paragraphs.py").open("a") as file:
        file.write("# Another release.\n")
    cluster.add_workers(PYTHONPATH=str(other.parent))
    project = make_project(host, f'[inputs]\nfilings = "a.txt"{cluster.settings()}', ONE_FILING)
    with pytest.raises(TapelineError, match=r"a worker, tcp://127.0.0.1:\d+, whose results could differ: Tapeline's"):
        update(project, "sections")
    assert query(project.home, "FROM extractions").is_empty()


def test_a_scheduler_that_does_not_answer_gives_one_line(host):
    with socket.socket() as held:  # a port of our own on which nothing listens
        held.bind(("127.0.0.1", 0))
        compute = f'[compute]\nscheduler = "127.0.0.1:{held.getsockname()[1]}"\nwait_seconds = 1'
        project = make_project(host, f'[inputs]\nfilings = "a.txt"\n{compute}', ONE_FILING)
        done = command("run", "--config", project.config, "--home", project.home, "--asset", "sections")
    [said] = [line for line in done.stderr.splitlines() if " s  " not in line]
    assert done.returncode == 1 and said.startswith("error: [compute] the cluster at 127.0.0.1") and "reached" in said


def test_a_cluster_that_is_empty_or_empties_or_vanishes_ends_the_work(cluster, host):
    with pytest.raises(TapelineError, match="no worker for 1 s"):
        list(on(cluster, abs, [1], wait_seconds=1))

    def lose(process, message):
        results = on(cluster, time.sleep, [0, 600], wait_seconds=3)
        next(results)
        end(process)
        with pytest.raises(TapelineError, match=message):
            next(results)

    [worker] = cluster.add_workers()
    assert list(on(cluster, abs, range(0, -100, -1))) == list(range(100))
    with pytest.raises(ZeroDivisionError):
        list(on(cluster, lambda n: 1 / n, [0]))
    with pytest.raises(RuntimeError, match="reached for"):  # the guard on which the tests above rely
        list(on(cluster, os.listdir, [str(host)]))
    lose(worker, "no worker for 3 s")
    cluster.add_workers()
    assert list(on(cluster, abs, [-1])) == [1]
    lose(cluster.scheduler, "was lost")
