"""Conditions on codes, put back into the user's own column names, units and categories."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from math import floor, log10
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.fields import CategoryField, Field, NumericField
from gatewood.report.rules import Condition, Group, Rule, joined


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


def worded(rule: Rule, fields: Sequence[Field]) -> Group | Phrase:
    if isinstance(rule, Group):
        return joined(rule.needs_all, [worded(part, fields) for part in rule.parts])
    return _worded_condition(rule, fields[rule.field])


def _worded_condition(condition: Condition, field: Field) -> Group | Phrase:
    holds = np.array([*f"{condition.codes:0{2**field.width}b}"[::-1]]) == "1"
    if isinstance(field, CategoryField):
        return _among(field, holds)
    edges = np.diff(holds[field.least_code :], prepend=False, append=False)
    runs = (np.flatnonzero(edges) + field.least_code).reshape(-1, 2).tolist()
    phrases = [_within(field, *run) for run in runs]
    if field.least_code and holds[0]:
        phrases.append(Phrase(field.column, "is missing"))
    return joined(False, phrases)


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


def _within(field: NumericField, first: int, end: int) -> Phrase:
    """The values whose codes are from `first` up to `end`. The two end codes have no bound."""
    has_floor, has_ceiling = first > field.least_code, end < 2**field.width
    (low, from_low), (high, from_high) = _boundary(field, first), _boundary(field, end)
    if has_ceiling:
        before = f"{low} {'≤' if from_low else '<'}" if has_floor else ""
        return Phrase(field.column, f"{'<' if from_high else '≤'} {high}", before)
    return Phrase(field.column, f"{'≥' if from_low else '>'} {low}" if has_floor else "is present")


def precision(field: NumericField) -> Decimal:
    """The phrases are exact for every multiple of this: five digits or more of the range."""
    span = floor(log10(2**field.width / field.scale))
    largest = floor(log10(abs(field.offset) + 2**field.width / field.scale))
    # Whole numbers stay exact for as long as a float can tell them apart.
    return Decimal(1).scaleb(max(min(span - 5, 0), largest - 13))


@lru_cache(maxsize=4096)
def _boundary(field: NumericField, code: int) -> tuple[str, bool]:
    """The number at which `code` starts, and whether that number itself has the code."""
    unit = precision(field)
    nearest = Decimal(field.offset + code / field.scale).quantize(unit)
    return number(nearest), (float(nearest) - field.offset) * field.scale >= code


def number(value: Decimal) -> str:
    value = (value + 0).normalize()
    return f"{value:f}" if -7 < value.adjusted() < 16 else f"{value:e}"


def span(field: NumericField) -> str:
    """The values that the codes cover, roughly."""
    low, high = (field.offset + code / field.scale for code in (field.least_code, 2**field.width))
    unit = Decimal(1).scaleb(max(floor(log10(high - low or 1)) - 2, precision(field).adjusted()))
    return " to ".join(number(Decimal(value).quantize(unit)) for value in (low, high))


def stand_in(field: Field) -> str | None:
    """The value that a missing one counts as, unless it has a code of its own."""
    if isinstance(field, CategoryField):
        known = field.missing_code < len(field.categories)
        return str(field.categories[field.missing_code]) if known else None
    if field.least_code:
        return None
    # The roundest number that has the code.
    middle = Decimal(field.offset + (field.missing_code + 0.5) / field.scale)
    for exponent in range(middle.adjusted() + 1, precision(field).adjusted() - 1, -1):
        value = middle.quantize(Decimal(1).scaleb(exponent))
        if floor((float(value) - field.offset) * field.scale) == field.missing_code:
            return number(value)
    return number(middle)
