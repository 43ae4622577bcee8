"""The kernel of the netlist's simulator. Each bit of a 64-bit word belongs to a copy of the chip.

A cell is evaluated only after one of its inputs has changed. Between two bits on the serial line
little does, so a slow line or a long wait costs next to nothing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.kernels import inline_kernel, kernel

COPIES = 64
ALL = np.uint64(2**COPIES - 1)
NONE = np.uint64(0)
LUT, READ, WRITE, REGISTER = range(4)
"""The kinds of cell. The last two act at the clock's edge.

- `LUT` has four inputs, and its table as its constant.
- `READ` gives the bit of memory at its constant plus the weights of those inputs that are high.
  Its first input is the net that its memory's `WRITE` cells touch.
- `WRITE` has an enable and a bit of data before such an address.
- `REGISTER` copies its one input.
"""
BLOCK = 32
"""Cells are marked in blocks too, so that a quiet block is passed over at once.

Passing over this many blocks takes about as long as evaluating one cell.
"""


class Cells(NamedTuple):
    """In the order of evaluation, with those that act at the edge last."""

    kinds: NDArray
    constants: NDArray
    outputs: NDArray
    first_input: NDArray
    """Where each cell's part of `inputs` and `weights` starts, and where the last one's ends."""
    inputs: NDArray
    weights: NDArray
    first_reader: NDArray
    """Where each net's part of `readers` starts, and where the last one's ends."""
    readers: NDArray


@kernel
def run(
    cells: Cells,
    nets: NDArray,
    memory: NDArray,
    driven: NDArray,
    watched: NDArray,
    steps: NDArray,
    clocks: int,
    until: int,
) -> tuple[NDArray, int]:
    """Hold the nets `driven` at each row of `steps` for `clocks`, or till the net `until` rises.

    Gives the nets `watched` at the end of each step, and the number of cells evaluated.
    """
    kinds, constants, outputs, first_input, inputs, weights, first_reader, readers = cells
    count = len(kinds)
    due, blocks_due = np.ones(count, np.bool_), np.ones(-(-count // BLOCK), np.bool_)
    next_nets, next_values = np.empty(count + 1, np.int64), np.empty(count + 1, np.uint64)
    heard, work = np.empty((len(steps), len(watched)), np.uint64), 0

    def drive(net: int, value: np.uint64) -> None:
        if nets[net] != value:
            nets[net] = value
            for place in range(first_reader[net], first_reader[net + 1]):
                due[readers[place]] = blocks_due[readers[place] // BLOCK] = True

    def addressed(cell: int, first: int, copies: np.uint64) -> tuple[int, np.uint64]:
        """The address in the lowest of `copies`, and those of them that share it."""
        lowest, address = copies & (~copies + np.uint64(1)), constants[cell]
        for place in range(first, first_input[cell + 1]):
            level = nets[inputs[place]]
            high = (level & lowest) != NONE
            address += high * weights[place]
            copies &= level if high else ~level
        return address, copies

    step, clock, before = 0, 0, nets[until]
    while step < len(steps):
        for pin in range(len(driven)):
            drive(driven[pin], steps[step, pin])
        changes = 0
        work += len(blocks_due) // BLOCK
        for block in range(len(blocks_due)):
            if not blocks_due[block]:
                continue
            for cell in range(block * BLOCK, min((block + 1) * BLOCK, count)):
                if not due[cell]:
                    continue
                due[cell] = False
                work += 1
                kind, first, output = kinds[cell], first_input[cell], outputs[cell]
                if kind == LUT:
                    a, b = nets[inputs[first]], nets[inputs[first + 1]]
                    c, d = nets[inputs[first + 2]], nets[inputs[first + 3]]
                    drive(output, _look_up(constants[cell], a, b, c, d))
                elif kind == READ:
                    value, left = NONE, ALL
                    while left:
                        address, copies = addressed(cell, first + 1, left)
                        value |= memory[address] & copies
                        left ^= copies
                        work += 1
                    drive(output, value)
                else:
                    value = nets[inputs[first]]
                    if kind == WRITE:
                        left, data, value = value, nets[inputs[first + 1]], nets[output]
                        while left:
                            address, copies = addressed(cell, first + 2, left)
                            memory[address] = _choose(copies, data, memory[address])
                            left ^= copies
                            value = ~nets[output]
                    if value != nets[output]:
                        next_nets[changes], next_values[changes] = output, value
                        changes += 1
            blocks_due[block] = False
        clock += 1
        if clock == clocks or nets[until] > before:
            for pin in range(len(watched)):
                heard[step, pin] = nets[watched[pin]]
            step, clock = step + 1, 0
        before = nets[until]
        for change in range(changes):
            drive(next_nets[change], next_values[change])
    return heard, work


@inline_kernel
def _choose(select: np.uint64, if_high: np.uint64, if_low: np.uint64) -> np.uint64:
    return if_low ^ (select & (if_high ^ if_low))


@inline_kernel
def _look_up(table: int, a: np.uint64, b: np.uint64, c: np.uint64, d: np.uint64) -> np.uint64:
    value = NONE
    for row in range(16):
        term = (a if row & 1 else ~a) & (b if row & 2 else ~b)
        term &= (c if row & 4 else ~c) & (d if row & 8 else ~d)
        value |= term & np.uint64(-(table >> row & 1))
    return value
