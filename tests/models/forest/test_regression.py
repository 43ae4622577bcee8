"""Forests whose answer is a quantity."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from estimator_checks import UNMET
from sklearn.datasets import make_friedman1
from sklearn.metrics import r2_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from gatewood import ALNRegressor, load_model, save_model, simulate, write_rtl
from gatewood.cli import main
from gatewood.flows.size import count_luts
from gatewood.models.data.table import as_table
from gatewood.models.encoding import words
from gatewood.models.errors import InputError
from gatewood.rtl.core import plan_core

X, y = make_friedman1(2000, 7, noise=0.5, random_state=0)


def quick(luts=100):
    return ALNRegressor(luts, confirm=False)


@pytest.fixture(scope="module")
def forest(seed_round):
    return ALNRegressor(300).fit(X[:1500], y[:1500]).model_


@parametrize_with_checks([quick(60)], expected_failed_checks=lambda _: UNMET)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_a_smooth_function_is_learned_within_budget(forest):
    score = forest.score(as_table(X[1500:]).with_target(y[1500:]))
    assert score["r2"] == pytest.approx(r2_score(y[1500:], forest.predict(X[1500:])))
    assert score["r2"] > 0.92
    assert count_luts(plan_core(forest)) <= 300


@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
def test_the_core_gives_the_same_numbers(forest, simulator):
    summary = simulate(forest, forest.encode(as_table(X[1500:])), simulator=simulator)
    assert summary["words"]["rows"] == 500


def test_the_file_and_the_manifest_keep_the_units(forest, tmp_path):
    save_model(forest, tmp_path / "model")
    assert load_model(tmp_path / "model") == forest
    units = write_rtl(forest, tmp_path)["quantity"]
    codes = np.array(words.to_ints(forest.evaluate(forest.encode(as_table(X)))))
    assert codes.max() < 2 ** units["width"]
    answers = units["offset"] + units["step"] * codes
    assert answers == pytest.approx(forest.predict(X), abs=units["step"] / 100)


@pytest.mark.parametrize(("offset", "scale"), [(0, 1e-12), (-1e9, 1), (0, -1e150)])
def test_any_units_do(offset, scale):
    answers = quick().fit(X[:400], offset + scale * y[:400]).predict(X[400:])
    assert r2_score(y[400:], (answers - offset) / scale) > 0.7


def test_one_wild_answer_is_left_out_and_a_long_tail_is_not():
    with warnings.catch_warnings(action="error"):
        quick(30).fit(X, np.exp(y / 2))
    with pytest.warns(UserWarning, match="Leaving out 1000000000000"):
        regressor = quick().fit(X[:400], np.r_[1e12, y[1:400]])
    assert regressor.score(X[400:], y[400:]) > 0.7


@pytest.mark.parametrize(
    ("answers", "cause"), [(np.ones(50), "always 1"), (np.r_[np.inf, y[:49]], "infinit")]
)
def test_what_is_no_quantity_to_learn_is_refused(answers, cause):
    with pytest.raises((InputError, ValueError), match=cause):
        quick().fit(X[:50], answers)


def test_the_commands_go_by_the_target_unless_told(tmp_path, capsys):
    data, model = str(tmp_path / "data.csv"), str(tmp_path / "model")
    frame = pd.DataFrame(X[:400]).add_prefix("x").assign(stars=np.rint(y[:400] / 5), mass=y[:400])
    frame.to_csv(data, index=False)
    for options, said, measure in [
        ([], "'mass' as a quantity", "r2"),
        (["--target", "stars"], "classes", "accuracy"),
        (["--target", "stars", "--task", "regress"], "'stars' as a quantity", "r2"),
    ]:
        main(["train", "aln", data, "--luts", "60", "-o", model, *options])
        assert said in capsys.readouterr().err
        main(["eval", model, data, "--json"])
        assert json.loads(capsys.readouterr().out)[measure] > 0.7
