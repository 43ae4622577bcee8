"""Weighted sums in the fewest LUTs, by a search over the ways to add up columns of bits.

A step takes bits from the lowest column and its neighbours, with some of the constant, and gives
back their sum. Gates add a constant for nothing, and so does a carry chain with an input to spare.
"""

from collections.abc import Container, Iterator
from enum import Enum
from functools import lru_cache
from math import inf
from operator import add, le
from typing import NamedTuple

from gatewood.models.logic.arithmetic import (
    Terms,
    add_whole,
    columns_of,
    compress,
    layered,
    positive_terms,
    tabled,
)
from gatewood.models.logic.chains import chain_luts
from gatewood.models.logic.netlist import GATE_INPUTS, ONE, ZERO, Bit, Netlist

GATE_SHAPES = (3,), (4,), (3, 1), (2, 2), (2, 1, 1), (2, 1), (2,)
"""How many bits of each column one set of gates may add."""
SEARCHED_COLUMNS, WEIGHT_BITS, SEARCHED_EXCESS = 7, 4, 12
"""The search slows steeply with the columns, the bits of the weights, and the bits past two in each
column. Layers of adders bring a sum within this excess, and a wider one down to its last adder."""


class Chains(Enum):
    """How the search prices an adder on a carry chain."""

    SHARED = "as if a short one could always join another"
    LONE = "as a chain of its own"
    NONE = "as out of reach: synthesis finds shorter paths through gates"


class _Goal(NamedTuple):
    chains: Chains
    sign_only: bool = False
    room: int | None = None
    """So many bits may be left, in any columns. Otherwise each column is left with one."""


class _Step(NamedTuple):
    taken: tuple[int, ...] = ()
    """From each column. A step that takes nothing moves on to the next column."""
    constant: int = 0
    is_chain: bool = False

    @property
    def width(self) -> int:
        most = self.constant + sum(count << place for place, count in enumerate(self.taken))
        return len(self.taken) + 1 if self.is_chain else most.bit_length()


class _Plan(NamedTuple):
    luts: float
    steps: tuple[_Step, ...] = ()


class Sum:
    """A constant plus weighted bits, which can be built in several forms.

    The bits `for_gates` take a LUT of their own only if a carry chain reads them.
    """

    def __init__(
        self,
        netlist: Netlist,
        terms: Terms,
        constant: int,
        chains: Chains,
        for_gates: Container[Bit] = (),
    ) -> None:
        self._netlist, self._goal, self._for_gates = netlist, _Goal(chains), for_gates
        self._terms, self.least = positive_terms(netlist, terms, constant)
        self.most = self.least + sum(weight for _, weight in self._terms)
        self._columns = columns_of(self._terms)
        self._is_wide = len(self._columns) > SEARCHED_COLUMNS or any(self._columns[WEIGHT_BITS:])
        while not self._is_wide and _excess(self._columns) > SEARCHED_EXCESS:
            self._columns = compress(netlist, self._columns)

    @property
    def reach(self) -> int:
        """The least power of two which, as an offset, leaves the sign in the top bit."""
        return 1 << max(-self.least - 1, self.most, 0).bit_length()

    def values(self) -> set[int]:
        values = {self.least}
        for _, weight in self._terms:
            values |= {value + weight for value in values}
        return values

    def luts(self, offset: int) -> float:
        """Of the part of `number` that the offset makes a difference to."""
        return 0 if self._is_wide else self._luts(offset, self._goal)

    def number(self, offset: int) -> list[Bit]:
        """The sum plus an offset that keeps it from going negative."""
        return [bits[0] for bits in self._build(offset, self._goal)]

    def is_not_negative(self) -> Bit:
        if self.least >= 0 or self.most < 0:
            return ONE if self.least >= 0 else ZERO
        return self._build(self.reach, self._goal._replace(sign_only=True))[-1][0]

    def fits(self, bits: int) -> bool:
        return not self._is_wide and self._luts(-self.least, self._goal._replace(room=bits)) < inf

    def few_terms(self, bits: int) -> Terms:
        """At most so many, if it `fits` them, which add up to the sum less its least."""
        columns = enumerate(self._build(-self.least, self._goal._replace(room=bits)))
        return [(bit, 1 << place) for place, column in columns for bit in column if bit != ZERO]

    def _start(self, offset: int) -> tuple[list[list[Bit]], int]:
        """The columns and the constant that the search starts from."""
        if self._is_wide:
            return layered(self._netlist, [*self._terms, (ONE, self.least + offset)]), 0
        more = (self.most + offset).bit_length() - len(self._columns)
        return [list(bits) for bits in self._columns + [[]] * more], self.least + offset

    def _luts(self, offset: int, goal: _Goal) -> float:
        columns, constant = self._start(offset)
        return _plan(tuple(map(len, columns)), constant, goal).luts

    def _build(self, offset: int, goal: _Goal) -> list[list[Bit]]:
        (columns, constant), finished = self._start(offset), []
        depths = self._netlist.depths
        for step in _plan(tuple(map(len, columns)), constant, goal).steps:
            if not step.taken:
                finished.append(columns.pop(0) or [constant & 1])
                constant >>= 1
                continue
            taken = []
            for bits, count in zip(columns, step.taken, strict=False):
                bits.sort(key=lambda bit: ((bit in self._for_gates) == step.is_chain, depths[bit]))
                taken.append([bits.pop(0) for _ in range(count)])
            constant -= step.constant
            # The total fits the columns, so a carry out of the top one is always zero.
            for bits, bit in zip(columns, _added(self._netlist, step, taken), strict=False):
                bits.append(bit)
        return finished


def row_sums(terms: Terms, constant: int) -> list[int]:
    """The sum in each row of a truth table of the terms' bits."""
    sums = [constant]
    for _, weight in terms:
        sums += [value + weight for value in sums]
    return sums


def _excess(columns: list[list[Bit]]) -> int:
    return sum(max(0, len(bits) - 2) for bits in columns)


def _added(netlist: Netlist, step: _Step, taken: list[list[Bit]]) -> list[Bit]:
    if step.is_chain:
        filled = [[*bits, step.constant >> place & 1, ZERO] for place, bits in enumerate(taken)]
        left, right = [bits[0] for bits in filled], [bits[1] for bits in filled]
        return add_whole(netlist, left, right, filled[0][2])
    terms = [(bit, 1 << place) for place, bits in enumerate(taken) for bit in bits]
    return tabled(netlist, row_sums(terms, step.constant), [bit for bit, _ in terms])


@lru_cache(maxsize=1 << 18)
def _plan(heights: tuple[int, ...], constant: int, goal: _Goal) -> _Plan:
    """For columns of these heights. A sum wraps round past the top column."""
    if not heights:
        return _Plan(0)
    best = _Plan(inf)
    if heights[0] <= (1 - (constant & 1) if goal.room is None else goal.room):
        later = goal if goal.room is None else goal._replace(room=goal.room - heights[0])
        luts, steps = _plan(heights[1:], constant >> 1, later)
        best = _Plan(luts, (_Step(), *steps))
    # The steps depend only on this much, so most lists of them are at hand.
    outline = min(heights[0], GATE_INPUTS + 1), *(min(height, 3) for height in heights[1:])
    for step, own, changes in _priced_steps(outline, constant, goal):
        luts, steps = _plan(tuple(map(add, heights, changes)), constant - step.constant, goal)
        if own + luts < best.luts:
            best = _Plan(own + luts, (step, *steps))
    return best


@lru_cache(maxsize=1 << 16)
def _priced_steps(
    heights: tuple[int, ...], constant: int, goal: _Goal
) -> list[tuple[_Step, int, list[int]]]:
    """Each with its LUTs, and what it does to the heights."""
    priced = []
    for step in _steps(heights, constant):
        width, rest = min(step.width, len(heights)), constant - step.constant
        taken = [*step.taken, *[0] * (len(heights) - len(step.taken))]
        if step.is_chain:
            if goal.chains is Chains.NONE:
                continue
            luts = step.width if goal.chains is Chains.SHARED else chain_luts(width)
        elif step.taken == (1,):
            # x + 1 is x in the next column, and its complement in this.
            luts = 0
        else:
            # A bit that is alone in its column, as are all below it, has no say in the sign.
            busy = (i for i in range(width - 1) if heights[i] > taken[i] or rest >> i & 1)
            luts = width - goal.sign_only * next(busy, width - 1)
        priced.append((step, luts, [(i < width) - count for i, count in enumerate(taken)]))
    return priced


def _steps(heights: tuple[int, ...], constant: int) -> Iterator[_Step]:
    if heights[0] == 1 and constant & 1:
        yield _Step((1,), 1)
    if heights[0] < 2:
        return
    # Most steps can as well wait until a tall column is lower, which keeps the search short.
    is_tall = heights[0] > GATE_INPUTS
    for shape in GATE_SHAPES[:2] if is_tall else GATE_SHAPES:
        if len(shape) <= len(heights) and all(map(le, shape, heights)):
            for part in sorted({constant % (1 << bits) for bits in range(len(shape) + 3)}):
                if not is_tall or _Step(shape, part).width == _Step(shape).width:
                    yield _Step(shape, part)
    taken, part = [], 0
    for place, height in enumerate(heights):
        inputs = 2 if place else 3
        taken.append(min(height, inputs))
        part |= (height < inputs) * constant & 1 << place
        if not height:
            return
        # A long adder ends only where the columns thin out.
        if place and not (place > 2 and heights[place + 1 :] >= (2,)):
            yield _Step(tuple(taken), part, is_chain=True)
