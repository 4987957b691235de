"""The real filings, prices and expected answers, which lie beside the checkout and are never part of it."""

import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = SHARED / "data"

# In CI the data must be there: a missing folder fails the tests instead of skipping them.
needs_data = pytest.mark.skipif(not DATA.is_dir() and not os.environ.get("CI"), reason="../shared/data is absent")
