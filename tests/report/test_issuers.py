import json

import pytest
from report.rows import execute, insert

from projects import make_project
from tapeline.report import issuers
from tapeline.report.issuers import write_issuers


def write(project):
    return write_issuers(project.home / "report", project.warehouse, project.settings)


def files(project):
    return {path.stem: path for path in (project.home / "report" / "data" / "issuers").iterdir()}


def rows(project, issuer, part):
    text = files(project)[issuer].read_text()
    table = json.loads(text[text.index("{") : text.rindex("}") + 1])[part]
    return [dict(zip(table["columns"], row, strict=True)) for row in table["rows"]]


@pytest.fixture
def project(tmp_path):
    project = make_project(tmp_path, "")
    with project.warehouse.kept_open():
        for accession, cik, ticker in (("a", 1, None), ("b", 2, None), ("c", None, "../X"), ("d", None, None)):
            insert(project, "filings", accession=accession, cik=cik, ticker=ticker)
        for position in range(7):
            for accession in "ab":
                name = f"{accession}{position}"
                insert(
                    project, "paragraphs", paragraph_id=name, accession=accession, position=position, text=f"é{name}"
                )
        insert(project, "label_units", unit_id="a", accession="a")
        insert(project, "label_units", unit_id="b6", accession="b", item="1C")
        insert(project, "labels", unit_id="b6", accession="b", label="up", source="one, two", agreement="judged")
        for annotator, label in (("one", "up"), ("two", "down")):
            insert(project, "annotator_labels", unit_id="b6", annotator=annotator, label=label)
        yield project


def test_an_issuers_file_has_the_text_that_was_labelled_and_every_annotators_answer(project):
    assert write(project) == 4
    assert all(name.isalnum() for name in files(project))
    assert [row["text"] for row in rows(project, "1", "paragraphs")] == [f"éa{n}" for n in range(7)]
    assert [row["text"] for row in rows(project, "2", "paragraphs")] == ["éb6"]
    assert [(row["label"], row["source"]) for row in rows(project, "2", "labels")] == [("up", "one, two")]
    assert {(row["annotator"], row["label"]) for row in rows(project, "2", "votes")} == {("one", "up"), ("two", "down")}


def test_a_large_study_shows_only_the_opening_of_a_filing_that_is_labelled_whole(project):
    write(project)
    execute(project, f"UPDATE paragraphs SET words = {issuers.MOST_WORDS // 6}")
    assert write(project) == 1
    assert [row["text"] for row in rows(project, "1", "paragraphs")] == [f"éa{n}" for n in range(5)]


def test_only_what_changed_is_written_again_and_it_equals_a_clean_build(project, monkeypatch):
    write(project)
    assert write(project) == 0
    execute(project, "UPDATE labels SET label = 'down'")
    assert write(project) == 1
    assert rows(project, "2", "labels")[0]["label"] == "down"
    cut = files(project)["1"]
    cut.write_bytes(cut.read_bytes()[:-5])
    execute(project, "DELETE FROM filings WHERE accession = 'd'")
    assert write(project) == 1
    updated = {name: path.read_bytes() for name, path in files(project).items()}
    for path in files(project).values():
        path.unlink()
    monkeypatch.setattr(issuers, "BATCH_ROWS", 1)
    assert write(project) == 3
    assert updated == {name: path.read_bytes() for name, path in files(project).items()}


def test_an_empty_warehouse_has_an_empty_directory(tmp_path):
    project = make_project(tmp_path, "")
    assert write(project) == 0
    assert '"rows": [\n]' in (project.home / "report" / "data" / "directory.js").read_text()
