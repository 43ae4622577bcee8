"""Comparisons that share their gates, against plain `>=`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatewood.models.logic.arithmetic import at_least
from gatewood.models.logic.comparisons import at_least_each
from gatewood.models.logic.netlist import Netlist
from gatewood.rtl.lib.schedule import schedule


def levels(netlist, number):
    wires = [0, 1, *(number >> place & 1 for place in range(len(netlist.inputs)))]
    for gate, _ in netlist.cells:
        wires.append(gate.table >> sum(wires[bit] << i for i, bit in enumerate(gate.inputs)) & 1)
    return wires


@given(st.integers(1, 32), st.integers(0, 2**32), st.integers(1, 12), st.data())
def test_each_comparison_is_right_beside_its_threshold_and_with_any_bit_changed(
    width, centre, spread, data
):
    offsets = data.draw(st.lists(st.integers(-(2**spread), 2**spread), min_size=1, max_size=12))
    thresholds = [(centre + offset) % (2**width + 1) for offset in offsets]
    netlist = Netlist(width)
    outcomes = at_least_each(netlist, netlist.inputs, thresholds)
    near = {(each - step) % 2**width for each in thresholds for step in (0, 1)}
    for number in near | {min(near) ^ 1 << place for place in range(width)}:
        wires = levels(netlist, number)
        assert [wires[outcomes[each]] for each in thresholds] == [number >= t for t in thresholds]


@pytest.mark.parametrize(("width", "most"), [(16, 19), (32, 25)])
def test_the_high_bits_are_read_once(width, most):
    thresholds = [2 ** (width - 1) + small for small in range(1, 16)]
    shared, apart = Netlist(width), Netlist(width)
    outcomes = at_least_each(shared, shared.inputs, thresholds)
    each_alone = [at_least(apart, apart.inputs, each) for each in thresholds]
    assert schedule(shared, [outcomes[each] for each in thresholds], 1).luts <= most
    assert schedule(apart, each_alone, 1).luts > 3 * most
