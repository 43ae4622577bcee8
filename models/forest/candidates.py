"""The literals from which the trainer may choose, and what each costs in LUTs."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.declared import RawRange
from gatewood.models.encoding.fields import CategoryField, Field, NumericField
from gatewood.models.encoding.runs import Runs, find_runs
from gatewood.models.errors import InputError
from gatewood.models.forest.literals import AtLeast, HasBit, Literal, OneOf, unread_bits
from gatewood.models.logic.comparisons import comparison_luts

LITERALS_IN_ALL = 5600
"""Shared among the fields, so that time and memory grow slowly with their number."""
MOST_THRESHOLDS = 48
MOST_SETS = 96
LEAST_SHARE = 0.0002
"""Of the rows, on each side of a threshold that the answers do not call for."""
PRIOR_ROWS = 20
"""Keeps a rare category from looking extreme by chance."""

Chooser = Callable[[int, int], int]
"""Gives the cheapest threshold above one code and up to another."""


def candidate_literals(
    fields: Sequence[Field], codes: NDArray, labels: NDArray, share: int | None = None
) -> list[Literal]:
    """`labels` are whole numbers. `share` is the most thresholds that one field offers."""
    literals: list[Literal] = []
    share = share or int(np.clip(LITERALS_IN_ALL // len(fields), 1, MOST_THRESHOLDS))
    places = defaultdict(list)
    for index, field in enumerate(fields):
        places[field.column].append(index)
    for index, (field, column) in enumerate(zip(fields, codes, strict=True)):
        if isinstance(field, CategoryField):
            literals += [HasBit(index, place) for place in range(field.width)]
            literals += [OneOf(index, group) for group in _groups(column, labels, field.width)]
        elif isinstance(field, NumericField):
            closer = [
                (other, codes[place])
                for place in places[field.column]
                if isinstance(other := fields[place], NumericField)
                and (other.scale, -other.width) > (field.scale, -field.width)
            ]
            roundest = field.roundest if isinstance(field, RawRange) else _roundest
            thresholds = _thresholds(_beyond(closer, column), field.width, share, roundest)
            thresholds = _with_edges(thresholds, find_runs(column, labels), roundest)
            if field.least_code and 1 not in thresholds:
                thresholds.append(1)
            literals += [AtLeast(index, threshold) for threshold in thresholds]
    if not literals:
        raise InputError(
            "every column has one value in all but a few rows; there is nothing to learn"
        )
    return literals


def second_bits(fields: Sequence[Field]) -> list[Literal]:
    """With a number's highest bit, which is a threshold, these give a gate its quarter for free."""
    return [
        HasBit(index, field.width - 2)
        for index, field in enumerate(fields)
        if type(field) is NumericField and field.width > 1
    ]


def _beyond(closer: list[tuple[NumericField, NDArray]], codes: NDArray) -> NDArray:
    """The codes of the rows that no closer range of the same column tells apart more cheaply."""
    at_ends = [(own <= max(1, field.least_code)) | (own >= own.max()) for field, own in closer]
    return codes[np.all(at_ends, axis=0)] if closer else codes


def _roundest(low: int, high: int) -> int:
    zeros = (low ^ high).bit_length() - 1
    return high >> zeros << zeros


def _with_edges(thresholds: list[int], runs: Runs, roundest: Chooser) -> list[int]:
    """Cut where a run of one answer ends, at the roundest code in the middle half of the gap."""
    for edge in runs.edges:
        below, above = runs.levels[edge - 1 : edge + 1].tolist()
        margin = (above - below) // 4
        thresholds = [each for each in thresholds if not below < each <= above]
        thresholds.append(roundest(below + margin, above - margin))
    return sorted(thresholds)


def _thresholds(codes: NDArray, width: int, most: int, roundest: Chooser) -> list[int]:
    """Cut the codes at round numbers, which are cheap, always in the most crowded interval."""
    counts = np.bincount(codes, minlength=2**width)
    below, levels_below = ([0, *tally.cumsum().tolist()] for tally in (counts, counts > 0))
    least_side = max(1, int(LEAST_SHARE * len(codes)))
    intervals = [(0, 2**width)]
    thresholds: list[int] = []

    def crowding(interval: tuple[int, int]) -> float:
        low, high = interval
        return (below[high] - below[low]) * (high - low) ** 0.5

    while intervals and len(thresholds) < most:
        low, high = interval = max(intervals, key=crowding)
        intervals.remove(interval)
        middle = roundest(low, high - 1)
        lower, upper = below[middle] - below[low], below[high] - below[middle]
        if lower and upper and least_side <= below[middle] <= len(codes) - least_side:
            thresholds.append(middle)
        intervals += [
            (start, end)
            for start, end in ((low, middle), (middle, high))
            if levels_below[end] - levels_below[start] > 1
        ]
    return sorted(thresholds)


def _groups(codes: NDArray, labels: NDArray, width: int) -> list[tuple[int, ...]]:
    """Sets of categories: each alone, and those in which a class is most common."""
    classes = int(labels.max()) + 1
    pairs = codes.astype(int) * classes + labels
    counts = np.bincount(pairs, minlength=classes << width).reshape(-1, classes)
    seen = np.flatnonzero(counts.sum(axis=1))
    counts = counts[seen]
    prior = PRIOR_ROWS * counts.sum(axis=0) / len(codes)
    rates = (counts + prior) / (counts.sum(axis=1)[:, None] + PRIOR_ROWS)
    groups = [(code,) for code in seen[: MOST_SETS // 3].tolist()]
    cuts = np.linspace(1, len(seen) - 1, max(2, MOST_SETS // classes)).round().astype(int)
    for rate in rates.T[1:] if classes == 2 else rates.T:
        ranking = seen[np.argsort(-rate, kind="stable")].tolist()
        groups += [tuple(sorted(ranking[:cut])) for cut in cuts]
    return list(dict.fromkeys(groups))


def literal_pricer(fields: Sequence[Any], literals: Sequence[Any]) -> Callable[[NDArray], NDArray]:
    """A function from the uses that a forest makes of each literal to the price of each.

    The comparisons of a raw word share the gates that read its high bits. Where a column has
    several, no one of them would save those, so only a lone comparison pays for them.
    """
    if not isinstance(fields[0], RawRange):
        prices = np.array([literal_price(item, fields[item.field].width) for item in literals])
        return lambda uses: prices
    ranges: list[RawRange] = [fields[item.field] for item in literals]
    columns = np.unique([each.column for each in ranges], return_inverse=True)[1]
    alone, shared = np.array(list(map(_raw_prices, ranges, literals))).T

    def prices_given(uses: NDArray) -> NDArray:
        in_use: NDArray = np.bincount(columns, uses > 0)[columns]
        return shared + (alone - shared) * (in_use <= 1)

    return prices_given


def _raw_prices(field: RawRange, literal: AtLeast) -> tuple[int, int]:
    """As the only comparison of its column, and as one of many."""
    threshold, span = int(field.starts[literal.threshold]), int(field.starts[-1] - field.starts[0])
    alone = comparison_luts(threshold, field.raw.width)
    return alone, min(alone, max(1, comparison_luts(threshold, (span - 1).bit_length())))


def literal_price(literal: Literal, width: int) -> float:
    match literal:
        case AtLeast():
            bits_read = width - unread_bits(literal)
            return -(-(bits_read - 1) // 3)
        case OneOf(codes=codes) if width > 4:
            return min(2 * len(codes), 2 ** (width - 3) - 1)
        case OneOf():
            return float(width > 1)
        case HasBit():
            return 0
