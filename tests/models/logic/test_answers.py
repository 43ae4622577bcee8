"""The answer word from votes, in whichever form is smallest, against NumPy's."""

import numpy as np
import pytest
from netlists import run

from gatewood.models.decision import AnswerWord
from gatewood.models.logic import answers
from gatewood.models.logic.chains import packed
from gatewood.models.logic.netlist import Chain, Netlist
from gatewood.models.logic.sums import Chains, Sum

INPUTS = 24


def random_votes(rng, netlist, classes, most, weights=(-4, -2, -1, 1, 2, 4)):
    """On inputs, constants and small gates, many of which vote more than once."""
    bits = [0, 1, *netlist.inputs]
    for _ in range(12):
        bits.append(netlist.lookup(int(rng.integers(256)), rng.choice(bits, 3).tolist()))
    counts = rng.integers(most + 1, size=classes)
    return [[(int(rng.choice(bits)), int(rng.choice(weights))) for _ in range(n)] for n in counts]


def check(rng, netlist, terms, biases, word, bits):
    smallest = packed(netlist, bits)
    for density in rng.random(25):
        row = sum(1 << int(i) for i in np.flatnonzero(rng.random(INPUTS) < density))
        totals = [sum(w * run(netlist, [bit], row) for bit, w in votes) for votes in terms]
        expected = word.of_totals(np.array([totals]) + biases)
        assert run(smallest, bits, row) == int.from_bytes(expected.tobytes(), "little")
    chains = [len(wires) for cell, wires in smallest.cells if isinstance(cell, Chain)]
    assert all(length >= 6 and length % 2 == 0 for length in chains)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("classes", "most"), [(2, 4), (2, 25), (3, 3), (7, 2), (4, 14)])
@pytest.mark.parametrize("score_bits", [0, 9])
def test_classes(seed, classes, most, score_bits):
    rng, netlist = np.random.default_rng(seed), Netlist(INPUTS)
    terms, biases = random_votes(rng, netlist, classes, most), rng.integers(-3, 4, classes).tolist()
    word = AnswerWord(classes, (classes - 1).bit_length(), 3 * bool(score_bits), score_bits)
    bits = answers.answer_bits(netlist, terms, biases, word, quickest=seed % 3 == 0)
    check(rng, netlist, terms, biases, word, bits)


@pytest.mark.parametrize("seed", range(6))
def test_quantities(seed):
    rng, netlist = np.random.default_rng(seed), Netlist(INPUTS)
    terms = random_votes(rng, netlist, 1, 25, weights=(-40, -9, -2, 1, 3, 16, 24, 64))
    biases, word = [seed - sum(min(0, weight) for _, weight in terms[0])], AnswerWord(0, 12)
    bits = answers.answer_bits(netlist, terms, biases, word, quickest=seed % 3 == 0)
    check(rng, netlist, terms, biases, word, bits)


@pytest.mark.parametrize("seed", range(12))
def test_ranks_give_the_winner_of_the_scores(seed):
    rng, netlist = np.random.default_rng(seed), Netlist(INPUTS)
    terms, biases = random_votes(rng, netlist, 5, 1 + seed // 2), rng.integers(-3, 4, 5).tolist()
    sums = [Sum(netlist, *each, Chains.SHARED) for each in zip(terms, biases, strict=True)]
    bits = answers.argmax(netlist, answers._ranked(netlist, sums))
    check(rng, netlist, terms, biases, AnswerWord(5, 3), bits)


@pytest.mark.parametrize(
    ("weights", "bias", "luts"), [((1, 2, -4, 2), 1, 1), ((1,) * 5, -2, 3), ((2,) * 9, -9, 9)]
)
def test_two_classes_need_only_a_sign(weights, bias, luts):
    netlist = Netlist(len(weights))
    terms = [[], list(zip(netlist.inputs, weights, strict=True))]
    bits = answers.answer_bits(netlist, terms, [0, bias], AnswerWord(2, 1))
    assert sum(len(wires) for _, wires in packed(netlist, bits).cells) <= luts


def test_a_gate_that_only_gates_read_gives_way_to_its_complement():
    netlist = Netlist(8)
    root = netlist.gate(lambda *bits: all(bits), *netlist.inputs[:4])
    outputs = [netlist.gate(max, root, *netlist.inputs[4:7]), netlist.invert(root)]
    smallest = packed(netlist, outputs)
    assert (len(netlist.needed(outputs)), len(smallest.cells)) == (3, 2)
    assert all(run(smallest, outputs, row) == run(netlist, outputs, row) for row in range(128))
