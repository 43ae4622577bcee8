"""A counter of one LUT, for where the order of the states does not matter."""

from myhdl import Constant, always, block, concat, intbv

from gatewood.rtl.lib.stream import Logic, Wire

TAPS = (
    0x3, 0x6, 0xC, 0x14, 0x30, 0x60, 0xB8, 0x110, 0x240, 0x500,
    0x829, 0x100D, 0x2015, 0x6000, 0xD008, 0x12000, 0x20400, 0x40023, 0x90000,
)  # fmt: skip
"""For 2 to 20 bits, feedback that passes through every state but all ones."""


def lfsr_bits(states: int) -> int:
    return max(2, states.bit_length())


def lfsr_states(bits: int, count: int) -> list[int]:
    states = [0]
    while len(states) < count:
        feedback = ~(states[-1] & TAPS[bits - 2]).bit_count() & 1
        states.append((states[-1] << 1 | feedback) % 2**bits)
    return states


@block
def lfsr(clk: Wire, clear: Wire, step: Wire, state: Wire) -> Logic:
    """Takes the next of `lfsr_states` at each `step`, and its initial one at `clear`."""
    bits, first = len(state), int(state)
    taps = Constant(intbv(TAPS[bits - 2])[bits:])

    @always(clk.posedge)
    def count() -> None:
        feedback = True
        for place in range(bits):
            feedback = feedback != (taps[place] and state[place])
        if clear:
            state.next = first
        elif step:
            state.next = concat(state[bits - 1 :], feedback)

    return count
