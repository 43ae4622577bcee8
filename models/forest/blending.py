"""Synthetic rows. A forest soon learns its rows by heart, but not their surroundings.

A blend moves a row toward a near neighbour of its own class, by a random amount in each field. So
the noise is large only in the fields, and at the places, where the class really varies.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.fields import CategoryField, Field
from gatewood.models.forest.blending_kernels import (
    NEIGHBOURS,
    blend_rows,
    nearest_neighbours,
    project,
)

COMPARISONS, LEAST_OTHERS = 40_000_000, 256
"""With more pairs of rows than this, neighbours come from a sample of each class."""
SAMPLED_ROWS = 4096
LEAST_DEVIATION = 1 / 8
"""As a share of a field's range. One that hardly varies must not decide who is a neighbour."""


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
        sampled = self._rows[:: 1 + len(labels) // SAMPLED_ROWS]
        deviations = np.maximum(sampled.std(axis=0), LEAST_DEVIATION * self._tops)
        scales = (rng.choice([-1, 1], len(fields)) / deviations).astype(np.float32)
        points = project(self._rows, scales, self._is_category)
        self._neighbours = np.empty((len(labels), NEIGHBOURS), np.int64)
        groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        others = [
            rng.permutation(group)[: max(LEAST_OTHERS, COMPARISONS // len(labels))]
            for group in groups
        ]
        for group, nearest in zip(
            groups, run(partial(nearest_neighbours, points), groups, others), strict=True
        ):
            self._neighbours[group] = nearest

    def blend(self, sources: NDArray, rng: np.random.Generator) -> NDArray:
        """A blend of each of the rows `sources`, as one row of codes for each field."""
        partners = self._neighbours[sources, rng.integers(NEIGHBOURS, size=len(sources))]
        count = len(sources) * len(self._tops)
        noise = rng.bit_generator.random_raw(count // 8 + 1).view(np.uint8)[:count]
        limits = self._leasts, self._tops, self._is_category
        return blend_rows(self._rows, sources, partners, noise.reshape(len(sources), -1), *limits)
