"""From pixels to cells, channels and the bits of planes."""

from collections.abc import Mapping

from myhdl import Constant, always, always_comb, block, intbv

from gatewood.models.picture.planes import EDGES, Channel
from gatewood.rtl.lib.memory import memory
from gatewood.rtl.lib.registers import register
from gatewood.rtl.lib.signals import wrapping
from gatewood.rtl.lib.stream import Logic, Wire, flag, named, unsigned
from gatewood.rtl.lib.votes.layout import FEWEST_ROM_BITS
from gatewood.rtl.lib.wires import delay, join
from gatewood.rtl.picture.layout import Layout
from gatewood.rtl.picture.lines import line_buffer
from gatewood.rtl.picture.scan import Axis

Bands = Mapping[int, Wire]
"""Those of red, green and blue that are read, by their number. Grey alone is band 0."""


@block
def block_means(
    clk: Wire,
    restart: Wire,
    taken: Wire,
    x: Axis,
    y: Axis,
    pixel: Bands,
    means: Bands,
    layout: Layout,
) -> Logic:
    """A cell's sums wait in a line buffer between its lines. `means` is ready at `cell_clock`."""
    bits, wait = layout.block_sum_bits, layout.cell_clock - 1
    sums, late = [wrapping(bits) for _ in pixel], [unsigned(8) for _ in pixel]
    above, word = unsigned(bits * len(pixel)), unsigned(bits * len(pixel))
    read, closing, write, adding, opens, top = (flag() for _ in range(6))

    @always_comb
    def strobe() -> None:
        read.next = taken and x.opens
        closing.next = taken and x.closes

    parts = [
        delay(clk, taken, adding, wait),
        delay(clk, x.opens, opens, wait),
        delay(clk, y.opens, top, wait),
        delay(clk, closing, write, layout.cell_clock, restart),
        join(sums, word),
        line_buffer(clk, restart, read, above, write, word, layout),
    ]
    for place, (band, total) in enumerate(zip(pixel, sums, strict=True)):
        so_far = above(bits * (place + 1), bits * place)
        parts += [
            delay(clk, pixel[band], late[place], wait),
            _block_sum(clk, adding, opens, top, so_far, late[place], total),
            join([total(bits, bits - 8)], means[band]),
        ]
    return strobe, parts


@block
def _block_sum(
    clk: Wire, adding: Wire, opens: Wire, top: Wire, above: Wire, pixel: Wire, total: Wire
) -> Logic:
    bits = len(total)

    @always(clk.posedge)
    def add() -> None:
        so_far = intbv(0)[bits:]
        if not opens:
            so_far[:] = total
        elif not top:
            so_far[:] = above
        if adding:
            total.next = so_far + pixel

    return add


@block
def _difference(clk: Wire, a: Wire, b: Wire, result: Wire, clocks: int) -> Logic:
    """In two's complement."""
    now = wrapping(len(result))

    @always_comb
    def subtract() -> None:
        now.next = a - b

    return subtract, delay(clk, now, result, clocks)


@block
def _mean(clk: Wire, a: Wire, b: Wire, result: Wire, clocks: int) -> Logic:
    """Rounded down."""
    both = unsigned(len(result) + 1)

    @always_comb
    def add() -> None:
        both.next = a + b

    return add, delay(clk, both(len(both), 1), result, clocks)


@block
def _grey(clk: Wire, cell: Bands, grey: Wire, pipelined: bool) -> Logic:
    outer, green = unsigned(8), unsigned(8)
    return (
        _mean(clk, cell[0], cell[2], outer, pipelined),
        delay(clk, cell[1], green, pipelined),
        _mean(clk, outer, green, grey, 1),
    )


@block
def _threshold(clk: Wire, value: Wire, least: int, bit: Wire, clocks: int) -> Logic:
    """A value of nine bits is signed. As a table, the test takes less logic than a carry chain."""
    codes, now = 2 ** len(value), flag()
    passing = sum((code - 512 * (code > 255) >= least) << code for code in range(codes))
    table = Constant(intbv(passing)[codes:])

    @always_comb
    def look_up() -> None:
        now.next = table[int(value)]

    return look_up, delay(clk, now, bit, clocks)


@block
def plane_bits(
    clk: Wire,
    toning: Wire,
    cell: Bands,
    tone: Wire,
    tone_above: Wire,
    bits: Mapping[int, Wire],
    layout: Layout,
) -> Logic:
    """Takes a cell at `cell_clock`, and gives its bit of each plane at `plane_clock`.

    At `tone_clock`, which `toning` marks, it gives the cell's tone and takes the one above.
    """
    planes, read, pipelined = layout.model.planes, layout.channels, layout.pipelined
    channels: dict[Channel, Wire] = {name: unsigned(9) for name in read}
    channels["grey"] = grey = unsigned(8) if planes.colour else cell[0]
    parts, looked_up, tone_left = [], unsigned(8), unsigned(8)
    if planes.colour and read - {"red", "blue"}:
        parts.append(_grey(clk, cell, grey, pipelined))
    for name, band in ("red", 0), ("blue", 2):
        if name in read:
            parts.append(_difference(clk, cell[band], cell[1], channels[name], 1 + pipelined))
    if layout.toned:
        table = planes.tones + (0,) * (FEWEST_ROM_BITS // 8 - len(planes.tones))
        parts.append(named("tone_rom", memory(clk, grey, looked_up, table)))
        parts.append(delay(clk, looked_up, tone, pipelined))
    elif read & EDGES:
        parts.append(delay(clk, grey, tone, 1 + pipelined))
    if "across" in read:
        parts.append(named("tone_left", register(clk, toning, tone, tone_left)))
        parts.append(_difference(clk, tone, tone_left, channels["across"], pipelined))
    if "down" in read:
        parts.append(_difference(clk, tone, tone_above, channels["down"], pipelined))
    for plane, bit in bits.items():
        channel, least = planes.planes[plane]
        clocks = pipelined if channel in EDGES else layout.plane_clock - layout.level_clock
        parts.append(_threshold(clk, channels[channel], least, bit, clocks))
    return parts
