"""A UART of 8 data bits, no parity and one stop bit, which works a bit at a time."""

from myhdl import Signal, always, always_comb, block, concat, instances, intbv

from gatewood.rtl.lib.stream import Logic, Wire, flag, unsigned


@block
def uart_receiver(
    clk: Wire, rx: Wire, byte: Wire, shifting: Wire, complete: Wire, bit_clocks: int
) -> Logic:
    """Shifts each data bit into the top of `byte`, at the end of a clock with `shifting` high.

    So the byte before leaves through bit 0 meanwhile. `complete` is high for a clock in the middle
    of the stop bit. Its level is not checked: the CRC tells of any harm. There is no reset, since
    every state ends within a byte.
    """
    arriving, level = flag(True), flag(True)
    countdown = Signal(intbv(0, min=0, max=bit_clocks))
    place = unsigned(4)
    active = flag()
    last, middle = bit_clocks - 1, bit_clocks // 2 - 2

    @always(clk.posedge)
    def receive() -> None:
        arriving.next = rx
        level.next = arriving
        shifting.next = False
        complete.next = False
        if shifting:
            byte.next = concat(level, byte[8:1])
        if not active:
            active.next = not level
            countdown.next = middle
            place.next = 0
        elif countdown != 0:
            countdown.next = countdown - 1
        else:
            countdown.next = last
            place.next = place + 1
            if place == 0:
                # A start bit that does not last was a glitch.
                active.next = not level
            elif place == 9:
                active.next = False
                complete.next = True
            else:
                shifting.next = True

    return receive


@block
def uart_transmitter(
    clk: Wire,
    rst: Wire,
    tx: Wire,
    wanted: Wire,
    data: Wire,
    place: Wire,
    taking: Wire,
    bit_clocks: int,
) -> Logic:
    """While `wanted` is high, sends bytes back to back, the first within a bit's time.

    It holds no byte. `data` is to be bit `place` of the one being sent, and is read in the clock
    in which `taking` is high. `rst` cuts a byte short.
    """
    countdown = Signal(intbv(0, min=0, max=bit_clocks))
    tick, sending, stopping, low = flag(), flag(), flag(), flag()
    last = bit_clocks - 1

    @always(clk.posedge)
    def count() -> None:
        tick.next = countdown == 0
        if countdown == 0:
            countdown.next = last
        else:
            countdown.next = countdown - 1

    @always(clk.posedge)
    def transmit() -> None:
        if rst:
            sending.next = False
            stopping.next = False
            low.next = False
            place.next = 0
        elif tick:
            if sending:
                low.next = not data
                if place == 7:
                    sending.next = False
                    stopping.next = True
                    place.next = 0
                else:
                    place.next = place + 1
            elif stopping:
                stopping.next = False
                low.next = False
            else:
                sending.next = wanted
                low.next = wanted

    # The line is kept inverted, so that it idles high while flip-flops still hold their zeros.
    @always_comb
    def drive() -> None:
        tx.next = not low
        taking.next = tick and sending

    return instances()
