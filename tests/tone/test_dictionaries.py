import pytest
import xlsxwriter

from tapeline.errors import TapelineError
from tapeline.tone.dictionaries import read_dictionaries

BOTH = [("negative", "false"), ("negative", "null"), ("positive", "true")]


def entries(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text)
    return read_dictionaries({"own": folder}).select("category", "word").rows()


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": "category,word,stem\nnegative,false,fals\nNegative,NULL,null\npositive,true,true\n"},
        {"a.csv": "My list\n\nTerm;Sentiment\nfalse;neg\nnull;Neg.\ntrue;pos\n"},
        {"a.tsv": "word\tscore\nfalse\t-2\nnull\t-0.5\ntrue\t3\nchair\t0\n"},
        {"a.csv": "Positive,Negative\ntrue,false\n,null\n"},
        {"a.csv": "Word,Seq_num,Negative,Positive\nFALSE,1,2009,0\nNULL,2,2011,0\nTRUE,3,0,2009\nGREAT,4,0,-2020\n"},
        {"a.csv": "Entry,Positiv,Negativ\nFALSE,,Negativ\nNULL#1,,Negativ\nNULL#2,,\nTRUE,Positiv,\n"},
        {"negative-words.txt": "; a note, with a comma\n\nfalse\r\nNULL\r\n", "pos.txt": "\ufeffWord\ntrue\n"},
        {"LoughranMcDonald_Negative.csv": "FALSE,2009\nNULL,2009\n", "Positive.csv": "TRUE,2009\n"},
    ],
)
def test_every_layout_gives_the_same_entries(tmp_path, files):
    assert entries(tmp_path, files) == BOTH


def test_words_that_a_spreadsheet_turned_into_booleans_survive(tmp_path):
    rows = [["Entry", "Positiv", "Negativ"], [False, "", "Negativ"], ["NULL", "", "Negativ"], [True, "Positiv", ""]]
    with xlsxwriter.Workbook(tmp_path / "inquirerbasic.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    assert entries(tmp_path, {}) == BOTH


def test_a_plain_list_of_another_kind_takes_its_category_from_its_name(tmp_path):
    assert entries(tmp_path, {"exposure.txt": "flood\nterm\n"}) == [("exposure", "flood"), ("exposure", "term")]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.csv": "word,category\nloss,\n"}, r"a\.csv: row 2 has no category"),
        ({"a.csv": "loss,bad\ngain,good\n"}, r"a\.csv: no column 'word'"),
        ({"a.csv": "category\npositive\n"}, r"a\.csv: no column 'word'"),
        ({"a.txt": "# nothing\n"}, r"a\.txt: the word list has no words"),
        ({"pos_neg.txt": "loss\ngain\n"}, "a plain list holds one category"),
        ({}, "no word list is there"),
    ],
)
def test_a_faulty_list_is_named(tmp_path, files, message):
    with pytest.raises(TapelineError, match=message):
        entries(tmp_path, files)
