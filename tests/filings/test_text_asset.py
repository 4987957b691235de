"""The sections, paragraphs and extractions tables, and the `extract` command."""

import gzip
import json

import pytest

from projects import EARNINGS, command, make_project, query, submission, update
from tapeline.filings import records, source

SETTINGS = '[inputs]\nfilings = ["filings"]\n'
FIRST, SECOND, PROXY = "0000000001-24-000001", "0000000001-24-000002", "0000000001-24-000003"


@pytest.fixture
def extracted(monkeypatch):
    """The paths that the extractor is given."""
    paths, real = [], records.extract
    monkeypatch.setattr(records, "extract", lambda path, form: paths.append(path) or real(path, form))
    return paths


@pytest.mark.slow
def test_only_new_filings_are_read_and_moved_or_removed_ones_are_followed(tmp_path, extracted):
    files = {"filings/a.txt": submission(FIRST), "filings/proxy.txt": submission(PROXY, form="DEF 14A")}
    project = make_project(tmp_path, SETTINGS, files)
    update(project, "paragraphs")
    assert query(project.home, "SELECT accession, items, sections, error FROM extractions ORDER BY 1").rows() == [
        (FIRST, "2.02", 1, None),
        (PROXY, None, 0, None),
    ]
    [first_id] = query(project.home, "SELECT paragraph_id FROM paragraphs").to_series()

    (tmp_path / "filings/b.txt").write_text(submission(SECOND))
    update(project, "paragraphs")
    assert len(extracted) == 2

    (tmp_path / "filings/b.txt").unlink()
    (tmp_path / "filings/a.txt").write_text(submission(FIRST, filed="20230301", accepted="20230301163000"))
    update(project, "paragraphs")
    assert query(project.home, "SELECT paragraph_id, fiscal_year FROM paragraphs").rows() == [(first_id, 2023)]
    assert query(project.home, "SELECT accession, fiscal_year FROM sections").rows() == [(FIRST, 2023)]


def test_a_filing_that_cannot_be_parsed_gets_its_reason_and_the_rest_are_read(tmp_path):
    nested = submission(SECOND, body="<div>" * (source.MAX_NESTING + 1))
    project = make_project(tmp_path, SETTINGS, {"filings/a.txt": submission(FIRST), "filings/b.txt": nested})
    update(project, "paragraphs")
    good, bad = query(project.home, "SELECT error FROM extractions ORDER BY accession").to_series()
    assert good is None
    assert "nest" in bad


def test_an_id_follows_its_text_and_a_repeated_text_gets_two(tmp_path):
    news = f"<p>{'Sales rose again. ' * 8}</p>"

    def ids(body):
        (tmp_path / "a.txt").write_text(submission(FIRST, body=body))
        rows = records.filing_rows((tmp_path / "a.txt", {"accession": FIRST, "fiscal_year": 2024, "form": "8-K"}))
        return [row["paragraph_id"] for row in rows.paragraphs]

    assert len(set(ids(EARNINGS + news + news))) == 3
    assert ids(EARNINGS + news)[1] == ids("<p>Item 2.02 Results of Operations and Financial Condition</p>" + news)[0]


def test_the_command_prints_a_line_per_section_and_carries_on_past_a_bad_file(tmp_path):
    (tmp_path / "empty.htm").touch()
    (tmp_path / "good.txt.gz").write_bytes(gzip.compress(submission(FIRST).encode()))
    done = command("extract", "empty.htm", "missing.htm", "good.txt.gz", cwd=tmp_path)
    [line] = map(json.loads, done.stdout.splitlines())
    assert (line["file"], line["item"], line["status"]) == ("good.txt.gz", "2.02", "present")
    assert line["paragraphs"] == [line["text"]]
    assert done.stderr.splitlines() == [
        "error: empty.htm: empty file",
        "error: missing.htm: cannot be read: No such file or directory",
    ]
    assert done.returncode == 1


@pytest.mark.parametrize(("option", "value"), [("--form", "20-F"), ("--item", "1Z")])
def test_the_command_names_a_bad_option(option, value):
    done = command("extract", "any.htm", option, value)
    assert done.returncode == 1
    assert done.stderr.startswith(f"error: {option} {value}:")
