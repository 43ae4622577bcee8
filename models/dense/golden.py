"""The integer arithmetic of a model that is made of fully connected layers."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.dense.ramps import Ramp, RampFormat, apply_ramps
from gatewood.models.encoding.targets import Quantity
from gatewood.models.faults.search import Faults
from gatewood.models.predictor import Predictor

TOP = 255
"""The largest feature, and the largest output of a hidden unit."""
MIDDLE = 128
MOST_SHIFT = 15
BLOCK_CELLS = 2**19
"""Samples are worked on in blocks of about this many numbers, which stay in the cache."""


class Layer(NamedTuple):
    """A unit's sum is 2 w.x + bias. With the 2, a bias of -|w|^2 makes the nearest unit win."""

    weights: NDArray
    """Signed bytes, in a row for each unit."""
    biases: NDArray
    shifts: NDArray
    table: NDArray
    """The output at each level from 0 to 255. The last layer has none."""

    def sums(self, inputs: NDArray) -> NDArray[np.int64]:
        # BLAS is far quicker than integer loops, and exact while every partial sum fits a mantissa.
        # With the inputs centred, a single's holds any 1,023 products.
        exact = np.float32 if self.largest_dot() // TOP * MIDDLE < 2**24 else np.float64
        dots = np.subtract(inputs, MIDDLE, dtype=exact) @ self.weights.T.astype(exact)
        return 2 * dots.astype(np.int64) + (self.biases + 2 * MIDDLE * self.weights.sum(axis=1))

    def levels(self, inputs: NDArray, top: int = TOP) -> NDArray[np.int64]:
        return (self.sums(inputs) >> self.shifts).clip(0, top)

    def outputs(self, inputs: NDArray) -> NDArray[np.uint8]:
        return self.table[self.levels(inputs)]

    def largest_dot(self) -> int:
        return TOP * int(np.abs(self.weights, dtype=np.int16).sum(axis=1).max())

    def to_json(self) -> dict[str, Any]:
        return {name: values.tolist() for name, values in self._asdict().items()}

    @classmethod
    def of(cls, weights: Any, biases: Any, shifts: Any = 0, table: Any = ()) -> "Layer":
        biases = np.array(biases, np.int64)
        shifts = np.zeros_like(biases) + np.array(shifts, np.int64)
        return cls(np.array(weights, np.int8), biases, shifts, np.array(table, np.uint8))


class Shape(NamedTuple):
    """All that decides the size of a core, and is known before training."""

    fields: int
    ramps: int
    units: tuple[int, ...]
    raw_bits: int | None = None
    """Of a beat, if it holds a raw word."""

    @property
    def ramp_format(self) -> RampFormat:
        return RampFormat.of(self.raw_bits)

    @property
    def beat_bits(self) -> int:
        return self.ramp_format.code_bits if self.ramps else 8

    @property
    def layers(self) -> list[tuple[int, int]]:
        """The inputs and the units of each."""
        return list(pairwise([self.ramps or self.fields, *self.units]))

    @property
    def weights(self) -> int:
        return sum(inputs * units for inputs, units in self.layers)


def blocks(rows: NDArray, width: int) -> Iterator[NDArray]:
    """The rows in blocks, for work that makes `width` numbers of each. There is at least one."""
    size = max(256, BLOCK_CELLS // width)
    return (rows[start : start + size] for start in range(0, max(1, len(rows)), size))


@dataclass(frozen=True, kw_only=True)
class Dense(Predictor):
    """Answers with the first unit of the largest sum, or for a quantity with its one unit's level.

    With ramps every field is 16 bits wide, and without them 8. Raw words always have ramps.
    """

    ramps: tuple[Ramp, ...]
    layers: tuple[Layer, ...]
    lut_budget: int | None = None
    """The LUT4s to which its core is held, if it was trained for a budget."""

    @property
    def shape(self) -> Shape:
        units = tuple(len(layer.weights) for layer in self.layers)
        return Shape(len(self.encoder.fields), len(self.ramps), units, self.encoder.pitch)

    def features(self, codes: NDArray) -> NDArray[np.uint8]:
        return apply_ramps(self.ramps, codes)

    def last_inputs(self, codes: NDArray) -> Iterator[NDArray[np.uint8]]:
        """What the last layer reads, for one block of samples after another."""
        for values in blocks(self.features(codes), max(map(max, self.shape.layers))):
            for layer in self.layers[:-1]:
                values = layer.outputs(values)
            yield values

    def answer_codes(self, codes: NDArray) -> NDArray:
        last, inputs = self.layers[-1], self.last_inputs(codes)
        if isinstance(self.target, Quantity):
            top = 2**self.target.width - 1
            return np.concatenate([last.levels(block, top)[:, 0] for block in inputs])
        return np.concatenate([last.sums(block).argmax(axis=1) for block in inputs])

    def corner_codes(self, rng: np.random.Generator) -> dict[str, NDArray]:
        top, count = (1 << np.array(self.encoder.widths)[:, None]) - 1, 8
        # A random 16-bit code would hardly ever be a category, or lie on a short ramp.
        edges: list[list[int]] = np.hstack([0 * top, top]).tolist()
        for ramp in self.ramps:
            edges[ramp.field] += [ramp.match, *(ramp.low + ramp.span * i // 2 for i in range(3))]
        drawn = np.array([rng.choice(codes, 4 * count) for codes in edges])
        drawn[:, :count] += rng.integers(-1, 2, (len(edges), count))

        first = self.layers[0].weights
        leanings = np.zeros((len(edges), min(count // 2, len(first))))
        owners = [ramp.field for ramp in self.ramps] or list(range(len(edges)))
        np.add.at(leanings, owners, first[rng.permutation(len(first))[: count // 2]].T)
        rising = top * (leanings > 0)
        return {
            "extremes": np.hstack([0 * top, top]),
            "edges of features": drawn.clip(0, top),
            "largest and least sums": np.hstack([rising, top - rising]),
        }

    def faults(self, rng: np.random.Generator) -> Faults:
        from gatewood.models.faults.dense import DenseFaults

        return DenseFaults(self, rng)

    def _inputs_json(self) -> dict[str, Any]:
        content = {"encoder": self.encoder.to_json(), "ramps": [list(ramp) for ramp in self.ramps]}
        return content | ({"lut_budget": self.lut_budget} if self.lut_budget else {})
