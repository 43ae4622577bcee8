"""Comparisons, weighted sums and argmax on a netlist. Numbers are unsigned, lowest bit first."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from gatewood.models.logic.netlist import GATE_INPUTS, ONE, ZERO, Bit, Netlist

Number = Sequence[Bit]
Terms = list[tuple[Bit, int]]
"""Bits with their weights."""


def constant_bits(value: int) -> list[Bit]:
    return [ONE if value >> place & 1 else ZERO for place in range(value.bit_length())]


def select(netlist: Netlist, choice: Bit, if_zero: Bit, if_one: Bit) -> Bit:
    return netlist.lookup(0b11001010, [if_zero, if_one, choice])


def either(netlist: Netlist, choice: Bit, if_zero: Number, if_one: Number) -> list[Bit]:
    return [select(netlist, choice, *pair) for pair in zip_longest(if_zero, if_one, fillvalue=ZERO)]


def tabulate(netlist: Netlist, function: Callable[..., int], bits: Sequence[Bit]) -> list[Bit]:
    """The number that a function gives for up to four bits."""
    rows = ([row >> i & 1 for i in range(len(bits))] for row in range(1 << len(bits)))
    return tabled(netlist, [function(*row) for row in rows], bits)


def tabled(netlist: Netlist, values: Sequence[int], index: Number) -> list[Bit]:
    """The value at an index. One past the end gives any value."""
    if len(index) > GATE_INPUTS:
        half = 2 ** (len(index) - 1)
        parts = values[:half], values[half:] or values
        return either(netlist, index[-1], *(tabled(netlist, part, index[:-1]) for part in parts))
    values = [values[min(row, len(values) - 1)] for row in range(1 << len(index))]
    return [
        netlist.lookup(sum((value >> place & 1) << row for row, value in enumerate(values)), index)
        for place in range(max(1, max(values).bit_length()))
    ]


def ripple_add(netlist: Netlist, first: Number, second: Number, carry: Bit = ZERO) -> list[Bit]:
    """first + second + carry, in gates alone."""
    total = []
    for a, b in zip_longest(first, second, fillvalue=ZERO):
        bit, carry = netlist.add([a], [b], carry)
        total.append(bit)
    return [*total, carry]


def add_whole(netlist: Netlist, left: Number, right: Number, carry: Bit) -> list[Bit]:
    """As `netlist.add`, in carry chains that Yosys keeps whole.

    It would rebuild a place that has only constants, or a lowest place with one signal. So gates
    add those.
    """
    if not left:
        return [carry]
    signals = [(a > ONE) + (b > ONE) for a, b in zip(left, right, strict=True)]
    cut = 0 if signals[0] + (carry > ONE) < 2 else [*signals, 0].index(0)
    if cut == len(left):
        return netlist.add(left, right, carry)
    *low, carry = add_whole(netlist, left[:cut], right[:cut], carry)
    bit, carry = netlist.add([left[cut]], [right[cut]], carry)
    return [*low, bit, *add_whole(netlist, left[cut + 1 :], right[cut + 1 :], carry)]


def count_ones(netlist: Netlist, bits: Sequence[Bit]) -> list[Bit]:
    """In gates alone."""
    if len(bits) <= GATE_INPUTS:
        return tabulate(netlist, lambda *bits: sum(bits), bits)
    half = len(bits) // 2
    counts = count_ones(netlist, bits[:half]), count_ones(netlist, bits[half:-1])
    return ripple_add(netlist, *counts, bits[-1])[: len(bits).bit_length()]


def at_least(netlist: Netlist, number: Number, threshold: int) -> Bit:
    """number >= threshold. Each step merges with the last, so a gate reads three more bits."""
    result = ONE
    for place, bit in enumerate(number):
        result = netlist.lookup(0b1000 if threshold >> place & 1 else 0b1110, [result, bit])
    return result if threshold < 1 << len(number) else ZERO


def one_of(netlist: Netlist, number: Number, values: Collection[int]) -> Bit:
    if not values:
        return ZERO
    if len(number) <= GATE_INPUTS:
        return netlist.lookup(sum(1 << value for value in values), number)
    *low, top = number
    half = 1 << len(low)
    below = one_of(netlist, low, [value for value in values if value < half])
    above = one_of(netlist, low, [value - half for value in values if value >= half])
    return select(netlist, top, below, above)


def greater(netlist: Netlist, first: Number, second: Number) -> Bit:
    """first > second, in gates: two LUTs fewer than a subtraction."""
    result = ZERO
    for a, b in zip_longest(first, second, fillvalue=ZERO):
        # The majority of a, not b, and the result from the bits below.
        result = netlist.lookup(0b10110010, [a, b, result])
    return result


def least_sum(weights: Iterable[int]) -> int:
    """The lowest value that a weighted sum of bits can take."""
    return sum(weight for weight in weights if weight < 0)


def positive_terms(
    netlist: Netlist, terms: Iterable[tuple[Bit, int]], constant: int
) -> tuple[Terms, int]:
    """The same sum with only additions: a negative term adds the inverted bit instead."""
    terms = list(terms)
    constant += least_sum(weight for _, weight in terms)
    terms = [(netlist.invert(bit) if weight < 0 else bit, abs(weight)) for bit, weight in terms]
    constant += sum(weight for bit, weight in terms if bit == ONE)
    return [(bit, weight) for bit, weight in terms if bit > ONE], constant


def columns_of(terms: Terms) -> list[list[Bit]]:
    """For each bit of a sum of positive terms, the bits that have its weight."""
    width = sum(weight for _, weight in terms).bit_length()
    return [[bit for bit, weight in terms if weight >> place & 1] for place in range(width)]


def weighted_sum(
    netlist: Netlist, terms: Iterable[tuple[Bit, int]], constant: int = 0
) -> list[Bit]:
    """constant + the sum of bit x weight, in few layers of adders. It must never be negative."""
    terms, constant = positive_terms(netlist, terms, constant)
    if constant < 0:
        raise ValueError(f"the sum can fall to {constant}")
    return _last_addition(netlist, layered(netlist, [*terms, (ONE, constant)]))


def layered(netlist: Netlist, terms: Terms) -> list[list[Bit]]:
    """The columns of positive terms, after so many layers of adders that one more will do."""
    columns = columns_of(terms)
    while not _fits_one_adder(columns):
        columns = compress(netlist, columns)
    return columns


def offset_sum(netlist: Netlist, terms: Iterable[tuple[Bit, int]], constant: int) -> list[Bit]:
    """A weighted sum plus a power of two, so that its top bit says that it is not negative."""
    terms = list(terms)
    lowest = constant + least_sum(weight for _, weight in terms)
    highest = lowest + sum(abs(weight) for _, weight in terms)
    place = max(-lowest - 1, highest, 0).bit_length()
    total = weighted_sum(netlist, terms, constant + (1 << place))
    return total + [ZERO] * (place + 1 - len(total))


def _first_crowded(columns: list[list[Bit]]) -> int:
    return next((place for place, bits in enumerate(columns) if len(bits) > 1), len(columns))


def _fits_one_adder(columns: list[list[Bit]]) -> bool:
    start = _first_crowded(columns)
    return all(len(bits) <= 2 + (place == start) for place, bits in enumerate(columns))


def compress(netlist: Netlist, columns: list[list[Bit]]) -> list[list[Bit]]:
    """One layer of adders over columns of bits of equal weight.

    An adder over n columns removes n bits for n + 1 LUTs, so short ones wait for a later layer,
    in which they may be longer.
    """
    sums: list[list[Bit]] = [[] for _ in columns]

    def reach(start: int) -> int:
        if len(columns[start]) < 3:
            return 0
        ends = (end for end in range(start, len(columns)) if len(columns[end]) < 2)
        return next(ends, len(columns)) - start

    starts = range(len(columns))
    shortest = min(3, max(map(reach, starts)))
    while reach(start := max(starts, key=reach)) >= shortest:
        span = columns[start : start + reach(start)]
        left, right = ([bits.pop(0) for bits in span] for _ in range(2))
        # A carry out of the top column is always zero, since the total fits.
        total = add_whole(netlist, left, right, span[0].pop(0))
        for bits, bit in zip(sums[start:], total, strict=False):
            bits.append(bit)
    return [waiting + added for waiting, added in zip(columns, sums, strict=True)]


def _last_addition(netlist: Netlist, columns: list[list[Bit]]) -> list[Bit]:
    start = _first_crowded(columns)
    end = max((place + 1 for place, bits in enumerate(columns) if bits), default=0)
    padded = [[*bits, ZERO, ZERO, ZERO] for bits in columns]
    first, second, carry = ([bits[row] for bits in padded] for row in range(3))
    if start == len(columns):
        return first
    total = first[:start] + netlist.add(first[start:end], second[start:end], carry[start])
    return (total + first[end + 1 :])[: len(columns)]


class _Candidate(NamedTuple):
    score: Number
    number: Number


def argmax(netlist: Netlist, scores: Sequence[Number], radix: int = 2) -> Number:
    """The index of the highest score, and the lowest such index on a tie: a comparator tree.

    A higher radix takes fewer levels and more comparisons.
    """
    level = [_Candidate(score, constant_bits(index)) for index, score in enumerate(scores)]
    while len(level) > 1:
        level = [_highest(netlist, level[i : i + radix]) for i in range(0, len(level), radix)]
    return level[0].number


def _highest(netlist: Netlist, candidates: Sequence[_Candidate]) -> _Candidate:
    """The last candidate to beat all those before it."""
    best = candidates[0]
    for index, candidate in enumerate(candidates[1:], 1):
        wins = [greater(netlist, candidate.score, other.score) for other in candidates[:index]]
        while len(wins) > 1:
            wins = [*wins[GATE_INPUTS:], netlist.gate(lambda *bits: all(bits), *wins[:GATE_INPUTS])]
        (is_higher,) = wins
        best = _Candidate(
            either(netlist, is_higher, best.score, candidate.score),
            either(netlist, is_higher, best.number, candidate.number),
        )
    return best
