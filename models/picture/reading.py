"""From a table of any kind of pictures to the bytes of a model's own shape."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

from gatewood.models.data.columns import split_target
from gatewood.models.data.table import Table
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.matching import matched_columns
from gatewood.models.errors import InputError
from gatewood.models.picture import rows
from gatewood.models.picture.levels import as_bytes, levels_for
from gatewood.models.picture.photos import Size, as_image, fitted, read_photos, wrong_size
from gatewood.models.picture.source import Shape, Source
from gatewood.models.progress import log

MOST_BANDS = 4


def read_pictures(source: Source, table: Table, shape: Shape) -> NDArray[np.uint8]:
    size = shape[:2]
    pixels = source_pixels(source, table, size)
    if (levels := levels_for(pixels, source.levels)) != source.levels:
        said = "These pixels are read from %g for black to %g for white; training had %g to %g."
        log.info(said, *levels, *source.levels)
    pictures = sized(as_bytes(pixels, levels), size)
    if pictures.shape[3] > shape[2]:
        grey = Image.fromarray(pictures.reshape(-1, size[1], 3)).convert("L")
        return np.asarray(grey).reshape(-1, *shape)
    return pictures if pictures.shape[3] == shape[2] else pictures.repeat(3, axis=3)


def read_truth(source: Source, table: Table, shape: Shape, classes: tuple[Any, ...]) -> NDArray:
    name = _columns(source, table, shape[:2])[1] if is_flat(table) else table.target
    if name is None:
        raise InputError(
            "the pictures have no labels to score against; put each class in a subfolder, or "
            "give them as y in an .npz, or in a column"
        )
    labels = replace(table, frame=table.frame[[name]], named=True, is_sparse=False)
    return Encoder(fields=(), columns=(), target=name).truth(labels, classes)


def is_flat(table: Table) -> bool:
    return table.originals is None and table.picture_shape is None


def source_pixels(source: Source, table: Table, size: Size) -> NDArray:
    """By picture, line, column and band, in the source's own levels. Only files are yet scaled."""
    if is_flat(table):
        return rows.folded(rows.numbers(_columns(source, table, size)[0]), size, source.by_band)
    if (photos := table.originals) is not None and photos.ndim == 1:
        if (key := (*size, source.scales)) not in table.decoded:
            table.decoded[key] = read_photos(photos, size, source.scales)
        return table.decoded[key]
    stack = stacked(table)
    if not source.scales and stack.shape[1:3] != size:
        raise wrong_size("the pictures are", stack.shape[1:3], size)
    return stack


def stacked(table: Table) -> NDArray:
    """The pictures of an array, with their bands last."""
    if (stack := table.originals) is None:
        features = split_target(table, None)[0] if table.target else table
        stack = rows.numbers(features.frame).reshape(len(table), *table.picture_shape or ())
    shape = stack.shape
    stack = stack[..., None] if stack.ndim == 3 else stack
    if stack.ndim == 4 and stack.shape[1] <= MOST_BANDS < stack.shape[3]:
        stack = np.moveaxis(stack, 1, 3)
    is_shaped = stack.ndim == 4 and min(stack.shape[1:3]) > MOST_BANDS >= stack.shape[3]
    if not is_shaped or stack.dtype.kind not in "biuf":
        raise InputError(
            f"an array of {' x '.join(map(str, shape))} {stack.dtype.name} is not a stack of "
            "pictures; give numbers by picture, line and column, and for colour by band"
        )
    return stack


def sized(pictures: NDArray[np.uint8], size: Size) -> NDArray[np.uint8]:
    """C-contiguous, with one band or three. An array comes out as its files would."""
    if pictures.shape[1:3] == size and pictures.shape[3] in (1, 3):
        return np.ascontiguousarray(pictures)
    return np.array([fitted(as_image(picture), size) for picture in pictures])


def _columns(source: Source, table: Table, size: Size) -> tuple[pd.DataFrame, Any]:
    """The pixels of flat rows, and the name of their label if they have one."""
    if source.table:
        frame, labels = matched_columns(source.table, table)
        others = frame.columns.intersection(source.table.identifiers)
        pixels = frame.drop(columns=others) if len(others) else frame
        return pixels, None if labels is None else labels.name
    has_label = table.frame.shape[1] - 1 in (size[0] * size[1], 3 * size[0] * size[1])
    if name := table.target or (rows.label_column(table.frame) if has_label else None):
        return split_target(table, name)[0].frame, name
    return table.frame, None
