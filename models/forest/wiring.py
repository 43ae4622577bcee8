"""Choosing one gate's inputs, given what its being high costs on each row.

The values of a gate's inputs part the rows into 16 cells, and the best table is high in those
whose costs add up to less than nothing. Summing the costs by cell and by each signal on offer
gives the gain of putting any signal in the place of any input, all at once. The sums are counts,
of rows that are drawn in proportion to their costs.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest.bitslice import TABLE, Planes
from gatewood.models.forest.fit import Floats
from gatewood.models.forest.network import NOTHING, gate_luts, width_of
from gatewood.models.forest.sampling import count_bits, draw, total_size
from gatewood.models.forest.tables import CELLS
from gatewood.models.forest.terms import Terms
from gatewood.models.kernels import fast_kernel, kernel

DRAW_LUTS = 0.1
DRAWS = (256, 4096)
"""A draw stands for a cost of this many LUTs' price, if that leaves their number in this range."""
MOVES = 2
LEAST_GAIN = 0.5
"""In draws, which are whole, so a move must gain at least one."""
HIGHEST_PRICE = 16000
"""In draws. It bars a signal, and with a sum of draws added it still fits 16 bits."""
ALL_INPUTS = 0b1111
_1, _6, _63 = map(np.uint64, (1, 6, 63))


class Offer(NamedTuple):
    """The signals that a sweep tries as inputs."""

    signals: NDArray[np.int64]
    """One for each lane of `count_bits`."""
    rows: Planes
    """Each row's values of them side by side, as they were when the sweep began."""


class Counts(NamedTuple):
    """Of the draws in each cell: first the dear ones, with a positive cost, and then the cheap."""

    totals: NDArray[np.int64]
    by_lane: NDArray[np.int16]
    """Those on which the lane's signal is high."""


@kernel
def _note_input(cells: NDArray, rows: NDArray, plane: Planes, slot: int) -> None:
    others = np.uint8(~(1 << slot))
    for index in range(cells.size):
        row = np.uint64(rows[index])
        high = plane[row >> _6] >> (row & _63) & _1
        cells[index] = cells[index] & others | np.uint8(high) << slot


@kernel
def _count(offer: Offer, rows: NDArray, cells: NDArray) -> Counts:
    totals, columns = np.zeros(2 * CELLS, np.int64), np.uint32(offer.rows.shape[1])
    starts = np.empty((2 * CELLS, rows.size + 2), np.uint32)
    for index in range(cells.size):
        cell = np.uint64(cells[index])
        starts[cell, np.uint64(totals[cell])] = rows[index] * columns
        totals[cell] += 1
    by_lane = np.empty((2 * CELLS, offer.signals.size), np.int16)
    scratch = np.empty(8 * columns, np.uint64)
    for index in range(2 * CELLS):
        count_bits(offer.rows, starts[index], totals[index], by_lane[index], scratch)
    return Counts(totals, by_lane)


@kernel
def _least(values: NDArray[np.int16], bar: float) -> tuple[int, int]:
    """The least value, and its lane if it is under `bar`, or else -1."""
    least = np.int16(HIGHEST_PRICE)
    for lane in range(values.size):
        least = min(least, values[lane])
    if least < min(bar, HIGHEST_PRICE - DRAWS[1] - 1):
        # Starting anywhere gives equally good signals an equal chance.
        offset = np.random.randint(values.size)
        for lane in range(offset - values.size, offset):
            if values[lane] == least:
                return int(least), lane % values.size
    return int(least), -1


@fast_kernel
def _purest(counts: Counts, prices: NDArray[np.int16]) -> int:
    """The lane that leaves the least Gini impurity as one more input, with its price."""
    sums, one = np.zeros(prices.size, np.float32), np.float32(1)
    for cell in range(CELLS):
        dear, cheap = np.float32(counts.totals[cell]), np.float32(counts.totals[CELLS + cell])
        if dear and cheap:
            some_dear, some_cheap = counts.by_lane[cell], counts.by_lane[CELLS + cell]
            for lane in range(sums.size):
                a, b = np.float32(some_dear[lane]), np.float32(some_cheap[lane])
                c, d = dear - a, cheap - b
                sums[lane] += a * b / (a + b + one) + c * d / (c + d + one)
    values = prices.copy()
    for lane in range(sums.size):
        values[lane] += np.int16(sums[lane] + sums[lane])
    return _least(values, np.inf)[1]


@kernel
def _add_least_costs(counts: Counts, dropped: int, values: NDArray[np.int16]) -> int:
    """Add the least cost with each lane in place of the `dropped` inputs. Gives that with none."""
    alone, zero, highs = 0, np.int16(0), np.empty_like(values)
    for cell in range(CELLS):
        total = size = 0
        for other in range(CELLS):
            dear, cheap = counts.totals[other], counts.totals[CELLS + other]
            if other & ~dropped == cell and dear + cheap:
                if not size:
                    highs[:] = 0
                total, size = total + dear - cheap, size + dear + cheap
                some_dear, some_cheap = counts.by_lane[other], counts.by_lane[CELLS + other]
                for lane in range(values.size):
                    highs[lane] += np.int16(some_dear[lane] - some_cheap[lane])
        if size:
            whole, alone = np.int16(total), alone + min(total, 0)
            for lane in range(values.size):
                high = highs[lane]
                values[lane] += np.int16(min(high, zero) + min(np.int16(whole - high), zero))
    return alone


@kernel
def _first_unused(gate: NDArray) -> int:
    """As a mask of inputs."""
    return 1 << (gate[0] >= 0) * (1 + (gate[1] >= 0) * (1 + (gate[2] >= 0)))


@kernel
def _best_exchange(
    counts: Counts, prices: NDArray, gate: NDArray, luts: NDArray, scale: float, exactness: float
) -> tuple[int, int]:
    """A mask of the inputs to drop, which is 0 if nothing gains, and the lane to take or -1."""
    width, best_dropped, best_lane, present = width_of(gate), 0, -1, 0
    for cell in range(CELLS):
        present += min(counts.totals[cell] - counts.totals[CELLS + cell], 0)
    own_luts = gate_luts(width, exactness) + luts[0] + luts[1] + luts[2] + luts[3]
    best = present + scale * own_luts - LEAST_GAIN
    for dropped in 1, 2, 4, 8, ALL_INPUTS:
        kept, kept_luts = 0, 0.0
        for slot in range(TABLE):
            if gate[slot] != NOTHING and not dropped >> slot & 1:
                kept, kept_luts = kept + 1, kept_luts + luts[slot]
        if kept == width and dropped != _first_unused(gate):
            continue
        values = prices.copy()
        alone = _add_least_costs(counts, dropped, values)
        total = alone + scale * (gate_luts(kept, exactness) + kept_luts)
        base = scale * (gate_luts(kept + 1, exactness) + kept_luts)
        least, lane = _least(values, min(best, total) - base)
        if lane >= 0 or total < best:
            best_dropped, best_lane = dropped, lane
        best = min(best, total, base + least if lane >= 0 else total)
    return best_dropped, best_lane


@kernel
def choose_inputs(
    planes: Planes,
    offer: Offer,
    terms: Terms,
    rows: NDArray,
    costs: Floats,
    lane_luts: Floats,
    gate: NDArray,
    luts: NDArray,
    fills: int,
    room: float,
) -> None:
    """Fill so many of a gate's unused inputs, and then make the best exchanges.

    `lane_luts` and `luts` have what each signal on offer, and each input, adds, and `room` what
    all inputs may. A gate's first inputs seldom gain by themselves, so filling goes by impurity, as
    a decision tree's splits do.
    """
    mass = total_size(costs)
    unit = min(max(DRAW_LUTS * terms.lut_price, mass / DRAWS[1]), mass / DRAWS[0])
    drawn = np.empty(int(mass / unit) + 2, np.uint32)
    drawn = drawn[: draw(costs, unit, drawn)]
    cells = np.empty(drawn.size, np.uint8)
    for index, place in enumerate(drawn):
        drawn[index], cells[index] = rows[place], CELLS * (costs[place] < 0)
    scale, prices = terms.lut_price / unit, np.empty(lane_luts.size, np.int16)
    for lane in range(prices.size):
        price = lane_luts[lane] * np.float32(scale) + np.float32(0.5)
        prices[lane] = min(price, np.float32(HIGHEST_PRICE))
    dropped = ALL_INPUTS
    for move in range(fills + MOVES):
        for slot in range(TABLE):
            if dropped >> slot & 1:
                _note_input(cells, drawn, planes[gate[slot]], slot)
        counts = _count(offer, drawn, cells)
        left = np.float32(room - luts[0] - luts[1] - luts[2] - luts[3])
        for lane in range(prices.size):
            prices[lane] = np.int16(HIGHEST_PRICE) if lane_luts[lane] > left else prices[lane]
        if move < fills:
            dropped, choice = _first_unused(gate), _purest(counts, prices)
        else:
            dropped, choice = _best_exchange(counts, prices, gate, luts, scale, terms.exactness)
        if not dropped:
            break
        for slot in range(TABLE):
            if dropped >> slot & 1:
                gate[slot], luts[slot] = NOTHING, 0
                if choice >= 0:
                    gate[slot], luts[slot] = offer.signals[choice], lane_luts[choice]
                    prices[choice], choice = HIGHEST_PRICE, -1
