"""Settling, on the data of training, how pictures are read: their size, colour and levels."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gatewood.models.data.columns import take_columns
from gatewood.models.data.table import MAX_CELLS, Table
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.errors import InputError
from gatewood.models.picture import rows
from gatewood.models.picture.levels import as_bytes, settle_levels
from gatewood.models.picture.photos import Size, size_of
from gatewood.models.picture.reading import is_flat, sized, source_pixels, stacked
from gatewood.models.picture.rows import LEAST_SIDE
from gatewood.models.picture.source import Source
from gatewood.models.progress import progress_bar

MOST_PIXELS = 320 * 240
UNSCALED_PIXELS = 160 * 160
"""Pictures of one size stay as they are up to this, unless a size is asked for."""
SCALED_SIDE = 64
"""Others are scaled until their longer side is at most this."""


def settle_source(
    table: Table, label: str, others: list[str], image: Size | None
) -> tuple[Source, NDArray[np.uint8]]:
    """And the pictures as it reads them. `others` are the columns that are not pixels."""
    if image:
        _check(len(table), image)
    source, size = _flat(table, label, others, image) if is_flat(table) else _shaped(table, image)
    _check(len(table), size)
    pixels = source_pixels(source, table, size)
    source = replace(source, levels=settle_levels(pixels))
    pictures = sized(as_bytes(pixels, source.levels), size)
    if pictures.shape[3] == 3 and all((each == each[..., :1]).all() for each in pictures):
        pictures = np.ascontiguousarray(pictures[..., :1])
    return source, pictures


def _flat(table: Table, label: str, others: list[str], image: Size | None) -> tuple[Source, Size]:
    names, left_out = list(table.frame.columns), {label, *others}
    places = [place for place, name in enumerate(names) if name not in left_out]
    if not (size := image or rows.square_of(len(places))):
        is_unlabelled = label != table.target and rows.square_of(len(places) + 1)
        raise InputError(
            f"each row has {len(places):,} values beside its label, {label!r}, which make no "
            f"square picture of {LEAST_SIDE} or more a side; give its size with --image HxW"
            + ", or if that column is a pixel, add labels"
            * bool(is_unlabelled)
        )
    encoder = Encoder(
        fields=(),
        columns=tuple(name for name in names if name != label),
        identifiers=tuple(others),
        named=table.named,
        target=label,
        target_position=names.index(label),
    )
    by_band = len(places) == 3 * size[0] * size[1] and rows.is_by_band(
        rows.numbers(take_columns(table.frame, places)), size
    )
    is_plain = label == table.target and not (table.named or others)
    return Source(by_band=by_band, table=None if is_plain else encoder), size


def _shaped(table: Table, image: Size | None) -> tuple[Source, Size]:
    if image:
        return Source(scales=True), image
    if (photos := table.originals) is not None and photos.ndim == 1:
        sizes = np.array([size_of(each) for each in progress_bar("Measuring", iterable=photos)])
    else:
        sizes = np.array([stacked(table).shape[1:3]])
    if (sizes == sizes[0]).all() and sizes[0].prod() <= UNSCALED_PIXELS:
        return Source(), tuple(sizes[0].tolist())
    usual = np.median(sizes, axis=0)
    sides = np.rint(usual * min(1, SCALED_SIDE / usual.max())).clip(min=LEAST_SIDE)
    return Source(scales=True), tuple(sides.astype(int).tolist())


def _check(count: int, size: Size) -> None:
    height, width = size
    if min(size) < LEAST_SIDE or height * width > MOST_PIXELS:
        raise InputError(
            f"a picture of {height} x {width} is past the limits: each side must be at least "
            f"{LEAST_SIDE}, with at most {MOST_PIXELS:,} pixels in all. --image HxW scales files "
            "and stacks of pictures; for a table, use the kind aln"
        )
    if count * height * width > MAX_CELLS:
        raise InputError(
            f"{count:,} pictures of {height} x {width} have more than {MAX_CELLS:,} pixels; "
            "use a part of them, or a smaller --image"
        )
