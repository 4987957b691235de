"""Every command, setting, query and link in the manual exists."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest
import typer
from manual.pages import PAGES, README, ROOT, blocks

from tapeline.cli import build_app
from tapeline.instruments.rubric import Rubric
from tapeline.settings.root import Settings
from tapeline.settings.toml_file import validate
from tapeline.warehouse.store import Warehouse

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
COMMAND = typer.main.get_command(build_app())


def code(page, *languages):
    return [text for language, text in blocks(page.read_text(encoding="utf-8")) if language in languages]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def resolved(line):
    """The command that a line names, and its arguments. A synopsis has its options in brackets."""
    words = shlex.split(re.sub(r"\[(--.*?)\]", r"\1", line), comments=True)[1:]
    end = next((place for place, word in enumerate(words) if word in (">", "|", "&", "&&", "2>")), len(words))
    command, words = COMMAND, words[:end]
    while hasattr(command, "commands") and words and not words[0].startswith("-"):
        assert words[0] in command.commands, f"no such command: {line}"
        command = command.commands[words.pop(0)]
    return command, words


def command_lines(page):
    return re.findall(r"^(?:\w+=\S+ )*(tapeline .*)", "\n".join(code(page, "", "sh")).replace("\\\n", ""), re.M)


@each_page
def test_commands_parse(page):
    for line in command_lines(page):
        command, words = resolved(line)
        command.make_context(line, words)
    # A command in a sentence may leave out its arguments.
    for line in re.findall(r"`(tapeline [^`]+)`", prose(page)):
        command, words = resolved(line)
        known = {"--help", *(name for option in command.params for name in (*option.opts, *option.secondary_opts))}
        assert {word for word in words if word.startswith("--")} <= known, line


@each_page
def test_settings_and_rubrics_are_valid(page, monkeypatch):
    monkeypatch.setenv("EDGAR_IDENTITY", "Test Suite tests@example.org")
    for text in [*code(page, "toml"), *(text for text in code(page, "") if re.match(r"\[\w+\]\n", text))]:
        values = tomllib.loads(text)
        validate(Rubric if "dimensions" in values else Settings, values, Path(page.name))
    for section, key in re.findall(r"`\[(\w+)\] (\w+)", prose(page)):
        assert section == "dictionaries" or key in type(getattr(Settings(), section)).model_fields


def test_queries_run_on_an_empty_warehouse(tmp_path):
    queries = [re.sub(r"{{ ref\('(\w+)'\) }}", r"\1", text) for page in PAGES for text in code(page, "sql")]
    lines = (line for page in PAGES for line in command_lines(page) if line.startswith("tapeline sql "))
    queries += [shlex.split(line)[2] for line in lines]
    assert len(queries) > 8
    for query in queries:
        Warehouse(tmp_path).read(query)


@each_page
def test_python_compiles(page):
    for text in code(page, "python"):
        compile(text, page.name, "exec")


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)\s]+))?\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_the_readme_lists_every_page():
    listed = README.read_text(encoding="utf-8")
    assert [page.name for page in PAGES if page != README and f"]({page.relative_to(ROOT)}" not in listed] == []
