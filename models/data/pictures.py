"""Folders of pictures, read and written as grey levels from 0 (black) to 255 (white)."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageOps

from gatewood.models.data.columns import listed
from gatewood.models.data.table import Table, as_table, check_size
from gatewood.models.errors import InputError
from gatewood.models.files import staged_folder
from gatewood.models.progress import log, progress_bar

PICTURE_SUFFIXES = {
    *(".bmp", ".gif", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".pnm", ".ppm"),
    *(".tif", ".tiff", ".webp"),
}


def read_pictures(path: Path) -> Table:
    """One picture, or all those in a folder. Subfolders, if it has any, name the classes."""
    folder, files = (path, picture_files(path)) if path.is_dir() else (path.parent, [path])
    if not files:
        raise InputError("the folder holds no pictures; name a data file or a folder of pictures")
    if path.is_dir() and (others := set(_visible_files(path)) - set(files)):
        log.info("Skipping what is not a picture: %s", listed(sorted(map(str, others)), 3))
    names = [file.relative_to(folder) for file in files]
    loose = [str(name) for name in names if len(name.parts) == 1]
    if 0 < len(loose) < len(names):
        raise InputError(
            f"some pictures are in a class's subfolder, but not {listed(loose)}; "
            "move those into one, or out of the folder"
        )
    table = as_table(_stack(folder, names))
    return table if loose else table.with_target(pd.Categorical([name.parts[0] for name in names]))


def picture_files(folder: Path) -> list[Path]:
    """The pictures under a folder in the order of their rows: by name, with 2 before 10."""
    return [file for file in _visible_files(folder) if file.suffix.lower() in PICTURE_SUFFIXES]


def write_pictures(pictures: ArrayLike, folder: Path | str) -> list[Path]:
    """Save a stack of pictures as 0000.png, 0001.png and so on. True is white, like 255."""
    stack = np.asarray(pictures)
    if stack.dtype == bool:
        stack = stack * np.uint8(255)
    if stack.ndim != 3 or not ((stack >= 0) & (stack <= 255)).all():
        raise InputError("pictures must be grey levels from 0 to 255, by picture, row and column")
    names = [f"{index:04}.png" for index in range(len(stack))]
    with staged_folder(Path(folder)) as stage:
        for name, picture in zip(names, stack, strict=True):
            Image.fromarray(picture.round().astype(np.uint8)).save(stage / name)
    return [Path(folder, name) for name in names]


def _visible_files(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir(), key=_natural_order):
        if not entry.name.startswith((".", "__MACOSX")):
            yield from _visible_files(entry) if entry.is_dir() else [entry]


def _natural_order(path: Path) -> tuple[list[int | str], str]:
    pieces = re.split(r"(\d+)", path.stem.casefold())
    return [int(piece) if piece.isdecimal() else piece for piece in pieces], path.name


def _stack(folder: Path, names: list[Path]) -> NDArray[np.uint8]:
    first = _grey_levels(folder, names[0])
    check_size(len(names), first.size)
    stack = np.empty((len(names), *first.shape), np.uint8)
    by_shape = defaultdict(list)
    with progress_bar("Reading pictures", len(names)) as bar:
        for index, name in enumerate(names):
            picture = _grey_levels(folder, name)
            by_shape[picture.shape].append(str(name))
            if picture.shape == first.shape:
                stack[index] = picture
            bar.update()
    if len(by_shape) > 1:
        sizes = [
            f"{width} by {height}: {listed(files, 3)}"
            for (height, width), files in sorted(by_shape.items(), key=lambda item: -len(item[1]))
        ]
        raise InputError(f"the pictures differ in size ({'; '.join(sizes[:5])}); make them alike")
    return stack


def _grey_levels(folder: Path, name: Path) -> NDArray[np.uint8]:
    try:
        with Image.open(folder / name) as stored:
            check_size(1, stored.width * stored.height)
            image = ImageOps.exif_transpose(stored)
    except (InputError, Image.DecompressionBombError) as error:
        raise InputError(f"{name} has too many pixels, each being a column: {error}") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"{name} cannot be read as a picture: {error}") from error
    if image.mode.startswith("I"):
        # Pillow would clip 16-bit levels to 255, not scale them.
        return (np.asarray(image) >> 8).astype(np.uint8)
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    return np.asarray(image.convert("L"))
