"""Conditions on codes, put back into the user's own column names, units and categories."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from math import floor, inf, log10
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.fields import CategoryField, Field, NumericField, RankField, RawField
from gatewood.report.rules import Group, Rule, joined


@dataclass(frozen=True)
class Phrase:
    """Reads as `before`, the column's name, `after`, and then any categories."""

    column: str
    after: str
    before: str = ""
    categories: tuple[Any, ...] = ()

    def __str__(self) -> str:
        words = self.before, self.column, self.after, ", ".join(map(str, self.categories))
        return " ".join(filter(None, words))


@dataclass(frozen=True)
class Column:
    """A column of numbers may have several fields, each with a range of its own."""

    fields: list[Any]

    @cached_property
    def precision(self) -> Decimal:
        """The phrases are exact for every multiple of this: five digits or more of each range."""
        lengths = [2**field.width / field.scale for field in self.fields]
        span = floor(log10(min(lengths)))
        largest = floor(log10(max(abs(field.offset) for field in self.fields) + max(lengths)))
        # Whole numbers stay exact for as long as a float can tell them apart.
        return Decimal(1).scaleb(max(min(span - 5, 0), largest - 13))

    @cached_property
    def stand_in(self) -> str | None:
        """The value that a missing one counts as, if there is one. It is the roundest."""
        if isinstance(first := self.fields[0], CategoryField):
            known = first.missing_code < len(first.categories)
            return str(first.categories[first.missing_code]) if known else None
        if isinstance(first, RankField | RawField):
            return None
        middles = [
            Decimal(field.offset + (field.missing_code + 0.5) / field.scale)
            for field in self.fields
        ]
        coarsest = max(middle.adjusted() for middle in middles) + 1
        for exponent in range(coarsest, min(coarsest, self.precision.adjusted()) - 1, -1):
            for middle in middles:
                value = middle.quantize(Decimal(1).scaleb(exponent))
                if all(_code(field, value) == field.missing_code for field in self.fields):
                    return number(value)
        return None

    @property
    def spans(self) -> list[str]:
        """What each field's codes cover, roughly."""
        if isinstance(first := self.fields[0], CategoryField):
            return [f"{len(first.categories)} categories"]
        if isinstance(first, RankField):
            return [f"every number, in {len(first.thresholds) + 1:,} ranges"]
        if isinstance(first, RawField):
            return [f"{raw_value(first, 0)} to {raw_value(first, first.top)}"]
        widest_last = sorted(self.fields, key=lambda field: 2**field.width / field.scale)
        return [_span(field, self.precision) for field in widest_last]


def columns_of(fields: Sequence[Field]) -> dict[str, Column]:
    columns: dict[str, Column] = defaultdict(lambda: Column([]))
    for field in fields:
        columns[field.column].fields.append(field)
    return dict(columns)


def worded(rule: Rule, fields: Sequence[Field], columns: dict[str, Column]) -> Group | Phrase:
    if isinstance(rule, Group):
        return joined(rule.needs_all, [worded(part, fields, columns) for part in rule.parts])
    field = fields[rule.field]
    if isinstance(field, RawField):
        held = np.array([rule.codes >> place & 1 for place in range(len(rule.starts))], bool)
        ends = np.take([*rule.starts, field.top + 1], _runs(held)).tolist()
        return joined(False, [_within(field, columns[field.column], *each) for each in ends])
    holds = np.array([*f"{rule.codes:0{2**field.width}b}"[::-1]]) == "1"
    if isinstance(field, CategoryField):
        return _among(field, holds)
    runs = (_runs(holds[field.least_code :]) + field.least_code).tolist()
    column = columns[field.column]
    phrases = [_within(field, column, first, end) for first, end in runs]
    if column.stand_in is None and holds[field.missing_code]:
        phrases.append(Phrase(field.column, "is missing"))
    return joined(False, phrases)


def _runs(holds: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The first place, and the one after the last, of each."""
    return np.flatnonzero(np.diff(holds, prepend=False, append=False)).reshape(-1, 2)


def _among(field: CategoryField, holds: NDArray[np.bool_]) -> Phrase:
    inside, outside = (
        tuple(name for name, held in zip(field.categories, holds, strict=False) if held == wanted)
        for wanted in (True, False)
    )
    if not inside or not outside:
        return Phrase(field.column, "is a known category" if inside else "is missing or unknown")
    # Where missing has a code of its own, a plain negative is true of it, and a positive false.
    own_code = field.missing_code == len(field.categories)
    if own_code and holds[field.missing_code] and len(outside) > len(inside) + 3:
        return Phrase(field.column, "is missing, unknown or one of", categories=inside)
    if own_code and not holds[field.missing_code] and len(inside) > len(outside) + 3:
        return Phrase(field.column, "is a known category other than", categories=outside)
    if holds[field.missing_code] if own_code else len(outside) < len(inside):
        return Phrase(field.column, "is none of" if outside[1:] else "is not", categories=outside)
    return Phrase(field.column, "is one of" if inside[1:] else "is", categories=inside)


def _within(
    field: NumericField | RankField | RawField, column: Column, first: int, end: int
) -> Phrase:
    """The values whose codes are from `first` up to `end`. The two end codes have no bound."""
    if isinstance(field, RankField):
        edges = -inf, *field.thresholds, inf
        ends = [_threshold(edges[code - field.least_code]) for code in (first, end)]
        count = field.least_code + len(edges) - 1
    elif isinstance(field, RawField):
        ends = [(raw_value(field, code), True) for code in (first, end)]
        count = 2**field.width
    else:
        ends = [_boundary(field, column.precision, code) for code in (first, end)]
        count = 2**field.width
    has_floor, has_ceiling = first > field.least_code, end < count
    (low, from_low), (high, from_high) = ends
    if has_ceiling:
        before = f"{low} {'≤' if from_low else '<'}" if has_floor else ""
        return Phrase(field.column, f"{'<' if from_high else '≤'} {high}", before)
    return Phrase(field.column, f"{'≥' if from_low else '>'} {low}" if has_floor else "is present")


@lru_cache(maxsize=4096)
def _boundary(field: NumericField, unit: Decimal, code: int) -> tuple[str, bool]:
    """The number at which `code` starts, and whether that number itself has the code."""
    nearest = Decimal(field.offset + code / field.scale).quantize(unit)
    return number(nearest), _code(field, nearest) >= code


def raw_value(field: RawField, code: int) -> str:
    return number((code + field.word.low) * Decimal(str(field.step)))


def _threshold(least: float) -> tuple[str, bool]:
    """As `_boundary`. Where rounding to float32 sets the threshold, that float is the shorter."""
    with np.errstate(over="ignore"):
        below, at = np.float32(np.nextafter(least, -inf)), np.float32(least)
    nearest = Decimal(str(at) if below < at else f"{least:.15g}")
    return number(nearest), float(nearest) >= least


def _code(field: NumericField, value: Decimal) -> int:
    code = floor((float(value) - field.offset) * field.scale)
    return min(max(code, field.least_code), field.top)


def number(value: Decimal) -> str:
    value = (value + 0).normalize()
    return f"{value:f}" if -7 < value.adjusted() < 16 else f"{value:e}"


def _span(field: NumericField, precision: Decimal) -> str:
    low, high = (field.offset + code / field.scale for code in (field.least_code, 2**field.width))
    unit = Decimal(1).scaleb(max(floor(log10(high - low or 1)) - 2, precision.adjusted()))
    return " to ".join(number(Decimal(value).quantize(unit)) for value in (low, high))
