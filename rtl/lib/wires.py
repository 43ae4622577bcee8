"""Delaying signals, and joining them."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from myhdl import ConcatSignal, Constant, Signal, always, block

from gatewood.rtl.lib.registers import connect
from gatewood.rtl.lib.stream import Logic, Wire


@block
def delay(clk: Wire, d: Wire, q: Wire, clocks: int, clear: Wire = None) -> Logic:
    """`q` is `d` so many clocks later. `clear` sets all that is under way to `q`'s first value."""
    if not clocks:
        return connect(d, q)
    stages = [d, *(Signal(q.val) for _ in range(clocks - 1)), q]
    clear = Constant(False) if clear is None else clear
    return [_stage(clk, clear, *pair) for pair in pairwise(stages)]


@block
def _stage(clk: Wire, clear: Wire, d: Wire, q: Wire) -> Logic:
    first = int(q)

    @always(clk.posedge)
    def hold() -> None:
        if clear:
            q.next = first
        else:
            q.next = d

    return hold


@block
def join(parts: Sequence[Wire], whole: Wire) -> Logic:
    """The first part is the lowest. Combinational."""
    return connect(ConcatSignal(*reversed(parts)) if len(parts) > 1 else parts[0], whole)


def split(whole: Wire, widths: Sequence[int]) -> list[Wire]:
    """Fields of these widths, from the lowest bit."""
    return [whole(high, low) for low, high in pairwise(accumulate(widths, initial=0))]
