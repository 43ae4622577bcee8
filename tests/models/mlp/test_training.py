import pickle

import numpy as np
import pandas as pd
import pytest
from estimator_checks import UNMET
from sklearn.datasets import load_digits, make_friedman1
from sklearn.metrics import r2_score
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from gatewood import CoreOptions, MLPClassifier, MLPRegressor, load_board, load_model, save_model
from gatewood.cli import main
from gatewood.models.errors import InputError
from gatewood.models.mlp import descent, training
from gatewood.models.mlp.network import Network
from gatewood.models.mlp.settings import ACTIVATION_NAMES, Settings
from gatewood.models.modelfile import fingerprint
from gatewood.rtl.core import plan_core

X, y = load_digits(return_X_y=True)
XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
QUICK = {"hidden": 16, "epochs": 20, "weight_decay": 0.001}


@parametrize_with_checks(
    [MLPClassifier(**QUICK), MLPRegressor(**QUICK)], expected_failed_checks=lambda _: UNMET
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("outputs", [1, 3])
@pytest.mark.parametrize("activations", [(), *zip(ACTIVATION_NAMES), ACTIVATION_NAMES])
def test_gradients_match_finite_differences(activations, outputs):
    rng = np.random.default_rng(0)
    network = Network([4, *[5] * len(activations), outputs], activations, rng, float)
    network.parameters += rng.normal(0, 0.3, len(network.parameters))
    inputs = rng.normal(size=(7, 4))
    targets = rng.normal(size=7) if outputs == 1 else rng.integers(outputs, size=7)

    def loss(index, change):
        network.parameters[index] += change
        value = network.losses(inputs, targets).mean()
        network.parameters[index] -= change
        return value

    differences = [(loss(i, 1e-6) - loss(i, -1e-6)) / 2e-6 for i in range(len(network.parameters))]
    assert np.abs(differences).max() > 0.01
    assert np.allclose(network.gradient(inputs, targets), differences, rtol=0, atol=1e-7)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("hidden", "learned"), [((3,), True), ((3, 2), True), ((), False)])
def test_xor_needs_a_hidden_layer(hidden, learned, seed):
    classifier = MLPClassifier(hidden, random_state=seed).fit(*XOR)
    assert classifier.model_.shape.units == (*hidden, 2)
    assert (classifier.score(*XOR) == 1) == learned


def test_a_whole_truth_table_is_fitted_though_no_part_foretells_the_rest():
    bits = np.arange(64)[:, None] >> np.arange(6) & 1
    parity = bits.sum(axis=1) % 2
    assert MLPClassifier().fit(bits, parity).score(bits, parity) == 1


def test_the_delta_rule_finds_the_least_squares_plane():
    rng = np.random.default_rng(0)
    rows = rng.uniform(-1, 1, (500, 3)) * [1, 1e4, 1e-3]
    values = rows @ [2, 1e-4, -3e3] + 5 + rng.normal(0, 0.3, 500)
    with_ones = np.column_stack([rows, np.ones(500)])
    best = with_ones @ np.linalg.lstsq(with_ones, values)[0]
    assert np.abs(MLPRegressor(()).fit(rows, values).predict(rows) - best).max() < 0.06


def test_the_pace_follows_the_agreement_of_moves_within_bounds():
    move = np.array([1.0, 2.0])
    assert descent.adapted(1, move, -move) < descent.adapted(1, move, 0 * move) == 1
    assert 1 < descent.adapted(1, move, move) < descent.MOST_PACE
    assert descent.adapted(descent.MOST_PACE, move, move) == descent.MOST_PACE
    assert descent.adapted(descent.LEAST_PACE, move, -move) == descent.LEAST_PACE


def descended(network, data, steps, **settings):
    descent.descend(network, data, steps, Settings(**settings), np.random.default_rng(0))
    return data.losses(network).mean()


def test_momentum_and_the_adaptive_rate_each_speed_a_slow_descent():
    data = descent.TrainingSet.of((X * 15).astype(np.uint8), y)

    def loss(**settings):
        network = Network([64, 10], (), np.random.default_rng(0))
        return descended(network, data, 500, learning_rate=0.002, annealing=0, **settings)

    plain, heavy = loss(momentum=0, adaptive=False), loss(adaptive=False)
    assert heavy < 0.8 * plain
    assert loss() < 0.8 * heavy


def test_annealing_leaves_a_point_at_which_descent_is_stuck():
    data = descent.TrainingSet.of(np.array(XOR[0], np.uint8) * 255, np.array(XOR[1]))

    def loss(annealing):
        network = Network([2, 4, 2], ["tanh"], np.random.default_rng(0))
        network.parameters[:] = 0
        return descended(network, data, 1000, annealing=annealing)

    assert loss(0) == pytest.approx(np.log(2))
    assert loss(0.1) < 0.05


@pytest.mark.parametrize("activation", ACTIVATION_NAMES)
def test_integers_keep_what_floats_learned(activation):
    classifier = MLPClassifier((24, 16), activation=activation, weight_decay=1e-3)
    classifier.fit(X[::2], y[::2])
    assert classifier.score(X[1::2], y[1::2]) > 0.9
    assert np.mean(classifier.predict(X) == classifier.predict_float(X)) > 0.99

    rows, values = make_friedman1(300, random_state=0)
    regressor = MLPRegressor((24, 16), activation=activation, weight_decay=1e-3).fit(rows, values)
    assert r2_score(regressor.predict_float(rows), regressor.predict(rows)) > 0.998


def awkward_table(rows, seed):
    """The answer needs a category, a missing value, a tiny column and a very skewed one."""
    rng = np.random.default_rng(seed)
    size, tiny, town = rng.normal(size=rows), rng.normal(size=rows), rng.integers(12, size=rows)
    gap = rng.random(rows) < 0.2
    frame = pd.DataFrame(
        {
            "size": np.exp(3 * size),
            "tiny": 1e-9 * tiny + 1,
            "town": [f"town {index}" for index in town],
            "gappy": np.where(gap, np.nan, 1e9 * rng.normal(size=rows)),
        }
    )
    return frame, size + tiny + np.sin(5.0 * town) + 2 * gap


def test_an_awkward_table_needs_no_preparation(tmp_path):
    (frame, values), (unseen, truth) = awkward_table(1500, 0), awkward_table(500, 1)
    regressor = MLPRegressor().fit(frame, 1e20 * values)
    assert regressor.score(unseen, 1e20 * truth) > 0.96
    assert MLPClassifier().fit(frame, values > 0.4).score(unseen, truth > 0.4) > 0.92
    save_model(regressor.model_, tmp_path / "model")
    assert np.array_equal(load_model(tmp_path / "model").predict(unseen), regressor.predict(unseen))


def test_noise_gets_more_weight_decay_and_is_not_learned():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1300, 10))
    clean, noisy = rows[:, 0], rows[:, 0] + rng.normal(size=1300)
    fits = [MLPRegressor().fit(rows[:300], values[:300]) for values in (clean, noisy)]
    assert fits[0].float_network_.weight_decay < fits[1].float_network_.weight_decay
    assert fits[1].score(rows[300:], noisy[300:]) > 0.4


def test_the_seed_alone_decides_the_model():
    def trained(threads, seed):
        with threadpool_limits(threads):
            classifier = MLPClassifier(256, epochs=1, weight_decay=0, random_state=seed).fit(X, y)
        return fingerprint(pickle.loads(pickle.dumps(classifier)).model_)

    assert trained(1, 0) == trained(2, 0) != trained(1, 1)


def test_a_board_narrows_the_default_network():
    rows = np.hstack([X, X[:, ::-1], X + 1])
    free, fitted = (
        MLPClassifier(epochs=1, weight_decay=0, board=board).fit(rows, y).model_
        for board in (None, "icestick")
    )
    options = CoreOptions(board=load_board("icestick"))
    assert plan_core(fitted, options).layout.shape.weights < free.shape.weights
    with pytest.raises(InputError, match=r"does not fit icestick.*block RAMs"):
        plan_core(free, options)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hidden": 1000, "board": "icebreaker"}, "does not fit icebreaker.*--hidden"),
        ({"hidden": (4096, 4096)}, "the limit is"),
        ({"hidden": (8, 0)}, "hidden is"),
        ({"hidden": "8"}, "hidden is"),
        ({"activation": "step"}, "activation is"),
        ({"hidden": 8, "activation": ["tanh", "relu"]}, "activation is"),
        ({"momentum": 1}, "momentum is"),
        ({"epochs": 0}, "epochs is"),
    ],
)
def test_refusals_come_before_training(monkeypatch, settings, message):
    monkeypatch.delattr(training, "descend")
    with pytest.raises(InputError, match=message):
        MLPClassifier(**settings).fit(X, y)


def test_the_command_line(tmp_path, capsys):
    data, model = str(tmp_path / "xor.csv"), str(tmp_path / "xor.model")
    pd.DataFrame(XOR[0], columns=["a", "b"]).assign(odd=XOR[1]).to_csv(data, index=False)
    main(["train", "mlp", data, "-o", model, "--hidden", "3,2", "--activation", "tanh"])
    main(["predict", model, data])
    assert capsys.readouterr().out.split() == ["0", "1", "1", "0"]
    main(["train", "mlp", data, "-o", model, "--hidden", "0", "--task", "regress"])
    main(["predict", model, data])
    assert np.allclose(np.array(capsys.readouterr().out.split(), float), 0.5, atol=0.02)
