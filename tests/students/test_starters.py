import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from shared_data import DATA, needs_data
from tapeline.instruments.rubric import load_rubric
from tapeline.students import linear
from tapeline.students.local import SHIPPED, local_model
from tapeline.students.recipe import built_in_recipe
from tapeline.students.starter_texts import written_passages
from tapeline.students.starters import REAL_TEXTS, fit_starter

NAMES = ["event_type", "cyber"]

EVENTS = {
    "Tern Marine issued a news release with its results for the quarter ended June 30.": "earnings",
    "TERN MARINE ANNOUNCES FOURTH QUARTER RESULTS.": "earnings",
    "Ida Moss resigned from the board.": "executive_change",
    "The Compensation Committee raised the base salary of the Chief Executive Officer.": "executive_change",
    "Tern Marine entered into a loan agreement with a bank for $8 million.": "agreement",
    "On May 3 Tern Marine completed the acquisition of a shipyard.": "agreement",
    "Stockholders elected the five nominees at the annual meeting. Votes for, withheld, broker non-votes.": "other",
    "Tern Marine will present at a conference.": "other",
}
COVER = """UNITED STATES SECURITIES AND EXCHANGE COMMISSION Washington, D.C. 20549 FORM 8-K
Check the appropriate box below ☐ Pre-commencement communications pursuant to Rule 13e-4(c) (17 CFR 240.13e-4(c))
"""
LEGENDS = """ This information shall not be deemed “filed” for purposes of Section 18. This report has forward-looking
statements about revenue, earnings and acquisitions. The registrant has duly caused this report to be signed."""


def model(name):
    return local_model(load_rubric(name))


@pytest.mark.parametrize(("before", "after"), [("", ""), (COVER, LEGENDS)], ids=["bare", "with boilerplate"])
def test_event_types(before, after):
    texts = [before + text + after for text in EVENTS]
    assert model("event_type").predict(texts)["event_type"].labels == list(EVENTS.values())


def test_cyber_categories_and_levels():
    expected = {
        "The Audit Committee oversees these risks and reports to the Board.": ("board_governance", "1"),
        "We run penetration tests and base our controls on NIST guidance.": ("risk_management_process", "2"),
        "Our CISO is responsible for the program and reports to our CIO.": ("management_role", "3"),
        "On June 9, 2024, we detected unauthorized access to our network.": ("incident_disclosure", "4"),
        "We require our vendors to protect our data, and we assess each supplier.": ("third_party_risk", "1"),
    }
    found = model("cyber").predict(list(expected))
    assert list(zip(found["category"].labels, found["specificity"].labels, strict=True)) == list(expected.values())


@pytest.mark.parametrize("name", NAMES)
@settings(derandomize=True, deadline=None, max_examples=10)
@given(texts=st.lists(st.text() | st.sampled_from(list(EVENTS)), max_size=4))
def test_any_text_gets_probabilities_that_do_not_depend_on_its_batch(name, texts):
    for dimension, together in model(name).predict(texts).items():
        np.testing.assert_allclose(together.probabilities.sum(axis=1), 1)
        for text, row in zip(texts, together.probabilities, strict=True):
            np.testing.assert_allclose(model(name).predict([text])[dimension].probabilities[0], row, rtol=1e-12)


def test_texts_and_issuers_stay_aligned_across_batches(monkeypatch):
    ciks = [320193, None, 1002517, 7] * 2
    whole = model("event_type").predict(list(EVENTS), ciks)["event_type"]
    monkeypatch.setattr(linear, "BATCH", 3)
    parts = model("event_type").predict(list(EVENTS), ciks)["event_type"]
    np.testing.assert_allclose(parts.probabilities, whole.probabilities, rtol=1e-12)


def test_one_company_under_two_ciks_is_in_one_fold():
    events = model("event_type")
    assert events.fold(1001039) == events.fold(1744489) is not None
    assert events.fold(None) is events.fold(7) is None


def test_reordered_labels_keep_the_shipped_model_and_new_labels_do_not():
    rubric = load_rubric("event_type")
    (dimension,) = rubric.dimensions

    def with_labels(labels):
        return local_model(rubric.model_copy(update={"dimensions": (dimension.model_copy(update={"labels": labels}),)}))

    usual, turned = (with_labels(dimension.labels[::step]).predict(list(EVENTS))["event_type"] for step in (1, -1))
    np.testing.assert_allclose(turned.probabilities[:, ::-1], usual.probabilities)
    assert not with_labels(dimension.labels[1:]).folds


@pytest.mark.parametrize("name", NAMES)
def test_the_shipped_file_is_small_and_was_trained_with_the_present_recipe(name):
    assert (SHIPPED / f"{name}.npz").stat().st_size < 2_000_000
    assert model(name).recipe.model_dump() == built_in_recipe(name).model_dump()


def test_labelling_does_not_import_scikit_learn():
    script = """import sys
from tapeline.instruments.rubric import load_rubric
from tapeline.students.local import local_model
local_model(load_rubric("cyber")).predict(["text"])
sys.exit("sklearn" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@needs_data
@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "floors"), [("event_type", {"event_type": 0.88}), ("cyber", {"category": 0.88, "specificity": 0.82})]
)
def test_the_script_reproduces_the_shipped_model_and_its_out_of_fold_accuracy(name, floors):
    real, shipped = REAL_TEXTS[name](DATA), model(name)
    texts, issuers = real["text"].to_list(), real["issuer"].to_list()
    assert None not in map(shipped.fold, issuers)
    found, again = shipped.predict(texts, issuers), fit_starter(name, real).predict(texts, issuers)
    for dimension, floor in floors.items():
        assert f1_score(real[dimension], found[dimension].labels, average="macro") >= floor
        assert np.mean(np.array(found[dimension].labels) == again[dimension].labels) > 0.97


def test_the_shipped_models_keep_their_names():
    """A new name is a new version, which marks users' frozen labels as revised. It needs a line in the changelog."""
    names = [local_model(load_rubric(name)).name for name in NAMES]
    assert names == ["linear-event_type-b164224db213", "linear-cyber-391a68f63f95"]


@pytest.mark.parametrize("name", NAMES)
def test_the_quick_patterns_give_the_same_probabilities(name):
    rubric = load_rubric(name)
    texts = [*written_passages(rubric)["text"], "Zoë’s CISO\u00a0has ２０ years of naïve pen\u2011testing."]
    plain, quick = linear.LocalModel.load(SHIPPED / f"{name}.npz").predict(texts), local_model(rubric).predict(texts)
    for dimension, found in plain.items():
        assert np.array_equal(np.sort(found.probabilities), np.sort(quick[dimension].probabilities))
