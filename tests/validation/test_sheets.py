"""Sheets and gold files, as people save them."""

import json
import zipfile
from xml.etree import ElementTree

import polars as pl
import pytest

from tapeline.errors import TapelineError
from tapeline.instruments.rubric import load_rubric
from tapeline.validation.gold_files import read_gold_file
from tapeline.validation.sheets import read_answers, write_sheets

CYBER = load_rubric("cyber")
PASSAGES = ['=HYPERLINK("x") “quoted”,\nover two lines', "{=1+1}"]
ROWS = pl.DataFrame({"item_code": ["code-1", "code-2"], "coder": "a", "passage": PASSAGES})
EXPECTED = [
    ("code-1", "a", "category", "board_governance"),
    ("code-1", "a", "specificity", "3"),
    ("code-2", "a", "category", "none_other"),
]
HEADER = "item_code,coder,category,specificity\n"


def answers(path, **options):
    return sorted(read_answers(path, CYBER, **options).select("item_code", "coder", "dimension", "label").rows())


def saved(tmp_path, text, name="sheet.csv", encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return tmp_path / name


def test_a_workbook_has_drop_downs_a_codebook_and_no_formula(tmp_path):
    [path] = write_sheets({"sheet": ROWS}, CYBER, tmp_path, "xlsx")
    with zipfile.ZipFile(path) as book:
        sheet = book.read("xl/worksheets/sheet1.xml").decode()
    assert "Choices!$A$1:$A$7" in sheet and 'sqref="E2:E3"' in sheet and "<f>" not in sheet and "<f " not in sheet
    assert CYBER.dimensions[0].labels[0].definition in pl.read_excel(path, sheet_name="Codebook").to_series(1)
    table = pl.read_excel(path, drop_empty_cols=False, infer_schema_length=0)
    assert table["passage"].to_list() == PASSAGES
    with pytest.raises(TapelineError, match="no label is filled in"):
        answers(path)
    filled = table.with_columns(
        category=pl.Series(["board_governance", "none_other"]), specificity=pl.Series([3, None])
    )
    filled.reverse().write_excel(path)
    assert answers(path) == EXPECTED


def test_a_csv_sheet_runs_no_formula_and_is_never_overwritten(tmp_path):
    path, _ = write_sheets({"sheet": ROWS}, CYBER, tmp_path, "csv")
    assert pl.read_csv(path)["passage"][0].startswith("'=")
    with pytest.raises(TapelineError, match="may hold someone's labels"):
        write_sheets({"other": ROWS, "sheet": ROWS}, CYBER, tmp_path, "csv")
    assert not (tmp_path / "other.csv").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_sheet_as_it_is_really_saved(tmp_path, encoding):
    text = (
        "My labels – final\r\n\r\nItem Code;Specificity;Coder;Category;notes\r\n"
        "CODE-2;;A;None/Other;é\r\n;;;;\r\ncode-1;3,0;a; Board Governance ;\r\ncode-1;3;a;board-governance;twice\r\n"
    )
    assert answers(saved(tmp_path, text, encoding=encoding)) == EXPECTED


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("code-1,a,bord_governance,3", "row 2: 'bord_governance' is not a known category; did you mean 'board_gov"),
        ("code-1,a,none_other,-3", "'-3' is not a known specificity"),
        ("code-1,a,none_other,3?", "'3\\?' is not a known specificity"),
        ("code-1,a,none_other,3\ncode-1,a,none_other,4", "rows 2 and 3 give one item different answers"),
        (",a,none_other,3", "row 2 has no item_code"),
        ("code-1,,none_other,3", "give --coder"),
    ],
)
def test_a_doubtful_sheet_is_refused(tmp_path, rows, message):
    with pytest.raises(TapelineError, match=message):
        answers(saved(tmp_path, HEADER + rows))


def annotation(account=1, was_cancelled=False, **chosen):
    result = [
        {"from_name": name, "to_name": "passage", "type": "choices", "value": {"choices": [label]}}
        for name, label in chosen.items()
    ]
    return {"completed_by": account, "was_cancelled": was_cancelled, "result": result}


def test_label_studio_round_trip(tmp_path):
    path, interface = write_sheets({"sheet": ROWS}, CYBER, tmp_path, "label-studio")
    offered = {c.get("name"): [o.get("value") for o in c] for c in ElementTree.parse(interface).iter("Choices")}
    assert offered == {dimension.name: dimension.values for dimension in CYBER.dimensions}
    first, second = json.loads(path.read_text(encoding="utf-8"))
    first["annotations"] = [annotation(category="board_governance", specificity="3")]
    second["annotations"] = [
        annotation(was_cancelled=True, category="management_role"),
        annotation(category="none_other"),
    ]
    assert answers(saved(tmp_path, json.dumps([first, second]), "full.json")) == EXPECTED
    flat = [
        first["data"] | {"category": "board_governance", "specificity": "3", "annotator": 1},
        second["data"] | {"category": "none_other", "annotator": 1},
    ]
    assert answers(saved(tmp_path, json.dumps(flat), "min.json", "utf-8-sig")) == EXPECTED
    second["annotations"] = [annotation(2, category="none_other")]
    with pytest.raises(TapelineError, match="2 accounts"):
        answers(saved(tmp_path, json.dumps([first, second]), "shared.json"))


@pytest.mark.parametrize("text", ["", "[", "3", '{"a": 1}', "[[]]", '[{"data": 1, "annotations": [2]}]', "[" * 10**5])
def test_other_json_is_refused_in_one_line(tmp_path, text):
    with pytest.raises(TapelineError, match=r"x\.json: not"):
        answers(saved(tmp_path, text, "x.json"))


def test_a_gold_file_in_the_users_spelling(tmp_path):
    text = "Rubric;Accession;Dimension;Label;Source;Probability;Split\n"
    text += "Cyber;000000000124000001;SPECIFICITY;2.0;Human;0,25;Dev"
    [row] = read_gold_file(saved(tmp_path, text), {"cyber": CYBER}).rows()
    assert row == ("cyber", "0000000001-24-000001", "specificity", "2", 0.25, "development", "person")
    [bare] = read_gold_file(
        saved(tmp_path, "rubric,unit_id,dimension,label\ncyber,u,specificity,1"), {"cyber": CYBER}
    ).rows()
    assert bare[4:] == (None, "test", "unstated")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "no row has a label"),
        ("cybre,u,specificity,1,0.5,test", "did you mean 'cyber'"),
        ("cyber,u,level,1,0.5,test", "'level' is not a known dimension"),
        ("cyber,u,specificity,5,0.5,test", "'5' is not a known label"),
        ("cyber,u,specificity,1,50,test", "is not above 0 and at most 1"),
        ("cyber,u,specificity,1,0.5,test\ncyber,v,specificity,1,,test", "row 3 has no inclusion_probability"),
        ("cyber,u,specificity,1,0.5,dev\ncyber,v,specificity,1,0.5,", "row 3 has no split"),
        ("cyber,u,specificity,1,0.5,dev\ncyber,u,specificity,1,0.5,test", "rows 2 and 3"),
    ],
)
def test_a_doubtful_gold_file_is_refused(tmp_path, rows, message):
    path = saved(tmp_path, f"rubric,unit_id,dimension,label,inclusion_probability,split\n{rows}")
    with pytest.raises(TapelineError, match=message):
        read_gold_file(path, {"cyber": CYBER})
