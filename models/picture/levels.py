"""From the numbers that a source has for black and white to the bytes that a core takes."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.errors import InputError

Levels = tuple[float, float]
"""Black and white."""
BYTES: Levels = (0, 255)
USUAL: list[Levels] = [
    (0, 1),
    (-1, 1),
    BYTES,
    (-128, 127),
    *((0, 2**bits - 1) for bits in (10, 12, 14, 16)),
]
OVERSHOOT = 0.1
"""Filters and noise go so far past black and white, as a share of the way between them."""
LEAST_USE = 0.25
"""Pictures that span less of a usual scale would lose too many shades on it."""
BLOCK_VALUES = 2**20


def settle_levels(pixels: NDArray) -> Levels:
    """The scale of the pictures of training."""
    least, most = _extremes(pixels)
    if least >= 0 and 1 < most <= 255 and _are_whole(pixels):
        return BYTES
    black, white = _usual(least, most, pixels)
    is_used = most - least >= LEAST_USE * (white - black)
    return (black, white) if is_used or least == most else (least, most)


def levels_for(pixels: NDArray, settled: Levels) -> Levels:
    """The scale of training, so that a dark picture stays dark, unless these cannot be on it."""
    (least, most), (black, white) = _extremes(pixels), settled
    reach = (white - black) / 2
    is_beyond = least < black - reach or most > white + 2 * reach
    if pixels.dtype == np.uint8 and (is_beyond or black < 0 or white > 255):
        return BYTES
    own = _usual(least, most, pixels)
    are_fractions = own[1] == 1 and white >= 127 and pixels.dtype.kind in "bf" and least < most
    return own if settled in USUAL and (is_beyond or are_fractions) else settled


def as_bytes(pixels: NDArray, levels: Levels) -> NDArray[np.uint8]:
    if pixels.dtype == np.uint8 and levels == BYTES:
        return pixels
    (black, white), result = levels, np.empty(pixels.shape, np.uint8)
    for rows in _blocks(pixels):
        shades = (pixels[rows].astype(float) - black) * (255 / (white - black))
        result[rows] = np.rint(shades).clip(0, 255)
    return result


def _usual(least: float, most: float, pixels: NDArray) -> Levels:
    """The first usual scale that holds these, or else just these."""
    for black, white in USUAL:
        spare = OVERSHOOT * (white - black) * (pixels.dtype.kind == "f")
        if black - spare <= least and most <= white + spare:
            return black, white
    return least, max(most, least + 1)


def _extremes(pixels: NDArray) -> Levels:
    least, most = float(pixels.min()), float(pixels.max())
    if not np.isfinite(most - least):
        row = next(row for row, picture in enumerate(pixels) if not np.isfinite(picture).all())
        raise InputError(f"picture {row + 1:,} has a missing or infinite pixel; give it a level")
    return least, most


def _are_whole(pixels: NDArray) -> bool:
    blocks = (pixels[rows] for rows in _blocks(pixels))
    return pixels.dtype.kind != "f" or all((block == np.rint(block)).all() for block in blocks)


def _blocks(pixels: NDArray) -> list[slice]:
    """Arithmetic on all pictures at once would take many times their memory."""
    step = 1 + BLOCK_VALUES // pixels[0].size
    return [slice(start, start + step) for start in range(0, len(pixels), step)]
