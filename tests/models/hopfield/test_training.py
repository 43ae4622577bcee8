import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from gatewood import load_model
from gatewood.cli import main
from gatewood.hopfield import HopfieldMemory
from gatewood.models.data.pictures import write_pictures
from gatewood.models.data.table import as_table
from gatewood.models.errors import InputError
from gatewood.models.hopfield import rules
from gatewood.models.hopfield.patterns import hebb, random_patterns, with_noise
from gatewood.models.hopfield.report import Report, exact_recall
from gatewood.models.hopfield.settings import RULES
from gatewood.models.modelfile import fingerprint


def patterns(count, units, seed=0):
    return random_patterns(count, units, np.random.default_rng(seed))


def run(*words):
    return main([str(word) for word in words])


@pytest.mark.parametrize(
    ("rule", "bits", "count", "least", "most"),
    [
        ("hebb", None, 16, 0.75, 1),
        ("hebb", None, 32, 0, 0.15),
        ("storkey", 8, 32, 0.95, 1),
        ("storkey", 8, 48, 0.5, 0.85),
        ("pseudo-inverse", 2, 32, 0.9, 1),
        ("pseudo-inverse", 4, 56, 0.7, 0.9),
        ("denoising", 2, 40, 0.95, 1),
        (None, None, 56, 0.9, 1),
        ("dense", None, 200, 1, 1),
    ],
)
def test_recall_from_13_flips_in_128_units(rule, bits, count, least, most):
    model = HopfieldMemory(rule, weight_bits=bits, update="index").fit(patterns(count, 128)).model_
    assert least <= exact_recall(model, 13, 20, np.random.default_rng(1)).mean() <= most


@pytest.mark.parametrize(("bits", "count", "least"), [(None, 80, 0.93), (3, 72, 0.95)])
def test_the_surest_first_recall_far_more(bits, count, least):
    model = HopfieldMemory(weight_bits=bits).fit(patterns(count, 128)).model_
    assert exact_recall(model, 13, 100, np.random.default_rng(1)).mean() >= least


@pytest.mark.parametrize(
    ("options", "update", "max_steps"),
    [
        ({}, "surest", 4),
        ({"rule": "storkey", "max_steps": 9}, "surest", 9),
        ({"weights": hebb(patterns(7, 30))}, "surest", 4),
        ({"rule": "hebb", "weight_bits": 2}, "surest", 4),
        ({"rule": "hebb"}, "asynchronous", 32),
        ({"rule": "dense"}, "asynchronous", 4),
        ({"update": "index"}, "asynchronous", 32),
        ({"board": "icebreaker"}, "surest", 4),
        ({"board": "icestick"}, "asynchronous", 32),
    ],
)
def test_a_matrix_goes_surest_first_where_there_is_room(options, update, max_steps):
    model = HopfieldMemory(**options).fit(patterns(7, 30)).model_
    assert (model.update, model.max_steps) == (update, max_steps)


def test_the_surest_first_lose_no_pattern_of_a_correlated_set():
    rng = np.random.default_rng(0)
    given = with_noise(patterns(3, 64).repeat(7, axis=0), 5, rng)
    surest, in_turn = (HopfieldMemory(update=name).fit(given).report_ for name in (None, "index"))
    assert surest.stable.sum() >= in_turn.stable.sum()
    assert surest.recall.mean() > in_turn.recall.mean()


def test_hebb_stays_exact_when_the_surest_go_first():
    given = np.vstack([patterns(3, 12)] * 99)
    model = HopfieldMemory("hebb", update="surest").fit(given).model_
    assert model.thresholds
    assert np.array_equal(model.weights, hebb(given))


@pytest.mark.parametrize("rule", RULES[:-1])
@pytest.mark.parametrize("bits", [2, 3, 8])
def test_weights_are_symmetric_and_within_their_bits(rule, bits):
    weights = HopfieldMemory(rule, weight_bits=bits).fit(patterns(6, 20)).model_.matrix()
    assert np.array_equal(weights, weights.T)
    assert not weights.diagonal().any()
    assert 0 < np.abs(weights).max() <= 2 ** (bits - 1)


def test_storkey_follows_its_definition():
    given, weights = patterns(3, 6).astype(float), np.zeros((6, 6))
    for x in given:
        h = np.array([[weights[i] @ x - weights[i, j] * x[j] for j in range(6)] for i in range(6)])
        weights = weights + (np.outer(x, x) - x[:, None] * h.T - h * x) / 6 * (1 - np.eye(6))
    assert rules.storkey(given) == pytest.approx(weights)


def test_hebb_is_rounded_only_where_it_must_be():
    given = patterns(7, 40)
    forms = [HopfieldMemory("hebb", weight_bits=n).fit(given).model_.form for n in (None, 4, 3)]
    assert forms == ["hebb", "hebb", "matrix"]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("shape", [(1, 2), (30, 6), (20, 40)])
def test_the_report_claims_only_fixed_points(rule, shape):
    given = patterns(*shape)
    memory = HopfieldMemory(rule).fit(given)
    report, stable = memory.report_, (memory.recall(given).steps == 0)
    if rule != "dense":
        assert np.array_equal(stable, (given @ memory.model_.matrix() * given >= 0).all(axis=1))
    assert np.array_equal(report.stable, stable)
    assert f"Stored {stable.sum()} of {len(given)}" in str(report)
    assert ("unstable" in str(report)) == (not stable.all())
    assert not report.recall[~stable].any()
    assert np.array_equal(report.survives < 0, ~stable)


def test_the_report_names_the_patterns():
    recall = np.array([[1, 1], [1, 0.9], [0, 0], [1, 0.5], [0, 0], [0, 0], [0, 0]])
    lines = str(Report(np.array([1, 1, 0, 1, 0, 0, 1], bool), (2, 5), recall)).splitlines()
    assert lines[1] == "Not stored, being unstable: patterns 2, 4-5."
    assert lines[3] == "Stable, but restored from no noisy cue: patterns 6."
    assert [line.split()[::2] for line in lines[-3:]] == [["0", "6"], ["2", "3"], ["5", "0-1"]]


def test_the_seed_alone_decides_the_model():
    def trained(seed, threads):
        with threadpool_limits(threads):
            memory = HopfieldMemory(update="random", random_state=seed)
            return fingerprint(clone(memory).fit(patterns(8, 48)).model_)

    assert trained(1, 1) == trained(1, 2) != trained(2, 1)


def test_the_default_is_dense_only_where_the_matrix_has_no_room():
    def rule(units, **options):
        return HopfieldMemory(**options).fit(patterns(3, units)).model_.rule

    assert rule(128, board="icebreaker") == "denoising"
    assert rule(256, board="icebreaker") == rule(2000) == "dense"


@pytest.mark.parametrize("levels", [(0, 1), (-1, 1)])
def test_answers_keep_the_patterns_levels(levels):
    given = np.where(patterns(3, 40) > 0, levels[1], levels[0])
    memory = HopfieldMemory().fit(given.tolist())
    cues = np.where(np.arange(40) < 25, given, np.nan)
    assert np.array_equal(memory.predict(cues), given)
    assert np.array_equal(memory.trace(cues[1]).states[-1], given[1])
    assert memory.recall(cues).pattern.tolist() == [0, 1, 2]
    assert memory.score(cues) == memory.score(cues, given) == 1
    assert memory.score(cues, given[::-1]) == pytest.approx(1 / 3)


def test_named_columns_may_come_in_any_order():
    frame = pd.DataFrame(patterns(2, 12) > 0, columns=list("abcdefghijkl"))
    memory = HopfieldMemory().fit(frame)
    assert np.array_equal(memory.predict(frame.iloc[:, ::-1]), frame)


def test_own_weights_are_kept_if_whole_and_else_rounded():
    given = patterns(3, 12)

    def kept(weights, **options):
        return HopfieldMemory(weights=weights, **options).fit(given).model_.weights

    assert np.array_equal(kept(hebb(given)), hebb(given))
    assert np.array_equal(kept(hebb(given) / 12, weight_bits=3), hebb(given))


@pytest.mark.parametrize(
    ("options", "rows", "message"),
    [
        ({}, [[0, 1, 1], [0, 1]], "differ in size"),
        ({}, [[0, 1, 1], [0, 1, None]], "row 2 has 2 of 3"),
        ({}, [[0, 1], [1, 0.5]], "not binary: row 2 has 0.5"),
        ({}, [[0, 1], [1, -1]], "both 0 and -1"),
        ({}, [["a", "b"]], "not binary"),
        ({}, pd.DataFrame({"a": [0, 1], "b": ["yes", "maybe"]}), "must hold numbers"),
        ({}, np.full((2, 3, 3), 2), "not binary"),
        ({}, [[1], [0]], "from 2 to"),
        ({}, [], "no rows"),
        ({}, np.ones((3000, 4)), "at most 2,048"),
        ({"rule": "oja"}, [[0, 1]], "no rule 'oja'"),
        ({"weight_bits": 9}, [[0, 1]], "from 2 to 8"),
        ({"weight_bits": 4, "rule": "dense"}, [[0, 1]], "no weights"),
        ({"weights": [[0, 1], [2, 0]]}, [[0, 1]], r"not symmetric.*W\[0, 1\] is 1 and W\[1, 0\]"),
        ({"weights": [[0, 1], [1, 3]]}, [[0, 1]], r"diagonal is not zero.*W\[1, 1\] is 3"),
        ({"weights": [[0, np.nan], [1, 0]]}, [[0, 1]], "finite"),
        ({"rule": "dense", "update": "surest"}, [[0, 1]], "only a weight matrix"),
        ({"update": "surest"}, patterns(2, 2000), "at most 1,024.*only a matrix"),
        ({"update": "surest", "board": "icestick"}, patterns(7, 30), "--update index"),
        ({"weights": np.zeros((3, 3))}, [[0, 1]], "need 2 by 2"),
        ({"rule": "storkey", "board": "icebreaker"}, patterns(2, 400), "too large.*block RAMs"),
        ({"board": "icebreaker"}, patterns(200, 1024), "icebreaker.*block RAMs"),
        ({"board": "icestick"}, patterns(200, 100), "icestick.*logic cells"),
    ],
)
def test_bad_input_is_refused_with_its_cause(options, rows, message):
    with pytest.raises(InputError, match=message):
        HopfieldMemory(**options).fit(rows)


def test_cues_of_the_wrong_size_are_refused():
    memory = HopfieldMemory("dense").fit(patterns(2, 12).reshape(2, 3, 4))
    with pytest.raises(InputError, match="5 values, but the memory has 12"):
        memory.predict(np.ones((2, 5)))
    with pytest.raises(InputError, match="3 by 4 pixels"):
        memory.predict(np.ones((2, 4, 3)))


def test_a_table_goes_through_the_command_line(tmp_path, capsys):
    given, model = (patterns(3, 24) > 0).astype(int), tmp_path / "model"
    np.savetxt(tmp_path / "patterns.csv", given, "%d", ",")
    np.savetxt(tmp_path / "weights.csv", hebb(2 * given - 1), "%d", ",")
    (tmp_path / "cues.csv").write_text(
        "".join(",".join([*map(str, row[:20]), *[""] * 4]) + "\n" for row in given)
    )
    train = "train", "hopfield", tmp_path / "patterns.csv", "-o", model
    assert run(*train, "--weights", tmp_path / "weights.csv") == 0
    assert "Stored 3 of 3" in capsys.readouterr().err
    assert run("predict", model, tmp_path / "cues.csv") == 0
    assert capsys.readouterr().out.split() == ["".join(map(str, row)) for row in given]
    assert run("eval", model, tmp_path / "cues.csv", "--json") == 0
    assert json.loads(capsys.readouterr().out)["accuracy"] == 1
    assert run(*train, "--target", "x0") == 1
    assert "no target" in capsys.readouterr().err


def test_pictures_in_give_pictures_out(tmp_path):
    given = patterns(4, 48)
    noisy = with_noise(given, 3, np.random.default_rng(0)).reshape(4, 6, 8)
    cues = np.where(noisy > 0, 230, 20)
    cues[:, -1] = 128
    pictures = 255 * (given > 0).reshape(4, 6, 8)
    stored, cued, out, model = (tmp_path / name for name in ("stored", "cued", "out", "model"))
    write_pictures(pictures, stored)
    write_pictures(cues, cued)
    assert run("train", "hopfield", stored, "-o", model) == 0
    assert run("predict", model, cued, "--pictures", out) == 0
    assert np.array_equal([np.asarray(Image.open(f)) for f in sorted(out.iterdir())], pictures)
    memory = HopfieldMemory.from_model(load_model(model))
    assert np.array_equal(memory.predict(cued), pictures)
    assert np.array_equal(memory.predict(cues[2]), pictures[2:3])
    assert not memory.model_.cues(as_table(cues))[:, -8:].any()
