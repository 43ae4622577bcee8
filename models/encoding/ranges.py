"""The fields of a column of numbers.

A field has even steps, so one cannot serve both the usual values and a far tail. Like a meter, such
a column is read in several ranges: the usual one, wider ones, and closer ones where values crowd.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.fields import NumericField
from gatewood.models.encoding.runs import Runs, find_runs

USUAL_WIDTH = 12
BYTE_WIDTH = 8
"""Counts that fit this width, such as pixels, need no second range."""
TAIL_SHARE = 0.01
REACH = 32
"""The next range reaches this many widths of the last to each side, so has 64 steps across it."""
LEAST_GROWTH = 2
MOST_WIDER, MOST_FIELDS = 8, 16
CROWDED_SHARE, CROWDED_ROWS = 0.02, 5
"""A code is crowded when more rows than both of these differ from its commonest value."""
GRID_SLACK = 0.01
"""In steps: how far rounding may have moved a value off an even grid."""
LARGEST = 1e300
"""Beyond this a value counts as infinite, since a range that held it could overflow."""

Range = tuple[float, float]


def numeric_fields(
    name: str, values: NDArray[np.float64], strata: NDArray, has_missing: bool
) -> list[NumericField]:
    """The field of the usual range, and then any others. `strata` stand for the rows' answers."""
    finite = np.abs(values) < LARGEST
    ordered = np.sort(values[finite]) if finite.any() else np.zeros(1)
    levels, median = _levels(ordered), ordered[len(ordered) // 2]
    whole = levels[0], levels[-1]
    step = _grid_step(levels, BYTE_WIDTH)
    ranges = [whole if step else _usual_range(ordered)]
    while ranges[-1] != whole:
        wider = whole if len(ranges) == MOST_WIDER else _wider(levels, *ranges[-1])
        # A range that is hardly wider takes the place of the last.
        if wider[1] - wider[0] < LEAST_GROWTH * (ranges[-1][1] - ranges[-1][0]):
            ranges.pop()
        ranges.append(wider)
    fields = [_field(name, levels, ranges[0], has_missing)]
    fields += [_field(name, levels, each) for each in ranges[1:]]
    if not step and _merges(fields, levels).any():
        runs = find_runs(np.searchsorted(levels, values[finite]), strata[finite])
        while len(fields) < MOST_FIELDS and (closer := _closer(fields, levels, runs, ranges)):
            ranges.append(closer)
            fields.append(_field(name, levels, closer))
    return [
        field if field.least_code else replace(field, missing_code=int(_codes(field, median)))
        for field in fields
    ]


def _field(name: str, levels: NDArray, ends: Range, has_missing: bool = False) -> NumericField:
    (low, high), reserved = ends, int(has_missing)
    if step := _grid_step(_between(levels, low, high), USUAL_WIDTH, reserved):
        # Counts and other evenly spaced values keep a code each, in the middle of its interval.
        width = max(1, (round((high - low) / step) + reserved).bit_length())
        scale, offset = 1 / step, low - (0.5 + reserved) * step
    else:
        width, scale = USUAL_WIDTH, (2**USUAL_WIDTH - reserved) / max(high - low, 1 / LARGEST)
        offset = low - reserved / scale
    return NumericField(name, width, float(offset), float(scale), 0, reserved)


def _grid_step(levels: NDArray, width: int, spare_codes: int = 0) -> float:
    """The step of an even grid that holds the levels and fits the width, or else 0."""
    least = max(np.diff(levels).min(), 1 / LARGEST) if len(levels) > 1 else 1.0
    for step in least, min(least, 1.0):
        if levels[-1] - levels[0] < (2**width - spare_codes - 1 + GRID_SLACK) * step:
            places = (levels - levels[0]) / step
            if np.abs(places - np.round(places)).max() <= GRID_SLACK:
                return step
    return 0.0


def _usual_range(values: NDArray) -> Range:
    """The extremes of sorted values, less any that lie far outside the middle 98%."""
    levels = _levels(values)
    for bulk in values, levels:
        tail = int(TAIL_SHARE * len(bulk)) + (len(bulk) > 4)
        low, high = bulk[tail], bulk[-1 - tail]
        if high > low:
            return _around(levels, low, high, reach=1)
    return levels[0], levels[-1]


def _wider(levels: NDArray, low: float, high: float) -> Range:
    outside = levels[(levels < low) | (levels > high)]
    nearest = outside[np.maximum(low - outside, outside - high).argmin()]
    wider = _around(levels, low, high, REACH)
    is_empty = wider == (low, high)
    return _around(levels, min(low, nearest), max(high, nearest), REACH) if is_empty else wider


def _closer(
    fields: list[NumericField], levels: NDArray, runs: Runs, taken: list[Range]
) -> Range | None:
    """A new range round levels that share all their codes, though they are many or tell apart."""
    starts = np.flatnonzero(~_merges(fields, levels))
    cells = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(levels)))
    merged = np.add.reduceat(runs.counts, starts) - np.maximum.reduceat(runs.counts, starts)
    crowded = np.flatnonzero(merged > max(CROWDED_ROWS, CROWDED_SHARE * runs.counts.sum()))
    blurred = cells[list(runs.blurred_edges(cells))]
    for cell in [*blurred, *crowded[np.argsort(-merged[crowded], kind="stable")]]:
        inside = levels[cells == cell]
        if (closer := _around(levels, inside[0], inside[-1], REACH)) not in taken:
            return closer
    return None


def _merges(fields: list[NumericField], levels: NDArray) -> NDArray[np.bool_]:
    """Whether each level has all the codes of the one before."""
    return np.all([np.diff(_codes(field, levels), prepend=-1) == 0 for field in fields], axis=0)


def _codes(field: NumericField, values: NDArray) -> NDArray:
    with np.errstate(over="ignore"):
        return np.floor((values - field.offset) * field.scale).clip(field.least_code, field.top)


def _around(levels: NDArray, low: float, high: float, reach: float) -> Range:
    """The extremes of the levels that lie within `reach` times a range's width of it."""
    inside = _between(levels, low - reach * (high - low), high + reach * (high - low))
    return inside[0], inside[-1]


def _between(levels: NDArray, low: float, high: float) -> NDArray:
    return levels[np.searchsorted(levels, low) : np.searchsorted(levels, high, "right")]


def _levels(values: NDArray) -> NDArray:
    """The different values among sorted ones."""
    return values[np.append(True, values[1:] != values[:-1])]
