"""The bit-sliced kernels against plain NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_models import random_forest

from gatewood.models.forest import bitslice, calibration, sampling, softmax, squares, trees
from gatewood.models.forest.fit import Fit
from gatewood.models.forest.literals import AtLeast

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


def random_tree(rng, leaves, literals):
    if leaves == 1:
        return [int(rng.integers(2 * literals))]
    left = int(rng.integers(1, leaves))
    children = random_tree(rng, left, literals) + random_tree(rng, leaves - left, literals)
    return [*children, rng.choice([trees.AND, trees.OR])]


@given(seeds, st.integers(1, 130))
def test_transposition(seed, height):
    planes = random_planes(np.random.default_rng(seed), height, 2)
    assert (bits_of(bitslice.transpose(planes))[:, :height] == bits_of(planes).T).all()


@given(seeds, st.integers(1, 40))
def test_a_tree_and_its_packed_gates_agree_with_a_stack_machine(seed, leaves):
    rng = np.random.default_rng(seed)
    planes, tree = random_planes(rng, 9, 4), np.array(random_tree(rng, leaves, 9), np.int32)
    stack = []
    for node in tree:
        if node >= 0:
            stack.append(~planes[node // 2] if node % 2 else planes[node // 2])
        else:
            a, b = stack.pop(), stack.pop()
            stack.append(a & b if node == trees.AND else a | b)
    gates = trees.packed(tree, len(planes))
    assert (trees.node_values(tree, planes)[-1] == stack[0]).all()
    assert (bitslice.run_gates(gates, planes)[-1] == stack[0]).all()
    assert len(gates) <= max(1, leaves // 2)


def test_a_run_of_one_gate_packs_with_no_waste():
    run = np.array(
        [0] + [node for leaf in range(1, 13) for node in (2 * leaf, trees.AND)], np.int32
    )
    assert len(trees.packed(run, 13)) == 4


@given(seeds, st.integers(1, 12))
def test_sampled_sums_are_exact_where_every_row_is_drawn_once(seed, words):
    rng = np.random.default_rng(seed)
    planes, rows = random_planes(rng, 512, words), random_planes(rng, words)
    planes[0] = ~np.uint64(0)
    rows |= np.uint64(0 if seed % 2 else 2**64 - 1)
    costs = rng.choice([-1, 1], 64 * words).astype(np.float32)
    sample = sampling.draw(bitslice.transpose(planes), costs, words)
    sums, scratch = np.zeros(512, np.int16), np.empty(64 * words + 2, np.uint32)
    total = sampling.add_costs(sample, rows, sums, scratch, np.empty((8, 8), np.uint64))
    wanted = bits_of(planes) @ (costs * bits_of(rows))
    assert total == costs @ bits_of(rows)
    assert sums.tolist() == [wanted[sampling.place_of_lane(lane, 512)] for lane in range(512)]


def test_firing_costs_and_moves_follow_the_cross_entropy():
    rng = np.random.default_rng(0)
    logits, fired = rng.normal(size=(3, 64)), rng.integers(0, 2, 64).astype(np.uint8)
    targets, votes = (
        np.eye(3, dtype=np.float32)[:, rng.integers(3, size=64)],
        np.float32([2, 0, -1]),
    )

    def losses(logits):
        return np.log(np.exp(logits).sum(axis=0)) - (targets * logits).sum(axis=0)

    odds = np.exp(logits + votes[:, None] * fired).astype(np.float32)
    fit = Fit(odds, odds.sum(axis=0), targets.copy(), np.ones(64, np.float32))
    expected = losses(logits + votes[:, None]) - losses(logits)
    assert softmax.firing_costs(fit, fired, votes, votes) == pytest.approx(expected, abs=1e-4)

    removal, rise = np.outer(votes, np.float32([0, -1, 0])), -expected @ fired
    assert not softmax.move_if_cheaper(fit, fired, fired, removal, rise - 0.01)
    assert softmax.move_if_cheaper(fit, fired, fired, removal, rise + 0.01)
    assert fit.outputs == pytest.approx(np.exp(logits), rel=1e-4)


def test_firing_costs_moves_and_the_parabola_follow_the_squared_error():
    rng = np.random.default_rng(0)
    silent, truth, weights = rng.random((3, 64), np.float32)
    fired, vote = rng.integers(0, 2, 64).astype(np.uint8), np.float32([0.7])

    def losses(estimates):
        return weights * (estimates - truth) ** 2 / 2

    fit = Fit((silent + vote * fired)[None], weights, (weights * truth)[None], weights)
    expected = losses(silent + vote) - losses(silent)
    assert squares.firing_costs(fit, fired, vote, vote) == pytest.approx(expected, abs=1e-5)

    excess, share, slope, bend = squares.parabola(fit, fired)
    centred = fit.outputs[0] - excess
    rise = (losses(centred + 0.3 * (fired - share)) - losses(centred)).sum()
    assert 0.3 * (slope + bend * 0.15) == pytest.approx(rise, rel=1e-3)

    removal, rise = np.outer(vote, np.float32([0, -1, 0])), -expected @ fired
    assert not squares.move_if_cheaper(fit, fired, fired, removal, rise - 0.01)
    assert squares.move_if_cheaper(fit, fired, fired, removal, rise + 0.01)
    assert fit.outputs[0] == pytest.approx(silent, abs=1e-6)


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
