"""A forest during a sweep: gates that may read any other, what they cost, and what they reach."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest.bitslice import TABLE, Planes, apply_table
from gatewood.models.forest.voting import score_luts, votes_luts
from gatewood.models.kernels import kernel

NOTHING = -1
"""What an unused input reads: the last signal, which is always low and costs nothing."""
WIRE = 0xAAAA
"""The table of a gate that passes its first input on."""
WIRE_LUTS = 0.02
"""A gate of one input takes no LUT, but should not stay where its reader could do without."""


class Network(NamedTuple):
    """Each array down to `readers` has an entry for each literal, gate and spare gate."""

    gates: NDArray[np.int32]
    """As `bitslice` has them. A literal reads nothing."""
    weights: NDArray[np.int32]
    """Of its vote for each score."""
    planes: Planes
    luts: NDArray[np.float64]
    """The price of the signal alone."""
    uses: NDArray[np.int32]
    """One for each reader, and one if it votes. A signal with none is not built."""
    depths: NDArray[np.int32]
    readers: NDArray[np.int32]
    """The first entry of `wires` for each signal, or 0."""
    wires: NDArray[np.int32]
    """Linked lists of a gate that once read a signal, and the next entry. Entry 0 counts them."""
    pending: NDArray[np.int32]
    """Scratch space."""
    biases: NDArray[np.float64]
    spans: NDArray[np.int32]
    """The sum of the sizes of each score's weights."""


@kernel
def gate_luts(width: int, exactness: float) -> float:
    """Between a price for each input, which lets gates grow, and the LUT that a gate takes."""
    return exactness + (1 - exactness) * (width - 1) / 3 if width > 1 else WIRE_LUTS * width


@kernel
def width_of(gate: NDArray) -> int:
    return (gate[0] >= 0) + (gate[1] >= 0) + (gate[2] >= 0) + (gate[3] >= 0)


@kernel
def count_use(network: Network, signal: int, sign: int) -> float:
    """Add a use of a signal, or with a sign of -1 end one. Gives the change in LUTs."""
    gates, uses, pending = network.gates, network.uses, network.pending
    luts, count, pending[0] = 0.0, int(signal != NOTHING), signal
    while count:
        count -= 1
        signal = pending[count]
        uses[signal] += sign
        if uses[signal] == (sign > 0):
            luts += sign * network.luts[signal]
            for slot in range(TABLE):
                pending[count] = gates[signal, slot]
                count += gates[signal, slot] != NOTHING
    return luts


@kernel
def count_inputs(network: Network, gate: NDArray, sign: int) -> float:
    luts = 0.0
    for slot in range(TABLE):
        luts += count_use(network, np.int64(gate[slot]), sign)
    return luts


@kernel
def price_of_use(network: Network, signal: int) -> float:
    """The LUTs that one more use of a signal would add."""
    luts = count_use(network, signal, np.int64(1))
    count_use(network, signal, np.int64(-1))
    return luts


@kernel
def redefine(network: Network, signal: int, gate: NDArray, exactness: float) -> float:
    """Put `gate` in the place of a signal's. Gives the change in LUTs, if the signal is in use."""
    own, before = network.gates[signal], network.luts[signal]
    network.luts[signal] = gate_luts(width_of(gate), exactness)
    luts = 0.0
    if network.uses[signal]:
        luts = network.luts[signal] - before + count_inputs(network, gate, np.int64(1))
        luts += count_inputs(network, own, np.int64(-1))
    for column in range(TABLE + 1):
        own[column] = gate[column]
    return luts


@kernel
def set_vote(network: Network, signal: int, score: int, weight: int) -> float:
    """Gives the change in LUTs."""
    weights, spans = network.weights[signal], network.spans
    before, span = votes_luts(weights), np.int64(spans[score])
    spans[score] = new_span = span + abs(weight) - abs(weights[score])
    weights[score] = weight
    after = votes_luts(weights)
    luts = after - before + score_luts(new_span, len(spans)) - score_luts(span, len(spans))
    if (before > 0) != (after > 0):
        luts += count_use(network, signal, 1 if after else -1)
    return luts


@kernel
def connect(network: Network, signal: int) -> None:
    """List a gate among the readers of its inputs, and work out its depth."""
    wires = network.wires
    for slot in range(TABLE):
        source = network.gates[signal, slot]
        wires[0, 0] += 1
        wires[wires[0, 0], 0], wires[wires[0, 0], 1] = signal, network.readers[source]
        network.readers[source] = wires[0, 0]
    set_depth(network, signal)


@kernel
def set_depth(network: Network, signal: int) -> None:
    gate, depths = network.gates[signal], network.depths
    depths[signal] = 1 + max(depths[gate[0]], depths[gate[1]], depths[gate[2]], depths[gate[3]])


@kernel
def evaluate(network: Network, gate: NDArray, output: Planes) -> None:
    planes = network.planes
    apply_table(
        gate[TABLE], planes[gate[0]], planes[gate[1]], planes[gate[2]], planes[gate[3]], output
    )


@kernel
def enter(network: Network, first: int, end: int) -> None:
    """Evaluate and connect the gates in a range of signals."""
    for signal in range(first, end):
        evaluate(network, network.gates[signal], network.planes[signal])
        connect(network, signal)


@kernel
def find_cone(network: Network, signal: int, cone: NDArray, places: NDArray) -> tuple[int, int]:
    """List a gate and all that depend on it, in an order of evaluation, and note their places.

    Gives their number, and the most gates on a path from it. `places` must hold -1 throughout.
    """
    gates, wires, depths = network.gates, network.wires, network.depths
    cone[0], places[signal], count, done = signal, 0, 1, 0
    while done < count:
        source, wire = cone[done], network.readers[cone[done]]
        done += 1
        while wire:
            reader = wires[wire, 0]
            wire = wires[wire, 1]
            reads = False
            for slot in range(TABLE):
                reads |= gates[reader, slot] == source
            if reads and network.uses[reader] and places[reader] < 0:
                # Every gate that is done is shallower than this one, so it sorts in after them.
                at = count
                while at > done and depths[cone[at - 1]] > depths[reader]:
                    cone[at] = cone[at - 1]
                    at -= 1
                cone[at], places[reader] = reader, 0
                count += 1
    heights, most = network.pending, 0
    heights[0] = 0
    for place in range(1, count):
        places[cone[place]], heights[place] = place, 0
        for slot in range(TABLE):
            below = places[gates[cone[place], slot]]
            if below >= 0:
                heights[place] = max(heights[place], heights[below] + 1)
        most = max(most, heights[place])
    return count, most
