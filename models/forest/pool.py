"""The rows that training draws on: the real ones, and synthetic ones that it keeps replacing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gatewood.models.examples import Examples
from gatewood.models.forest.bitslice import Planes, fast_kernel, literal_planes, tally
from gatewood.models.forest.blending import Blender
from gatewood.models.forest.distortion import Distortion
from gatewood.models.forest.literals import Literal
from gatewood.models.forest.loss import Floats
from gatewood.models.forest.search import Search

SHARD_ROWS = 16384
SYNTHETIC_PER_ROW = 16
MOST_BLENDS = 4 * SHARD_ROWS
MOST_DISTORTIONS = 16 * SHARD_ROWS
MOST_SOURCE_ROWS = 4 * SHARD_ROWS


@dataclass(frozen=True)
class Shard:
    planes: Planes
    labels: NDArray[np.intp]

    @classmethod
    def of(cls, literals: Sequence[Literal], codes: NDArray, labels: NDArray) -> "Shard":
        return cls(literal_planes(literals, codes), labels)

    @classmethod
    def of_rows(cls, literals: Sequence[Literal], examples: Examples, rows: NDArray) -> "Shard":
        return cls.of(literals, examples.codes.take(rows, axis=1), examples.labels[rows])

    def chances(self, search: Search, circuit: tuple[NDArray, NDArray]) -> Floats:
        """The forest's probability of each class on each row."""
        votes = tally(self.planes, *circuit, np.zeros(len(search.biases), np.int32))
        logits = votes[:, : len(self.labels)].astype(np.float32)
        logits += search.biases.astype(np.float32)[:, None]
        logits -= logits.max(axis=0)
        logits *= search.terms.step
        odds = np.exp(np.maximum(logits, -40, out=logits), out=logits)
        odds /= odds.sum(axis=0)
        return odds

    def error(self, search: Search) -> float:
        return float(squared_errors(self.chances(search, search.circuit()), self.labels).sum())


@fast_kernel
def squared_errors(chances: Floats, labels: NDArray) -> Floats:
    """Each row's Brier score: 0 if it is sure and right, 2 if it is sure and wrong."""
    errors = np.ones(len(labels), np.float32)
    for shares in chances:
        for row in range(len(labels)):
            errors[row] += shares[row] * shares[row]
    for row in range(len(labels)):
        errors[row] = max(errors[row] - 2 * chances[labels[row], row], 0)
    return errors


class Pool:
    """Synthetic rows are distorted pictures if there is a distortion, and blends if not."""

    def __init__(
        self,
        literals: Sequence[Literal],
        examples: Examples,
        rows: NDArray,
        distortion: Distortion | None,
        rng: np.random.Generator,
        run: Callable,
    ) -> None:
        self._literals, self._examples, self._distortion = literals, examples, distortion
        self._sources = np.sort(rng.permutation(rows)[:MOST_SOURCE_ROWS])
        if distortion is None:
            codes, labels = (
                examples.codes.take(self._sources, axis=1),
                examples.labels[self._sources],
            )
            self._blender = Blender(examples.encoder.fields, codes, labels, rng)
        size = min(SYNTHETIC_PER_ROW * len(rows), MOST_DISTORTIONS if distortion else MOST_BLENDS)
        count = -(-size // SHARD_ROWS)
        self._synthetic = list(run(partial(self._synthesise, size // count), rng.spawn(count)))
        parts = np.array_split(rows, -(-len(rows) // SHARD_ROWS))
        self._real = list(run(partial(Shard.of_rows, literals, examples), parts))

    @property
    def shards(self) -> list[Shard]:
        return self._real + self._synthetic

    def refresh(self, rng: np.random.Generator) -> None:
        """Replace the oldest synthetic rows, before the forest learns them by heart."""
        self._synthetic.append(self._synthesise(len(self._synthetic.pop(0).labels), rng))

    def _synthesise(self, size: int, rng: np.random.Generator) -> Shard:
        picks = np.resize(rng.permutation(len(self._sources)), size)
        examples, rows = self._examples, self._sources[picks]
        if self._distortion:
            codes = examples.encode_pictures(self._distortion.apply(examples.pictures[rows], rng))
        else:
            codes = self._blender.blend(picks, rng)
        return Shard.of(self._literals, codes, examples.labels[rows])
