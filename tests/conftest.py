import os
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from projects import command
from shared_data import SHARED

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def whole_run(tmp_path_factory, name, *arguments):
    """A home that is built once for all tests and workers. Copy it before changing it.

    With TAPELINE_TEST_HOMES it is kept in that folder, and used as it is by later test runs.
    """
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    home = Path(os.environ.get("TAPELINE_TEST_HOMES", shared), name)
    with FileLock(f"{home}.lock"):
        if not (home / "report" / "index.html").exists():
            done = command(*arguments, "--home", home)
            assert done.returncode == 0, done.stderr
    return home


@pytest.fixture(scope="session")
def demo_home(tmp_path_factory):
    return whole_run(tmp_path_factory, "demo", "demo")


@pytest.fixture(scope="session")
def real_home(tmp_path_factory):
    """The real study. A test that uses it is marked `slow` and `needs_data`."""
    return whole_run(tmp_path_factory, "real", "run", "--config", SHARED / "real-study.toml")
