"""A forest's gates as nested ANDs and ORs of conditions on single fields."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.fields import CategoryField, Field, NumericField, RankField, RawField
from gatewood.models.forest.golden import Forest
from gatewood.models.forest.literals import AtLeast, Literal

LARGEST = 600
DEEPEST = 40
"""Gates that share inputs can unfold into a rule of any size, which nobody could read."""
LISTED_BITS = 8
"""A test of one bit of a wider raw word is true in too many ranges to list."""


@dataclass(frozen=True)
class Group:
    """True when all of its parts are, or when any is. A part is a group, or any kind of leaf."""

    needs_all: bool
    parts: tuple[Any, ...] = ()

    @cached_property
    def size(self) -> int:
        return sum(part.size if isinstance(part, Group) else 1 for part in self.parts)

    @cached_property
    def depth(self) -> int:
        return 1 + max((part.depth for part in self.parts if isinstance(part, Group)), default=0)

    def __invert__(self) -> "Group":
        return Group(not self.needs_all, tuple(~part for part in self.parts))


ALWAYS, NEVER = Group(True), Group(False)


@dataclass(frozen=True)
class Condition:
    """Bit c of `codes` is set if the condition holds when the field has the code c."""

    field: int
    codes: int
    possible: int
    """Likewise, the codes that the encoder can give."""
    starts: tuple[int, ...] = ()
    """A raw word has too many codes, so there bit c stands for those from `starts[c]` on."""

    def __invert__(self) -> "Condition":
        return replace(self, codes=self.possible & ~self.codes)


Rule = Group | Condition


def signal_rules(forest: Forest) -> list[Rule | None]:
    """The rule of each signal, or None where it is too large."""
    fields = forest.encoder.fields
    starts = [{0} for _ in fields]
    for literal in forest.literals:
        if isinstance(literal, AtLeast):
            starts[literal.field].add(literal.threshold)
    rules = [_rule(item, fields[item.field], starts[item.field]) for item in forest.literals]
    for table, sources in forest.gates:
        inputs = [rule for source in sources if (rule := rules[source]) is not None]
        rule = (
            _filled(_formula(table, len(sources)), inputs) if len(inputs) == len(sources) else None
        )
        too_large = isinstance(rule, Group) and (rule.size > LARGEST or rule.depth > DEEPEST)
        rules.append(None if too_large else rule)
    return rules


def _rule(literal: Literal, field: Field, thresholds: set[int]) -> Rule | None:
    starts: tuple[int, ...] = ()
    if not isinstance(field, RawField):
        possible = _possible_codes(field)
    elif field.width <= LISTED_BITS or isinstance(literal, AtLeast):
        starts = tuple(range(2**field.width) if field.width <= LISTED_BITS else sorted(thresholds))
        possible = 2 ** len(starts) - 1
    else:
        return None
    listed = np.array(starts) if starts else np.arange(2**field.width)
    holds = np.packbits(literal.holds(listed), bitorder="little")
    codes = int.from_bytes(holds.tobytes(), "little") & possible
    return joined(True, [Condition(literal.field, codes, possible, starts)])


def _possible_codes(field: CategoryField | NumericField | RankField) -> int:
    if isinstance(field, CategoryField):
        least, count = 0, len(field.categories)
    elif isinstance(field, RankField):
        least, count = field.least_code, field.least_code + len(field.thresholds) + 1
    else:
        least, count = field.least_code, 2**field.width
    return (1 << count) - (1 << least) | 1 << field.missing_code


def joined(needs_all: bool, parts: Iterable[Any]) -> Any:
    """The simplest group: like groups are opened, and conditions on one field become one."""
    leaves: list[Any] = []
    groups: list[Group] = []
    conditions: dict[int, Condition] = {}
    for whole in parts:
        alike = isinstance(whole, Group) and whole.needs_all == needs_all
        for part in whole.parts if alike else [whole]:
            if isinstance(part, Condition):
                other = conditions.get(part.field, part).codes
                codes = part.codes & other if needs_all else part.codes | other
                conditions[part.field] = replace(part, codes=codes)
            else:
                (groups if isinstance(part, Group) else leaves).append(part)
    for condition in conditions.values():
        if 0 < condition.codes < condition.possible:
            leaves.append(condition)
        elif bool(condition.codes) != needs_all:
            return Group(not needs_all)
    if any(not group.parts for group in groups):
        return Group(not needs_all)
    kept = (*leaves, *sorted(groups, key=lambda group: group.size))
    return kept[0] if len(kept) == 1 else Group(needs_all, kept)


def _filled(formula: Group | int, inputs: Sequence[Rule]) -> Rule:
    if isinstance(formula, Group):
        return joined(formula.needs_all, [_filled(part, inputs) for part in formula.parts])
    return inputs[formula] if formula >= 0 else ~inputs[~formula]


@cache
def _formula(table: int, width: int) -> Group | int:
    """A gate's function as groups whose leaves are i for input i, and ~i for its complement."""
    cells = np.array([table >> index & 1 for index in range(2**width)], bool)
    return _decomposed(cells.reshape((2,) * width, order="F"))


def _decomposed(cells: NDArray[np.bool_]) -> Group | int:
    """Each input appears once if it can, as in any gate that was packed from a tree."""
    read = [axis for axis in range(cells.ndim) if (cells != np.flip(cells, axis)).any()]
    if not read:
        return ALWAYS if cells.all() else NEVER
    low, high = (cells.take([value], read[0]) for value in (0, 1))
    if len(read) == 1:
        return read[0] if high.all() else ~read[0]
    for count in 1, 2:
        for some in combinations(read, count):
            others = tuple(axis for axis in read if axis not in some)
            for needs_all, fold, join in (
                (True, np.any, np.logical_and),
                (False, np.all, np.logical_or),
            ):
                halves = [fold(cells, axes, keepdims=True) for axes in (others, some)]
                if others and (join(*halves) == cells).all():
                    return Group(needs_all, tuple(map(_decomposed, halves)))
    cases = (read[0], _decomposed(high)), (~read[0], _decomposed(low))
    return Group(False, tuple(Group(True, case) for case in cases))
