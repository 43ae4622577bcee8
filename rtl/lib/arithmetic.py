"""What is made of a stream of sums: a level, or the number of the largest."""

from myhdl import always, block

from gatewood.rtl.lib.signals import signed, wrapping
from gatewood.rtl.lib.stream import Logic, Wire, flag, unsigned


@block
def requantise(clk: Wire, total: Wire, shift: Wire, level: Wire) -> Logic:
    """`total` shifted down, and clipped to the range of `level`, two clocks later."""
    sign, width, top = len(total) - 1, len(level), 2 ** len(level) - 1
    shifted, negative = unsigned(sign), flag()

    @always(clk.posedge)
    def scale() -> None:
        negative.next = total[sign]
        shifted.next = total[sign:] >> shift
        if negative:
            level.next = 0
        elif shifted[sign:width] != 0:
            level.next = top
        else:
            level.next = shifted[width:]

    return scale


@block
def running_argmax(clk: Wire, restart: Wire, valid: Wire, total: Wire, winner: Wire) -> Logic:
    """`winner` numbers the first of the largest totals since `restart`, a clock after each."""
    best, index, empty = signed(len(total)), wrapping(len(winner)), flag(True)

    @always(clk.posedge)
    def compare() -> None:
        if restart:
            index.next = 0
            empty.next = True
        elif valid:
            index.next = index + 1
            empty.next = False
            if empty or total > best:
                best.next = total
                winner.next = index

    return compare
