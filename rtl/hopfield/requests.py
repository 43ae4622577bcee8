"""Which units are sure enough to flip."""

from collections.abc import Sequence
from typing import Literal

from myhdl import ConcatSignal, Constant, always, always_comb, block, intbv

from gatewood.rtl.hopfield.descent import Course
from gatewood.rtl.hopfield.search import (
    Search,
)
from gatewood.rtl.lib.registers import connect, register
from gatewood.rtl.lib.stream import Logic, Wire, flag, unsigned

Cut = Literal["verdicts", "requests", "picking"]
"""Where a search may have a register. One on the requests is quicker than one on the verdicts
before them, but synthesis then spends some three LUTs more on each unit."""


@block
def _compare(field: Wire, threshold: Wire, spacing: int, verdict: Sequence[Wire]) -> Logic:
    """Compares an odd number's size with `threshold` spacings. Combinational.

    `field` is the number without its lowest bit. The verdict has three parts: from the threshold's
    top bit up, the size reaches it; there it passes it; and below there it reaches it. Any one
    signal for the whole, or a carry chain, would come out of synthesis in twice the LUTs.
    """
    top, low, last = len(field) - 1, spacing.bit_length() - 2, len(threshold) - 1
    split = low + last
    width = max(top, split + 1) + 1
    ones = Constant(intbv(2 ** len(field) - 1)[width:])
    reaches, passes, reaches_below = verdict

    @always_comb
    def compare() -> None:
        size = intbv(0)[width:]
        size[:] = field
        if size[top]:
            size[:] = size ^ ones
        beyond = size[width : split + 1] != 0
        reaches.next = beyond or size[split] or not threshold[last]
        passes.next = beyond or (size[split] and not threshold[last])
        so_far = True
        for place in range(last):
            # The higher bit decides unless it equals the threshold's. In XORs, that stays one LUT.
            own = bool(size[low + place])
            so_far = own != (own != so_far and own == threshold[place])
        reaches_below.next = so_far

    return compare


@block
def _pass(clk: Wire, source: Wire, destination: Wire, registered: bool) -> Logic:
    """A clock later, or at once."""
    if registered:
        return register(clk, Constant(True), source, destination)
    return connect(source, destination)


@block
def sure_units(
    clk: Wire,
    search: Search,
    course: Course,
    fields: Sequence[Wire],
    requests: Wire,
    cuts: Sequence[Cut],
) -> Logic:
    """The allowed units that are opposed by more than the threshold, or while `filling` all.

    They answer a clock later if one of the `cuts` lies here, and else at once.
    """
    units = len(fields)
    everyone = Constant(intbv(2**units - 1)[units:])
    verdicts = [(flag(), flag(), flag()) for _ in fields]
    comparing = [
        _compare(field, course.threshold, course.thresholds.spacing, verdict)
        for field, verdict in zip(fields, verdicts, strict=True)
    ]
    reaching, *parts = (ConcatSignal(*reversed(bits)) for bits in zip(*verdicts, strict=True))
    early_marking, early_opposed, marking = flag(), unsigned(units), flag()
    opposed, passes, reaches_below = (unsigned(units) for _ in range(3))
    early, late = (early_marking, early_opposed, *parts), (marking, opposed, passes, reaches_below)
    asking = unsigned(units)

    passed = [_pass(clk, *pair, "verdicts" in cuts) for pair in zip(early, late, strict=True)]
    passed.append(_pass(clk, asking, requests, "requests" in cuts))

    @always_comb
    def oppose() -> None:
        early_marking.next = course.marking and search.settled
        if course.filling:
            early_opposed.next = everyone
        else:
            early_opposed.next = (search.state ^ search.wanted) & reaching

    @always_comb
    def ask() -> None:
        asking.next = course.allowed & opposed & (passes | reaches_below)

    @always(clk.posedge)
    def allow() -> None:
        if course.opening:
            course.allowed.next = everyone
        elif marking:
            # The threshold of doubt lacks the top bit, so every size reaches that.
            course.allowed.next = course.kept | opposed | (~passes & ~reaches_below)
        else:
            course.allowed.next = course.kept

    return comparing, passed, oppose, ask, allow
