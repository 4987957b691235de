import pytest
from hypothesis import given
from hypothesis import strategies as st

from tapeline.packet.privacy import Scrubber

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
