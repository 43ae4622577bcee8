"""A counter of one LUT, for where the order of the states does not matter."""

from myhdl import Constant, always, always_comb, block, concat, intbv

from gatewood.rtl.lib.stream import Logic, Wire, flag, unsigned

TAPS = (
    0x3, 0x6, 0xC, 0x14, 0x30, 0x60, 0xB8, 0x110, 0x240, 0x500,
    0x829, 0x100D, 0x2015, 0x6000, 0xD008, 0x12000, 0x20400, 0x40023, 0x90000,
    0x140000, 0x300000, 0x420000, 0xE10000,
)  # fmt: skip
"""For 2 to 24 bits, feedback that passes through every state but all ones."""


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


@block
def lfsr_cycle(clk: Wire, clear: Wire, step: Wire, last: Wire, steps: int) -> Logic:
    """From `clear` on, `last` is high while the next `step` is the last of a round of `steps`."""
    state, again = unsigned(lfsr_bits(steps)), flag()
    final = lfsr_states(len(state), steps)[-1]

    @always_comb
    def compare() -> None:
        last.next = state == final or steps == 1

    @always_comb
    def wrap() -> None:
        again.next = clear or (step and last)

    return compare, wrap, lfsr(clk, again, step, state)
