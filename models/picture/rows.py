"""Pictures in flat rows, which say neither their shape nor which column is the label."""

from math import isqrt

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

from gatewood.models.data.columns import listed
from gatewood.models.errors import InputError
from gatewood.models.picture.photos import Size

LEAST_SIDE = 8
LABEL_NAMES = ("label", "class", "target")
SAMPLED_ROWS = 200
CLEARLY_SMOOTHER = 0.9


def label_column(frame: pd.DataFrame) -> str:
    """The first or the last: whichever is less like a pixel, whose values are its neighbour's."""

    def oddness(end: int, beside: int) -> float:
        column, neighbour = frame.iloc[:, end], frame.iloc[:, beside]
        if column.name in LABEL_NAMES or not all(map(is_numeric_dtype, (column, neighbour))):
            return np.inf
        # Kolmogorov and Smirnov's distance.
        gaps = column.value_counts().sub(neighbour.value_counts(), fill_value=0).sort_index()
        return gaps.cumsum().abs().max()

    return frame.columns[0 if frame.shape[1] > 2 and oddness(0, 1) > oddness(-1, -2) else -1]


def square_of(count: int) -> Size | None:
    """The square, grey or coloured, that has so many values."""
    sides = (side for bands in (1, 3) if bands * (side := isqrt(count // bands)) ** 2 == count)
    return next(((side, side) for side in sides if side >= LEAST_SIDE), None)


def numbers(frame: pd.DataFrame) -> NDArray:
    """Without a copy, if all columns have one type."""
    if words := [name for name, kind in frame.dtypes.items() if not is_numeric_dtype(kind)]:
        raise InputError(
            f"every pixel must be a number, but not so in the column {listed(words, 4)}; "
            "name the label with --target, and leave others out with --ignore"
        )
    kind, *others = set(frame.dtypes)
    is_plain = isinstance(kind, np.dtype) and not others
    return frame.to_numpy() if is_plain else frame.to_numpy(np.float32, na_value=np.nan)


def folded(rows: NDArray, size: Size, by_band: bool) -> NDArray:
    """By picture, line, column and band."""
    (height, width), (count, values) = size, rows.shape
    if values not in (height * width, 3 * height * width):
        raise InputError(
            f"a picture of {height} x {width} has {height * width:,} values, or "
            f"{3 * height * width:,} in colour, but each row has {values:,} beside any label"
        )
    if by_band:
        return np.moveaxis(rows.reshape(count, -1, *size), 1, 3)
    return rows.reshape(count, *size, -1)


def is_by_band(rows: NDArray, size: Size) -> bool:
    """Folded the right way, a picture changes less from each pixel to the next."""
    sample = rows[:: 1 + len(rows) // SAMPLED_ROWS].astype(float)
    by_pixel, by_band = (
        sum(np.abs(np.diff(folded(sample, size, order), axis=axis)).sum() for axis in (1, 2))
        for order in (False, True)
    )
    return bool(by_band < CLEARLY_SMOOTHER * by_pixel)
