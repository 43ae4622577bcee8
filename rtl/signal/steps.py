"""What both engines share: finding the steps among the samples, and taking logarithms."""

from myhdl import always, always_comb, block

from gatewood.models.logic.arithmetic import Number, either
from gatewood.models.logic.netlist import ZERO, Bit, Netlist
from gatewood.models.signal.bank import Bank
from gatewood.rtl.lib.signals import index_bits
from gatewood.rtl.lib.stream import Logic, Wire, unsigned

FRACTION_BITS = 3


@block
def find_steps(clk: Wire, restart: Wire, advance: Wire, at_step: Wire, bank: Bank) -> Logic:
    """Whether a sample is a step: the first after `restart`, and the next after each `advance`."""
    first, later = bank.first_step, bank.stride - 1
    countdown = unsigned(index_bits(first + 1), first)

    @always_comb
    def test() -> None:
        at_step.next = countdown == 0

    @always(clk.posedge)
    def count() -> None:
        if restart:
            countdown.next = first
        elif advance:
            if at_step:
                countdown.next = later
            else:
                countdown.next = countdown - 1

    return test, count


def logarithm(netlist: Netlist, number: Number) -> list[Bit]:
    """As `Comparison` defines it. Each bit of the place halves the part with the highest one."""
    part, place = [*[ZERO] * FRACTION_BITS, *number], []
    for power in reversed(range(index_bits(len(number)))):
        lower, upper = part[: FRACTION_BITS + 2**power], part[2**power :]
        place.append(any_of(netlist, upper[FRACTION_BITS:]))
        part = either(netlist, place[-1], lower, upper)
    return part[:FRACTION_BITS] + place[::-1]


def any_of(netlist: Netlist, bits: Number) -> Bit:
    bits = list(bits)
    while len(bits) > 1:
        bits = [*bits[4:], netlist.gate(lambda *some: any(some), *bits[:4])]
    return bits[0] if bits else ZERO
