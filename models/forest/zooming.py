"""Closer ranges for skewed columns.

Where most values crowd into a small part of a field, each threshold among them takes a wide
comparison. A field that spans only that part, and clips the rest, makes it a narrow one.
"""

from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.fields import NumericField
from gatewood.models.encoding.ranges import BYTE_WIDTH
from gatewood.models.examples import Examples

ZOOM_BITS = 3
"""Each range is an eighth of the last, in which a normal distribution has under half its rows."""
CROWD = 0.5
"""The share of the last range's rows that a closer one must hold, its commonest code aside."""
LEAST_ROWS = 20


class Zoom(NamedTuple):
    """The codes of a field from `start` on, as far as `width` bits reach."""

    field: int
    start: int
    width: int

    def codes(self, codes: NDArray) -> NDArray:
        return codes.clip(self.start, self.start + 2**self.width - 1) - self.start

    def of(self, field: NumericField) -> NumericField:
        missing = int(self.codes(np.array(field.missing_code)))
        offset, least = field.offset + self.start / field.scale, field.least_code * (not self.start)
        return NumericField(field.column, self.width, offset, field.scale, missing, least)


def find_zooms(examples: Examples) -> list[Zoom]:
    """None where the core reads raw words, or of a field that fits a byte, as a pixel does."""
    zooms: list[Zoom] = []
    if examples.encoder.declared or examples.is_truth_table:
        return zooms
    for index, field in enumerate(examples.encoder.fields):
        if isinstance(field, NumericField) and field.width > BYTE_WIDTH:
            counts = np.bincount(examples.codes[index], minlength=2**field.width)
            counts[counts.argmax()] = counts[: field.least_code] = counts[-1] = 0
            zooms += _closer(Zoom(index, 0, field.width), counts)
    return zooms


def _closer(last: Zoom, counts: NDArray) -> list[Zoom]:
    if (width := last.width - ZOOM_BITS) < 2:
        return []
    halves = counts[last.start : last.start + 2**last.width].reshape(-1, 2 ** (width - 1)).sum(1)
    held = halves[:-1] + halves[1:]
    if held.max() < max(LEAST_ROWS, CROWD * halves.sum()):
        return []
    zoom = Zoom(last.field, last.start + (int(held.argmax()) << width - 1), width)
    return [zoom, *_closer(zoom, counts)]


def zoomed_codes(zooms: list[Zoom], codes: NDArray) -> NDArray:
    return (
        np.vstack([codes, *(zoom.codes(codes[zoom.field]) for zoom in zooms)]) if zooms else codes
    )


def zoomed(zooms: list[Zoom], examples: Examples) -> Examples:
    if not zooms:
        return examples
    fields = cast(tuple[NumericField, ...], examples.encoder.fields)
    encoder = replace(examples.encoder, fields=(*fields, *(z.of(fields[z.field]) for z in zooms)))
    return replace(examples, encoder=encoder, codes=zoomed_codes(zooms, examples.codes))
