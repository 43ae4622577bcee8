"""What a user can count on from training."""

import logging

import numba
import numpy as np
import pandas as pd
import pytest
from estimator_checks import UNMET
from random_models import random_forest
from sklearn.datasets import load_digits, make_classification
from sklearn.utils.estimator_checks import parametrize_with_checks

from gatewood import ALNClassifier, CoreOptions, load_board, read_table
from gatewood.flows.size import core_budget, count_luts
from gatewood.kinds.aln import KIND
from gatewood.kinds.aln.fit import fit, most_luts, prepare
from gatewood.models.errors import InputError
from gatewood.models.forest import training
from gatewood.models.forest.distortion import Distortion
from gatewood.models.modelfile import fingerprint
from gatewood.rtl.core import plan_core
from gatewood.rtl.stored.program import compile_forest

X, y = load_digits(return_X_y=True)


def quick(luts=60, **options):
    return ALNClassifier(luts, confirm=False, **options)


@parametrize_with_checks([quick()], expected_failed_checks=lambda _: UNMET)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("luts", "accuracy"), [(16, 0.15), (70, 0.55), (300, 0.9)])
def test_a_budget_is_a_ceiling_that_is_well_used(luts, accuracy):
    classifier = ALNClassifier(luts).fit(X[::2], y[::2])
    assert 0.6 * luts <= count_luts(plan_core(classifier.model_)) <= luts
    assert classifier.score(X[1::2], y[1::2]) >= accuracy


def test_ten_classes_in_80_luts_are_all_answered():
    answers = quick(80).fit(X[::2], y[::2]).predict(X[1::2])
    assert min(np.mean(answers[y[1::2] == digit] == digit) for digit in range(10)) > 0.5


@pytest.mark.parametrize(("classes", "trees"), [(2, 40), (10, 50), (40, 60)])
def test_synthesis_stays_within_the_margin_that_stands_in_for_it(classes, trees):
    forest = random_forest(classes, classes, trees)
    most = most_luts(forest, CoreOptions())
    assert 0.8 * most < count_luts(plan_core(forest)) <= most


def test_a_generous_budget_costs_little_on_noisy_rows():
    rng = np.random.default_rng(6)
    rows = rng.normal(size=(20_000, 8))
    labels = rng.random(20_000) < 1 / (1 + np.exp(-rows[:, :4] @ [1.5, -1, 1, 0.5]))
    small, large = (
        quick(luts).fit(rows[:1500], labels[:1500]).score(rows[1500:], labels[1500:])
        for luts in (100, 1000)
    )
    assert large > small - 0.012 > 0.74


@pytest.mark.parametrize(("flipped", "widening"), [(0, 1), (0.3, training.MOST_WIDENING)])
def test_only_noisy_rows_widen_the_working_set(flipped, widening, monkeypatch):
    sizes, working_set = [], training.working_set

    def watched(pool, search, objective, size, *rest):
        sizes.append(size)
        return working_set(pool, search, objective, size, *rest)

    monkeypatch.setattr(training, "working_set", watched)
    # So that a forest that is quick to train counts as large.
    monkeypatch.setattr(training, "SAFE_EXPOSURE", 1e5)
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 16, (3000, 6))
    quick().fit(rows, (rows[:, 0] > 7) ^ (rng.random(3000) < flipped))
    assert sizes[-1] == widening * training.LATE_WORKING_ROWS


@pytest.mark.parametrize("seed", range(4))
def test_the_smallest_budget_keeps_a_tree(seed):
    classifier = quick(16, random_state=seed).fit(X[::2], y[::2] < 5)
    assert classifier.score(X[1::2], y[1::2] < 5) > 0.75


@pytest.mark.parametrize("seed", range(3))
def test_a_budget_with_room_for_one_dear_comparison_takes_it(seed):
    rows = np.random.default_rng(0).integers(0, 16, (200, 2))
    labels = rows.sum(axis=1) > 15
    assert quick(20, inputs="int32", random_state=seed).fit(rows, labels).score(rows, labels) > 0.7


@pytest.mark.parametrize("classes", [2, 3])
def test_the_decision_function_is_each_bias_plus_its_votes(classes):
    rows, labels = X[y < classes], y[y < classes]
    classifier = quick().fit(rows, labels)
    forest = classifier.model_
    codes = forest.encoder.codes(rows)
    signals = [literal.holds(codes[literal.field]).astype(int) for literal in forest.literals]
    for table, inputs in forest.gates:
        signals.append(table >> sum(signals[s] << place for place, s in enumerate(inputs)) & 1)
    scores = np.tile(forest.biases, (len(rows), 1))
    for signal, candidate, weight in forest.votes:
        scores[:, candidate] += weight * signals[signal]
    expected = scores[:, 1] - scores[:, 0] if classes == 2 else scores
    assert np.array_equal(classifier.decision_function(rows), expected)
    assert np.mean(scores.argmax(axis=1) == labels) > 0.9


def test_a_board_sets_the_budget():
    board = load_board("icestick")
    forest = ALNClassifier(board=board).fit(X[:600], y[:600]).model_
    assert count_luts(plan_core(forest, CoreOptions(board=board))) <= core_budget(
        board, forest.input_bits
    )


def test_growth_stops_where_more_does_not_help(caplog):
    rng = np.random.default_rng(0)
    rows = rng.random((3000, 6))
    truth = (rows[:, 0] > 0.5) & (rows[:, 1] > 0.25)
    with caplog.at_level(logging.INFO, "gatewood"):
        classifier = quick(20_000).fit(rows, truth ^ (rng.random(3000) < 0.2))
    assert plan_core(classifier.model_).pipeline.luts < 300
    assert classifier.score(rows, truth) > 0.95
    assert "no better" in caplog.text


def test_threads_do_not_change_the_model_and_the_seed_does(monkeypatch):
    def fitted(threads, seed):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        return fingerprint(quick(120, random_state=seed).fit(X[:400], y[:400]).model_)

    assert fitted(1, 0) == fitted(3, 0) != fitted(3, 1)


def test_categories_missing_values_and_text_labels_all_carry_meaning():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "town": rng.choice([*"abcdefghij", None], 3000),
            "income": np.where(rng.random(3000) < 0.2, np.nan, rng.lognormal(10, 1, 3000)),
            "member": rng.random(3000) < 0.5,
            "constant": 7,
        }
    )
    rules = [
        frame.income.isna(),
        frame.town.isin([*"bej", None]) & frame.member,
        frame.income > 4e4,
    ]
    labels = np.select(rules, ["unknown", "local", "rich"], "other")
    classifier = quick(100).fit(frame[:2000], labels[:2000])
    reordered = frame[2000:].iloc[:, ::-1].rename(columns=str.upper)
    assert classifier.score(reordered, labels[2000:]) > 0.98


def test_a_rare_class_is_found():
    rows, labels = make_classification(
        6000, 8, n_informative=4, weights=[0.98], class_sep=2, flip_y=0, random_state=0
    )
    predicted = quick(150).fit(rows[:4000], labels[:4000]).predict(rows[4000:])
    assert predicted[labels[4000:] == 1].mean() > 0.7
    assert predicted[labels[4000:] == 0].mean() < 0.01


def test_outliers_infinities_and_a_class_of_one_row_do_no_harm():
    rng = np.random.default_rng(2)
    rows = rng.normal(size=(1200, 3))
    labels = (rows[:, 0] > 0.3).astype(int)
    rows[:3, 0], labels[3] = [1e30, np.inf, -np.inf], 2
    assert quick().fit(rows[:800], labels[:800]).score(rows[800:], labels[800:]) > 0.97


def test_a_heavy_tailed_column_keeps_its_small_values_apart():
    rows = np.random.default_rng(3).lognormal(0, 2.5, (3000, 2))
    labels = np.digitize(rows[:, 0], [0.3, 2, 50])
    assert quick(100).fit(rows[:2000], labels[:2000]).score(rows[2000:], labels[2000:]) > 0.96


def test_distortions_teach_strokes_in_new_places(caplog):
    rng = np.random.default_rng(4)
    labels, pictures = rng.integers(2, size=1100), np.zeros((1100, 24, 24), np.uint8)
    for picture, upright, (top, left) in zip(
        pictures, labels, np.rint(rng.normal(12, 1.5, (1100, 2))).astype(int), strict=True
    ):
        height, width = (5, 1) if upright else (1, 5)
        picture[top - height : top + height, left - width : left + width] = 255
    rows = pictures.reshape(1100, -1)

    def mean_score(image):
        fits = (
            quick(40, image=image, random_state=s).fit(rows[:60], labels[:60]) for s in range(5)
        )
        return np.mean([fit.score(rows[60:], labels[60:]) for fit in fits])

    with caplog.at_level(logging.INFO, "gatewood"):
        assert mean_score((24, 24)) > mean_score(None) + 0.03
    assert "On validation rows, the best was" in caplog.text


def test_a_distortion_of_no_strength_only_mirrors():
    pictures = np.random.default_rng(5).integers(0, 256, (20, 5, 7), dtype=np.uint8)
    distorted = Distortion(0, mirror=True).apply(pictures, np.random.default_rng(0))
    same, mirrored = (
        (distorted == seen).all(axis=(1, 2)) for seen in (pictures, pictures[..., ::-1])
    )
    assert (same ^ mirrored).all()
    assert 0 < same.sum() < 20


def test_row_numbers_are_not_learned_from():
    frame = pd.DataFrame(X[:300, :20]).add_prefix("pixel").assign(row=range(1, 301))
    forest = quick().fit(frame, np.sort(y[:300])).model_
    assert "row" not in [field.column for field in forest.encoder.fields]
    assert len(forest.predict(frame.drop(columns="row"))) == 300


@pytest.mark.parametrize(
    ("classifier", "rows", "labels", "cause"),
    [
        (quick(3), X, y, "from 16"),
        (quick(image=(8, 9)), X, y, "72 pixels"),
        (quick(), X, np.zeros(len(X)), "1 class"),
        (quick(), np.ones((40, 3)), y[:40], "no column varies"),
        (quick(), X[:1500], np.arange(1500) % 1200, "1,200 classes"),
    ],
)
def test_what_cannot_be_learned_is_refused(classifier, rows, labels, cause):
    with pytest.raises(InputError, match=cause):
        classifier.fit(rows, labels)


def test_a_forest_for_the_stored_engine_makes_a_shorter_program(tmp_path):
    rows, labels = make_classification(6000, 12, n_informative=9, n_classes=12, random_state=0)
    np.savez(tmp_path / "rows.npz", x=rows, y=labels)
    settings = KIND.configure(luts=200)
    examples = prepare(read_table(tmp_path / "rows.npz"), settings)
    as_logic, stored = (
        len(compile_forest(fit(examples, settings, CoreOptions(engine=engine))).instructions)
        for engine in ("logic", "stored")
    )
    assert stored < 0.85 * as_logic
