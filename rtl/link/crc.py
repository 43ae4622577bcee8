"""The protocol's CRC, a bit at a time."""

from myhdl import Constant, always, always_comb, block, concat, instances, intbv

from gatewood.boards.protocol import CRC_POLYNOMIAL
from gatewood.rtl.lib.stream import Logic, Wire, flag, unsigned


@block
def crc32(clk: Wire, clear: Wire, step: Wire, data: Wire, reading: Wire, result: Wire) -> Logic:
    """Takes a bit of `data` in each clock with `step` high.

    While `reading` is high, a step brings the next bit of the `result` down to bit 0.
    """
    # This is the complement of the textbook register: it starts at zero and ends as the result.
    shifted = unsigned(32)
    polynomial = Constant(intbv(CRC_POLYNOMIAL)[32:])
    feedback = flag()

    @always_comb
    def prepare() -> None:
        feedback.next = result[0] == data and not reading
        shifted.next = concat(True, result[32:1])

    @always(clk.posedge)
    def advance() -> None:
        if clear:
            result.next = 0
        elif step:
            if feedback:
                result.next = shifted ^ polynomial
            else:
                result.next = shifted

    return instances()
