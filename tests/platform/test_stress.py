"""Kills, a full disk, runs at once and a move: afterwards the tables equal those of one clean run."""

import random
import resource
import shutil
import signal
import subprocess
import threading
import time
from contextlib import contextmanager
from itertools import pairwise

import pytest
from fake_edgar import dated, days_ago, number
from small_study import YEARS, Forked, cli, cli_taking_edgar_as_read, differences, small_study, unattended

from projects import query
from tapeline.graph.instance import open_instance
from tapeline.graph.run import materialize
from tapeline.packet.compare import compare_homes
from tapeline.project import open_project

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("stress")]

KILLS = 50
MANY_COMMITS = ("documents", "edgar_downloads", "extracted_text", "annotate")


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """The study after a clean backfill into `clean`, and how long each asset took in it."""
    with small_study(tmp_path_factory.mktemp("stress")) as study:
        shutil.rmtree(study.folder / "tapeline-home")
        study.config.write_text(study.config.read_text().replace("2023-2025", YEARS))
        study.sec.release(dated(1, days_ago(0), cik=9_000_003))  # for the sensor
        run = Forked(cli, study.backfill(study.folder / "clean"))
        steps = [*run.steps(), ("", time.monotonic())]
        assert run.wait() == 0
        yield study, {name: end - start for (name, start), (_, end) in pairwise(steps)}, study.vendors.billed.copy()


@pytest.fixture
def study(shared):
    shared[0].vendors.billed.clear()
    shared[0].sec.log.clear()
    return shared[0]


@pytest.fixture
def assert_as_clean(shared):
    study, _, billed = shared

    def check(home):
        assert differences(study.folder / "clean", home) == []
        assert study.vendors.billed == billed and set(billed.values()) == {1}
        assert query(home, "SELECT count(*) FROM llm_calls WHERE outcome = 'ok'").item() == billed.total()
        assert (home / "report" / "index.html").exists()

    return check


def test_fifty_kills(study, shared, assert_as_clean, tmp_path):
    seconds, rng, home = shared[1], random.Random(0), tmp_path / "home"
    order = sorted(seconds, key="report".__eq__)
    targets = [*MANY_COMMITS * 4, *rng.sample(order, KILLS - 4 * len(MANY_COMMITS))]
    landed = []
    for target in sorted(targets, key=order.index):
        # The clock starts with the asset's body, so no kill is spent on start-up.
        pause = rng.uniform(0, seconds[target] / (3 if target in MANY_COMMITS else 1))
        while True:
            is_past_edgar = order.index(target) > order.index("extracted_text")
            run = Forked(cli_taking_edgar_as_read if is_past_edgar else cli, study.backfill(home))
            steps = (name for name, _ in run.steps())
            if begun := next((name for name in steps if order.index(name) >= order.index(target)), None):
                time.sleep(pause)
                run.process.kill()
            if (status := run.wait()) == -signal.SIGKILL:
                break
            assert status in (0, 3)
            (home / "report" / "index.html").unlink()  # it ended first, so give it work again
            pause /= 2
        landed.append([begun, *steps][-1])
    print("Killed in:", *landed)
    assert len(landed) == KILLS and len(set(landed)) >= 15
    assert Forked(cli, study.backfill(home)).wait() == 0
    assert_as_clean(home)
    with open_instance(home) as instance:
        assert all(run.is_finished for run in instance.get_runs())


@contextmanager
def small_disk(folder):
    """Yields a function from a size to the file-size limit that a run needs, which is none on a disk of our own."""

    def mount(options):
        return subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder], capture_output=True).returncode

    if not shutil.which("mount") or mount("size=4k"):
        yield lambda size: size // 3
        return
    try:
        yield lambda size: mount(f"remount,size={size}") or resource.RLIM_INFINITY
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_full_disk_is_one_line_and_loses_nothing(study, assert_as_clean, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    errors, failures = tmp_path / "errors.txt", 0
    with small_disk(disk) as resize:
        for megabytes in (0.1, 2, 20, 55, 2000):
            status = Forked(cli, study.backfill(disk / "home"), errors, resize(int(megabytes * 2**20))).wait()
            said = [line for line in errors.read_text().splitlines() if " s  " not in line and line[:2] != "  "]
            if status == 0:
                break
            assert (status, len(said)) == (1, 1) and "make room" in said[0], errors.read_text()
            failures += 1
        assert status == 0 and failures >= 3
        assert_as_clean(disk / "home")


def test_the_sensor_the_schedule_and_a_backfill_at_once(study, assert_as_clean, tmp_path):
    home = tmp_path / "home"
    assert materialize(open_project(home, study.config), targets=["edgar_universe", "trading_days"]).failures == []
    downloading, all_begun = threading.Event(), threading.Event()
    study.sec.faults[number(1)] = [lambda reply: (downloading.set(), all_begun.wait(300), reply)[-1]]
    runs = [Forked(unattended, study.config, home, "new_accessions")]
    assert downloading.wait(300)
    runs += [Forked(unattended, study.config, home, "nightly"), Forked(cli, study.backfill(home))]
    for run in runs[1:]:
        next(run.steps())
    all_begun.set()
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert_as_clean(home)


def test_a_project_that_is_moved_whole_runs_on(study, tmp_path):
    moved = shutil.copytree(study.folder, tmp_path / "elsewhere")
    with open_instance(home := moved / "clean") as instance:
        earlier = instance.get_runs_count()
    hidden = study.folder.rename(study.folder.with_name("gone"))
    try:
        assert Forked(cli, ["run", "--home", home, "--years", YEARS]).wait() == 0
        assert not study.folder.exists()
    finally:
        hidden.rename(study.folder)
    assert (study.vendors.billed.total(), study.sec.asked("/Archives/edgar/data")) == (0, [])
    for table in (found.table for found in compare_homes(study.folder / "clean", home)):  # it names input files
        assert len(query(home, f"FROM {table} AS t WHERE contains(t::VARCHAR, '{moved}')")), table
        assert not len(query(home, f"FROM {table} AS t WHERE contains(t::VARCHAR, '{study.folder}')")), table
    with open_instance(home) as instance:
        assert instance.get_runs_count() == earlier + 1
