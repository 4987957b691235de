import numpy as np
import polars as pl
import pytest
from sklearn import metrics as reference
from sklearn.ensemble import RandomForestClassifier

from projects import query
from tapeline.lawsuits.design import HEADLINE
from tapeline.lawsuits.ladder import TONE, Experiment, evaluate, folds_of, ladder_rows, metrics, study_rows
from tapeline.lawsuits.learners import fit_learners, random_forest
from tapeline.settings.lawsuits import Lawsuits
from tapeline.simulation.lawsuits import draw_cases
from tapeline.warehouse.tables.lawsuits import LAWSUIT_LADDER

SETTINGS = Lawsuits(trees=20)


def ladder(sample):
    rows = ladder_rows(study_rows(*sample), SETTINGS, samples=["all sectors"], features=["all features"])
    return LAWSUIT_LADDER.frame(rows).filter(learner="random forest").to_dicts()


@pytest.mark.slow
def test_the_published_design_finds_pure_noise_and_the_last_rung_does_not():
    # One sample of 96 coin tosses can look predictable by luck, so this takes the mean of several.
    rungs = pl.DataFrame(row for seed in range(5) for row in ladder(draw_cases(seed)))
    published, unnamed, grouped, forward = rungs.group_by("stage").agg(pl.mean("roc_auc")).sort("stage")["roc_auc"]
    assert published > 0.9 and unnamed > 0.8 and rungs.filter(stage=1)["recall"].min() > 0.8
    assert abs(grouped - 0.5) < 0.08 and abs(forward - 0.5) < 0.08


@pytest.mark.slow
@pytest.mark.parametrize("split", ["issuer", "time"])
def test_the_intervals_are_as_wide_as_the_spread_over_samples_of_noise(split):
    def result(seed):
        rows = study_rows(*draw_cases(seed))
        tones = tuple(name for name in rows.columns if name.startswith(TONE))
        return evaluate(rows, Lawsuits(trees=10), Experiment("all sectors", split, tones)).values()

    found = pl.DataFrame(row for seed in range(200, 240) for row in result(seed))
    stated = (found["roc_auc_high"] - found["roc_auc_low"]).mean() / (2 * 1.96)
    assert found["roc_auc"].std() == pytest.approx(stated, rel=0.25)


def test_the_last_rung_finds_a_planted_effect():
    forward = ladder(draw_cases(0, effect=1.0))[-1]
    assert forward["roc_auc_low"] > 0.6 and forward["accuracy"] > forward["majority_accuracy"]


@pytest.mark.parametrize("split", ["issuer", "time"])
def test_no_issuer_or_case_is_on_both_sides_and_no_outcome_comes_from_the_future(split):
    cases, changes = draw_cases(1)
    linked = cases.with_columns(cik=pl.col("case_id") % 60, case_name=(pl.col("case_id") // 2).cast(pl.String))
    rows = study_rows(linked, changes)
    folds = folds_of(rows, split, 20)
    assert len(folds) > 3
    for fold in folds:
        train, test = rows[fold.train], rows[fold.test]
        assert len(train) and not any(set(train[name]) & set(test[name]) for name in ("cik", "case_name"))
        assert split == "issuer" or train["resolved_date"].max() < test["class_end"].min()


def test_metrics_agree_with_scikit_learn():
    rows = study_rows(*draw_cases(2, cases=20))
    truth = rows["is_settled"].to_numpy()
    score = np.random.default_rng(0).random(len(rows)).round(1)
    ours = metrics(rows, score)
    for name in ("recall", "precision", "f1", "accuracy"):
        assert ours[name] == pytest.approx(getattr(reference, f"{name}_score")(truth, score > 0.5))
    assert ours["roc_auc"] == pytest.approx(reference.roc_auc_score(truth, score))


def test_the_forest_agrees_with_scikit_learns():
    rng = np.random.default_rng(0)
    x, new = rng.normal(size=(2, 150, 5))
    y = (x[:, 0] + x[:, 1] + rng.normal(size=150) > 0).astype(float)
    theirs = RandomForestClassifier(300, random_state=0).fit(x, y).predict_proba(new)[:, 1]
    assert np.abs(random_forest(x, y, 300)(new) - theirs).mean() < 0.035


def test_constant_features_or_one_outcome_give_the_base_rate():
    for x, y in [(np.zeros((4, 2)), np.array([0.0, 1, 1, 1])), (np.eye(2), np.ones(2))]:
        assert {model.predict(x)[0] for model in fit_learners(10, (x, y)).values()} == {y.mean()}


def test_too_few_cases_say_so():
    assert "3 settled" in ladder(draw_cases(0, cases=4))[0]["note"]
    published, *_, forward = ladder(draw_cases(0, cases=14))
    assert published["note"] is None and forward["roc_auc"] is None and "20 cases" in forward["note"]


@pytest.mark.slow
def test_the_demo_finds_what_it_planted(demo_home):
    assert query(demo_home, "FROM lawsuit_ladder").filter(**HEADLINE)["roc_auc_low"].item() > 0.5
    assert query(demo_home, "FROM lawsuits WHERE reason IS NOT NULL")["company"].item().endswith("Partners LLC")
