from collections import Counter

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tapeline.instruments.consensus import consensus


def ballots(labels, prefix, unit="u"):
    rows = [(unit, "d", f"{prefix}{n}", label, label and 0.9) for n, label in enumerate(labels)]
    schema = dict.fromkeys(["unit_id", "dimension", "annotator", "label"], pl.String) | {"confidence": pl.Float64}
    return pl.DataFrame(rows, schema=schema, orient="row")


@pytest.mark.parametrize(
    ("votes", "verdicts", "expected"),
    [
        (["x", "x"], ["y", "y", "y"], ("x", 0.9, "a0, a1", "consensus")),
        (["x"], [], ("x", 0.9, "a0", "single")),
        (["x", None], [], ("x", 0.9, "a0", "single")),
        (["x", "y"], [], (None, None, None, "disputed")),
        (["x", "y"], ["z", "x", "z"], ("z", 0.6, "j0, j2", "judged")),
        (["x", "y"], ["x", "y", "z"], (None, None, None, "disputed")),
        (["x", "y"], ["x", None, None], (None, None, None, "disputed")),
        (["x", None], [None, None, None], (None, None, None, "disputed")),
        ([None, None], ["y", "y", "y"], ("y", 0.9, "j0, j1, j2", "judged")),
        ([None, None], [None, None, None], (None, None, None, "failed")),
    ],
)
def test_each_way_that_a_unit_is_decided(votes, verdicts, expected):
    assert consensus(ballots(votes, "a"), ballots(verdicts, "j"), len(verdicts)).row(0)[2:] == expected


LABEL = st.sampled_from(["x", "y", "z", None])


@given(st.lists(st.tuples(st.tuples(LABEL, LABEL), st.tuples(LABEL, LABEL, LABEL)), min_size=1, max_size=6))
def test_a_label_always_has_two_models_behind_it_whatever_the_order_of_rows(units):
    def by_hand(votes, verdicts):
        label, backers = Counter(verdicts).most_common(1)[0]
        return votes[0] if votes[0] and votes[0] == votes[1] else label if backers > 1 else None

    votes, verdicts = (
        pl.concat(ballots(unit[side], "m", str(n)) for n, unit in enumerate(units)).sample(
            fraction=1, shuffle=True, seed=0
        )
        for side in (0, 1)
    )
    assert consensus(votes, verdicts, 3)["label"].to_list() == [by_hand(*unit) for unit in units]
