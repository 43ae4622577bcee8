"""The rows that training draws on: the real ones, and blends that are replaced as it goes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gatewood.models.examples import Examples
from gatewood.models.forest.bitslice import Planes, fast_kernel, literal_planes, tally
from gatewood.models.forest.blending import Blender
from gatewood.models.forest.literals import Literal
from gatewood.models.forest.loss import Floats
from gatewood.models.forest.search import Search

SHARD_ROWS = 16384
BLENDS_PER_ROW = 16
MOST_BLENDS = 4 * SHARD_ROWS
MOST_BLENDED_ROWS = 4 * SHARD_ROWS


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
    def __init__(
        self,
        literals: Sequence[Literal],
        examples: Examples,
        rows: NDArray,
        rng: np.random.Generator,
        run: Callable,
    ) -> None:
        self._literals, self._rng = literals, rng
        blended = np.sort(rng.permutation(rows)[:MOST_BLENDED_ROWS])
        self._labels, codes = examples.labels[blended], examples.codes.take(blended, axis=1)
        self._blender = Blender(examples.encoder.fields, codes, self._labels, rng)
        blends = min(BLENDS_PER_ROW * len(rows), MOST_BLENDS)
        count = -(-blends // SHARD_ROWS)
        self._blends = list(run(partial(self._blend, blends // count), rng.spawn(count)))
        parts = np.array_split(rows, -(-len(rows) // SHARD_ROWS))
        self._real = list(run(partial(Shard.of_rows, literals, examples), parts))

    @property
    def shards(self) -> list[Shard]:
        return self._real + self._blends

    def refresh(self) -> None:
        """Replace the oldest blends, before the forest learns them by heart."""
        self._blends.append(self._blend(len(self._blends.pop(0).labels), self._rng))

    def _blend(self, size: int, rng: np.random.Generator) -> Shard:
        sources = np.resize(rng.permutation(len(self._labels)), size)
        return Shard.of(self._literals, self._blender.blend(sources, rng), self._labels[sources])
