"""Refitting one gate or one vote, if that lowers the loss plus the LUTs' price."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest import squares
from gatewood.models.forest.bitslice import TABLE, unpack
from gatewood.models.forest.effects import (
    Effect,
    costs_of_being_high,
    find_costs,
    make_flip,
    shift_scores,
    try_flip,
)
from gatewood.models.forest.fit import Fit, Floats
from gatewood.models.forest.network import (
    NOTHING,
    Network,
    connect,
    count_inputs,
    count_use,
    evaluate,
    find_cone,
    price_of_use,
    redefine,
    set_depth,
    set_vote,
    width_of,
)
from gatewood.models.forest.tables import CELLS, best_table, cell_costs, gather_inputs, leaning
from gatewood.models.forest.terms import Terms, is_worth
from gatewood.models.forest.voting import best_vote, votes_luts
from gatewood.models.forest.wiring import Offer, choose_inputs
from gatewood.models.kernels import kernel

MOST_DEPTH = 4
"""In gates. Deeper forests are hardly better, and take more flip-flops and time."""
BARRED, SMALL_LUTS = 1e9, 2.0
INERTIA = 0.02
"""In LUTs. Where the rows say next to nothing, a cell keeps the output that it mostly had."""


class Workbench(NamedTuple):
    """All that a sweep works on."""

    network: Network
    fit: Fit
    offer: Offer
    terms: Terms
    effect: Effect
    repeats: Floats
    """From `repeated_leaves`."""


@kernel
def _wire_luts(bench: Workbench, gate: NDArray, source: int, level: int) -> float:
    """In LUTs, the price of the wire from `source` into a gate whose inputs are at this `level`."""
    depth, others = bench.network.depths[source], bench.network.uses[source]
    for slot in range(TABLE):
        others -= gate[slot] == source
    price = bench.terms.wait_price * abs(depth - level) * (source != NOTHING)
    return (price + bench.terms.share_price * (depth > 0 and others > 0)) / bench.terms.lut_price


@kernel
def _prices(bench: Workbench, gate: NDArray, level: int, deepest: int) -> tuple[Floats, NDArray]:
    """The LUTs that each signal on offer, and each of its inputs, would add to an empty gate."""
    network, signals, places = bench.network, bench.offer.signals, bench.effect.places
    uses, depths = network.uses, network.depths
    offered, own = np.empty(signals.size, np.float32), np.empty(TABLE)
    wait = bench.terms.wait_price / bench.terms.lut_price
    share = bench.terms.share_price / bench.terms.lut_price
    for lane, signal in enumerate(signals):
        is_gone = (depths[signal] > 0) & (uses[signal] == 0)
        is_barred = is_gone | (places[signal] >= 0) | (depths[signal] > deepest)
        wire = wait * abs(depths[signal] - level) + share * (depths[signal] > 0)
        offered[lane] = BARRED if is_barred else wire
    count_inputs(network, gate, np.int64(-1))
    for lane, signal in enumerate(signals):
        if not uses[signal] and offered[lane] < BARRED:
            offered[lane] += (
                price_of_use(network, signal) if depths[signal] else network.luts[signal]
            )
    for slot in range(TABLE):
        own[slot] = price_of_use(network, np.int64(gate[slot]))
    count_inputs(network, gate, np.int64(1))
    for slot in range(TABLE):
        own[slot] += _wire_luts(bench, gate, np.int64(gate[slot]), level)
    return offered, own


@kernel
def _better_gate(
    bench: Workbench,
    signal: int,
    rows: NDArray,
    costs: Floats,
    deepest: int,
    fill: bool,
    shake: bool,
    room: float,
) -> tuple[NDArray, float]:
    """A gate for a signal's place, and the rise in the loss with all prices but the LUTs'."""
    planes, terms, old = bench.network.planes, bench.terms, bench.network.gates[signal]
    gate, level = old.copy(), bench.network.depths[signal] - 1
    offered, own = _prices(bench, old, level, deepest)
    # An input may make way for another, and small sums are left to the final judgement.
    room = max(room, 0) + own.sum() + own.max() + SMALL_LUTS
    if shake:
        first = np.random.randint(TABLE)
        for lane in range(offered.size):
            offered[lane] += BARRED * (bench.offer.signals[lane] == gate[first])
        for slot in first, (first + np.random.randint(1, TABLE)) % TABLE:
            gate[slot], own[slot] = NOTHING, 0
    fills = max(0, TABLE - 1 - width_of(gate)) * fill
    choose_inputs(planes, bench.offer, terms, rows, costs, offered, gate, own, fills, room)
    width = gather_inputs(gate)
    sums, totals = cell_costs(planes, gate, planes[signal], rows, costs), np.empty(CELLS)
    for cell in range(1 << width):
        inertia = INERTIA * terms.lut_price * leaning(planes, gate, planes[signal], cell)
        totals[cell] = sums[0, cell] + sums[1, cell] + inertia
    gate[TABLE] = best_table(totals, width, bench.repeats, np.float32(terms.repeat_price))
    rise = terms.repeat_price * (bench.repeats[gate[TABLE]] - bench.repeats[old[TABLE]])
    for cell in range(CELLS):
        rise += sums[0, cell] if gate[TABLE] >> cell & 1 else -sums[1, cell]
    for slot in range(TABLE):
        now, was = np.int64(gate[slot]), np.int64(old[slot])
        dearer = _wire_luts(bench, old, now, level) - _wire_luts(bench, old, was, level)
        rise += terms.lut_price * dearer
    return gate, rise


@kernel
def refit_gate(
    bench: Workbench, signal: int, fill: bool, shake: bool, rise: float, luts: float, size: float
) -> tuple[bool, float]:
    """Whether a better gate took a signal's place, and the LUTs that this adds to `size`.

    It must also pay for the `rise` and the `luts` of making room for it. With `shake`, it starts
    without two of its inputs, which takes it out of a local minimum.
    """
    network, effect, terms, made = bench.network, bench.effect, bench.terms, False
    gates, height = find_cone(network, signal, effect.cone, effect.places)
    old, present = network.gates[signal].copy(), network.planes[signal]
    set_depth(network, signal)
    if network.depths[signal] + height <= MOST_DEPTH:
        felt = np.zeros(present.size, np.uint64)
        scores = try_flip(network, terms.step, effect, gates, felt)
        find_costs(bench.fit, effect, scores)
        rows, costs = costs_of_being_high(effect, felt, present)
        deepest, room = MOST_DEPTH - 1 - height, terms.ceiling - size - luts
        gate, more = _better_gate(bench, signal, rows, costs, deepest, fill, shake, room)
        luts += redefine(network, signal, gate, terms.exactness)
        made = is_worth(terms, rise + more + terms.least_gain, luts, size)
        if made:
            connect(network, signal)
            changed = np.empty_like(present)
            evaluate(network, gate, changed)
            for word in range(changed.size):
                changed[word] ^= present[word]
            make_flip(network, bench.fit, effect, gates, scores, changed)
        else:
            redefine(network, signal, old, terms.exactness)
    for place in range(gates):
        effect.places[effect.cone[place]] = -1
    return made, luts * made


@kernel
def refit_vote(bench: Workbench, signal: int, size: float) -> float:
    """Make the best change of one of a gate's votes, if it pays. Gives the change in LUTs."""
    network, effect, terms = bench.network, bench.effect, bench.terms
    fired, weights, own = effect.chosen, network.weights[signal], 0.0
    unpack(network.planes[signal], fired)
    if votes_luts(weights):
        count_use(network, signal, np.int64(-1))
        own = count_use(network, signal, np.int64(1))
    score, weight, bias = best_vote(bench.fit, fired, weights, network.spans, terms, own)
    if score < 0:
        return 0.0
    old, shifts, effect.scores[0] = np.int64(weights[score]), effect.shifts[0], score
    always, more = np.float32(bias * terms.step), np.float32((weight - old) * terms.step)
    for row in range(fired.size):
        shifts[row], fired[row] = always + more * np.float32(fired[row]), 1
    find_costs(bench.fit, effect, np.int64(1))
    rise = squares.total(effect.costs) + terms.ridge * terms.step**2 * (weight**2 - old**2)
    luts = set_vote(network, signal, score, weight)
    if not is_worth(terms, rise, luts, size):
        set_vote(network, signal, score, old)
        return 0.0
    shift_scores(bench.fit, effect, np.int64(1))
    network.biases[score] += bias
    return luts
