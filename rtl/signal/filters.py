"""The logic engine's filters. Each gives a sample a clock after it gets it; an envelope, two.

Signals hold two's complement.
"""

from myhdl import always, always_comb, block, concat

from gatewood.rtl.lib.signals import signed
from gatewood.rtl.lib.stream import Logic, Wire, unsigned


@block
def line(clk: Wire, valid: Wire, d: Wire, past: Wire) -> Logic:
    """`past` holds the last values that were `valid`, with the latest lowest."""
    width = len(past)
    longer = unsigned(width + len(d))

    @always_comb
    def extend() -> None:
        longer.next = concat(past, d)

    @always(clk.posedge)
    def shift() -> None:
        if valid:
            past.next = longer[width:]

    return extend, shift


@block
def countdown(clk: Wire, restart: Wire, advance: Wire, to_come: Wire) -> Logic:
    """Bit n is high from `restart` until the clock after `advance` number n, counted from 0."""
    width = len(to_come)
    longer = unsigned(width + 1)

    @always_comb
    def extend() -> None:
        longer.next = concat(to_come, False)

    @always(clk.posedge)
    def shift() -> None:
        if restart:
            for place in range(width):
                to_come.next[place] = True
        elif advance:
            to_come.next = longer[width:]

    return extend, shift


@block
def comb(clk: Wire, stale: Wire, a: Wire, b: Wire, y: Wire, subtracts: bool) -> Logic:
    """Half the sum or difference, or 0 if `b` is `stale`."""
    bits, total = len(y), signed(len(y) + 1)

    @always(clk.posedge)
    def halve() -> None:
        if stale:
            y.next = 0
        else:
            y.next = total[bits + 1 : 1]

    return halve, (_difference if subtracts else _sum)(a, b, total)


@block
def _sum(a: Wire, b: Wire, total: Wire) -> Logic:
    @always_comb
    def add() -> None:
        total.next = a.signed() + b.signed()

    return add


@block
def _difference(a: Wire, b: Wire, total: Wire) -> Logic:
    @always_comb
    def subtract() -> None:
        total.next = a.signed() - b.signed()

    return subtract


@block
def average(clk: Wire, valid: Wire, first: Wire, a: Wire, y: Wire, shift: int) -> Logic:
    bits, gap, moved = len(y), signed(len(y) + 1), signed(len(y) + 1)

    @always_comb
    def move() -> None:
        moved.next = y.signed() + (gap >> shift)

    @always(clk.posedge)
    def follow() -> None:
        if valid:
            if first:
                y.next = a
            else:
                y.next = moved[bits:]

    return _difference(a, y, gap), move, follow


@block
def envelope(clk: Wire, valid: Wire, closes: Wire, a: Wire, y: Wire, shift: int) -> Logic:
    """`valid` and `closes` come a clock after `a`.

    The output has a register of its own, so that the loop's is cleared with no multiplexer.
    """
    sign = len(y) - 1
    magnitude, level = unsigned(sign), unsigned(sign)
    gap, moved = signed(sign + 1), signed(sign + 1)

    @always_comb
    def subtract() -> None:
        gap.next = magnitude - level

    @always_comb
    def move() -> None:
        moved.next = level + (gap >> shift)

    @always(clk.posedge)
    def follow() -> None:
        if a[sign]:
            magnitude.next = ~a[sign:]
        else:
            magnitude.next = a[sign:]
        y.next = moved[sign:]
        if closes:
            level.next = 0
        elif valid:
            level.next = moved[sign:]

    return subtract, move, follow
