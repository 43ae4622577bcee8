"""Rounding a quantity to the levels of an output word."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.targets import Quantity

MOST_LEVELS = 4096


def quantised(values: NDArray, count: int) -> tuple[Quantity, NDArray[np.intp]]:
    """At most `count` even levels over the values' range, and each value's level."""
    distinct = np.unique(values)
    low, span, gap = distinct[0], distinct[-1] - distinct[0], np.diff(distinct).min()
    # The end levels lie on the extremes, or half a step inside them.
    scales = [(low, span / (count - 1)), (low + span / count / 2, span / count)]
    if span < (count - 0.5) * gap:
        # A few evenly spaced values, such as counts, keep a level each.
        scales.insert(0, (low, span / round(span / gap)))

    def levels(offset: float, step: float) -> NDArray[np.intp]:
        return np.rint((values - offset) / step).clip(0, count - 1).astype(np.intp)

    def error(scale: tuple[float, float]) -> float:
        offset, step = scale
        return np.mean(((offset + step * levels(offset, step) - values) / span) ** 2).round(12)

    offset, step = map(float, min(scales, key=error))
    chosen = levels(offset, step)
    return Quantity(int(chosen.max()).bit_length(), offset, step), chosen


def sparsely_quantised(values: NDArray, count: int) -> tuple[Quantity, NDArray, NDArray]:
    """The finest even levels of which the values take at most `count`.

    Gives also the levels that are taken, and each value's index among those.
    """
    finer = count
    while finer < MOST_LEVELS and len(np.unique(quantised(values, 2 * finer)[1])) <= count:
        finer *= 2
    quantity, levels = quantised(values, finer)
    return quantity, *np.unique(levels, return_inverse=True)


def group_means(
    values: NDArray, groups: NDArray, group_count: int, count: int
) -> tuple[Quantity, NDArray[np.intp]]:
    """At most `count` levels, and that of each group's mean. An empty group has the lowest."""
    low, sizes = values.min(), np.bincount(groups, minlength=group_count)
    means = low + np.bincount(groups, values - low, group_count) / sizes.clip(1)
    quantity, levels = quantised(np.r_[means, low, values.max()], count)
    return quantity, levels[:group_count]
