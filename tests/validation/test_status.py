"""What blocks labels, and what lifts a block."""

import pytest

from tapeline.validation.status import Look, decide


def look(outcome, version="v1", standing=3, units=200, marks="0.7"):
    return Look(version, standing, units, marks, outcome, "why", "figures")


MISS, FILER_PASS = look("missed"), look("passed", standing=1, units=5000)


@pytest.mark.parametrize(
    ("version", "past", "present", "expected"),
    [
        pytest.param("v1", [], [], "not_validated", id="no gold set"),
        pytest.param("v1", [look("passed")], [], "not_validated", id="a pass goes with its gold set"),
        pytest.param("v1", [MISS], [MISS], "failed", id="a miss"),
        pytest.param("v1", [MISS], [], "failed", id="gold set deleted"),
        pytest.param("v1", [MISS], [FILER_PASS], "failed", id="falling back on the filer's items"),
        pytest.param("v2", [MISS], [], "failed", id="gold set deleted and a word changed"),
        pytest.param("v1", [MISS], [look("passed", units=120)], "failed", id="the misses trimmed away"),
        pytest.param("v1", [MISS], [look("undecided", units=10)], "failed", id="trimmed to a handful"),
        pytest.param("v1", [look("passed"), MISS], [], "failed", id="a pass before the miss"),
        pytest.param("v1", [MISS, look("passed", "v2")], [], "failed", id="back to the version that missed"),
        pytest.param("v2", [MISS], [look("passed", "v2", units=80)], "validated", id="a better version passes"),
        pytest.param("v3", [MISS, look("passed", "v2")], [], "not_validated", id="an untested version after a pass"),
        pytest.param("v1", [MISS], [look("passed", units=400)], "validated", id="a larger set passes"),
        pytest.param("v1", [], [look("passed"), look("missed", standing=1)], "validated", id="people outrank filers"),
        pytest.param(
            "v1", [], [look("undecided"), look("missed", standing=1)], "failed", id="a token set hides nothing"
        ),
    ],
)
def test_status(version, past, present, expected):
    assert decide(version, [*past, *present], present)[0] == expected


def test_a_lowered_pass_mark_is_disclosed():
    lenient = look("passed", marks="0.5")
    status, note = decide("v1", [MISS, lenient], [lenient])
    assert status == "validated"
    assert "missed the pass mark: 1" in note and "pass mark was changed after a miss" in note
