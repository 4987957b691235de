"""Gold labels of paragraphs that are known only by their text."""

import pytest

from projects import command, make_project, query, submission, update
from tapeline.errors import TapelineError
from tapeline.instruments.rubric import load_rubric
from tapeline.validation.matching import match_texts

FIRST, SECOND = "0000000001-24-000001", "0000000002-24-000001"
COMMON = (
    "The Audit Committee of the Board oversees our risks from cybersecurity threats, and receives a report from "
    "management on those risks and on our program at each of its regular meetings during the year."
)
OWN = (
    "The Company’s Chief Information Security Officer has {} years of experience in third-party risk, and leads "
    "the team that assesses and manages our material risks from cybersecurity threats each day."
)
SETTINGS = '[inputs]\nfilings = ["filings"]\n[labelling]\nrubrics = ["cyber"]\n'


def annual_report(accession, cik):
    body = f"<p><b>Item 1C. Cybersecurity</b></p><p>{COMMON}</p><p>{OWN.format(10 * cik)}</p>"
    return submission(accession, cik=cik, form="10-K", body=f"{body}<p><b>Item 2. Properties</b></p><p>None.</p>")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {f"filings/{cik}.txt": annual_report(accession, cik) for cik, accession in enumerate([FIRST, SECOND], 1)}
    update(made := make_project(tmp_path_factory.mktemp("matching"), SETTINGS, files), "label_units")
    return made


@pytest.fixture
def labelled(tmp_path):
    retyped = OWN.format(20).replace("’", "'").replace("-", " ").upper()
    rows = [
        "Paragraph;Accession;Category;Specificity;Source",
        f"{retyped};;Management Role;4;human",
        f"{COMMON};;board_governance;1;human",
        f"{COMMON};{FIRST.replace('-', '')};board_governance;2;human",
        f"{OWN.format(30)};;management_role;4;human",
        f"{OWN.format(10)};{SECOND};management_role;4;human",
    ]
    (path := tmp_path / "elsewhere.csv").write_text("\n".join(rows), encoding="utf-8")
    return path


def test_a_text_finds_its_one_unit_and_the_rest_are_named(project, labelled):
    matched = match_texts(project.warehouse, load_rubric("cyber"), labelled)
    assert list(matched.left_out.values()) == [[5, 6], [3]]
    units = project.warehouse.read("SELECT paragraph_id AS unit_id, accession, text FROM paragraphs")
    assert set(matched.gold.join(units, on="unit_id").select("accession", "text", "label").rows()) == {
        (SECOND, OWN.format(20), "management_role"),
        (SECOND, OWN.format(20), "4"),
        (FIRST, COMMON, "board_governance"),
        (FIRST, COMMON, "2"),
    }


def test_a_rubric_of_whole_filings_is_refused(project, labelled):
    with pytest.raises(TapelineError, match="by its accession"):
        match_texts(project.warehouse, load_rubric("event_type"), labelled)


@pytest.mark.slow
def test_the_command_prints_a_gold_file(project, labelled):
    done = command("gold", "match", "cyber", labelled, "--config", project.config, "--home", project.home)
    assert done.returncode == 0 and "2 left out (row 5, 6)" in done.stderr
    again = make_project(project.config.parent, SETTINGS + '[gold]\nfiles = ["gold.csv"]\n', {"gold.csv": done.stdout})
    update(again, "gold_labels")
    assert query(again.home, "SELECT source_kind, count(*) FROM gold_labels GROUP BY 1").rows() == [("person", 4)]
