"""Why a filing ranks where it does."""

from collections.abc import Sequence

import numpy as np

from tapeline.stats.arrays import Floats
from tapeline.stats.folds import Rows
from tapeline.triage.feature import Feature

MOST_REASONS = 3
LEAST_CREDIT = 0.005


def main_reasons(features: Sequence[Feature], credit: Floats, rows: Rows) -> list[list[str]]:
    """For each of `rows`, the topics that raised its score most, each named by its strongest feature.

    `credit` has shape (rows, features). A feature that is unknown for a filing is never its reason.
    """
    is_known = np.column_stack([~np.isnan(feature.values[rows]) for feature in features])
    credit = np.where(is_known, credit, 0)
    _, topic = np.unique([feature.topic for feature in features], return_inverse=True)
    topics = [np.flatnonzero(topic == number) for number in range(topic.max() + 1)]
    totals = np.column_stack([credit[:, columns].sum(axis=1) for columns in topics])
    leaders = np.column_stack([columns[credit[:, columns].argmax(axis=1)] for columns in topics])
    order = np.argsort(-totals, axis=1, kind="stable")[:, :MOST_REASONS]
    return [
        [features[leaders[place, t]].said(row) for t in order[place] if totals[place, t] >= LEAST_CREDIT]
        for place, row in enumerate(rows)
    ]
