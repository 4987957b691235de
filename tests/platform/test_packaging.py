import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FOLDERS = {"src/tapeline": "tapeline"} | {
    f: f"tapeline/{f}" for f in ("assets", "dbt_like_sql", "resources", "sensors")
}


def run(*arguments, **options):
    return subprocess.run([*map(str, arguments)], check=True, text=True, stdout=subprocess.PIPE, **options).stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the source, since setuptools would reuse what an earlier build left in the checkout."""
    copy = tmp_path_factory.mktemp("source")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, copy)
    run("git", "init", "-q", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Source", cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=source)
    return next((source / "dist").glob("*.whl"))


def test_the_wheel_holds_every_source_file(source, wheel):
    expected = {
        f"{installed}/{file.relative_to(source / folder).as_posix()}"
        for folder, installed in FOLDERS.items()
        for file in (source / folder).rglob("*")
        if file.is_file()
    }
    assert {name for name in zipfile.ZipFile(wheel).namelist() if name.startswith("tapeline/")} == expected


@pytest.mark.slow
def test_installed_from_the_wheel_and_from_git_it_runs_the_demo(source, wheel, tmp_path):
    """The dependencies are installed afresh, so one that only the development extra brings would be missed."""
    venv.create(tmp_path / "venv", with_pip=True)
    scripts = Path(sysconfig.get_path("scripts", vars={"base": tmp_path / "venv"}))
    for name, requirement in {"wheel": wheel, "git": f"git+{source.as_uri()}"}.items():
        run(scripts / "pip", "install", "--quiet", "-c", ROOT / "constraints.txt", requirement)
        report = run(scripts / "tapeline", "demo", "--home", name, cwd=tmp_path)
        assert "Simulated data" in Path(report.strip()).read_text()
        run(scripts / "pip", "uninstall", "--quiet", "--yes", "tapeline")
