"""An SPI peripheral of mode 0, highest bit first, as the link's transport.

The pins are sampled with the chip's clock, so SCK may run at up to a quarter of that.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from myhdl import always, always_comb, block, concat, instances

from gatewood.boards.protocol import SPI_BIT_CLOCKS
from gatewood.rtl.lib.signals import wrapping
from gatewood.rtl.lib.stream import Logic, Wire, flag, unsigned
from gatewood.rtl.link.transport import BitStream

TURN = 5
"""The fall of SCK that ends a byte within the sender, which works two bits ahead of MISO."""


@dataclass(frozen=True)
class Spi:
    clock_hz: int
    pin_group = "spi"
    baud = None
    bit_clocks = SPI_BIT_CLOCKS
    received_byte_clocks = 8 * SPI_BIT_CLOCKS
    # A byte may need an escape, and may have to wait for that of the byte before.
    sent_byte_clocks = wait_clocks = 2 * received_byte_clocks

    @block
    def instantiate(
        self, clk: Wire, flush: Wire, pins: Mapping[str, Wire], received: BitStream, sent: BitStream
    ) -> Logic:
        sck, beat = pins["spi_sck"], _Beat()
        return (
            spi_receiver(clk, pins["spi_cs_n"], sck, pins["spi_mosi"], beat, received),
            spi_sender(clk, flush, sck, pins["spi_miso"], pins["spi_ready"], beat, sent),
        )


class _Beat:
    """SCK as it was two clocks ago: `fell` is high for a clock after each bit, number `place`."""

    def __init__(self) -> None:
        self.high, self.fell, self.place = flag(), flag(), wrapping(3)


@block
def _reverser(clk: Wire, step: Wire, last: Wire, d: Wire, q: Wire, byte: Wire) -> Logic:
    """Gives each byte's bits backwards while the next byte comes, by shifting to and fro."""
    upwards = flag()

    @always(clk.posedge)
    def shift() -> None:
        if step:
            if upwards:
                byte.next = concat(byte[7:], d)
            else:
                byte.next = concat(d, byte[8:1])
            if last:
                upwards.next = not upwards

    @always_comb
    def show() -> None:
        q.next = byte[7] if upwards else byte[0]

    return instances()


@block
def spi_receiver(
    clk: Wire, cs_n: Wire, sck: Wire, mosi: Wire, beat: _Beat, bits: BitStream
) -> Logic:
    """Offers a byte's bits during the next byte. A rise of `cs_n` drops a partial byte."""
    arriving, was_high, bit = flag(), flag(), flag()
    selected, levels = unsigned(3), unsigned(2)
    turn = _reverser(clk, beat.fell, bits.tlast, bit, bits.tdata, unsigned(8))

    @always(clk.posedge)
    def sample() -> None:
        arriving.next = sck and not cs_n
        beat.high.next = arriving
        was_high.next = beat.high
        selected.next = concat(selected[2:], not cs_n)
        levels.next = concat(levels[0], mosi)
        if not was_high:
            bit.next = levels[1]
        if not selected[2]:
            beat.place.next = 0
        elif beat.fell:
            beat.place.next = beat.place + 1

    @always_comb
    def drive() -> None:
        beat.fell.next = was_high and not beat.high
        bits.tvalid.next = was_high and not beat.high
        bits.tlast.next = beat.place == 7

    return turn, sample, drive


@block
def spi_sender(
    clk: Wire, flush: Wire, sck: Wire, miso: Wire, ready: Wire, beat: _Beat, bits: BitStream
) -> Logic:
    """Gathers a byte while the one before leaves. `ready` is high while there is more to fetch.

    With nothing to send it sends FILL, so SPI_ESCAPE goes before a reply's own FILL or SPI_ESCAPE.
    `miso` changes within a clock of a fall of `sck`. Bits are kept inverted, since FILL is all ones
    and flip-flops start as zeros.
    """
    byte, ended = unsigned(8), unsigned(2)
    gathering, escaping, leaving = flag(), flag(), flag()
    step, last, special, entering, next_low, coming_low, low = (flag() for _ in range(7))
    # SCK tells where a byte ends. This keeps MyHDL from warning of that.
    bits.tlast.read = True
    turn = _reverser(clk, step, last, entering, next_low, byte)

    @always_comb
    def steer() -> None:
        step.next = beat.fell and not escaping
        last.next = beat.place == TURN
        # Both such bytes read the same in either direction.
        special.next = gathering and byte[7:1] == 0 and byte[7] == byte[0]
        entering.next = gathering and not bits.tdata
        bits.tready.next = beat.fell and gathering and bits.tvalid
        miso.next = not low

    @always(clk.posedge)
    def send() -> None:
        # After two clocks `tvalid` tells of the next byte.
        ended.next = concat(ended[0], bool(beat.fell and last))
        if ended[1]:
            escaping.next = special
            gathering.next = bits.tvalid and not special
            leaving.next = gathering or escaping
        if flush:
            gathering.next = False
        if beat.fell:
            coming_low.next = (last or beat.place == TURN + 1) if escaping else next_low
        # The sampled SCK would be too late. If this misses the pin's edge, the next clock has it.
        if beat.high and not sck:
            low.next = coming_low
        ready.next = bits.tvalid or gathering or leaving

    return turn, steer, send
