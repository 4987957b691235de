"""Near-duplicates, splits, batches, calibration and thresholds, against brute force and planted truth."""

import math
import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from training.lessons import labelled

from tapeline.instruments.units import text_hash
from tapeline.settings.students import Students
from tapeline.training.batches import padded, sorted_batches, training_batches
from tapeline.training.calibration import fit_temperatures
from tapeline.training.cascade import fit_threshold, is_audited, whole_texts
from tapeline.training.heads import probabilities
from tapeline.training.near_duplicates import has_near_duplicate
from tapeline.training.splits import assign_splits, issuer_split


def triples(text):
    words = ["_", *re.findall(r"\w+", text.lower()), "_"]
    return set(zip(words, words[1:], words[2:], strict=False))


TEXTS = st.lists(st.lists(st.sampled_from(["a", "B", "b,"]), max_size=12).map(" ".join), max_size=8)


@settings(max_examples=15)
@given(TEXTS, TEXTS)
def test_near_duplicates_are_those_that_brute_force_finds(texts, others):
    def is_near(a, b):
        return bool(a) and len(a & b) / len(a | b) >= 0.6

    expected = [any(is_near(triples(text), triples(other)) for other in others) for text in texts]
    assert has_near_duplicate(texts, others).tolist() == expected


def issuers(split):
    return [name for name in map(str, range(200)) if issuer_split(name, Students()) == split]


def test_an_issuer_has_one_split_which_more_data_does_not_move():
    texts = labelled(600).select("text", issuer=pl.col("cik").cast(pl.String))
    whole = assign_splits(texts, texts.clear(), Students())
    assert whole.group_by("issuer").agg(pl.col("split").n_unique())["split"].max() == 1
    assert set(whole["split"]) == {"train", "calibration", "test"}
    assert assign_splits(texts.head(90), texts.clear(), Students()).equals(whole.head(90))


def test_shared_wording_stays_on_one_side_and_a_gold_test_item_decides_which():
    stock, gold, held, other = labelled(4)["text"]
    train, calibration, test = map(issuers, ["train", "calibration", "test"])
    rows = [
        (train[0], f"Acme {stock}", "train"),
        (calibration[0], f"Bolt {stock}", "near_duplicate"),
        (test[0], stock.upper(), "near_duplicate"),
        (train[1], gold, "test"),
        (train[1], other, "test"),
        (train[0], f"{gold} Acme", "near_duplicate"),
        (calibration[0], held, "calibration"),
        (test[0], f"{held} Core", "near_duplicate"),
    ]
    expected = pl.DataFrame(rows, schema=["issuer", "text", "split"], orient="row")
    assert assign_splits(expected.drop("split"), expected[3], Students()).equals(expected)


@given(st.lists(st.lists(st.integers(1, 9), min_size=1, max_size=30), min_size=1, max_size=40), st.integers(1, 50))
def test_batches_hold_every_text_once(tokens, size):
    rows = list(range(len(tokens)))
    assert sorted(row for batch in training_batches(tokens, size, 2, 0) for row in batch) == sorted(rows * 2)
    batches = list(sorted_batches(tokens, size))
    assert sorted(row for batch in batches for row in batch) == rows
    for batch in batches:
        given = padded(tokens, batch, 0)
        assert given["input_ids"].size <= size or len(batch) == 1
        assert [list(ids[mask == 1]) for ids, mask in zip(*given.values(), strict=True)] == [tokens[r] for r in batch]


def test_calibration_finds_the_planted_temperatures(rubric):
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, (6000, 5))
    drawn = {
        d.name: [d.values[i] for i in random.multinomial(1, probabilities(rubric, logits)[d.name]).argmax(axis=1)]
        for d in rubric.dimensions
    }
    texts = pl.DataFrame(drawn).with_columns(level=pl.when(pl.int_range(pl.len()) % 3 > 0).then("level"))
    distorted = logits * [3, 3, 0.5, 0.5, 0.5]
    assert fit_temperatures(rubric, distorted, texts) == pytest.approx({"topic": 3, "level": 0.5}, rel=0.07)
    assert fit_temperatures(rubric, distorted[:5], texts.head(5)) == {"topic": 1, "level": 1}


def test_a_threshold_gives_the_stated_agreement_on_new_texts():
    random = np.random.default_rng(0)
    sureness = random.uniform(0.5, 1, (2, 20_000))
    is_right = random.random(sureness.shape) < sureness
    threshold = fit_threshold(sureness[0], is_right[0], 0.95)
    assert threshold == pytest.approx(0.9, abs=0.015)
    assert is_right[1][sureness[1] >= threshold].mean() == pytest.approx(0.95, abs=0.01)


def test_no_threshold_comes_from_a_short_run_or_from_half_a_tie():
    assert fit_threshold([], [], 0.9) == math.inf
    assert fit_threshold(np.linspace(0.9, 1, 32), [True] * 32, 0.97) == math.inf
    assert fit_threshold(np.linspace(0.9, 1, 33), [True] * 33, 0.97) == 0.9
    assert fit_threshold([1.0] * 100, [True] * 80 + [False] * 20, 0.9) == math.inf


def test_a_text_is_right_only_on_every_dimension_and_a_copy_counts_once():
    rows = [("a", "x", "1", 0.9, "1"), ("a", "y", "1", 0.5, "2")] * 2
    rows += [("b", "x", "1", 0.9, "1"), ("b", "y", "1", 0.9, None)]
    labels = pl.DataFrame(rows, schema=["text_hash", "dimension", "label", "confidence", "reference"], orient="row")
    assert whole_texts(labels).rows() == [("a", 0.45, False)]


def test_the_audit_draws_its_share():
    hashes = pl.DataFrame({"text_hash": [text_hash(str(n)) for n in range(10_000)]})
    assert hashes.select(is_audited(0.05).mean()).item() == pytest.approx(0.05, abs=0.007)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"train": "modernbrt"}, "did you mean 'modernbert'"),
        ({"ablations": [{"name": "a"}]}, "either an encoder or a folder"),
        ({"ablations": [{"name": "a", "kind": "ensemble", "members": ["a", "linear"]}]}, "among its members"),
        ({"ablations": [{"name": "a", "kind": "ensemble", "members": ["linear", "b"]}]}, "no student 'b'"),
        ({"ablations": [{"name": "../a", "kind": "linear"}]}, "pattern"),
    ],
)
def test_mistakes_in_the_settings_are_named(given, cause):
    with pytest.raises(ValidationError, match=cause):
        Students(**given)


def test_no_row_runs_remote_code_or_is_trained_unasked():
    assert not Students().train and not any(row.remote_code for row in Students().rows.values())
    allowed = Students(remote_code="chandar-lab/NeoBERT").rows.values()
    assert [row.name for row in allowed if row.remote_code] == ["neobert"]
