"""The single faults of a memory: one wrong bit in a weight or, if it has none, in a pattern."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.words import from_fields
from gatewood.models.faults.search import MASKED, SEARCH_WORK, Codes, Faults, sample
from gatewood.models.hopfield.golden import Hopfield

LEAST_ROUNDS = 8
"""A memory gets no more faults than the search could try in so many batches."""


class HopfieldFaults(Faults):
    """A wrong bit can change the whole course of a recall, so each faulty memory recalls anew."""

    batch = 32

    def __init__(self, memory: Hopfield, rng: np.random.Generator) -> None:
        self.memory, self.widths, units = memory, [2] * memory.units, memory.units
        if memory.weights is None:
            self.total, self._recall_work = memory.patterns.size, 5000 + 20 * memory.patterns.size
        else:
            self._pairs = np.column_stack(np.tril_indices(units, -1))
            self._bits = int(max(memory.weights.max(), ~memory.weights.min())).bit_length() + 1
            self.total, self._recall_work = len(self._pairs) * self._bits, 5000 + units**2 // 4
        affordable = int(SEARCH_WORK / (LEAST_ROUNDS * self.batch * self._recall_work))
        self._chosen = sample(self.total, max(16, affordable), rng)
        self.count = len(self._chosen)

    def faulty(self, fault: int) -> Hopfield:
        memory, index = self.memory, int(self._chosen[fault])
        if memory.weights is None:
            patterns = memory.patterns.copy()
            patterns.flat[index] *= -1
            return replace(memory, patterns=patterns)
        weights, (pair, bit) = memory.weights.copy(), divmod(index, self._bits)
        ends = self._pairs[pair]
        # Turning the sign bit turns all the bits above it.
        weights[ends, ends[::-1]] ^= (-1 if bit == self._bits - 1 else 1) << bit
        return replace(memory, weights=weights)

    def simulate(self, codes: Codes, faults: NDArray, shown: NDArray) -> tuple[NDArray, NDArray]:
        words = from_fields(codes, self.widths)
        good, wrong = self.memory.evaluate(words), np.empty((len(words), len(faults)), bool)
        for column, fault in zip(wrong.T, faults, strict=True):
            column[:] = (self.faulty(fault).evaluate(words) != good).any(axis=1)
        self.work += wrong.size * self._recall_work
        if len(shown):
            shown[:, : -(-len(faults) // 8)] = np.packbits(wrong, axis=1, bitorder="little")
        # A word that shows other faults is a better start than one that shows none.
        nearest = (wrong * len(faults) + wrong.sum(axis=1, keepdims=True)).argmax(axis=0)
        return np.where(wrong.any(axis=0), 0, MASKED), nearest
