"""The rows that training draws on: the real ones, and synthetic ones that it keeps replacing."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gatewood.models.examples import Examples
from gatewood.models.forest.bitslice import Planes
from gatewood.models.forest.blending import Blender
from gatewood.models.forest.distortion import Distortion
from gatewood.models.forest.fit import Floats
from gatewood.models.forest.objectives import Objective
from gatewood.models.forest.teacher import Teacher
from gatewood.models.rare import repeats, sample

SHARD_ROWS = 16384
SYNTHETIC_PER_ROW = 16
MOST_BLENDS = 6 * SHARD_ROWS
MOST_DISTORTIONS = 16 * SHARD_ROWS
MOST_SOURCE_ROWS = 4 * SHARD_ROWS
MOST_DRAWN_ROWS = 24 * SHARD_ROWS
MOST_DRAWN_SCORES = 2**26
"""A sweep looks at no more of the pool than this, which bounds its time and memory."""
EXTREME = 4
"""A quantity this many standard deviations out has no neighbour with a like answer."""


@dataclass(frozen=True)
class Shard:
    planes: Planes
    labels: NDArray
    taught: Floats | None = None
    """A teacher's targets, which then stand in for the labels."""

    @classmethod
    def of_rows(cls, planes_of: Callable, examples: Examples, rows: NDArray) -> "Shard":
        codes = examples.codes.take(rows, axis=1)
        return cls(planes_of(codes), examples.labels[rows])

    def outputs(self, objective: Objective, scorer: Callable[[Planes], Floats]) -> Floats:
        return objective.outputs(scorer(self.planes))[:, : len(self.labels)]

    def targets(self, objective: Objective, rows: NDArray | slice = slice(None)) -> Floats:
        return objective.targets(self.labels[rows]) if self.taught is None else self.taught[:, rows]


class Pool:
    """Synthetic rows are distorted pictures if there is a distortion, and blends if not."""

    def __init__(
        self,
        planes_of: Callable,
        examples: Examples,
        rows: NDArray,
        rng: np.random.Generator,
        run: Callable,
        distortion: Distortion | None = None,
        teacher: Teacher | None = None,
    ) -> None:
        self._planes_of, self._examples = planes_of, examples
        self._distortion, self._teacher = distortion, teacher
        rows = sample(rows, examples.labels, len(rows), rng)
        # A row that is repeated for its weight is no neighbour of itself, and no more evidence.
        origins, sources = examples.rows, np.sort(rows[:MOST_SOURCE_ROWS])
        origins = np.arange(len(examples.labels)) if origins is None else origins
        distinct = np.unique_all(origins[sources])
        self._sources = sources[distinct.indices]
        times = repeats(examples.labels)[self._sources]
        self._turns = np.repeat(np.arange(len(times)), times * distinct.counts)
        self._few = times > 1
        self._fixed = _fixed_rows(examples)[self._sources]
        if distortion is None:
            codes = examples.codes.take(self._sources, axis=1)
            groups = examples.strata()[self._sources]
            self._blender = Blender(examples.encoder.fields, codes, groups, rng, run)
        size = min(SYNTHETIC_PER_ROW * len(rows), MOST_DISTORTIONS if distortion else MOST_BLENDS)
        count = -(-size // SHARD_ROWS)
        self._synthetic = list(run(partial(self._synthesise, size // count), rng.spawn(count)))
        self._ordered: Iterable[Shard] = ()
        parts = map(np.sort, np.array_split(rows, -(-len(rows) // SHARD_ROWS)))
        self.real = list(run(partial(Shard.of_rows, planes_of, examples), parts))
        self.size = len(rows) + size // count * count
        self.copies = self.size / len(np.unique(origins[rows]))
        """The rows in the pool for each real one."""

    def draw(self, rows: int, rng: np.random.Generator) -> list[Shard]:
        """Shards at random, with up to so many rows."""
        shards = self.real + self._synthetic
        rows = min(rows, MOST_DRAWN_ROWS, MOST_DRAWN_SCORES // max(1, len(self._examples.classes)))
        return [shards[index] for index in rng.permutation(len(shards))[: rows // SHARD_ROWS]]

    def refresh(self, rng: np.random.Generator, run: Callable) -> None:
        """Replace the oldest synthetic rows before the forest learns their noise by heart.

        The new ones were ordered last time, so that threads make them while sweeps go on.
        """
        if not self._teacher:
            self._synthetic = [*self._synthetic, *self._ordered][-len(self._synthetic) :]
            self._ordered = run(self._synthesise, [len(self._synthetic[0].labels)], rng.spawn(1))

    def _synthesise(self, size: int, rng: np.random.Generator) -> Shard:
        picks = np.resize(rng.permutation(self._turns), size)
        examples, rows = self._examples, self._sources[picks]
        if self._distortion:
            codes = examples.encode_pictures(self._distortion.apply(examples.pictures[rows], rng))
        else:
            codes = self._blender.blend(picks, rng)
        labels, fixed = examples.labels[rows], self._fixed[picks]
        codes[:, fixed] = examples.codes[:, rows[fixed]]
        # A teacher's leaves are too coarse for what only a few rows show.
        teachable = ~(fixed | self._few[picks])
        taught = self._teacher.targets(codes, labels, teachable) if self._teacher else None
        return Shard(self._planes_of(codes), labels, taught)


def _fixed_rows(examples: Examples) -> NDArray[np.bool_]:
    """Those that are only copied, since a row beside one of them need not have its answer."""
    labels = examples.labels
    if examples.classes or examples.is_truth_table:
        return np.full(len(labels), examples.is_truth_table)
    return deviations(labels) > EXTREME


def deviations(values: NDArray) -> NDArray:
    """Each value's distance from the mean, in standard deviations."""
    shares = values / np.abs(values).max()
    return np.abs(shares - shares.mean()) / shares.std()
