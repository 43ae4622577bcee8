"""Where in the picture the pixel on the input lies.

Positions are kept in Johnson counters: they need no adder, and two of their bits tell whether the
count lies in any given span.
"""

from myhdl import Constant, always, always_comb, block

from gatewood.rtl.lib.stream import Logic, Wire, flag, named, unsigned


class Axis:
    """The position along a line, or down the picture."""

    def __init__(self, pixels: int, block: int) -> None:
        self.pixels, self.block, self.cells = pixels, block, -(-pixels // block)
        self.cell = _johnson_ring(self.cells)
        self.opens = flag() if block > 1 else Constant(True)
        """The pixel is its cell's first."""
        self.closes = flag() if block > 1 else Constant(True)
        self.last = flag()


def _johnson_ring(states: int) -> Wire:
    return unsigned(max(2, -(-states // 2)))


@block
def _johnson(clk: Wire, restart: Wire, step: Wire, last: Wire, ring: Wire) -> Logic:
    top = len(ring) - 1

    @always(clk.posedge)
    def count() -> None:
        if restart or (step and last):
            ring.next = 0
        elif step:
            ring.next[top + 1 : 1] = ring[top:]
            ring.next[0] = not ring[top]

    return count


@block
def within(ring: Wire, start: int, stop: int, inside: Wire) -> Logic:
    """Whether a Johnson counter has reached `start` and not `stop`. Combinational."""
    half = len(ring)
    # From each count on, for half of a turn, one bit keeps the value that it has just taken.
    start_bit, stop_bit = (start - 1) % half, (stop - 1) % half
    start_value, stop_value = Constant(0 < start <= half), Constant(0 < stop <= half)
    long = Constant(stop - start > half)

    @always_comb
    def decode() -> None:
        inside.next = (
            (ring[start_bit] == start_value or ring[stop_bit] != stop_value)
            if long
            else (ring[start_bit] == start_value and ring[stop_bit] != stop_value)
        )

    return decode


@block
def follow(clk: Wire, restart: Wire, step: Wire, axis: Axis) -> Logic:
    """Moves on by a pixel at each `step`, and from the last to the first."""
    if axis.block == 1:
        counter = _johnson(clk, restart, step, axis.last, axis.cell)
        return named("position", counter), within(axis.cell, axis.cells - 1, axis.cells, axis.last)
    pixel, final = _johnson_ring(axis.block), (axis.pixels - 1) % axis.block
    last_cell, at_final, full, next_cell = flag(), flag(), flag(), flag()

    @always_comb
    def decode() -> None:
        axis.last.next = last_cell and at_final
        axis.closes.next = full or (last_cell and at_final)
        next_cell.next = step and (full or (last_cell and at_final))

    return (
        decode,
        named("position", _johnson(clk, restart, step, axis.closes, pixel)),
        named("position", _johnson(clk, restart, next_cell, last_cell, axis.cell)),
        within(pixel, 0, 1, axis.opens),
        within(pixel, final, final + 1, at_final),
        within(pixel, axis.block - 1, axis.block, full),
        within(axis.cell, axis.cells - 1, axis.cells, last_cell),
    )
