"""From pixels to the window of bits that the trees read."""

from myhdl import always, block, concat

from gatewood.rtl.lib.registers import register
from gatewood.rtl.lib.stream import Logic, Wire, flag, named, unsigned
from gatewood.rtl.lib.wires import delay, join
from gatewood.rtl.picture.layout import Layout
from gatewood.rtl.picture.lines import line_buffer
from gatewood.rtl.picture.planes import Bands, plane_bits


class Window:
    """A row for each plane and line that is read, as long as the furthest literal needs."""

    def __init__(self, layout: Layout) -> None:
        self.newest = {row: flag() for row in layout.reach}
        self.earlier = {row: unsigned(left) for row, left in layout.reach.items() if left}
        self.bits = {(*row, 0): bit for row, bit in self.newest.items()}
        """By plane, lines up and cells to the left."""
        for row, bits in self.earlier.items():
            self.bits |= {(*row, place + 1): bits(place) for place in range(len(bits))}


@block
def slide(
    clk: Wire, restart: Wire, closes: Wire, cell: Bands, window: Window, layout: Layout
) -> Logic:
    """`closes` marks a cell's last beat. The window shows it at `plane_clock`, or one more."""
    heights, pipelined = layout.heights, layout.pipelined
    reading, toning, writing, sliding = (flag() for _ in range(4))
    tone, kept_tone, bits = unsigned(8), unsigned(8), {plane: flag() for plane in heights}
    column = {(plane, 0): bit for plane, bit in bits.items()}
    wait, tone_above = layout.plane_clock - layout.tone_clock, None
    parts = [
        delay(clk, closes, reading, layout.level_clock, restart),
        delay(clk, reading, toning, layout.tone_clock - layout.level_clock, restart),
        delay(clk, toning, writing, wait, restart),
        delay(clk, writing, sliding, pipelined),
    ]
    # A window of one cell never slides, of which MyHDL would warn.
    sliding.read = True
    if layout.line_bits:
        above, late, word = (unsigned(layout.line_bits) for _ in range(3))
        stored = [(plane, up) for plane, height in heights.items() for up in range(height)]
        column |= {(plane, up + 1): late(place) for place, (plane, up) in enumerate(stored)}
        fields = [column[row] for row in stored]
        if "down" in layout.channels:
            tone_above = above(len(above), len(stored))
            parts.append(delay(clk, tone, kept_tone, wait))
            fields.append(kept_tone)
        if stored:
            parts.append(delay(clk, above, late, wait))
        parts += [
            join(fields, word),
            line_buffer(clk, restart, reading, above, writing, word, layout),
        ]
    parts.append(plane_bits(clk, toning, cell, tone, tone_above, bits, layout))
    for row, newest in window.newest.items():
        parts.append(named("window_edge", delay(clk, column[row], newest, pipelined)))
    for row, earlier in window.earlier.items():
        shift = _shift if len(earlier) > 1 else register
        parts.append(
            named("window_{}_{}".format(*row), shift(clk, sliding, window.newest[row], earlier))
        )
    return parts


@block
def _shift(clk: Wire, sliding: Wire, newest: Wire, bits: Wire) -> Logic:
    kept = len(bits) - 1

    @always(clk.posedge)
    def shift() -> None:
        if sliding:
            bits.next = concat(bits[kept:], newest)

    return shift
