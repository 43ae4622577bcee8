"""The engine's tables, and the memory of every layer's inputs."""

from collections.abc import Sequence

from myhdl import Constant, always, block, concat, intbv

from gatewood.rtl.lib.signals import index_bits, widened, wrapping
from gatewood.rtl.lib.stream import Logic, Wire, flag, unsigned
from gatewood.rtl.needs import SHALLOWEST_BLOCK_ROM


@block
def rom(clk: Wire, address: Wire, data: Wire, content: Sequence[int]) -> Logic:
    """`data` answers `address` a clock later.

    This converts to an array. MyHDL makes a tuple a case statement, which Icarus searches on
    every clock and Yosys pads to a power of two.
    """
    padding = [0] * (SHALLOWEST_BLOCK_ROM - len(content))
    entries = [Constant(intbv(entry)[len(data) :]) for entry in [*content, *padding]]
    place = widened(address, index_bits(len(entries)))

    @always(clk.posedge)
    def read() -> None:
        data.next = entries[place]

    return read


@block
def ram(
    clk: Wire, write: Wire, place: Wire, value: Wire, address: Wire, data: Wire, depth: int
) -> Logic:
    """`data` answers `address` a clock later, unless `value` is being written to `place`."""
    # GHDL 2.0 cannot synthesise a memory of one word.
    cells = [unsigned(len(data)) for _ in range(max(2, depth))]

    @always(clk.posedge)
    def access() -> None:
        if write:
            cells[place].next = value
        # Block RAM does not define a read of the word being written, and this rules it out.
        if not (write and place == address):
            data.next = cells[address]

    return access


class Bytes:
    """A layer's inputs, one on each clock at which `valid` is high."""

    def __init__(self) -> None:
        self.value, self.valid, self.last = unsigned(8), flag(), flag()


@block
def row_memory(
    clk: Wire, restart: Wire, given: Bytes, stored: Wire, row: Wire, inputs: Wire, depth: int
) -> Logic:
    """Gathers bytes into rows, the newest lowest, and starts a new row after a layer's last.

    `stored` is high for the clock after that byte. `inputs` answers `row` a clock later.
    """
    width = len(inputs)
    last_lane, last_place = width // 8 - 1, depth - 1
    gathered, write = unsigned(width), flag()
    lane, place = wrapping(index_bits(width // 8)), wrapping(len(row))

    @always(clk.posedge)
    def gather() -> None:
        longer = intbv(0)[width + 8 :]
        write.next = False
        stored.next = False
        if write and place != last_place:
            place.next = place + 1
        if given.valid:
            longer[:] = concat(gathered, given.value)
            gathered.next = longer[width:]
            stored.next = given.last
            lane.next = lane + 1
            if given.last or lane == last_lane:
                lane.next = 0
                write.next = True
        if restart:
            write.next = False
            stored.next = False
            lane.next = 0
            place.next = 0

    return gather, ram(clk, write, place, gathered, row, inputs, depth)
