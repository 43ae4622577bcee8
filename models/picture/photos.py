"""Pictures that come one at a time, each in its own size: files, Pillow's images or arrays."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from gatewood.models.errors import InputError
from gatewood.models.picture.levels import as_bytes, settle_levels
from gatewood.models.progress import progress_bar

Size = tuple[int, int]
"""Height and width."""
QUARTER_TURNS = (5, 6, 7, 8)
"""The orientations of EXIF that swap height and width."""
DRAFT_MARGIN = 2
"""A JPEG is decoded at this many times the size that is wanted, which leaves no trace of that."""


def size_of(photo: Any) -> Size:
    """When upright. A file's pixels are not decoded."""
    with _opened(photo) as image:
        return (image.width, image.height) if _is_turned(image) else (image.height, image.width)


def read_photos(photos: NDArray, size: Size, scales: bool) -> NDArray:
    """By picture, line, column and band: bytes, or floats if every picture has over 8 bits."""
    stack, deep = np.zeros((len(photos), *size, 1), np.uint8), {}
    for index, photo in enumerate(progress_bar("Reading pictures", iterable=photos)):
        pixels = _pixels(photo, size, scales)
        if pixels.shape[2] > stack.shape[3]:
            stack = stack.repeat(3, axis=3)
        if pixels.dtype == np.uint8:
            stack[index] = pixels
        else:
            deep[index] = pixels
    if deep:
        pixels = np.array(list(deep.values()))
        if len(deep) == len(photos):
            return pixels
        stack[list(deep)] = as_bytes(pixels, settle_levels(pixels))
    return stack


def as_image(pixels: NDArray[np.uint8]) -> Image.Image:
    return Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)


def fitted(image: Image.Image, size: Size) -> NDArray:
    """By line, column and band, of which there is one or three. What is transparent is white."""
    if image.mode.startswith(("I", "F")):
        # Pillow would clip these levels to 255, not scale them.
        image = Image.fromarray(np.asarray(image, np.float32))
    elif image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA")).convert("RGB")
    elif image.mode not in ("L", "RGB"):
        image = image.convert("RGB")
    return np.atleast_3d(np.asarray(image.resize(size[::-1], Image.Resampling.BILINEAR)))


def wrong_size(what: str, found: tuple[int, ...], size: Size) -> InputError:
    return InputError(
        f"{what} {found[0]} x {found[1]}, height by width, but the model takes {size[0]} x "
        f"{size[1]}; one that is trained with --image {size[0]}x{size[1]} scales other sizes"
    )


def _pixels(photo: Any, size: Size, scales: bool) -> NDArray:
    with _opened(photo) as image:
        if not isinstance(photo, Image.Image):
            width, height = size if _is_turned(image) else size[::-1]
            image.draft(None, (DRAFT_MARGIN * width, DRAFT_MARGIN * height) if scales else None)
        ImageOps.exif_transpose(image, in_place=True)
        if not scales and (found := image.size[::-1]) != size:
            raise wrong_size(f"{_name(photo)} is", found, size)
        return fitted(image, size)


def _is_turned(image: Image.Image) -> bool:
    # Pillow would decode a whole PNG in search of EXIF, and gives a TIFF's size upright.
    return "exif" in image.info and image.getexif().get(ExifTags.Base.Orientation) in QUARTER_TURNS


def _name(photo: Any) -> str:
    return str(photo) if isinstance(photo, str | PathLike) else "a picture"


@contextmanager
def _opened(photo: Any) -> Iterator[Image.Image]:
    try:
        if isinstance(photo, np.ndarray):
            photo = as_image(photo)
        is_open = isinstance(photo, Image.Image)
        with nullcontext(photo.copy()) if is_open else Image.open(photo) as image:
            yield image
    except InputError:
        raise
    except (OSError, SyntaxError, TypeError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{_name(photo)} cannot be read as a picture: {error}") from error
