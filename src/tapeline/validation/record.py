"""Writing down versions and looks. Each is keyed by its content, so doing the same thing again adds nothing."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from tapeline.fingerprint import fingerprint
from tapeline.instruments.labelling import instrument_name
from tapeline.instruments.rubric import Rubric
from tapeline.settings.labelling import Labelling
from tapeline.warehouse.tables.freezes import FREEZES, TEST_LOOKS, VERSIONS_TRIED
from tapeline.warehouse.transaction import Transaction


def instrument(labelling: Labelling, rubric: Rubric) -> dict[str, Any]:
    """A row of versions_tried, less its time. Trying models until a result appears is as bad as trying wordings."""
    annotators = instrument_name(labelling, rubric)
    return {
        "rubric": rubric.name,
        "version": fingerprint([rubric.version, annotators])[:12],
        "rubric_version": rubric.version,
        "annotators": annotators,
        "definition": rubric.model_dump_json(),
    }


def record_versions(transaction: Transaction, instruments: Sequence[dict[str, Any]]) -> None:
    tried = VERSIONS_TRIED.frame(instruments)
    transaction.append(VERSIONS_TRIED, "SELECT * REPLACE (now() AS first_used_at) FROM tried", tried=tried)


def record_looks(transaction: Transaction, verdicts: pl.DataFrame) -> None:
    """Count those rows of reference_verdicts that are of a test split, and freeze their versions."""
    tests = verdicts.filter(split="test").sort("reference")
    tests = tests.unique(TEST_LOOKS.key, keep="first")
    transaction.append(TEST_LOOKS, "SELECT *, now() AS looked_at FROM tests", tests=tests)
    frozen = "SELECT DISTINCT rubric, version, 'test_split' AS cause, now() AS frozen_at FROM tests"
    transaction.append(FREEZES, frozen, tests=tests)
