"""What a change does to the scores and the loss, row by row."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from gatewood.models.forest import softmax, squares
from gatewood.models.forest.bitslice import SPREAD, TABLE, Planes, apply_table, unpack
from gatewood.models.forest.fit import Fit, Floats
from gatewood.models.forest.network import Network, set_depth
from gatewood.models.kernels import kernel


class Effect(NamedTuple):
    """Of the change that is being tried. The arrays have room for any."""

    cone: NDArray[np.int32]
    places: NDArray[np.int32]
    """As `find_cone` fills them."""
    flipped: Planes
    """Of each gate in the cone, while the first is inverted."""
    scores: NDArray[np.int64]
    shifts: Floats
    """How far each of those scores would move on each row."""
    costs: Floats
    """How far each row's loss would rise."""
    chosen: NDArray[np.uint8]
    """The rows on which the change is to be made."""

    @classmethod
    def room_for(cls, signals: int, scores: int, rows: int) -> "Effect":
        return cls(
            cone=np.empty(signals, np.int32),
            places=np.full(signals, -1, np.int32),
            flipped=np.empty((signals, rows // 64), np.uint64),
            scores=np.empty(scores, np.int64),
            shifts=np.zeros((scores, rows), np.float32),
            costs=np.empty(rows, np.float32),
            chosen=np.empty(rows, np.uint8),
        )


@kernel
def find_costs(fit: Fit, effect: Effect, scores: int) -> None:
    """Of the shifts of the effect's first so many `scores`."""
    if len(fit.outputs) == 1:
        squares.shift_costs(fit, effect.shifts[0], effect.costs)
    else:
        softmax.shift_costs(fit, effect.scores[:scores], effect.shifts, effect.costs)


@kernel
def shift_scores(fit: Fit, effect: Effect, scores: int) -> None:
    if len(fit.outputs) == 1:
        squares.shift(fit, effect.shifts[0], effect.chosen)
    else:
        softmax.shift(fit, effect.scores[:scores], effect.shifts, effect.costs, effect.chosen)


@kernel
def try_flip(network: Network, step: float, effect: Effect, gates: int, felt: Planes) -> int:
    """Invert the first of a cone's `gates`. Gives how many scores that may move.

    The rows on which some vote changes are marked as `felt`.
    """
    planes, flipped, places, count = network.planes, effect.flipped, effect.places, 0
    eights, moves = effect.chosen.view(np.uint64), effect.chosen.view(np.int8)

    def value(signal: int) -> Planes:
        return planes[signal] if places[signal] < 0 else flipped[places[signal]]

    for place in range(gates):
        signal, new = effect.cone[place], flipped[place]
        gate, old, unpacked = network.gates[signal], planes[signal], False
        if place:
            a, b, c, d = value(gate[0]), value(gate[1]), value(gate[2]), value(gate[3])
            apply_table(gate[TABLE], a, b, c, d, new)
        else:
            for word in range(new.size):
                new[word] = ~old[word]
        for score, weight in enumerate(network.weights[signal]):
            if not weight:
                continue
            if not unpacked:
                unpacked, was, now = True, old.view(np.uint8), new.view(np.uint8)
                for word in range(new.size):
                    felt[word] |= old[word] ^ new[word]
                # A byte for each row: 1 where the gate rises, and -1 where it falls.
                for i in range(eights.size):
                    eights[i] = SPREAD[was[i] ^ now[i]] | SPREAD[was[i] & ~now[i]] * np.uint64(254)
            index = 0
            while index < count and effect.scores[index] != score:
                index += 1
            shifts, vote = effect.shifts[index], np.float32(weight * step)
            if index == count:
                effect.scores[index], shifts[:], count = score, 0, count + 1
            for row in range(shifts.size):
                shifts[row] += vote * np.float32(moves[row])
    return count


@kernel
def costs_of_being_high(effect: Effect, felt: Planes, present: Planes) -> tuple[NDArray, Floats]:
    """The rows on which a gate is felt, and on each the loss if it is high less that if low."""
    rows, costs = np.empty(effect.costs.size, np.uint32), np.empty_like(effect.costs)
    flips, signed = effect.costs.view(np.uint32), costs.view(np.uint32)
    count, one = np.uint64(0), np.uint64(1)
    for word in range(felt.size):
        bits, high = felt[word], present[word]
        while bits:
            bit: np.uint64 = trailing_zeros(bits)  # type: ignore[call-arg]
            bits &= bits - one
            rows[count] = row = np.uint64(64 * word) + bit
            signed[count] = flips[row] ^ (high >> bit) << np.uint64(31)
            count += one
    return rows[:count], costs[:count]


@kernel
def make_flip(
    network: Network, fit: Fit, effect: Effect, gates: int, scores: int, where: Planes
) -> None:
    """Carry out on some rows what `try_flip` found."""
    unpack(where, effect.chosen)
    shift_scores(fit, effect, scores)
    for place in range(gates):
        plane, flipped = network.planes[effect.cone[place]], effect.flipped[place]
        set_depth(network, np.int64(effect.cone[place]))
        for word in range(where.size):
            plane[word] ^= (plane[word] ^ flipped[word]) & where[word]
