"""The bit-sliced kernels against plain NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_models import random_forest
from scipy import special

from gatewood.models.forest import bitslice, calibration, sampling, softmax, squares, tables
from gatewood.models.forest.fit import Fit
from gatewood.models.forest.literals import AtLeast
from gatewood.models.forest.transposing import transpose, transposed

seeds = st.integers(0, 2**32 - 1)


def bits_of(planes):
    return np.unpackbits(planes.view(np.uint8), axis=-1, bitorder="little")


def random_planes(rng, *shape):
    return rng.integers(0, 2**64, shape, dtype=np.uint64)


def test_a_field_of_32_bits_is_compared_whole():
    codes = np.random.default_rng(0).integers(2**32, size=(1, 64), dtype=np.uint32)
    literals = [AtLeast(0, threshold) for threshold in (1000, 2**31, int(codes[0, 5]))]
    planes = bitslice.plane_maker(literals)(codes)
    assert np.array_equal(bits_of(planes), [literal.holds(codes[0]) for literal in literals])


@given(seeds, st.integers(1, 130), st.integers(1, 20))
def test_transposition(seed, height, words):
    rng = np.random.default_rng(seed)
    planes = random_planes(rng, height, words)
    assert (bits_of(transposed(planes))[:, :height] == bits_of(planes).T).all()
    lines, places = rng.integers(height, size=70), np.flatnonzero(rng.random(64 * words) < 0.3)
    picked = np.empty((len(places), 2), np.uint64)
    transpose(planes, lines, places, picked)
    assert (bits_of(picked)[:, :70] == bits_of(planes)[lines][:, places].T).all()


@given(seeds, st.integers(0, 700))
def test_bits_are_counted_exactly_even_where_all_are_set(seed, count):
    rng = np.random.default_rng(seed)
    rows = random_planes(rng, 41, 16)
    rows[:, 3], rows[-1] = ~np.uint64(0), 0
    drawn, sums = rng.integers(40, size=count + 2), np.empty(1024, np.int16)
    sampling.count_bits(rows, (16 * drawn).astype(np.uint32), count, sums, np.empty(128, np.uint64))
    assert (sums == sampling.in_lanes(bits_of(rows)[drawn[:count]].sum(axis=0))).all()


@given(seeds)
def test_a_row_is_drawn_once_for_each_unit_of_its_cost(seed):
    costs = np.random.default_rng(seed).normal(size=200).astype(np.float32)
    draws = np.empty(int(np.abs(costs).sum() / 0.4) + 2, np.uint32)
    times = np.bincount(draws[: sampling.draw(costs, 0.4, draws)], minlength=200)
    assert np.abs(times - np.abs(costs) / 0.4).max() < 1.001


@pytest.mark.parametrize(
    ("function", "repeats"),
    [
        (lambda a, b, c, d: a & ~b | c & d, 0),
        (lambda a, b, c, d: a & b | ~a & c, 1),
        (lambda a, b, c, d: a ^ b, 2),
        (lambda a, b, c, d: a & b | c & (a | b), 2),
    ],
)
def test_the_leaves_that_known_functions_repeat(function, repeats):
    assert tables.repeated_leaves()[function(*tables.INPUT_TABLES)] == repeats


@given(seeds, st.integers(1, 4), st.sampled_from([0, 0.3, 5]))
def test_the_best_table_is_the_least_of_all(seed, width, price):
    costs, repeats = np.random.default_rng(seed).normal(size=16), tables.repeated_leaves()
    cells = np.arange(2**16)[:, None] >> np.arange(16) & 1
    totals = cells[:, : 2**width] @ costs[: 2**width] + price * repeats
    totals[(cells != cells[:, np.arange(16) % 2**width]).any(axis=1)] = np.inf
    best = tables.best_table(costs, width, repeats, np.float32(price))
    assert totals[best] == pytest.approx(totals.min(), abs=1e-4)


@pytest.mark.parametrize("hopeless", [0, 0.3])
def test_costs_and_shifts_follow_the_loss_of_classes(hopeless):
    rng = np.random.default_rng(0)
    logits, shifts = rng.normal(size=(2, 3, 64)).astype(np.float32)
    targets = np.eye(3, dtype=np.float32)[rng.integers(3, size=64)].T.copy()
    weights, where = rng.uniform(1, 3, 64).astype(np.float32), rng.integers(2, size=64, dtype="u1")
    shifts[2], moved = 0, np.arange(2)

    def hopes(logits):
        return (targets * special.softmax(logits, axis=0)).sum(axis=0) + np.float32(hopeless)

    odds, costs = np.exp(logits), np.empty(64, np.float32)
    fit = Fit(odds, odds.sum(axis=0), targets * weights, weights, hopeless / hopes(logits))
    softmax.shift_costs(fit, moved, shifts, costs)
    rises = weights * np.log(hopes(logits) / hopes(logits + shifts))
    assert costs == pytest.approx(rises, abs=1e-3)

    softmax.shift(fit, moved, shifts, costs, where)
    logits += shifts * where
    assert fit.outputs / fit.totals == pytest.approx(special.softmax(logits, axis=0), rel=1e-3)
    assert fit.despair == pytest.approx(hopeless / hopes(logits), abs=1e-3)


def test_costs_shifts_and_the_parabola_follow_the_squared_error():
    rng = np.random.default_rng(0)
    estimates, truth, weights, shifts = rng.random((4, 64), np.float32)
    fired, costs = rng.integers(0, 2, 64).astype(np.uint8), np.empty(64, np.float32)

    def losses(estimates):
        return weights * (estimates - truth) ** 2 / 2

    fit = Fit(estimates[None].copy(), weights, (weights * truth)[None], weights, 0 * weights)
    squares.shift_costs(fit, shifts, costs)
    assert costs == pytest.approx(losses(estimates + shifts) - losses(estimates), abs=1e-5)

    excess, share, slope, bend = squares.parabola(fit, fired)
    centred = estimates - excess
    rise = (losses(centred + 0.3 * (fired - share)) - losses(centred)).sum()
    assert 0.3 * (slope + bend * 0.15) == pytest.approx(rise, rel=1e-3)

    squares.shift(fit, shifts, fired)
    assert fit.outputs[0] == pytest.approx(estimates + shifts * fired, abs=1e-6)


def test_calibration_undoes_a_lean_toward_the_common_class():
    rng = np.random.default_rng(0)
    truth = np.stack([np.zeros(20_000), rng.normal(-3, 2, 20_000)])
    rare = rng.random(20_000) < 1 / (1 + np.exp(-truth[1]))
    unsure = truth / 1.25 - [[0], [0.4]]
    targets = np.stack([~rare, rare]).astype(float)
    sharpening, common, other = calibration.best_fit(unsure, targets, calibration.SHARPENING)
    assert (other - common) / sharpening == pytest.approx(0.4, abs=0.05)


@given(seeds)
def test_the_golden_model_agrees_with_one_row_at_a_time(seed):
    forest = random_forest(seed)
    codes = np.random.default_rng(seed).integers(0, 16, (70, 6))
    for row, answer in zip(codes, forest.predict(codes), strict=True):
        signals = [int(literal.holds(row[literal.field])) for literal in forest.literals]
        for table, inputs in forest.gates:
            signals.append(table >> sum(signals[s] << i for i, s in enumerate(inputs)) & 1)
        scores = list(forest.biases)
        for signal, candidate, weight in forest.votes:
            scores[candidate] += weight * signals[signal]
        assert answer == scores.index(max(scores))
