"""The fields and literals that decide the splits of imported trees, exactly."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gatewood.models.encoding.fields import CategoryField, Field, RankField, RawField
from gatewood.models.forest.literals import AtLeast, Literal, OneOf
from gatewood.models.importing.original import InexactError
from gatewood.models.importing.rows import Rows
from gatewood.models.importing.trees import Split

MOST_CODES = 2**16
MOST_COMPARISONS = 4
"""A split that would take more is a set of codes."""


class Parity(NamedTuple):
    """True if an odd number of the literals are, or with `inverted` an even number."""

    inverted: bool
    literals: list[Literal]


def code_splits(
    splits: Iterable[Split], rows: Rows, declared: tuple[RawField, ...]
) -> tuple[tuple[Field, ...], dict[Split, Parity]]:
    """The fields, which are those `declared` if any are, and when each split goes right."""
    by_column: dict[str, list[Split]] = defaultdict(list)
    names, categories = list(rows.features), rows.categories
    for split in splits:
        by_column[names[split.column]].append(split)
    fields: tuple[Field, ...] = declared or tuple(
        _category_field(name, categories[name])
        if name in categories
        else _rank_field(name, by_column[name])
        for name in list(by_column) or names[:1]
    )
    return fields, {
        split: _parity(split, field, place)
        for place, field in enumerate(fields)
        for split in by_column[field.column]
    }


def _category_field(name: str, categories: list) -> CategoryField:
    return CategoryField(
        name, _width(name, len(categories) + 1), tuple(categories), len(categories)
    )


def _rank_field(name: str, splits: list[Split]) -> RankField:
    """A missing value shares the code of any range that goes its way at every split."""
    thresholds = tuple(sorted({each for split in splits for each in split.thresholds}))
    changes = np.zeros(len(thresholds) + 1, int)
    for split in splits:
        differs = split.missing_goes_right
        changes[0] += differs
        for threshold in split.thresholds:
            differs = not differs
            changes[bisect_left(thresholds, threshold) + 1] += 1 if differs else -1
    alike = np.flatnonzero(changes.cumsum() == 0).tolist() or [0]
    least = int(changes.cumsum().all())
    return RankField(name, _width(name, least + len(changes)), thresholds, alike[0], least)


def _width(name: str, codes: int) -> int:
    if codes > MOST_CODES:
        raise InexactError(f"the model tells over {MOST_CODES:,} values of {name!r} apart")
    return max(1, (codes - 1).bit_length())


def _parity(split: Split, field: Field, place: int) -> Parity:
    if isinstance(field, RawField):
        words = range(field.word.low, field.word.high + 1)
        starts = [
            bisect_left(words, t, key=lambda word: word * field.step) for t in split.thresholds
        ]
        return _flipping(place, [start for start in starts if start <= field.top])
    if isinstance(field, RankField):
        first = field.least_code + 1
        starts = [first + bisect_left(field.thresholds, each) for each in split.thresholds]
        starts += [0, 1] * (field.least_code and split.missing_goes_right)
        if len(starts) <= MOST_COMPARISONS:
            return _flipping(place, starts)
        values: Sequence[float] = [np.nan] * field.least_code + [-np.inf, *field.thresholds]
    else:
        values = [*range(field.missing_code), np.nan]
    codes = np.flatnonzero(split.goes_right(np.array(values)))
    return Parity(False, [OneOf(place, tuple(codes.tolist()))])


def _flipping(place: int, starts: list[int]) -> Parity:
    """It changes at each of these codes."""
    return Parity(starts.count(0) % 2 == 1, [AtLeast(place, start) for start in starts if start])
