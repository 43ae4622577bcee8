"""From a sum to a level."""

from myhdl import always, block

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
