"""What is written down about the code must stay true of it."""

import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_reference_pages_are_current():
    for path, text in runpy.run_path(ROOT / "docs" / "generate.py")["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, "run `make docs`"
