"""The commands of docs/validation.md, in order, with scripted coders."""

import re
import shlex
from pathlib import Path

import pytest
from validation.reports import CLASSES, accession, fill, number_in, one, reports, status, tapeline, truth

from projects import query
from tapeline.errors import TapelineError

pytestmark = pytest.mark.slow

PAGE = Path(__file__).parents[2] / "docs" / "validation.md"


def careless(n):
    return CLASSES[(n + 1) % 4] if n % 7 == 0 else truth(n).replace("_", " ").title()


def test_from_a_draw_to_a_validated_table_and_a_review(tmp_path, monkeypatch):
    project = reports(tmp_path, 150, vague=10)
    project.remember()
    lines = iter(re.findall(r"^tapeline (.*)", "\n".join(PAGE.read_text(encoding="utf-8").split("```")[1::2]), re.M))
    sheets = tmp_path / "sheets"
    monkeypatch.chdir(tmp_path)

    def step(expected):
        line = next(lines)
        assert line.startswith(expected)
        done = tapeline(*shlex.split(line), "--home", project.home)
        assert done.exit_code == 0, done.stderr
        return done.stdout

    assert "test: " in step("gold draw")
    step("gold export")
    first, second = fill(sheets / "event_type-main-a.xlsx"), fill(sheets / "event_type-main-b.xlsx", careless)
    assert first.columns == ["item_code", "coder", "passage", "event_type", "comment"]
    assert first["item_code"].to_list() != second["item_code"].to_list()
    assert "a and b" in step("gold import")
    disputed = sum(number_in(text) % 7 == 0 for text in first["passage"])
    assert one(project, "SELECT sum(disputed)::INTEGER FROM gold_sets") == disputed
    assert one(project, "SELECT count(*) FROM gold_frames") == 0
    with pytest.raises(TapelineError, match="is not ready"):
        tapeline("gold", "test", "event_type", "--home", project.home)

    step("gold adjudicate")
    assert len(fill(sheets / "event_type-main-disputes.xlsx")) == disputed
    step("gold import")
    gold = dict(query(project.home, "SELECT unit_id, label FROM gold_labels WHERE source_kind = 'person'").rows())
    assert gold == {accession(n): truth(n) for n in map(number_in, first["passage"])}
    assert one(project, "SELECT count(*) FROM gold_frames") == 150

    assert "development split" in step("gold score")
    assert one(project, "SELECT (SELECT count(*) FROM test_looks) + (SELECT count(*) FROM freezes)") == 0
    assert "event_type passed" in step("gold test")
    step("run")
    assert status(project)[0] == "validated"
    assert "gold set main, labelled by people" in project.report.read_text(encoding="utf-8")
    assert one(project, "SELECT count(*) FROM test_looks WHERE reference = 'main'") == 1
    assert "macro_f1" in step("sql")

    step("review export")
    reviewed = fill(sheets / "event_type-review.xlsx")
    assert len(reviewed) > 0
    assert f"corrections: {len(reviewed)}." in step("review import")
    assert next(lines, None) is None
