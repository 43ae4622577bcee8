"""The netlist's arithmetic against Python's, with no simulator."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from netlists import run

from gatewood.models.logic import arithmetic
from gatewood.models.logic.netlist import ZERO, Netlist
from gatewood.rtl.lib.schedule import schedule


def luts(netlist, outputs):
    return schedule(netlist, outputs, period=2).luts


weight_lists = st.lists(st.integers(-9, 9), max_size=60)
words = st.lists(st.integers(0, 2**60 - 1), max_size=4)


@given(weight_lists, st.integers(0, 300), words)
def test_weighted_sums(weights, spare, words):
    netlist = Netlist(len(weights))
    constant = spare - arithmetic.least_sum(weights)
    total = arithmetic.weighted_sum(netlist, zip(netlist.inputs, weights, strict=True), constant)
    highest = sum(1 << i for i, weight in enumerate(weights) if weight > 0)
    for word in [highest, ~highest, *words]:
        expected = constant + sum(weight for i, weight in enumerate(weights) if word >> i & 1)
        assert run(netlist, total, word) == expected


@given(weight_lists, st.integers(-40, 40), words)
def test_the_top_bit_of_an_offset_sum_is_its_sign(weights, constant, words):
    netlist = Netlist(len(weights))
    total = arithmetic.offset_sum(netlist, zip(netlist.inputs, weights, strict=True), constant)
    highest = sum(1 << i for i, weight in enumerate(weights) if weight > 0)
    for word in [highest, ~highest, *words]:
        expected = constant + sum(weight for i, weight in enumerate(weights) if word >> i & 1)
        assert run(netlist, total[-1:], word) == (expected >= 0)


def test_a_sum_that_can_go_negative_is_refused():
    netlist = Netlist(1)
    with pytest.raises(ValueError, match="fall to -1"):
        arithmetic.weighted_sum(netlist, [(netlist.inputs[0], -3)], 2)


def test_every_threshold_of_seven_bits_in_at_most_two_gates():
    for threshold in range(129):
        netlist = Netlist(7)
        bit = arithmetic.at_least(netlist, netlist.inputs, threshold)
        assert [run(netlist, [bit], code) for code in range(128)] == [
            code >= threshold for code in range(128)
        ]
        assert luts(netlist, [bit]) <= 2


@given(st.sets(st.integers(0, 63)))
def test_set_membership(codes):
    netlist = Netlist(6)
    bit = arithmetic.one_of(netlist, netlist.inputs, codes)
    assert {code for code in range(64) if run(netlist, [bit], code)} == codes


def test_comparisons_of_32_bits():
    netlist, edges = Netlist(32), [5, 2**31 + 16, 2**32 - 1]
    member = arithmetic.one_of(netlist, netlist.inputs, edges)
    above = arithmetic.at_least(netlist, netlist.inputs, edges[1])
    for code in (edge ^ flip for edge in edges for flip in (0, *(1 << i for i in range(32)))):
        assert run(netlist, [member], code) == (code in edges)
        assert run(netlist, [above], code) == (code >= edges[1])


@pytest.mark.parametrize("widths", [[2], [2, 3], [2, 0, 2], [2, 2, 1, 2, 2], [1] * 7])
@pytest.mark.parametrize("radix", [2, 4, 7])
def test_argmax_of_every_input_with_ties_to_the_lowest_index(widths, radix):
    netlist = Netlist(sum(widths))
    bits = iter(netlist.inputs)
    scores = [[next(bits) for _ in range(width)] for width in widths]
    winner = arithmetic.argmax(netlist, scores, radix)
    for word in range(2 ** sum(widths)):
        values = [run(netlist, score, word) for score in scores]
        assert run(netlist, winner, word) == values.index(max(values))


def test_gates_merge_while_they_have_room():
    netlist = Netlist(5)
    a, b, c, d, e = netlist.inputs
    four = netlist.gate(max, netlist.gate(min, a, netlist.invert(b)), netlist.gate(min, c, d))
    assert luts(netlist, [four]) == 1
    assert luts(netlist, [netlist.gate(min, four, e)]) == 2
    assert netlist.gate(min, a, netlist.invert(a)) == ZERO
