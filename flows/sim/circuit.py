"""A clocked circuit of LUTs, registers and memories, which runs as 64 copies side by side."""

from collections.abc import Sequence
from graphlib import TopologicalSorter
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.flows.sim import events
from gatewood.flows.sim.events import ALL, LUT, READ, REGISTER, WRITE

Net = int
LOW, HIGH = 0, 1
"""The constant nets. Yosys numbers its own from 2."""
Address = dict[int, Net]
"""Each line, by the number of bits that it moves along the memory when it is high."""
AND, OR, XOR, NOT, SAME, MUX = 0b1000, 0b1110, 0b0110, 0b01, 0b10, 0b11001010


class _Cell(NamedTuple):
    kind: int
    output: Net
    inputs: list[Net]
    constant: int = 0
    weights: Sequence[int] = ()
    """Of its last inputs."""


class Memory(NamedTuple):
    start: int
    touched: Net
    """Changes at each write, which wakes the cells that read."""


class Circuit:
    """Nets below `first_free` are the caller's. Where no output is named, a new net is made."""

    def __init__(self, first_free: Net) -> None:
        self.new_net = count(first_free).__next__
        self.cells: list[_Cell] = []
        self.high_at_start = [HIGH]
        self.memory_bits: list[int] = []

    def lut(self, table: int, inputs: Sequence[Net], output: Net | None = None) -> Net:
        """The first input is the lowest bit of the row's number."""
        output = output or self.new_net()
        self.cells.append(_Cell(LUT, output, [*inputs, LOW, LOW, LOW, LOW][:4], table))
        return output

    def choose(self, select: Net, if_high: Net, if_low: Net) -> Net:
        if select in (LOW, HIGH):
            return if_high if select else if_low
        return self.lut(MUX, [if_low, if_high, select])

    def both(self, first: Net, second: Net) -> Net:
        return self.choose(min(first, second), max(first, second), LOW)

    def register(self, data: Net, output: Net, start: Net = LOW) -> None:
        self.cells.append(_Cell(REGISTER, output, [data]))
        self.high_at_start += [output] * start

    def memory(self, bits: Sequence[int]) -> Memory:
        self.memory_bits += bits
        return Memory(len(self.memory_bits) - len(bits), self.new_net())

    def read(self, memory: Memory, address: Address, offset: int) -> Net:
        """One bit, with no delay."""
        output, inputs = self.new_net(), [memory.touched, *address.values()]
        self.cells.append(_Cell(READ, output, inputs, memory.start + offset, list(address)))
        return output

    def write(self, memory: Memory, address: Address, offset: int, enable: Net, data: Net) -> None:
        if enable != LOW:
            inputs, start = [enable, data, *address.values()], memory.start + offset
            self.cells.append(_Cell(WRITE, memory.touched, inputs, start, list(address)))


class Simulation:
    """A circuit from power-up, driven at some nets and heard at others."""

    def __init__(self, circuit: Circuit, driven: Sequence[Net], watched: Sequence[Net]) -> None:
        self._pins = np.array(driven), np.array(watched)
        self.work = 0
        """The cells evaluated so far: a measure of time that is the same on every machine."""
        self._nets = np.zeros(circuit.new_net(), np.uint64)
        self._nets[circuit.high_at_start] = ALL
        self._memory = np.array(circuit.memory_bits, np.uint64) * ALL
        self._cells = _arrays(_in_order(circuit.cells), len(self._nets))

    def run(self, steps: NDArray, clocks: int, until: Net = LOW) -> NDArray:
        """Drive each row of levels for `clocks`, or till `until` rises, and give a row for each."""
        state = self._cells, self._nets, self._memory
        heard, work = events.run(*state, *self._pins, np.ascontiguousarray(steps), clocks, until)
        self.work += work
        return heard


def together(bits: NDArray) -> NDArray:
    """A level for every 64 bits, of which each belongs to a copy."""
    packed = np.packbits(bits.reshape(-1, events.COPIES), axis=1, bitorder="little")
    return np.ascontiguousarray(packed).view(np.uint64).ravel()


def apart(levels: NDArray) -> NDArray[np.uint8]:
    """The bits of each level, along a new last axis of copies."""
    return np.unpackbits(levels[..., None].view(np.uint8), axis=-1, bitorder="little")


def _in_order(cells: list[_Cell]) -> list[_Cell]:
    """Raises `graphlib.CycleError` for a loop with no register in it."""
    logic = {cell.output: cell for cell in cells if cell.kind in (LUT, READ)}
    order = TopologicalSorter({net: cell.inputs for net, cell in logic.items()}).static_order()
    clocked = [cell for cell in cells if cell.kind in (WRITE, REGISTER)]
    return [logic[net] for net in order if net in logic] + clocked


def _arrays(cells: list[_Cell], nets: int) -> events.Cells:
    sizes = [len(cell.inputs) for cell in cells]
    inputs = np.array([net for cell in cells for net in cell.inputs])
    weights = [[0] * (len(cell.inputs) - len(cell.weights)) + [*cell.weights] for cell in cells]
    by_net = np.argsort(inputs, kind="stable")
    return events.Cells(
        kinds=np.array([cell.kind for cell in cells]),
        constants=np.array([cell.constant for cell in cells]),
        outputs=np.array([cell.output for cell in cells]),
        first_input=np.cumsum([0, *sizes]),
        inputs=inputs,
        weights=np.concatenate(weights),
        first_reader=np.searchsorted(inputs[by_net], np.arange(nets + 1)),
        readers=np.repeat(np.arange(len(cells)), sizes)[by_net],
    )
