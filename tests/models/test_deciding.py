"""Decision points, weights and chances: that they hold on rows that training never saw."""

import numpy as np
import pandas as pd
import pytest
from random_models import random_forest
from sklearn.metrics import log_loss

from gatewood import ALNClassifier, MLPClassifier, MLPRegressor, load_model, save_model
from gatewood.models.deciding import alarm_cut
from gatewood.models.decision import AnswerWord, margins
from gatewood.models.encoding import words
from gatewood.models.errors import GatewoodWarning, InputError
from gatewood.models.scoring import with_scores
from gatewood.models.weights import weighted_rows

QUICK = {"hidden": 4, "epochs": 20, "weight_decay": 0.001}


def overlapping(rows, seed, share=0.2):
    """Rows, their classes, and the true chance of the class "alarm", which sorts first."""
    rng = np.random.default_rng(seed)
    alarm = rng.random(rows) < share
    x = rng.normal(size=(rows, 3)) + 0.8 * alarm[:, None]
    odds = share / (1 - share) * np.exp(0.8 * x.sum(axis=1) - 3 * 0.8**2 / 2)
    return x, np.where(alarm, "alarm", "calm"), odds / (1 + odds)


X, Y, _ = overlapping(4000, 0)
NEW_X, NEW_Y, NEW_CHANCES = overlapping(20_000, 1)


@pytest.mark.parametrize(("held", "spread"), [(99, 1000), (150, 1000), (2000, 3), (300, 1)])
def test_the_rate_holds_with_few_rows_and_with_ties(held, spread):
    rng = np.random.default_rng(0)
    new = np.rint(spread * rng.normal(size=100_000))
    cuts = [alarm_cut(np.rint(spread * rng.normal(size=held)), 0.01) for _ in range(400)]
    assert 0.003 < np.mean([np.mean(new > cut) for cut in cuts]) < 0.0115


def test_the_rate_holds_on_new_groups_only_if_they_are_minded():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(6), 300)
    new = np.rint(100 * rng.normal(size=(2, 50_000)).sum(axis=0))
    samples = [
        np.rint(100 * (rng.normal(size=6)[groups] + rng.normal(size=1800))) for _ in range(400)
    ]
    minded, ignored = (
        np.mean([np.mean(new > alarm_cut(scores, 0.01, given)) for scores in samples])
        for given in (groups, None)
    )
    assert minded < 0.012 < ignored


def test_a_margin_is_positive_just_where_its_class_wins():
    totals = np.random.default_rng(0).integers(3, size=(4, 500))
    for index in range(4):
        assert np.array_equal(margins(totals, index) > 0, totals.argmax(axis=0) == index)


def test_an_answer_word_has_the_index_lowest_and_a_signed_score_highest():
    word = AnswerWord(classes=2, index_bits=1, unsure=2, score_bits=16)
    outputs = word.of_totals(np.array([[5, 2], [3, 3], [0, 1], [-4, 3]]))
    assert words.to_ints(outputs) == [0xFFFD << 2, 0b010, 0b111, 7 << 2 | 1]
    moved = word.unpack(word.at_threshold(outputs, -3))
    assert np.array_equal(moved, [[0, 1, 1, 1], [1, 0, 0, 0], [-3, 0, 1, 7]])
    many = AnswerWord(classes=3, index_bits=2, score_bits=16)
    assert words.to_ints(many.of_totals(np.array([[1, 9, 5], [4, 0, 4]]))) == [4 << 2 | 1, 0]


def test_a_score_gets_the_bits_that_its_model_can_need(tmp_path):
    forest = with_scores(random_forest(0, classes=2)).shifted(np.array([0, -40_000]))
    save_model(forest, tmp_path / "far.model")
    forest = load_model(tmp_path / "far.model")
    inputs = words.random_words(20, forest.input_bits, np.random.default_rng(0))
    scores = [record["score"] for record in forest.records(forest.evaluate(inputs))]
    assert scores == np.diff(forest.totals(inputs)).ravel().tolist()
    assert forest.output_bits == 33


@pytest.mark.parametrize(
    "classifier",
    [
        ALNClassifier(60, confirm=False, false_alarms=0.05),
        MLPClassifier(**QUICK, false_alarms=0.05),
    ],
)
def test_false_alarms_hold_on_new_rows_and_leave_the_chances_true(classifier):
    classifier.fit(X, Y)
    alarms = classifier.predict(NEW_X) == "alarm"
    assert 0.015 < alarms[NEW_Y == "calm"].mean() < 0.075
    assert alarms[NEW_Y == "alarm"].mean() > 0.2
    assert np.array_equal(alarms, classifier.decision_function(NEW_X) <= 0)
    chances = classifier.predict_proba(NEW_X)
    assert abs(chances[:, 0].mean() - 0.2) < 0.03
    assert log_loss(NEW_Y, chances) < log_loss(NEW_Y, 1 - NEW_CHANCES) + 0.04


def test_one_of_many_classes_can_be_the_alarm():
    labels, new = (np.where(x[:, 0] > 1, "busy", y) for x, y in ((X, Y), (NEW_X, NEW_Y)))
    network = MLPClassifier(**QUICK, false_alarms=0.05, positive="CALM").fit(X, labels)
    assert 0.01 < np.mean(network.predict(NEW_X)[new != "calm"] == "calm") < 0.1
    with pytest.raises(InputError, match="needs --positive"):
        MLPClassifier(false_alarms=0.05).fit(X, labels)


def test_few_groups_are_warned_of():
    with pytest.warns(GatewoodWarning, match="on only [12] group"):
        MLPClassifier(**QUICK, false_alarms=0.05).fit(X, Y, groups=np.arange(len(Y)) % 4)


@pytest.mark.parametrize(
    ("class_weight", "sample_weight"),
    [("balanced", None), ({"alarm": 4}, None), ("calm=0.25", None), (None, 1 + 3 * (Y == "alarm"))],
)
def test_weights_move_the_answers_to_where_they_cost_least(class_weight, sample_weight):
    network = MLPClassifier(**QUICK, class_weight=class_weight)
    alarms = network.fit(X, Y, sample_weight=sample_weight).predict(NEW_X) == "alarm"
    assert np.mean(alarms == (NEW_CHANCES > 0.2)) > 0.92 > np.mean(alarms == (NEW_CHANCES > 0.5))


def test_rows_of_no_weight_teach_nothing():
    values, wrong = X[:, 0].copy(), np.arange(len(X)) % 2 == 0
    values[wrong] = -values[wrong]
    network = MLPRegressor(**QUICK).fit(X, values, sample_weight=~wrong)
    assert network.score(NEW_X, NEW_X[:, 0]) > 0.9


def test_repeats_do_not_hide_a_column_that_names_the_rows():
    table = pd.DataFrame(X, columns=list("abc")).assign(id=range(len(X)))
    with pytest.warns(GatewoodWarning, match="Leaving out 'id'"):
        MLPClassifier(**QUICK).fit(table, Y, sample_weight=1 + table["id"] % 3)


def test_rows_are_repeated_in_proportion_and_within_bounds():
    assert weighted_rows(np.array([0.2, 0.6, 0.2]), 0).tolist() == [0, 1, 2, 1, 1]
    weights = np.resize([1e-9, 1, 3], 9000)
    times = np.bincount(weighted_rows(weights, 0) % 3, minlength=3)
    assert np.allclose(times, [0, 9000, 27_000], rtol=0.02)


@pytest.mark.parametrize(
    ("given", "sample_weight", "message"),
    [
        ({"false_alarms": 1e-4}, None, "9,999 or more held-back rows"),
        ({"false_alarms": 5}, None, "above 0 and below 1"),
        ({"positive": "fire"}, None, "names 'fire', and the classes are 'alarm', 'calm'"),
        ({"class_weight": "even"}, None, "give balanced"),
        ({"class_weight": {"alarm": -1}}, None, "not negative"),
        ({}, -np.ones(len(Y)), "none may be negative"),
        ({}, np.ones(3), "there are 4000 rows"),
    ],
)
def test_what_cannot_be_met_is_refused(given, sample_weight, message):
    with pytest.raises(InputError, match=message):
        MLPClassifier(**given).fit(X, Y, sample_weight=sample_weight)
