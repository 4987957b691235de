"""What is written down about the code must stay true of it."""

import re
import runpy
from pathlib import Path

import pytest

from tapeline.warehouse.schema import registry
from tapeline.warehouse.store import FORMAT_VERSION

ROOT = Path(__file__).parents[2]


def test_released_tables_keep_their_columns_until_the_format_version_rises():
    """A home that a user already has holds these tables, and opening it does not alter them."""
    released = Path(__file__).with_name(f"format_{FORMAT_VERSION}.sql").read_text()
    tables = dict(re.findall(r"CREATE TABLE (\w+) \((.*)\);", released))
    assert len(tables) > 50
    assert {name: registry()[name].definition for name in tables} == tables


def test_the_reference_pages_are_current():
    for path, text in runpy.run_path(ROOT / "docs" / "generate.py")["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, "run `make docs`"


@pytest.mark.parametrize("page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
