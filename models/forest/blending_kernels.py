"""The inner loops of `blending`."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.kernels import fast_kernel, kernel

NEIGHBOURS = 8
CATEGORY_AXES = 8
"""The commonest categories of a field get an axis each, and the rest share one."""
DIMENSIONS = 96
"""With more fields than this, they are added up with random signs, which keeps distances."""
PULL = 0.3
SPREAD = 0.87
"""A field moves by PULL of the way to the neighbour's value, give or take up to SPREAD."""


@kernel
def project(rows: NDArray, scales: NDArray, is_category: NDArray) -> NDArray[np.float32]:
    points = np.zeros(
        (len(rows), min(DIMENSIONS, len(scales) + CATEGORY_AXES * is_category.sum())), np.float32
    )
    for row in range(len(rows)):
        axis = 0
        for field in range(len(scales)):
            code = int(rows[row, field])
            if is_category[field]:
                points[row, (axis + min(code, CATEGORY_AXES)) % DIMENSIONS] += np.sign(
                    scales[field]
                )
                axis += CATEGORY_AXES
            else:
                points[row, axis % DIMENSIONS] += code * scales[field]
            axis += 1
    return points


@fast_kernel
def nearest_neighbours(points: NDArray, members: NDArray, others: NDArray) -> NDArray[np.int64]:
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
def blend_rows(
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
