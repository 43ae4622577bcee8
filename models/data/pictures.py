"""Folders of pictures, read and written as grey levels from 0 (black) to 255 (white)."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile, filterfalse
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageOps

from gatewood.models.data.columns import listed
from gatewood.models.data.table import PICTURE_KIND, Levels, Table, as_table, check_size
from gatewood.models.errors import InputError
from gatewood.models.files import staged_folder
from gatewood.models.progress import log, progress_bar, warn

PICTURE_SUFFIXES = {
    *(".bmp", ".gif", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".pnm", ".ppm"),
    *(".tif", ".tiff", ".webp"),
}
WHITES = [2**bits - 1 for bits in (1, 8, 10, 12, 14, 16, 24, 31)]
"""A file does not say how many of its bits a camera used."""


def read_pictures(path: Path, kind: str | None = None) -> Table:
    """One picture, or all those in a folder. Subfolders, or else files, name the classes."""
    folder, files = (path, picture_files(path)) if path.is_dir() else (path.parent, [path])
    if not files:
        raise InputError("the folder holds no pictures; name a data file or a folder of pictures")
    if path.is_dir() and (others := set(visible_files(path)) - set(files)):
        warn(f"Skipping what is not a picture: {listed(sorted(map(str, others)), 3)}")
    names = [file.relative_to(folder) for file in files]
    loose = [str(name) for name in names if len(name.parts) == 1]
    if 0 < len(loose) < len(names):
        raise InputError(
            f"some pictures are in a class's subfolder, but not {listed(loose)}; "
            "move those into one, or out of the folder"
        )
    table = as_table([file.absolute() for file in files], PICTURE_KIND)
    if kind != PICTURE_KIND:
        stack, deep = _stack(folder, names)
        table = replace(as_table(stack), originals=table.originals, deep=deep)
    table = replace(table, files=np.array([name.as_posix() for name in names]))
    labels = classes_in_names(names) if loose else [name.parts[0] for name in names]
    return table.with_target(pd.Categorical(labels)) if labels else table


def with_levels(table: Table, ends: tuple[float, float] | None, is_known: bool) -> Table:
    """Deep pictures on the scale of those in training, so that a dark one stays dark."""
    if table.deep is None or len(table.deep.pixels) != len(table):
        return table
    pixels, own = table.deep
    if not is_known and own[1] > 255 and pixels.dtype.kind != "f":
        # Models from before the scale was saved took the top 8 of 16 bits.
        ends = (0, 2**16 - 1)
    # Fractions beside whole levels, or levels far brighter, are from another kind of file.
    if ends is None or ends == own or (ends[1] == 1) != (own[1] == 1) or own[1] > 16 * ends[1]:
        return table
    frame = as_table(_scaled(pixels, ends)).frame.set_axis(table.frame.index)
    if table.target:
        frame[table.target] = table.frame[table.target]
    return replace(table, frame=frame)


def picture_files(folder: Path) -> list[Path]:
    """The pictures under a folder in the order of their rows: by name, with 2 before 10."""
    return [file for file in visible_files(folder) if file.suffix.lower() in PICTURE_SUFFIXES]


def picture_names(count: int, files: Sequence[str] | NDArray | None = None) -> list[str]:
    """The PNG files for answers to the pictures in `files`, else 0000.png, 0001.png and so on."""
    if files is None:
        return [f"{index:04}.png" for index in range(count)]
    names = [str(Path(file).with_suffix(".png")) for file in files]
    # a.bmp and a.png must not share an answer.
    return names if len({*map(str.casefold, names)}) == count else [f"{file}.png" for file in files]


def write_pictures(
    pictures: ArrayLike, folder: Path | str, files: Sequence[str] | NDArray | None = None
) -> list[Path]:
    """Save a stack of pictures under their `picture_names`. True is white, like 255."""
    stack = np.asarray(pictures)
    if stack.dtype == bool:
        stack = stack * np.uint8(255)
    if stack.ndim != 3 or not ((stack >= 0) & (stack <= 255)).all():
        raise InputError("pictures must be grey levels from 0 to 255, by picture, row and column")
    names = picture_names(len(stack), files)
    with staged_folder(Path(folder), names) as stage:
        for name, picture in zip(names, stack, strict=True):
            (stage / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(picture.round().astype(np.uint8)).save(stage / name)
    return [Path(folder, name) for name in names]


def visible_files(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir(), key=_natural_order):
        if not entry.name.startswith((".", "__MACOSX")):
            yield from visible_files(entry) if entry.is_dir() else [entry]


def _natural_order(path: Path) -> tuple[list[int | str], str]:
    pieces = re.split(r"(\d+)", path.stem.casefold())
    return [int(piece) if piece.isdecimal() else piece for piece in pieces], path.name


def classes_in_names(names: list[Path]) -> list[str] | None:
    """What several files' names share, as in cat.1.png, 07_cat.png or 3_0041.png."""
    pieces = [re.split(r"[-_. ()]+|(?<=[^\W\d_])(?=\d+$)", name.stem.strip("()")) for name in names]
    common = set(pieces[0]).intersection(*pieces)
    words = [
        list(dropwhile(common.__contains__, filterfalse(str.isdigit, each))) for each in pieces
    ]
    own = [
        [word for word in each if word not in common or word.isdigit()] or [""] for each in pieces
    ]
    for labels in (
        ["_".join(each) for each in words],
        *([each[i] for each in own] for i in (0, -1)),
    ):
        if all(labels) and 2 <= len(set(labels)) <= len(names) / 2:
            log.info("Taking the classes from the files' names: %s", listed(sorted(set(labels))))
            return labels
    return None


def _stack(folder: Path, names: list[Path]) -> tuple[NDArray[np.uint8], Levels | None]:
    first = _grey_levels(folder, names[0])
    check_size(len(names), first.size)
    stack = np.empty((len(names), *first.shape), np.uint8)
    deep = {}
    by_shape = defaultdict(list)
    with progress_bar("Reading pictures", len(names)) as bar:
        for index, name in enumerate(names):
            picture = _grey_levels(folder, name)
            by_shape[picture.shape].append(str(name))
            if picture.dtype != np.uint8:
                deep[index] = picture
            elif picture.shape == first.shape:
                stack[index] = picture
            bar.update()
    if len(by_shape) > 1:
        sizes = [
            f"{width} by {height}: {listed(files, 3)}"
            for (height, width), files in sorted(by_shape.items(), key=lambda item: -len(item[1]))
        ]
        raise InputError(
            f"the pictures differ in size ({'; '.join(sizes[:5])}); make them alike, "
            "or use the kind picture, which scales them"
        )
    if not deep:
        return stack, None
    pixels = np.nan_to_num(np.array(list(deep.values())), posinf=0, neginf=0)
    # Filters overshoot a little, which does not make a picture of fractions one of 8 bits.
    slack = 1.5 if pixels.dtype.kind == "f" else 1
    size = max(float(pixels.max()), -float(pixels.min()))
    white = next((white for white in WHITES if size <= slack * white), size)
    ends = (-white if pixels.min() < -size / 4 else 0, white)
    stack[list(deep)] = _scaled(pixels, ends)
    return stack, Levels(pixels, ends) if len(deep) == len(names) else None


def _scaled(pixels: NDArray, ends: tuple[float, float]) -> NDArray[np.uint8]:
    black, step = float(ends[0]), 256 / (ends[1] - ends[0])
    return np.array([((each - black) * step).clip(0, 255).astype(np.uint8) for each in pixels])


def _grey_levels(folder: Path, name: Path) -> NDArray:
    try:
        with Image.open(folder / name) as stored:
            check_size(1, stored.width * stored.height)
            image = ImageOps.exif_transpose(stored)
    except (InputError, Image.DecompressionBombError) as error:
        raise InputError(
            f"{name} has too many pixels, each being a column: {error}; "
            "or use the kind picture, which scales them"
        ) from error
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"{name} cannot be read as a picture: {error}") from error
    if image.mode.startswith(("I", "F")):
        # Pillow would clip these levels to 255, not scale them.
        return np.asarray(image)
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    return np.asarray(image.convert("L"))
