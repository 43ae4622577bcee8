import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from random_networks import random_map
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_iris
from sklearn.utils.estimator_checks import parametrize_with_checks

from gatewood import CoreOptions, KohonenMap, load_board, load_model, save_model
from gatewood.cli import main
from gatewood.kinds.kohonen import fit as kohonen_fit
from gatewood.models.errors import InputError
from gatewood.models.kohonen import features
from gatewood.models.kohonen.activity import settled_activity
from gatewood.models.kohonen.golden import Kohonen
from gatewood.models.modelfile import fingerprint
from gatewood.rtl.core import plan_core

X, y = load_digits(return_X_y=True)
SQUARE = np.random.default_rng(0).random((2000, 2))


@parametrize_with_checks([KohonenMap((2, 3), epochs=5)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("fields", [1, 3, 700, 2500])
def test_the_winner_is_the_first_of_the_nearest(fields):
    kohonen = random_map(0, fields)
    codes = np.random.default_rng(0).integers(256, size=(fields, 600))
    codes = np.hstack([codes, *kohonen.corner_codes(np.random.default_rng(0)).values()])
    distances = cdist(codes.T, kohonen.weights)
    assert np.array_equal(kohonen.answer_codes(codes), distances.argmin(axis=1))
    assert np.allclose(kohonen.distances(codes), distances)


@pytest.mark.parametrize("seed", range(3))
def test_a_chain_on_a_line_ends_up_ordered(seed):
    steps = np.diff(KohonenMap((1, 20), random_state=seed).fit(SQUARE[:, :1]).centres_["x0"])
    assert (steps > 0).all() or (steps < 0).all()


def test_a_grid_unfolds_over_a_square():
    kohonen = KohonenMap((6, 5)).fit(SQUARE)
    assert kohonen.errors(SQUARE)["topographic_error"] < 0.03
    assert kohonen.hits_.shape == (6, 5)
    assert np.array_equal(kohonen.hits_.ravel(), np.bincount(kohonen.predict(SQUARE)))


def test_pixels_keep_their_units_and_are_quantised_nearly_as_by_k_means():
    kohonen = KohonenMap((6, 6)).fit(X)
    varying = X[:, np.ptp(X, axis=0) > 0]
    error = cdist(varying, kohonen.centres_).min(axis=1).mean()
    assert -kohonen.score(X) == pytest.approx(error, rel=0.01)
    assert error < 1.03 * KMeans(36, random_state=0).fit_transform(X).min(axis=1).mean()


def test_pixels_give_the_same_map_when_their_fields_are_chosen_one_by_one(monkeypatch):
    quick = KohonenMap((4, 4)).fit(X / 16)
    monkeypatch.setattr(features, "_pixel_fields", lambda frame: [])
    slow = KohonenMap((4, 4)).fit(X / 16)
    assert quick.score(X / 16) == pytest.approx(slow.score(X / 16), rel=0.01)
    assert np.array_equal(quick.hits_.ravel(), np.bincount(quick.predict(X / 16)))


@pytest.mark.parametrize("stray", [1e9, np.inf, np.nan])
def test_a_corrupt_picture_does_not_set_the_scale_of_all_pixels(stray):
    kohonen = KohonenMap((4, 4)).fit(np.vstack([X, np.full(64, stray)]), [*y, 0])
    assert np.mean(kohonen.predict_label(X) == y) > 0.6


def test_the_u_matrix_of_a_known_map():
    model = random_map(0, fields=1)
    inputs = {"encoder": model.encoder, "ramps": ()}
    kohonen = Kohonen.of([[0], [10], [30], [0], [20], [90]], grid=(2, 3), step=0.1, **inputs)
    assert np.allclose(kohonen.u_matrix, [[0.5, 4 / 3, 4], [1, 10 / 3, 6.5]])


def test_lateral_action_gathers_the_drive_into_one_bubble():
    apart = np.hypot(*(np.indices((11, 11)) - np.reshape([3, 6], (2, 1, 1))))
    distances = np.minimum(apart, 5) + np.random.default_rng(0).random((11, 11))
    distances[9, 1] = 2
    [activity] = settled_activity(distances[None])
    assert activity[apart <= 1].min() > 0.9
    assert activity[apart > 3].max() < 0.5


def test_each_kind_of_column_counts_whatever_its_scale(tmp_path):
    rng = np.random.default_rng(0)
    bits = rng.integers(2, size=(3, 2000))
    noise = rng.normal(0, 0.15, (3, 2000))
    frame = pd.DataFrame(
        {
            "tiny": 1e-6 * (bits[0] + noise[0]),
            "skewed": np.exp(5 * (bits[1] + noise[1])),
            "kind": np.array(["low", "high"])[bits[2]],
            "gappy": np.where(noise[2] > 0.2, np.nan, 1e9 * rng.random(2000)),
        }
    )
    groups = pd.Series([1, 2, 4] @ bits, name="group")
    kohonen = KohonenMap((8, 8)).fit(frame, groups.where(groups.index < 400))
    assert kohonen.hits_.sum() == 2000
    assert np.mean(kohonen.predict_label(frame) == groups) > 0.97
    assert np.mean(kohonen.predict_label(kohonen.centres_) == kohonen.unit_labels_.ravel()) > 0.9
    busy = np.flatnonzero(kohonen.hits_ > 20)
    assert np.mean(kohonen.predict(kohonen.centres_)[busy] == busy) > 0.9

    save_model(kohonen.model_, tmp_path / "model")
    loaded = KohonenMap.from_model(load_model(tmp_path / "model"))
    assert fingerprint(loaded.model_) == fingerprint(kohonen.model_)
    assert np.array_equal(loaded.predict(frame), kohonen.predict(frame))
    raw = KohonenMap((8, 8), standardise=False).fit(frame, groups)
    assert np.mean(raw.predict_label(frame) == groups) < 0.5


def test_a_target_labels_every_unit_and_moves_none():
    plain, labelled = (KohonenMap((9, 9)).fit(SQUARE[:60], v) for v in (None, SQUARE[:60, 0]))
    assert np.array_equal(plain.model_.weights, labelled.model_.weights)
    assert plain.unit_labels_ is None
    assert (labelled.hits_ == 0).any()
    assert np.abs(labelled.unit_labels_.ravel() - labelled.centres_["x0"]).max() < 0.2


def test_one_slip_changes_neither_the_units_of_distance_nor_the_map():
    slipped = np.vstack([SQUARE, [1e9, 0.5]])
    clean, kohonen = (KohonenMap((6, 5)).fit(rows) for rows in (SQUARE, slipped))
    assert len(kohonen.model_.encoder.fields) == 3
    assert kohonen.score(SQUARE) == pytest.approx(clean.score(SQUARE), rel=0.1)
    assert cdist(SQUARE, kohonen.centres_).min(axis=1).mean() < -1.1 * clean.score(SQUARE)


def test_far_readings_get_units_of_their_own_with_centres_out_there():
    rng = np.random.default_rng(0)
    states = rng.permutation(np.repeat([0, 1, 2], [2970, 15, 15]))
    amps = np.array([5, 30, 200])[states] * rng.normal(1, 0.05, 3000)
    rows = pd.DataFrame({"amps": amps, "volts": rng.normal(230, 3, 3000)})
    kohonen = KohonenMap().fit(rows, states)
    assert len(kohonen.model_.encoder.fields) > len(kohonen.centres_.columns) == 2
    assert np.mean(kohonen.predict_label(rows)[states > 0] == states[states > 0]) > 0.9
    centres = kohonen.centres_["amps"].to_numpy()[kohonen.predict(rows)]
    assert np.median(centres[states == 2]) > 100
    assert np.median(centres[states == 0]) == pytest.approx(5, rel=0.1)


def test_a_wide_table_takes_memory_in_step_with_its_size_or_is_refused():
    rows = np.random.default_rng(0).random((56, 1000))
    KohonenMap((2, 2), epochs=1).fit(rows[:, :40])
    tracemalloc.start()
    try:
        KohonenMap((2, 2), epochs=1).fit(rows)
        assert tracemalloc.get_traced_memory()[1] < 25 * rows.nbytes
    finally:
        tracemalloc.stop()
    with pytest.raises(InputError, match="more than 70,000 columns"):
        KohonenMap().fit(np.tile(rows[:, :840], 222))


def test_a_board_shrinks_the_default_map():
    free, fitted = (KohonenMap(epochs=1, board=b).fit(X).model_ for b in (None, "icestick"))
    options = CoreOptions(board=load_board("icestick"))
    assert plan_core(fitted, options).model.grid < free.grid
    with pytest.raises(InputError, match="does not fit icestick"):
        plan_core(free, options)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"grid": (30, 30), "board": "icebreaker"}, "does not fit icebreaker.*--grid"),
        *(({"grid": grid}, "grid is") for grid in [(1, 1), (100, 100), 8, (-2, -2), (2.5, 2)]),
        ({"epochs": 0}, "epochs is"),
    ],
)
def test_refusals_come_before_training(monkeypatch, settings, message):
    monkeypatch.delattr(kohonen_fit, "organise")
    with pytest.raises(InputError, match=message):
        KohonenMap(**settings).fit(X)


def test_the_command_line(tmp_path, monkeypatch, capsys):
    def run(line):
        main(line.split())
        return [json.loads(text) for text in capsys.readouterr().out.splitlines()]

    monkeypatch.chdir(tmp_path)
    iris = load_iris(as_frame=True)
    iris.data.to_csv("plain.csv", index=False)
    iris.data.assign(species=iris.target_names[iris.target]).to_csv("named.csv", index=False)

    run("train kohonen named.csv -o map --grid 4x5 --pictures shown")
    assert {file.name for file in (tmp_path / "shown").iterdir()} == {"u-matrix.png", "hits.png"}
    assert run("eval map named.csv --json")[0]["accuracy"] > 0.9
    assert "accuracy" not in run("eval map plain.csv --json")[0]
    first = run("predict map plain.csv --json --pictures activity")[0]
    assert (first["label"], first["answer"]) == ("setosa", 5 * first["row"] + first["column"])
    assert len(list((tmp_path / "activity").iterdir())) == 150

    for options, fields in ("plain.csv", 4), ("named.csv --no-target", 5):
        run(f"train kohonen {options} -o map")
        assert (load_model("map").shape.fields, load_model("map").labels) == (fields, None)
