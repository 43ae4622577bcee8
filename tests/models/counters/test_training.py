"""Training by counters with the default settings, from the command line and from Python."""

import json

import numba
import numpy as np
import pandas as pd
import pytest
from estimator_checks import UNMET
from sklearn.datasets import load_digits, make_classification, make_friedman1
from sklearn.utils.estimator_checks import check_estimator

from gatewood import (
    CoreOptions,
    CounterALNClassifier,
    CounterALNRegressor,
    build_bitstream,
    load_board,
    load_model,
    save_model,
    simulate,
)
from gatewood.cli import main
from gatewood.kinds.aln.fit import counted_luts, planned_luts
from gatewood.models.encoding import words
from gatewood.models.errors import InputError
from gatewood.models.modelfile import fingerprint

X, y = load_digits(return_X_y=True)


def classifier(luts=None, **settings):
    return CounterALNClassifier(luts, confirm=False, **settings)


@pytest.fixture(scope="module")
def multiplexer(tmp_path_factory):
    bits = np.arange(2048)[:, None] >> np.arange(11) & 1
    table = pd.DataFrame(bits).add_prefix("in")
    path = tmp_path_factory.mktemp("counters") / "multiplexer.csv"
    table.assign(out=bits[range(2048), 3 + bits[:, :3] @ [1, 2, 4]]).to_csv(path, index=False)
    return str(path)


@pytest.fixture(scope="module")
def square(seed_round):
    x = np.linspace(-1, 1, 500)[:, None]
    return CounterALNRegressor(confirm=False).fit(x, x[:, 0] ** 2).model_


@pytest.mark.parametrize("seed", "0123")
def test_the_multiplexer_is_learned_exactly(seed, multiplexer, tmp_path, capsys):
    model = str(tmp_path / "model")
    assert not main(["train", "aln", multiplexer, "--rule=counters", "--seed", seed, "-o", model])
    assert not main(["eval", model, multiplexer, "--json"])
    assert json.loads(capsys.readouterr().out).items() >= {"accuracy": 1, "rows": 2048}.items()


def test_x_squared_is_within_one_level_between_the_training_rows_too(square, tmp_path):
    save_model(square, tmp_path / "model")
    x = np.random.default_rng(0).uniform(-1, 1, (5000, 1))
    assert square.target.step == pytest.approx(1 / 32, rel=0.04)
    assert np.abs(load_model(tmp_path / "model").predict(x) - x[:, 0] ** 2).max() < 1 / 32


@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
def test_the_coder_trees_and_decoder_match_in_the_core(square, simulator):
    inputs = words.from_fields(np.arange(2**square.input_bits)[:, None], [square.input_bits])
    assert simulate(square, inputs, simulator=simulator)["words"]["rows"] == len(inputs) > 100
    assert len(np.unique(square.evaluate(inputs))) == 32


def test_a_classifier_for_a_board_keeps_its_budget_and_builds(tmp_path):
    options = CoreOptions(board=load_board("icestick"))
    fitted = CounterALNClassifier(150, board="icestick").fit(X[y < 4][::2], y[y < 4][::2])
    model = fitted.model_
    assert fitted.score(X[y < 4][1::2], y[y < 4][1::2]) > 0.9
    assert 75 < counted_luts(model, options) <= 150
    inputs = words.random_words(100, model.input_bits, np.random.default_rng(0))
    simulate(model, inputs, simulator="icarus", options=options)
    assert (tmp_path / build_bitstream(model, options, tmp_path)["bitstream"]).stat().st_size


@pytest.mark.parametrize("luts", [16, 60, 300])
def test_small_budgets_are_kept(luts):
    rows, values = make_friedman1(400, random_state=0)
    regressor = CounterALNRegressor(luts, confirm=False).fit(rows, values)
    for fitted in classifier(luts).fit(X, y), regressor:
        assert planned_luts(fitted.model_, CoreOptions()) <= luts
    assert regressor.score(rows, values) > {16: 0.3, 60: 0.6, 300: 0.8}[luts]


def test_digits_and_a_noisy_quantity_generalise():
    assert classifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.92
    rows, values = make_friedman1(2000, noise=2, random_state=1)
    regressor = CounterALNRegressor(confirm=False).fit(rows[::2], values[::2])
    assert regressor.score(rows[1::2], values[1::2]) > 0.65


def test_categories_missing_values_and_text_labels_all_carry_meaning():
    rng = np.random.default_rng(1)
    town = pd.Series(rng.choice([*"abcdefghij", None], 3000))
    income = pd.Series(np.where(rng.random(3000) < 0.2, np.nan, rng.lognormal(10, 1, 3000)))
    rules = [income.isna(), town.isin([*"bej"]) | town.isna(), income > 4e4]
    labels = np.select(rules, ["unknown", "local", "rich"], "other")
    frame = pd.DataFrame({"town": town, "income": income})
    assert classifier().fit(frame[:2000], labels[:2000]).score(frame[2000:], labels[2000:]) > 0.98


def test_an_outlier_in_the_target_takes_no_levels():
    rows = np.random.default_rng(0).random((300, 2))
    values = np.append(rows[:-1, 0], 1e9)
    regressor = CounterALNRegressor(200, confirm=False).fit(rows, values)
    assert regressor.score(rows[:-1], values[:-1]) > 0.95


def test_a_rare_class_is_found():
    rows, labels = make_classification(
        6000, 8, n_informative=4, weights=[0.98], class_sep=2, flip_y=0, random_state=0
    )
    predicted = classifier(200).fit(rows[:4000], labels[:4000]).predict(rows[4000:])
    assert predicted[labels[4000:] == 1].mean() > 0.7
    assert predicted[labels[4000:] == 0].mean() < 0.01


def test_the_model_depends_on_the_seed_and_settings_and_not_on_the_threads(monkeypatch):
    def fitted(threads=1, **settings):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        return fingerprint(classifier(**{"voters": 3} | settings).fit(X[:400], y[:400]).model_)

    usual = fitted()
    assert fitted(3) == usual
    rules = [{"responsibility": rule} for rule in ("true", "latest-error")]
    others = [fitted(**s) for s in [*rules, {"random_state": 1}, {"leaves": 64}, {"voters": 1}]]
    assert len({usual, *others}) == 6


@pytest.mark.parametrize(
    "setting",
    [{"responsibility": "none"}, {"leaves": 1000}, {"voters": 4}, {"voters": 0}, {"levels": 1}],
)
def test_a_setting_out_of_range_is_refused(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        CounterALNRegressor(**setting).fit(X[:50], y[:50])


def test_pictures_are_refused(multiplexer, tmp_path, capsys):
    arguments = ["--rule=counters", "--image=1x11", "-o", str(tmp_path / "model")]
    assert main(["train", "aln", multiplexer, *arguments]) == 1
    assert "leave out --image" in capsys.readouterr().err


@pytest.mark.parametrize(
    "estimator",
    [classifier(voters=3, leaves=64), CounterALNRegressor(voters=1, leaves=64, confirm=False)],
)
def test_scikit_learn_accepts_the_estimator(estimator):
    check_estimator(estimator, on_skip=None, expected_failed_checks=UNMET)
