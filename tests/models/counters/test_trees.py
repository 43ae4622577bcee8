"""Armstrong's trees and codes against plain statements of the rules, and known values."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatewood.models.counters.circuit import majority, nearest_level
from gatewood.models.counters.coder import Coder, level_code
from gatewood.models.counters.postfix import firing
from gatewood.models.counters.pruning import prunings
from gatewood.models.counters.tree import AdaptiveTree
from gatewood.models.counters.tree_kernels import AND, LEFT, OR, RIGHT, Responsibility
from gatewood.models.counters.walks import random_walk
from gatewood.models.encoding.fields import NumericField
from gatewood.models.errors import InputError
from gatewood.models.levels import quantised
from gatewood.models.logic.netlist import Netlist

SEEDS = st.integers(0, 2**32)
GATES = {AND: np.minimum, OR: np.maximum, LEFT: lambda a, b: a, RIGHT: lambda a, b: b}
TABLE = (np.arange(2048)[:, None] >> np.arange(11) & 1).astype(np.uint8)
MULTIPLEXER = TABLE[np.arange(2048), 3 + TABLE[:, :3] @ [1, 2, 4]] == 1


def packed(bits):
    return np.ascontiguousarray(np.packbits(bits, axis=-1, bitorder="little"))


def random_tree(leaves, rng):
    return AdaptiveTree.random(rng.integers(0, 22, leaves), rng)


def every_value(tree, bits):
    """Of each node, for one row of input bits or for a column of each."""
    leaves, kinds = len(tree.wiring), tree.kinds
    values = [None] * leaves + [bits[leaf // 2] ^ leaf % 2 for leaf in tree.wiring.tolist()]
    for gate in range(leaves - 1, 0, -1):
        values[gate] = GATES[kinds[gate]](values[2 * gate], values[2 * gate + 1])
    return values


def learn_eagerly(tree, bits, wanted, rule):
    values, kinds, responsible = every_value(tree, bits), tree.kinds, {1}
    for gate in range(1, len(kinds)):
        if gate not in responsible:
            continue
        left, right, apply = values[2 * gate], values[2 * gate + 1], GATES[kinds[gate]]
        for child, flipped in enumerate([(1 - left, right), (left, 1 - right)], 2 * gate):
            sibling, decides = child ^ 1, apply(*flipped) != values[gate]
            error = values[sibling] != wanted
            if rule == Responsibility.LATEST_ERROR:
                passes = error or values[sibling] == tree.latest_errors[sibling]
                if error:
                    tree.latest_errors[sibling] = values[sibling]
            else:
                passes = decides or (error and rule == Responsibility.SIBLING_ERROR)
            responsible |= {child} if passes else set()
        if left != right:
            count = tree.counters[gate, right] + (1 if wanted else -1)
            tree.counters[gate, right] = np.clip(count, -2, 1)
    return sum(node < len(kinds) for node in responsible)


@pytest.mark.parametrize("rule", Responsibility)
def test_lazy_learning_is_the_rule_applied_to_every_gate(rule):
    lazy, eager = (random_tree(64, np.random.default_rng(0)) for _ in range(2))
    before, order = lazy.kinds, np.random.default_rng(1).integers(0, 2048, 400)
    visited = lazy.adapt(packed(TABLE), MULTIPLEXER, order, rule, states=4)
    assert visited == sum(learn_eagerly(eager, TABLE[i], MULTIPLEXER[i], rule) for i in order)
    assert (lazy.counters == eager.counters).all()
    assert (lazy.kinds != before).any()


@given(SEEDS, st.integers(1, 8))
def test_lazy_evaluation_and_folding_change_no_answer(seed, layers):
    tree = random_tree(2**layers, np.random.default_rng(seed))
    answers = every_value(tree, TABLE.T)[1]
    assert (tree.evaluate(packed(TABLE))[0] == answers).all()
    assert (firing(tree.folded(), packed(TABLE.T).view(np.uint64)) == answers).all()


def test_lazy_evaluation_visits_a_quarter_more_gates_in_each_layer():
    rng = np.random.default_rng(0)
    visits = [random_tree(1024, rng).evaluate(packed(TABLE[::101]))[1] / 21 for _ in range(2000)]
    assert np.mean(visits) == pytest.approx(sum(1.25**layer for layer in range(10)), rel=0.05)


def test_sibling_error_beats_true_responsibility_on_every_seed():
    def accuracy(rule, seed):
        rng = np.random.default_rng(seed)
        tree = random_tree(1024, rng)
        for _ in range(20):
            tree.adapt(packed(TABLE), MULTIPLEXER, rng.permutation(2048), rule, states=8)
        return (tree.evaluate(packed(TABLE))[0] == MULTIPLEXER).mean()

    for seed in range(5):
        heuristic = accuracy(Responsibility.SIBLING_ERROR, seed)
        assert heuristic > max(0.9, accuracy(Responsibility.TRUE, seed) + 0.1)


@pytest.mark.parametrize(
    ("flips", "expected"), [(1.0, (0.60, 0.26, 0.15)), (0.2, (0.18, 0.13, 0.10))]
)
def test_random_trees_damp_noise_by_the_law(flips, expected):
    """p becomes p - p^2 / 4 in each layer: here after 2, 10 and 20 of them."""
    rng = np.random.default_rng(0)

    def through(layers, clean, noisy):
        """Pairs of outputs, of random trees whose leaves are drawn from the pairs given."""
        outputs = []
        for _ in range(6000):
            tree = AdaptiveTree.random(2 * np.arange(2**layers), rng)
            drawn = rng.integers(0, len(clean), (8, 2**layers))
            outputs.append(tree.evaluate(packed(np.vstack([clean[drawn], noisy[drawn]])))[0])
        return np.reshape(outputs, (-1, 2, 8)).transpose(1, 0, 2).reshape(2, -1)

    clean = rng.random(200_000) < 0.5
    pairs = clean, clean ^ (rng.random(len(clean)) < flips)
    for layers, share in zip((2, 8, 10), expected, strict=True):
        pairs = through(layers, *pairs)
        assert (pairs[0] != pairs[1]).mean() == pytest.approx(share, abs=0.015)


@given(SEEDS)
def test_each_pruning_is_smaller_and_knows_its_errors(seed):
    planes, wanted = packed(TABLE.T).view(np.uint64), packed(MULTIPLEXER).view(np.uint64)
    *trees, constant = prunings(
        random_tree(256, np.random.default_rng(seed)).folded(), planes, wanted
    )
    assert (np.diff([pruned.leaves for pruned in [*trees, constant]]) < 0).all()
    assert constant.errors == 1024
    for tree, errors in trees:
        assert errors == (firing(tree, planes) != MULTIPLEXER).sum()


def test_pruning_first_drops_the_leaf_that_does_harm():
    planes = packed(TABLE.T).view(np.uint64)
    either_and_third = np.array([0, 2, -2, 4, -1], np.int32)
    first = prunings(either_and_third, planes, planes[1] & planes[2])[1]
    assert (first.tree.tolist(), first.errors) == ([2, 4, -1], 0)


@given(SEEDS, st.integers(2, 60), st.integers(1, 3))
def test_a_walk_has_distinct_words_a_fixed_distance_apart(seed, levels, flips):
    walk = random_walk(levels, 16, flips, np.random.default_rng(seed))
    assert len(np.unique(walk, axis=0)) == levels
    assert (np.diff(walk, axis=0).sum(axis=1) == flips).all()


def test_a_walk_with_too_few_words_is_refused():
    with pytest.raises(InputError, match="longer words"):
        random_walk(9, 3, 1, np.random.default_rng(0))


def test_the_coder_gives_near_numbers_near_words():
    codes = np.arange(64, dtype=np.uint16)[None]
    coder = Coder([NumericField("x", 6, 0, 1, 0)], codes, codes[0] // 32, np.random.default_rng(0))
    words = np.unpackbits(coder.planes(codes).view(np.uint8), axis=1, bitorder="little").T
    assert set((words[1:] != words[:-1]).sum(axis=1)) <= {1, 2, 3}
    assert (words[32:] != words[:32]).sum(axis=1).min() > 20
    assert max(map(len, coder.bits)) > 1


def run(netlist, inputs):
    values = [0 * inputs[0], 0 * inputs[0] + 1, *inputs]
    for gate in netlist.gates.values():
        row = sum(values[source] << i for i, source in enumerate(gate.inputs))
        values.append(gate.table >> row & 1)
    return values


@given(SEEDS, st.integers(2, 70), st.booleans())
def test_the_decoder_finds_the_first_nearest_word(seed, levels, crowded):
    rng = np.random.default_rng(seed)
    code = random_walk(levels, 12, 1, rng) if crowded else level_code(levels, rng)
    words = code[rng.integers(0, levels, 600)]
    words ^= rng.random(words.shape) < np.linspace(0, 1, 600)[:, None]
    netlist = Netlist(code.shape[1])
    level = nearest_level(netlist, code, netlist.inputs)
    values = run(netlist, words.T.astype(int))
    found = sum(values[bit] << place for place, bit in enumerate(level))
    assert len(level) == (levels - 1).bit_length()
    assert (found == (words[:, None] != code).sum(axis=2).argmin(axis=1)).all()


@pytest.mark.parametrize("voters", [1, 3, 5, 7, 9, 11])
def test_the_majority_gate_on_every_vote(voters):
    netlist = Netlist(11)
    bit = majority(netlist, netlist.inputs[:voters])
    answers = run(netlist, TABLE.T.astype(int))[bit]
    assert (answers == (2 * TABLE[:, :voters].sum(axis=1) > voters)).all()


def test_counts_keep_a_level_each_and_zero_stays_zero():
    quantity, levels = quantised(np.array([3.0, 4, 9] * 50), 32)
    assert (quantity.offset, quantity.step, levels[:3].tolist()) == (3, 1, [0, 1, 6])
    quantity, levels = quantised(np.linspace(-100, 31, 500).clip(0), 32)
    assert (quantity.offset, quantity.step, levels[-1]) == (0, 1, 31)
