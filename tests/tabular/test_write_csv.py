import csv
import io
from datetime import UTC, date, datetime

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from tapeline.tabular.read import Field, read_table
from tapeline.tabular.write import csv_text, write_csv


def test_formulas_stay_text_and_numbers_stay_numbers():
    frame = pl.DataFrame({"=name": ["=1+1", " @SUM(A1)", "-2+3", "-1", "plain"], "x": [-1.5] * 5})
    rows = list(csv.reader(io.StringIO(csv_text(frame))))
    assert [row[0] for row in rows] == ["'=name", "'=1+1", "' @SUM(A1)", "'-2+3", "-1", "plain"]
    assert rows[1][1] == "-1.5"


def test_lists_are_written_as_json():
    assert csv_text(pl.DataFrame({"a": [["x", "y"], None], "b": [1, 2]})) == 'a,b\n"[""x"",""y""]",1\n,2\n'


def test_every_kind_reads_back(tmp_path):
    kinds = {
        "text": "007",
        "integer": -3,
        "number": 0.1 + 0.2,
        "date": date(2024, 2, 1),
        "instant": datetime(2024, 2, 1, 21, 5, 7, 123456, tzinfo=UTC),
        "boolean": False,
    }
    write_csv(pl.DataFrame([kinds]), tmp_path / "new" / "a.csv", for_excel=True)
    table = read_table(tmp_path / "new" / "a.csv", [Field(kind, kind) for kind in kinds])
    assert_frame_equal(table.drop("row"), pl.DataFrame([kinds]), check_exact=True)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.text("='+-@\",;\t\n 1aé“NA").map(str.strip).filter(bool), min_size=1, max_size=6))
def test_text_reads_back_as_the_original(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "texts.csv"
    write_csv(pl.DataFrame({"text": texts}).with_row_index("id"), path)
    assert read_table(path, [Field("id", "integer"), Field("text", "text")])["text"].to_list() == texts
