"""A forest's signals as formulas of AND and XOR, in which an operand can settle a gate early."""

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from itertools import accumulate, combinations, groupby, product
from operator import and_, or_, xor
from typing import NamedTuple, TypeAlias

from gatewood.models.forest.golden import Forest
from gatewood.models.forest.literals import AtLeast, HasBit, Literal, OneOf

Formula: TypeAlias = int
"""Twice a node's number, plus one for the complement. A node reads only earlier ones."""
TRUE, FALSE = 0, 1


class Node(NamedTuple):
    kind: str
    """`and` or `xor` of formulas, a `bit` of the input word, or `at_least`: field and threshold."""
    operands: tuple[int, ...]


class Formulas:
    """Folds constants, and never makes a node twice."""

    def __init__(self, forest: Forest) -> None:
        self.nodes = [Node("and", ())]
        self._made = {self.nodes[0]: TRUE}
        self.widths, self.sign_bits = forest.encoder.widths, forest.encoder.sign_bits
        self.positions = list(accumulate(self.widths, initial=0))
        self.signals = [self._literal(literal) for literal in forest.literals]
        """The formula of each of the forest's signals."""
        for table, inputs in forest.gates:
            self.signals.append(self._gate(table, [self.signals[source] for source in inputs]))

    def all_of(self, parts: Iterable[Formula]) -> Formula:
        operands = set(parts) - {TRUE}
        if FALSE in operands:
            return FALSE
        return operands.pop() if len(operands) == 1 else self._node("and", *sorted(operands))

    def _any_of(self, parts: Iterable[Formula]) -> Formula:
        return self.all_of(part ^ 1 for part in parts) ^ 1

    def _differ(self, one: Formula, other: Formula) -> Formula:
        low, high = sorted((one & ~1, other & ~1))
        return (high ^ 1 if low == TRUE else self._node("xor", low, high)) ^ (one ^ other) & 1

    def _node(self, kind: str, *operands: int) -> Formula:
        if (node := Node(kind, operands)) not in self._made:
            self._made[node] = 2 * len(self.nodes)
            self.nodes.append(node)
        return self._made[node]

    def _literal(self, literal: Literal) -> Formula:
        field = literal.field
        match literal:
            case AtLeast():
                return self._at_least(field, literal.threshold)
            case HasBit():
                return self._bit(field, literal.place)
            case OneOf():
                ranked = enumerate(sorted(set(literal.codes)))
                runs = [list(run) for _, run in groupby(ranked, lambda each: each[1] - each[0])]
                return self._any_of(self._between(field, run[0][1], run[-1][1]) for run in runs)

    def _bit(self, field: int, place: int) -> Formula:
        return self._node("bit", self.positions[field] + place) ^ self.sign_bits[field] >> place & 1

    def _between(self, field: int, low: int, high: int) -> Formula:
        return self.all_of([self._at_least(field, low), self._at_least(field, high + 1) ^ 1])

    def _at_least(self, field: int, threshold: int) -> Formula:
        width = self.widths[field]
        if not 0 < threshold < 2**width:
            return TRUE if threshold <= 0 else FALSE
        if threshold == 2 ** (width - 1):
            return self._bit(field, width - 1)
        return self._node("at_least", field, threshold)

    def _gate(self, table: int, inputs: Sequence[Formula]) -> Formula:
        kind, *parts = _split(table % 2**2 ** len(inputs), len(inputs))
        if kind == "constant":
            return FALSE ^ parts[0]
        if kind == "input":
            return inputs[parts[0]] ^ parts[1]
        operands = [self._gate(part, inputs) for part in parts]
        if kind == "xor":
            return self._differ(*operands)
        return self.all_of(operands) if kind == "and" else self._any_of(operands)


@cache
def _split(table: int, width: int) -> tuple:
    """A truth table as a constant, an input and whether it is inverted, or a gate of two tables.

    Where it can, it gives two that share no input, so a tree comes back with each leaf once.
    """
    rows, ones = range(2**width), 2**2**width - 1

    def fixed(places: Sequence[int], values: Sequence[int]) -> int:
        mask = sum(1 << place for place in places)
        chosen = sum(value << place for place, value in zip(places, values, strict=True))
        return sum((table >> (row & ~mask | chosen) & 1) << row for row in rows)

    read = [place for place in range(width) if fixed([place], [0]) != table]
    if len(read) < 2:
        return ("input", read[0], table & 1) if read else ("constant", table & 1)
    for some in (some for size in (1, 2) for some in combinations(read, size)):
        sides = some, [place for place in read if place not in some]
        cases = [[fixed(s, values) for values in product((0, 1), repeat=len(s))] for s in sides]
        for kind, operator, parts in (
            ("and", and_, [reduce(or_, each) for each in cases]),
            ("or", or_, [reduce(and_, each) for each in cases]),
            ("xor", xor, [cases[0][0], cases[1][0] ^ ones * (table & 1)]),
        ):
            if operator(*parts) == table and table not in parts:
                return kind, *parts
    highs = (sum((row >> place & 1) << row for row in rows) for place in read)
    halves = ((table & high, table & ~high) for high in highs)
    return "or", *min(halves, key=lambda parts: sum(_leaves(part, width) for part in parts))


def _leaves(table: int, width: int) -> int:
    kind, *parts = _split(table, width)
    return 1 if kind in ("constant", "input") else sum(_leaves(part, width) for part in parts)
