"""A home that is newer than the code, has been moved, or has lost a part."""

import os
import shutil

import duckdb
import pytest
import typer
from typer.testing import CliRunner

from projects import make_project, query, submission, update
from tapeline.cli import build_app
from tapeline.errors import TapelineError
from tapeline.project import open_project

SETTINGS = '[inputs]\nfilings = "a.txt"\n'
FILES = {"a.txt": submission("0000000001-24-000001"), "texts.csv": "id,text\n1,Revenue rose.\n"}

# What a command needs in order to reach the home. Any other required value is given as "event_type".
ARGUMENTS = {
    "sql": ["SELECT 1"],
    "classify": ["event_type", "texts.csv", "--llm"],
    "tone": ["texts.csv"],
}


def commands(group, words=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*words, name))
        elif any(parameter.name == "home" for parameter in command.params):
            needed = [p for p in command.params if p.required]
            filled = [word for p in needed for word in [*p.opts[: p.param_type_name == "option"], "event_type"]]
            yield [*words, name, *ARGUMENTS.get(name, filled)]


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and file.suffix != ".lock"}


@pytest.fixture(scope="module", params=["closed", "killed", "published copy alone"])
def newer(request, tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("newer"), SETTINGS, FILES)
    project.remember()
    project.warehouse.publish()
    with duckdb.connect(project.warehouse.live) as connection:
        if request.param == "killed":  # its last writes are still in the write-ahead log
            connection.execute("PRAGMA disable_checkpoint_on_shutdown")
        connection.execute("UPDATE meta.format SET version = version + 1")
    if request.param == "published copy alone":
        project.warehouse.live.replace(project.warehouse.published)
        shutil.rmtree(project.warehouse.live.parent)
    return project


def test_every_command_refuses_a_newer_home_and_leaves_it_as_it_was(newer, monkeypatch):
    monkeypatch.chdir(newer.home.parent)
    monkeypatch.setattr(os, "execve", lambda *_: pytest.fail("the UI was started"))
    before, app = contents(newer.home), build_app()
    every = list(commands(typer.main.get_command(app)))
    assert len(every) > 15
    for words in every:
        error = CliRunner().invoke(app, [*words, "--home", "home"]).exception
        assert isinstance(error, TapelineError) and "has format version 2" in str(error), (words, error)
        assert contents(newer.home) == before, words


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "study"
    made = make_project(folder, SETTINGS, FILES | {"companies.txt": "1"})
    edgar = {"identity": "A Name a@example.org", "companies": [folder / "companies.txt"]}
    open_project(made.home, made.config, {"edgar": edgar}).remember()
    return made


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_a_project_that_is_moved_or_copied_whole_reads_its_own_files(project, tmp_path, carry):
    carry(tmp_path / "study", there := tmp_path / "deeper" / "there")
    found = open_project(there / "home")
    assert (found.config, found.settings.inputs.filings) == (there / "tapeline.toml", (there / "a.txt",))
    assert found.settings.edgar.companies == (there / "companies.txt",)


def test_a_home_that_is_moved_alone_keeps_its_settings_and_never_takes_a_strangers(project, tmp_path):
    home = project.home.rename(tmp_path / "moved")
    assert open_project(home).config == project.config
    (tmp_path / "tapeline.toml").write_text("")
    with pytest.raises(TapelineError, match="could be meant; run it with --config"):
        open_project(home)
    (tmp_path / "tapeline.toml").unlink()
    project.config.unlink()
    with pytest.raises(TapelineError, match="is gone; say where"):
        open_project(home)


def test_a_home_that_has_lost_its_store_is_restored_from_the_published_copy(tmp_path):
    project = make_project(tmp_path, SETTINGS, FILES)
    update(project, "documents")
    project.warehouse.publish()
    shutil.rmtree(project.warehouse.live.parent)
    assert update(project, "documents") == []
    assert len(query(project.home, "FROM documents")) == 1
