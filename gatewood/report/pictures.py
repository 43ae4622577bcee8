"""Arrays as small PNGs that sit inside the page."""

import base64
import io
from math import isqrt

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gatewood.models.picture.photos import as_image

SHADES = 33
GREYS = [(20, 24, 32), (255, 255, 255)]
HEAT = [(244, 246, 249), (110, 170, 220), (12, 44, 110)]
SIGNED = [(190, 70, 20), (250, 250, 250), (20, 80, 170)]
LONGEST_SIDE, PHOTO_SIDE = 512, 96


def png(levels: NDArray, colours: list[tuple[int, int, int]] = GREYS) -> str:
    """A data URL, from a matrix of levels between 0 and 1. Of a large one, every nth cell."""
    down, across = (-(-side // LONGEST_SIDE) for side in levels.shape)
    shades = np.rint(np.clip(levels[::down, ::across], 0, 1) * (SHADES - 1)).astype(np.uint8)
    stops, points = np.linspace(0, 1, len(colours)), np.linspace(0, 1, SHADES)
    palette = np.column_stack([np.interp(points, stops, band) for band in np.transpose(colours)])
    picture = Image.fromarray(shades)
    picture.putpalette(palette.astype(np.uint8).tobytes())
    return _url(picture)


def photo(pixels: NDArray, white: int) -> str:
    """From levels by line, column and band. A large one is scaled down."""
    picture = as_image(np.rint(pixels * (255 / max(1, int(white)))).astype(np.uint8))
    picture.thumbnail((PHOTO_SIDE, PHOTO_SIDE))
    return _url(picture)


def _url(picture: Image.Image) -> str:
    file = io.BytesIO()
    picture.save(file, "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def signed_png(values: NDArray) -> str:
    """Orange below zero and blue above, at full strength for the largest magnitude."""
    values = values.astype(np.float32)
    return png(0.5 + 0.5 * values / (np.abs(values).max() or 1), SIGNED)


def likely_shape(cells: int) -> tuple[int, int] | None:
    """A square, if so many cells could be the pixels of one. A model's file does not say."""
    side = isqrt(cells)
    return (side, side) if side >= 8 and side * side == cells else None


def folded(cells: NDArray, shape: tuple[int, int] | None, filler: float = 0.5) -> NDArray:
    """A row of cells as a picture of `shape`, or else in lines that make it about square."""
    width = shape[1] if shape else isqrt(len(cells) - 1) + 1
    padded = np.pad(cells.astype(float), (0, -len(cells) % width), constant_values=filler)
    return padded.reshape(-1, width)
