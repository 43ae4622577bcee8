"""Synthetic rows. A forest soon learns its rows by heart, but not their surroundings.

A blend moves a row toward a near neighbour of its own class, by a random amount in each field. So
the noise is large only in the fields, and at the places, where the class really varies.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.fields import CategoryField, Field
from gatewood.models.forest.bitslice import fast_kernel, kernel

NEIGHBOURS = 8
COMPARISONS = 40_000_000
"""With more pairs of rows than this, neighbours come from a sample of each class."""
DIMENSIONS = 96
"""With more fields than this, they are added up with random signs, which keeps distances."""
PULL = 0.3
SPREAD = 0.87
"""A field moves by PULL of the way to the neighbour's value, give or take up to SPREAD."""


class Blender:
    def __init__(
        self,
        fields: Sequence[Field],
        codes: NDArray,
        labels: NDArray,
        rng: np.random.Generator,
        run: Callable,
    ) -> None:
        self._rows = np.ascontiguousarray(codes.T)
        self._tops = np.array([2**field.width - 1 for field in fields], np.float32)
        self._is_category = np.array([isinstance(field, CategoryField) for field in fields])
        self._leasts = np.array([getattr(field, "least_code", 0) for field in fields], np.float32)
        deviations = np.maximum(self._rows[:: 1 + len(labels) // 4096].std(axis=0), self._tops / 8)
        scales = (rng.choice([-1, 1], len(fields)) / deviations).astype(np.float32)
        points = _project(self._rows, scales, self._is_category)
        self._neighbours = np.empty((len(labels), NEIGHBOURS), np.int64)
        groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        others = [
            rng.permutation(group)[: max(256, COMPARISONS // len(labels))] for group in groups
        ]
        for group, nearest in zip(
            groups, run(partial(_nearest, points), groups, others), strict=True
        ):
            self._neighbours[group] = nearest

    def blend(self, sources: NDArray, rng: np.random.Generator) -> NDArray:
        """A blend of each of the rows `sources`, as one row of codes for each field."""
        partners = self._neighbours[sources, rng.integers(NEIGHBOURS, size=len(sources))]
        count = len(sources) * len(self._tops)
        noise = rng.bit_generator.random_raw(count // 8 + 1).view(np.uint8)[:count]
        limits = self._leasts, self._tops, self._is_category
        return _blend(self._rows, sources, partners, noise.reshape(len(sources), -1), *limits)


@kernel
def _project(rows: NDArray, scales: NDArray, is_category: NDArray) -> NDArray[np.float32]:
    points = np.zeros((len(rows), min(DIMENSIONS, len(scales) + 8 * is_category.sum())), np.float32)
    for row in range(len(rows)):
        axis = 0
        for field in range(len(scales)):
            code = int(rows[row, field])
            if is_category[field]:
                points[row, (axis + min(code, 8)) % DIMENSIONS] += np.sign(scales[field])
                axis += 8
            else:
                points[row, axis % DIMENSIONS] += code * scales[field]
            axis += 1
    return points


@fast_kernel
def _nearest(points: NDArray, members: NDArray, others: NDArray) -> NDArray[np.int64]:
    """Each member's nearest others. In a class that is too small, it is its own neighbour."""
    axes = np.empty((points.shape[1], len(others)), np.float32)
    for other in range(len(others)):
        for axis in range(len(axes)):
            axes[axis, other] = points[others[other], axis]
    nearest = np.empty((len(members), NEIGHBOURS), np.int64)
    distances, kept = np.empty(len(others), np.float32), np.empty(NEIGHBOURS, np.float32)
    for index, member in enumerate(members):
        distances[:] = 0
        for axis in range(len(axes)):
            own, theirs = points[member, axis], axes[axis]
            for other in range(len(others)):
                distances[other] += (theirs[other] - own) ** 2
        nearest[index], kept[:], worst = member, 1e30, 0
        for other in range(len(others)):
            if distances[other] < kept[worst] and others[other] != member:
                nearest[index, worst], kept[worst] = others[other], distances[other]
                worst = int(kept.argmax())
    return nearest


@fast_kernel
def _blend(
    rows: NDArray,
    sources: NDArray,
    partners: NDArray,
    noise: NDArray,
    leasts: NDArray,
    tops: NDArray,
    is_category: NDArray,
) -> NDArray[np.uint16]:
    blends = np.empty((len(tops), len(sources)), np.uint16)
    # Writing each blend straight to its column would miss the cache on every field.
    block = np.empty((32, len(tops)), np.uint16)
    for index in range(len(sources)):
        own, theirs, draws = rows[sources[index]], rows[partners[index]], noise[index]
        blend = block[index % 32]
        for field in range(len(tops)):
            a, b = np.float32(own[field]), np.float32(theirs[field])
            amount = np.float32(PULL - SPREAD) + np.float32(SPREAD / 128) * np.float32(draws[field])
            between = min(max(a + (b - a) * amount, leasts[field]), tops[field]) + np.float32(0.5)
            # Nothing lies between two categories, or between a number and a missing value.
            apart = is_category[field] | (min(a, b) < leasts[field])
            blend[field] = (b if draws[field] < 256 * PULL else a) if apart else between
        if index % 32 == 31 or index == len(sources) - 1:
            for field in range(len(tops)):
                for done in range(index % 32 + 1):
                    blends[field, index - index % 32 + done] = block[done, field]
    return blends
