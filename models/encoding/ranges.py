"""The offset, scale and width of a column of numbers, from its values alone."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.fields import NumericField

USUAL_WIDTH = 12
WIDEST = 16
MOST_MERGED = 0.05**2
"""The chance that two rows differ but share a code, as when a twentieth of the rows do."""
LARGEST = 1e300
"""Beyond this a value counts as infinite, since a range that held it could overflow."""


def numeric_field(name: str, values: NDArray[np.float64], has_missing: bool) -> NumericField:
    reserved = int(has_missing)
    finite = np.abs(values) < LARGEST
    values = np.sort(values[finite]) if finite.any() else np.zeros(1)
    low, high = usual_range(values)
    levels = _levels(values[(values >= low) & (values <= high)])
    gap = max(np.diff(levels).min(), 1 / LARGEST) if len(levels) > 1 else 1.0
    if high - low < (2**USUAL_WIDTH - 1 - reserved) * gap and _on_grid((levels - low) / gap):
        # Counts and other evenly spaced values keep a code each, in the middle of its interval.
        width = max(1, (round((high - low) / gap) + reserved).bit_length())
        scale, offset = 1 / gap, low - (0.5 + reserved) * gap
    else:
        width, low, high = _window(values, low, high)
        scale = (2**width - reserved) / max(high - low, 1 / LARGEST)
        offset = low - reserved / scale
    median = np.clip((values[len(values) // 2] - offset) * scale, 0, 2**width - 1)
    missing = 0 if reserved else int(median)
    return NumericField(name, width, float(offset), float(scale), missing, reserved)


def _levels(values: NDArray) -> NDArray:
    """The different values among sorted ones."""
    return values[np.append(True, values[1:] != values[:-1])]


def _on_grid(steps: NDArray) -> bool:
    return bool(np.abs(steps - np.round(steps)).max() <= 0.01)


def usual_range(values: NDArray) -> tuple[float, float]:
    """The extremes of sorted values, less any far outliers, which would squeeze the other codes."""
    levels = _levels(values)
    for bulk in values, levels:
        tail = len(bulk) // 100 + (len(bulk) > 20)
        low, high = bulk[tail], bulk[-1 - tail]
        if high > low:
            inside = levels[(levels >= 2 * low - high) & (levels <= 2 * high - low)]
            return inside[0], inside[-1]
    return levels[0], levels[-1]


def _window(values: NDArray, low: float, high: float) -> tuple[int, float, float]:
    """A width and a range within `low` and `high` that keep different values apart.

    Values of many orders of magnitude crowd into one code. They get more bits, and if that is too
    little, the range closes in on the median until clipping loses as much as crowding.
    """
    ties = _sharing(values)

    def merged(window: tuple[int, float, float]) -> float:
        width, start, end = window
        codes = np.floor((values.clip(start, end) - start) / (end - start) * 2**width)
        return max(_sharing(codes) - ties, MOST_MERGED)

    windows = [(USUAL_WIDTH, low, high)]
    if merged(windows[0]) > MOST_MERGED:
        middle = values[len(values) // 2]
        reaches = np.quantile(np.abs(values - middle), np.linspace(1, 0.5, 51), method="lower")
        ends = [(max(low, middle - reach), min(high, middle + reach)) for reach in reaches]
        windows += [(WIDEST, start, end) for start, end in ends if end > start]
    return min(windows, key=merged)


def _sharing(values: NDArray) -> float:
    """The chance that two different rows have the same value."""
    counts = np.unique_counts(values).counts
    return float(counts @ (counts - 1)) / len(values) ** 2
