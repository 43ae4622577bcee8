"""A UART of 8 data bits, no parity and one stop bit, as the link's transport."""

from collections.abc import Mapping
from dataclasses import dataclass

from myhdl import Constant, always, always_comb, block

from gatewood.boards.protocol import BAUD_TOLERANCE, BYTE_BITS
from gatewood.rtl.lib.lfsr import lfsr, lfsr_bits, lfsr_cycle, lfsr_states
from gatewood.rtl.lib.stream import Logic, Wire, flag, unsigned
from gatewood.rtl.link.transport import BitStream

BAUD_MARGIN = BAUD_TOLERANCE + 0.01
"""The pace suits a host that is this much too fast: a little more than the receiver must bear."""


@dataclass(frozen=True)
class Uart:
    clock_hz: int
    baud: int
    pin_group = "uart"

    @property
    def bit_clocks(self) -> int:
        return round(self.clock_hz / self.baud)

    @property
    def wait_clocks(self) -> int:
        return self.bit_clocks

    @property
    def sent_byte_clocks(self) -> int:
        return BYTE_BITS * self.bit_clocks

    @property
    def received_byte_clocks(self) -> float:
        return BYTE_BITS * self.clock_hz / self.baud / (1 + BAUD_MARGIN)

    @block
    def instantiate(
        self, clk: Wire, flush: Wire, pins: Mapping[str, Wire], received: BitStream, sent: BitStream
    ) -> Logic:
        return (
            uart_receiver(clk, pins["rx"], received, self.bit_clocks),
            uart_transmitter(clk, flush, pins["tx"], sent, self.bit_clocks),
        )


@block
def uart_receiver(clk: Wire, rx: Wire, bits: BitStream, bit_clocks: int) -> Logic:
    """Offers each data bit for one clock, in the middle of the bit.

    The stop bit's level is not checked: the CRC tells of any harm. There is no reset, since every
    state ends within a byte.
    """
    arriving, level = flag(True), flag(True)
    clocks, place = unsigned(lfsr_bits(bit_clocks)), unsigned(4)
    active, idle, again, sampling = flag(), flag(), flag(), flag()
    times, places = lfsr_states(len(clocks), bit_clocks), lfsr_states(len(place), BYTE_BITS)
    middle, last, stop = times[bit_clocks // 2 - 2], times[-1], places[-1]
    counters = [lfsr(clk, again, active, clocks), lfsr(clk, idle, sampling, place)]

    @always(clk.posedge)
    def receive() -> None:
        arriving.next = rx
        level.next = arriving
        bits.tvalid.next = False
        if idle:
            active.next = not level
        elif sampling:
            if place == 0:
                # A start bit that does not last was a glitch.
                active.next = not level
            elif place == stop:
                active.next = False
            else:
                bits.tvalid.next = True

    @always_comb
    def drive() -> None:
        idle.next = not active
        again.next = not active or clocks == last
        sampling.next = clocks == middle
        bits.tdata.next = level
        bits.tlast.next = place == stop

    return counters, receive, drive


@block
def uart_transmitter(clk: Wire, rst: Wire, tx: Wire, bits: BitStream, bit_clocks: int) -> Logic:
    """Sends bytes back to back, the first within a bit's time. `rst` cuts a byte short.

    It holds no byte, so `bits.tvalid` must stay high from a byte's first bit to its last.
    """
    due, tick, sending, stopping, low = (flag() for _ in range(5))
    timer = lfsr_cycle(clk, Constant(False), Constant(True), due, bit_clocks)

    @always(clk.posedge)
    def transmit() -> None:
        tick.next = due
        if rst:
            sending.next = False
            stopping.next = False
            low.next = False
        elif tick:
            if sending:
                low.next = not bits.tdata
                sending.next = not bits.tlast
                stopping.next = bits.tlast
            elif stopping:
                stopping.next = False
                low.next = False
            else:
                sending.next = bits.tvalid
                low.next = bits.tvalid

    # The line is kept inverted, so that it idles high while flip-flops still hold their zeros.
    @always_comb
    def drive() -> None:
        tx.next = not low
        bits.tready.next = tick and sending

    return timer, transmit, drive
