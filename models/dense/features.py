"""Choosing the 8-bit features that a first layer reads, from the columns' values alone."""

from dataclasses import replace
from itertools import islice, pairwise
from math import ceil, log2
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from gatewood.models.dense.golden import MOST_SHIFT, TOP, Shape
from gatewood.models.dense.ramps import RAMP_GAIN_BITS, RAW_GAIN_BITS, Ramp, apply_ramps
from gatewood.models.encoding.declared import RawRange
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.fields import CategoryField, Field, NumericField
from gatewood.models.encoding.ranges import USUAL_WIDTH
from gatewood.models.encoding.runs import Runs, find_runs
from gatewood.models.encoding.words import byte_count

LEVELS = TOP + 1
MOST_RAMPS = 4
BEND = 0.3
"""A column is bent where its distribution strays from a straight line by this share of its rows.
A normal distribution strays by up to a quarter."""
COMMON_CATEGORIES, RARE_ROWS = 16, 5
"""Past the commonest categories, one that has fewer rows than this gets no feature."""
LEAST_SPREAD = 0.1
"""As a share of its range. To even out a column that hardly ever varies would magnify its noise."""
FEWEST_PIXELS = 32
NEARLY_EQUAL, NARROW_SHARE, LIKE_SHARE = 0.9, 1 / 4, 1 / 3
"""Shares of the widest column. Columns that share a unit mostly reach the first, and unless they
are pixels all reach the second. If all reach the third, none swamps the others in a distance."""
RARE_SHARE = 0.1
FEW_CODES = 16
"""Small weights can tell about this many steps of one feature apart."""


class Features(NamedTuple):
    encoder: Encoder
    ramps: tuple[Ramp, ...]
    values: NDArray[np.uint8]
    """A row for each example."""

    def shape(self, units: tuple[int, ...]) -> Shape:
        return Shape(len(self.encoder.fields), len(self.ramps), units, self.encoder.pitch)


class _Column:
    """A field, and how often each of its codes occurs."""

    def __init__(self, field: Field, codes: NDArray) -> None:
        self.field, self.rows, counts = field, len(codes), np.bincount(codes)
        self.least = field.least_code if isinstance(field, NumericField) else 0
        self.seen = np.flatnonzero(counts[self.least :]) + self.least
        self.counts = counts[self.seen]
        """Only of the codes that are seen, or a wide table of few rows would fill the memory."""
        self.can_bend = isinstance(field, NumericField) and len(counts) > FEW_CODES
        self.knots = [self.least, max(len(counts) - 1, self.least)]
        """The codes between which its ramps rise."""
        # The values of a narrow field are evenly spaced, each in the middle of its code.
        margin = 0.0 if field.width < USUAL_WIDTH and len(self.seen) > 1 else 0.5
        self.start = self.least + 0.5 - margin
        self.length = self.knots[-1] - self.least + 2 * margin
        """In codes, from the least value to the greatest."""

    @property
    def is_plain(self) -> bool:
        """Whether the host's offset and scale are enough to make its feature."""
        return isinstance(self.field, NumericField) and not self.least and not self.is_bent

    @property
    def extent(self) -> float:
        """The range of a number's codes, in the column's own units. A category's is 1."""
        return self.length / self.field.scale if isinstance(self.field, NumericField) else 1.0

    @property
    def is_bent(self) -> bool:
        return len(self.knots) > 2

    def bend(self) -> None:
        """Give a skewed column more knots, so that its crowded part has a ramp of its own."""
        if not self.can_bend:
            return
        shares = self.counts / self.counts.sum()
        ranks = shares.cumsum() - shares / 2
        while len(self.knots) <= MOST_RAMPS:
            line = np.interp(self.seen, self.knots, np.interp(self.knots, self.seen, ranks))
            if (strays := np.abs(ranks - line)).max() < BEND:
                break
            self.knots = sorted([*self.knots, int(self.seen[strays.argmax()])])

    def mark_gaps(self, runs: Runs) -> None:
        """Give a gap between two answers a ramp of its own, if it is a small part of another."""
        if not self.can_bend:
            return
        places = np.interp(runs.levels, self.knots, range(len(self.knots)))
        for edge in islice(runs.blurred_edges(np.floor(FEW_CODES * places)), MOST_RAMPS):
            ends = runs.levels[edge - 1 : edge + 1].clip(self.least)
            self.knots = sorted({*self.knots, *ends.tolist()})

    def categories(self) -> NDArray:
        return self.seen[(self.seen < COMMON_CATEGORIES) | (self.counts >= RARE_ROWS)]

    def spread(self) -> float:
        """The root of its features' summed variances, if each ran from 0 to 1."""
        shares = self.counts / self.rows
        if isinstance(self.field, CategoryField):
            return float(shares @ (1 - shares)) ** 0.5
        spans = pairwise([*self.knots[:-1], self.least + self.length])
        values = np.array([((self.seen - low) / (high - low)).clip(0, 1) for low, high in spans])
        return float(((values - (values @ shares)[:, None]) ** 2 @ shares).sum()) ** 0.5

    def rescaled(self, width: int, height: float) -> tuple[Field, NDArray]:
        """The field with its codes spread over a share of a new width, and each old code's new."""
        field, codes = self.field, np.arange(2**self.field.width)
        if not isinstance(field, NumericField):
            return replace(field, width=width), codes
        top, first = 2**width - 1, self.least + 0.5
        gain = (1 if self.is_bent else height) * (top - self.least) / self.length
        codes = (first + (codes + 0.5 - self.start) * gain).clip(self.least, top).astype(int)
        codes[: self.least] = 0
        scale, missing = field.scale * gain, int(codes[field.missing_code])
        offset = field.offset + self.start / field.scale - first / scale
        return replace(field, width=width, offset=offset, scale=scale, missing_code=missing), codes

    def ramps(self, index: int, codes: NDArray, height: float, flag_missing: bool) -> list[Ramp]:
        """`codes` are the new ones, from `rescaled`."""
        if isinstance(self.field, CategoryField):
            tall = max(1, round(height * TOP))
            return [Ramp(index, match=int(code), special=tall) for code in self.categories()]
        ramps = []
        for low, high in pairwise(codes[self.knots].tolist()):
            rise = max(1, high - low) << RAMP_GAIN_BITS
            shift = max(0, _shift(rise, height))
            # With one ramp, the field's scale has already set the height.
            shift = min(shift, MOST_SHIFT) if self.is_bent else 8 + RAMP_GAIN_BITS
            ramp = Ramp(index, low, shift, min(TOP, rise >> shift))
            if self.least and len(self.seen):
                mean = np.average(ramp(codes[self.seen]), weights=self.counts)
                ramp = ramp._replace(special=round(mean))
            ramps.append(ramp)
        return ramps + [Ramp(index, special=TOP)] * bool(self.least and flag_missing)

    def raw_ramps(self, index: int, height: float) -> list[Ramp]:
        """With no host to scale the word, each is only as near its height as a shift can get it."""
        field, ramps = cast(RawRange, self.field), []
        least, most = RAMP_GAIN_BITS - RAW_GAIN_BITS, field.raw.width + RAMP_GAIN_BITS - 1
        for low, high in pairwise(field.middles[self.knots].tolist()):
            rise = max(1, high - low) << RAMP_GAIN_BITS
            shift = min(max(least, _shift(rise, height)), most)
            ramps.append(Ramp(index, low, shift, min(TOP, int(rise / 2.0**shift))))
        return ramps


def _shift(rise: int, height: float) -> int:
    """It brings a rise within a byte, and near to a share of one."""
    doublings = log2(rise / LEVELS)
    return max(ceil(doublings), round(doublings - log2(height)))


def mostly_equal(sizes: NDArray) -> bool:
    """As the ranges of pixels are, though those at a picture's edge may hardly vary."""
    few_are_small = len(sizes) >= FEWEST_PIXELS or sizes.min() >= NARROW_SHARE * sizes.max()
    return bool(few_are_small and np.median(sizes) >= NEARLY_EQUAL * sizes.max())


def _are_plain(columns: list[_Column]) -> bool:
    return all(column.is_plain for column in columns)


def network_features(encoder: Encoder, codes: NDArray, strata: NDArray) -> Features:
    """Each feature fills its byte. A missing number reads as the mean, beside a flag."""
    columns = list(map(_Column, encoder.fields, codes))
    extents = np.array([column.extent for column in columns])
    if not (len(columns) >= FEWEST_PIXELS and _are_plain(columns) and mostly_equal(extents)):
        # Bending has already spread out the common answers.
        rare = (1 + strata) * (np.bincount(strata) < RARE_SHARE * len(strata))[strata]
        for column, own in zip(columns, codes, strict=True):
            column.bend()
            column.mark_gaps(find_runs(own, rare))
    return _features(encoder, codes, columns, np.ones(len(columns)), flag_missing=True)


def map_ramps(
    encoder: Encoder, codes: NDArray, standardise: bool | None
) -> tuple[Encoder, tuple[Ramp, ...], bool, float]:
    """Fields and ramps that make distance fair, whether they standardise, and their step.

    By default columns keep their own units if they share a scale, as pixels and scaled data do.
    """
    columns = list(map(_Column, encoder.fields, codes))
    # A column's usual range speaks for its others, or one slip would set the scale of them all.
    usual = {column.field.column: column for column in reversed(columns)}
    firsts = [usual[column.field.column] for column in columns]
    extents = np.array([column.extent for column in firsts])
    if standardise is None and _are_plain(firsts):
        deviations = extents * [column.spread() for column in firsts]
        if mostly_equal(extents) or mostly_equal(deviations):
            standardise = False
    if standardise is not False:
        for column in columns:
            column.bend()
    if standardise is None:
        standardise = not (_are_plain(firsts) and extents.min() >= LIKE_SHARE * extents.max())
    if standardise:
        extents = 1 / np.array([max(column.spread(), LEAST_SPREAD) for column in columns])
    full = extents.max()
    if encoder.declared:
        # Shifts bring the tallest column only to some share of a byte, and the others must follow.
        tallest = columns[extents.argmax()]
        words = max(1, int(np.ptp(cast(RawRange, tallest.field).middles[tallest.knots])))
        full *= 2 ** ceil(log2(words)) / words
    # A column of far less than a step would otherwise have a scale that rounds to zero.
    heights = np.maximum(extents / full, 1e-6)
    encoder, ramps, _ = _features(encoder, codes[:, :0], columns, heights, flag_missing=False)
    return encoder, ramps, bool(standardise), float(full / (LEVELS if ramps else TOP))


def _features(
    encoder: Encoder, codes: NDArray, columns: list[_Column], heights: NDArray, flag_missing: bool
) -> Features:
    if encoder.declared:
        return _raw_features(encoder, codes, columns, heights)
    width = 8 if _are_plain(columns) else 16
    fields, ramps, wider = [], [], np.empty(codes.shape, f"uint{width}")
    for index, (column, height) in enumerate(zip(columns, heights.tolist(), strict=True)):
        field, new_codes = column.rescaled(width, height)
        fields.append(field)
        new_codes.astype(wider.dtype).take(codes[index], out=wider[index], mode="clip")
        if width == 16:
            ramps += column.ramps(index, new_codes, height, flag_missing)
    values = np.ascontiguousarray(apply_ramps(ramps, wider))
    return Features(replace(encoder, fields=tuple(fields)), tuple(ramps), values)


def _raw_features(
    encoder: Encoder, codes: NDArray, columns: list[_Column], heights: NDArray
) -> Features:
    fields, ramps, values = encoder.declared, [], []
    places = {field: place for place, field in enumerate(fields)}
    for column, own, height in zip(columns, codes, heights.tolist(), strict=True):
        field = cast(RawRange, column.field)
        for ramp in column.raw_ramps(places[field.raw], height):
            ramps.append(ramp)
            values.append(ramp(field.middles).astype(np.uint8)[own])
    pitch = 8 * byte_count(max(field.width for field in fields))
    encoder = replace(encoder, fields=fields, declared=(), pitch=pitch)
    return Features(encoder, tuple(ramps), np.column_stack(values))
