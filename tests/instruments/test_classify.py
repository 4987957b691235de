from pathlib import Path

import pytest
from typer.testing import CliRunner

from tapeline.cli.classify import app
from tapeline.errors import TapelineError

RESULTS = "The company announced its financial results for the quarter"
LEAVES = "The Chief Financial Officer resigned"


def classify(tmp_path, content, rubric="event_type", *options):
    (tmp_path / "texts.csv").write_text(content)
    return CliRunner().invoke(app, [rubric, str(tmp_path / "texts.csv"), *options], catch_exceptions=False).stdout


def test_ids_and_order_stay_as_given_and_an_empty_text_gets_no_label(tmp_path):
    given = f'id,text\n007,{LEAVES}\n1.0,\n-x,"{RESULTS},\ntoday"\n007,{LEAVES}\nNA," "\n=A1(),{RESULTS}\n'
    assert classify(tmp_path, given).splitlines() == [
        "id,event_type",
        "007,executive_change",
        "1.0,",
        "-x,earnings",
        "007,executive_change",
        "NA,",
        "'=A1(),earnings",
    ]


@pytest.mark.parametrize(("content", "rows"), [("id,text\n", []), ("id,text\n1,\n", ["1,,,,"])])
def test_a_file_with_no_text_still_gets_every_column(tmp_path, content, rows):
    header = "id,category,category_confidence,specificity,specificity_confidence"
    assert classify(tmp_path, content, "cyber", "--confidence").splitlines() == [header, *rows]


def test_a_model_that_knows_only_the_rubrics_examples_says_so(tmp_path):
    (tmp_path / "texts.csv").write_text("id,text\n1,A carbon tax would raise our costs.\n")
    rubric = Path(__file__).parents[2] / "docs" / "climate_risk.toml"
    done = CliRunner().invoke(app, [str(rubric), str(tmp_path / "texts.csv")])
    assert ("1,transition" in done.stdout, "only from the rubric's examples" in done.stderr) == (True, True)


def test_labels_are_marked_not_validated_outside_the_csv(tmp_path):
    (tmp_path / "texts.csv").write_text(f"id,text\n1,{RESULTS}\n")
    done = CliRunner().invoke(app, ["event_type", str(tmp_path / "texts.csv")])
    assert done.stdout == "id,event_type\n1,earnings\n" and "not validated" in done.stderr


def test_a_missing_column_is_named(tmp_path):
    with pytest.raises(TapelineError, match=r"texts\.csv.*text"):
        classify(tmp_path, "id,body\n1,words\n")
