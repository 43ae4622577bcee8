"""Many comparisons of one wide number with constants, which share what they can.

Between two thresholds that are neighbouring multiples of 2^k, only the lowest k bits matter. So a
threshold there takes those two outcomes and its own few bits: mostly one gate, however wide the
number is.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from gatewood.models.logic.arithmetic import Number, at_least
from gatewood.models.logic.netlist import ONE, ZERO, Bit, Netlist


class _Plan(NamedTuple):
    """For the thresholds within a span of 2^k numbers, counted from its start."""

    luts: int
    own: tuple[int, ...]
    """The thresholds that are built from the span's ends."""
    parts: tuple[tuple[int, "_Plan"], ...] = ()
    """The start and the plan of each shorter span, whose ends are among `own`."""
    part_bits: int = 0


def at_least_each(netlist: Netlist, number: Number, thresholds: Iterable[int]) -> dict[int, Bit]:
    """number >= threshold, for each threshold from 0 to 2^width."""
    outcomes = {0: ONE, 1 << len(number): ZERO}

    def build(plan: _Plan, start: int, bits: int) -> None:
        reached, passed = outcomes[start], outcomes[start + (1 << bits)]
        for threshold in plan.own:
            lower = at_least(netlist, number[: bits - 1], threshold % (1 << bits - 1))
            table = 0xFF80 if threshold >> bits - 1 else 0xFFE0
            outcomes[start + threshold] = netlist.lookup(
                table, [lower, number[bits - 1], reached, passed]
            )
        for offset, part in plan.parts:
            build(part, start + offset, plan.part_bits)

    build(_plan(tuple(sorted(set(thresholds) - outcomes.keys())), len(number), 0), 0, len(number))
    return outcomes


def comparison_luts(threshold: int, bits: int, ends: int = 0) -> int:
    """Of a chain of gates that reads the bits above a threshold's trailing zeros, and `ends`."""
    return (bits - (threshold & -threshold).bit_length() + ends + 2) // 3


@lru_cache(maxsize=1 << 14)
def _plan(thresholds: tuple[int, ...], bits: int, ends: int) -> _Plan:
    """The cheapest of the ways to cut the span evenly. `ends` counts those that are signals."""

    def luts(own: Iterable[int]) -> int:
        return sum(comparison_luts(each, bits, ends) for each in own if 0 < each < 1 << bits)

    best = _Plan(luts(thresholds), thresholds)
    for part_bits in range(1, bits) if len(thresholds) > 1 else ():
        size, parts, spans = 1 << part_bits, [], defaultdict(list)
        own = {each for each in thresholds if each % size == 0}
        for each in sorted({*thresholds} - own):
            spans[each - each % size].append(each)
        for start, inside in spans.items():
            part = _plan(tuple(each - start for each in inside), part_bits, 2)
            # A neighbouring span may share an end, so a tie is worth taking.
            if part.luts + luts({start, start + size} - own) <= luts(inside):
                own |= {start, start + size}
                parts.append((start, part))
            else:
                own |= {*inside}
        total = luts(own) + sum(part.luts for _, part in parts)
        if total < best.luts:
            best = _Plan(total, tuple(sorted(own - {0, 1 << bits})), tuple(parts), part_bits)
    return best
