import numpy as np
import polars as pl
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from tapeline.errors import TapelineError
from tapeline.instruments.rubric import Rubric
from tapeline.students.fitting import fit_student, issuer_folds
from tapeline.students.linear import Head, LocalModel
from tapeline.students.local import local_model
from tapeline.students.recipe import Recipe

WORDS = {"flood": ["river", "rain", "levee"], "fire": ["smoke", "blaze", "ash"], "wind": ["gale", "gust", "storm"]}


def hazards(words=WORDS, kind="nominal"):
    labels = [{"name": name, "definition": name, "examples": examples} for name, examples in words.items()]
    dimension = {"name": "hazard", "kind": kind, "question": "Which?", "labels": labels}
    return Rubric(
        name="hazards", title="Hazards", unit="paragraph", sections=[{"form": "10-K"}], dimensions=[dimension]
    )


@pytest.fixture
def texts():
    rng = np.random.default_rng(0)
    noise = ["plant", "cost", "site", *(word for words in WORDS.values() for word in words)]
    rows = [
        (" ".join([*rng.choice(WORDS[label], 2), *rng.choice(noise, 4)]), issuer, label)
        for issuer in range(1, 7)
        for label in list(WORDS) * 3
    ]
    return pl.DataFrame(rows, schema=["text", "issuer", "hazard"], orient="row")


def probabilities(model, texts, ciks=None):
    return model.predict(list(texts), ciks)["hazard"].probabilities


def test_without_cues_it_is_scikit_learns_tfidf_and_logistic_regression(texts):
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).fit(texts["text"])
    theirs = LogisticRegression(alpha=0.01).fit(words.transform(texts["text"]), texts["hazard"])
    new = ["rain and smoke at the plant", "gale gale cost", "nothing known"]
    order = [list(theirs.classes_).index(label) for label in WORDS]
    ours = probabilities(fit_student(hazards(), texts, Recipe(), {}), new)
    np.testing.assert_allclose(ours, theirs.predict_proba(words.transform(new))[:, order], atol=0.005)


def test_a_folds_model_takes_nothing_from_its_own_issuers(texts):
    folds = issuer_folds(texts["issuer"], 3)
    is_held = pl.col("issuer") == 1
    altered = texts.with_columns(
        text=pl.when(is_held).then(pl.col("text") + " zebra river river").otherwise("text"),
        hazard=pl.when(is_held).then(pl.lit("fire")).otherwise("hazard"),
    )
    before, after = (fit_student(hazards(), each, Recipe(), folds) for each in (texts, altered))
    probe = ["zebra river rain", "gale smoke site"]
    np.testing.assert_allclose(probabilities(before, probe, [1, 1]), probabilities(after, probe, [1, 1]), atol=1e-3)
    assert np.abs(probabilities(before, probe, [99, None]) - probabilities(after, probe, [99, None])).max() > 0.3


def test_a_word_of_one_issuer_alone_is_not_stored(texts):
    named = texts.with_columns(text=pl.when(pl.col("issuer") == 1).then(pl.col("text") + " acme").otherwise("text"))
    stems = fit_student(hazards(), named, Recipe(min_sources=2), {}).vocabulary.stems
    assert "river" in stems
    assert "acme" not in stems


def test_a_cue_carries_a_label_to_words_never_seen(texts):
    cues = {"water": {"any": ["^<wet>"], "unless": ["dry"]}, "either": {"cues": ["water"]}}
    fit = {"cues": cues, "cue_scales": (1, 1, 1)}
    recipe = Recipe(phrases={"wet": "river|rain|levee|monsoon"}, dimensions={"hazard": fit})
    flood = probabilities(fit_student(hazards(), texts, recipe, {}), ["Monsoon", "monsoon dry", "unknown"])[:, 0]
    assert flood[0] > 0.6 > flood[1] == flood[2]


def test_ordinal_probabilities_are_continuation_ratios():
    head = Head(("1", "2", "3"), True, np.empty(0))
    np.testing.assert_allclose(head.probabilities(np.log([[3.0, 1 / 4]])), [[0.8 * 0.25, 0.8 * 0.75, 0.2]])


def test_a_saved_model_loads_as_it_was_and_its_name_follows_its_weights(texts, tmp_path):
    model = fit_student(hazards(), texts, Recipe(), issuer_folds(texts["issuer"], 3))
    model.save(tmp_path / "model.npz")
    loaded, ciks = LocalModel.load(tmp_path / "model.npz"), texts["issuer"].to_list()
    assert loaded.name == model.name != fit_student(hazards(), texts[1:], Recipe(), model.folds).name
    np.testing.assert_array_equal(probabilities(loaded, texts["text"], ciks), probabilities(model, texts["text"], ciks))


def test_a_label_with_no_training_text_is_named(texts):
    with pytest.raises(TapelineError, match="hazard label 'wind'"):
        fit_student(hazards(), texts.filter(pl.col("hazard") != "wind"), Recipe(), {})


@pytest.mark.parametrize("kind", ["nominal", "ordinal"])
@pytest.mark.parametrize("labels", [2, 3])
def test_a_new_rubric_gets_a_model_from_its_examples(kind, labels):
    rubric = hazards(dict(list(WORDS.items())[:labels]), kind)
    model = local_model(rubric)
    assert model.predict(["The river rose.", "Smoke and ash."])["hazard"].labels == ["flood", "fire"]
    assert model.name == local_model(rubric).name


def test_a_rubric_with_a_label_that_has_no_example_gets_no_model():
    assert local_model(hazards(WORDS | {"hail": []})) is None


def test_a_rubric_whose_examples_hold_no_english_word_gets_no_model():
    assert local_model(hazards({"洪水": ["河川"], "火災": ["煙"]})) is None
