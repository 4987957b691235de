import pytest
from hypothesis import given
from hypothesis import strategies as st

from tapeline.errors import TapelineError
from tapeline.instruments.rubric import load_rubric
from tapeline.packet.manifest import Digest
from tapeline.packet.privacy import Scrubber
from tapeline.packet.settings import write_inputs
from tapeline.settings.students import Student
from tapeline.training.trained import RECORD_FILE, TEXTS_FILE, Record, TrainedStudent

SCRUB = Scrubber({"Ann Lee ann@uni.example": "[identity]"}, {"/data": "inputs/filings/1/data", "/data/my study": "."})


@pytest.mark.parametrize(
    ("said", "shipped"),
    [
        ("403 for https://mirror.example/s3cret/a.txt?token=1", "403 for [url]"),
        ("User-Agent: Ann Lee ann@uni.example", "User-Agent: [identity]"),
        ("write to an.earlier+one@old.example.", "write to [address]."),
        ("Incorrect API key: sk-proj-****abcd", "Incorrect API key: [key]"),
        ("/data/2024/a.txt: empty", "inputs/filings/1/data/2024/a.txt: empty"),
        ("cannot read /data/my study/a.csv", "cannot read ./a.csv"),
        ("risk-management and/or 10-K/A, edgar/data/1/", "risk-management and/or 10-K/A, edgar/data/1/"),
    ],
)
def test_a_message_loses_its_secrets_and_no_more(said, shipped):
    assert SCRUB.message(said) == shipped


@given(st.lists(st.text("xyz .é-", min_size=1, max_size=6), min_size=1, max_size=4))
def test_an_unknown_folder_goes_and_its_files_stay_apart(parts):
    folder = "/Users/ann/" + "/".join(parts)
    one, other = SCRUB.message(f"{folder}/a.txt"), SCRUB.message(f"{folder}/b/a.txt")
    assert "ann" not in one and one.endswith("/a.txt") and one != other


def test_a_students_record_loses_the_folder_of_its_encoder(tmp_path):
    student = Student(name="mine", encoder="x").model_copy(update={"encoder": None, "folder": tmp_path / "my-bert"})
    made = {"made_from": "", "lesson": "", "teachers": {}, "simulated": False}
    TrainedStudent(tmp_path, Record(student=student, rubric=load_rubric("cyber"), **made)).save_record()
    (tmp_path / TEXTS_FILE).touch()
    assert str(tmp_path) in (tmp_path / RECORD_FILE).read_text()
    inputs = write_inputs({("students", tmp_path): "s"}, (), SCRUB, tmp_path / "packet")
    shipped = tmp_path / "packet" / "s" / RECORD_FILE
    assert "my-bert" in shipped.read_text() and str(tmp_path) not in shipped.read_text()
    assert inputs[f"s/{RECORD_FILE}"] == Digest.of(shipped)


def test_a_sql_feature_with_an_address_is_refused(tmp_path):
    (feature := tmp_path / "mine.sql").write_text("-- Ann Lee ann@uni.example\nSELECT 1")
    with pytest.raises(TapelineError, match=r"mine\.sql holds a key, a contact address"):
        write_inputs({("sql_features", feature): "mine.sql"}, (), SCRUB, tmp_path / "packet")
