"""The single faults of a network or a map: one wrong bit in a weight or a bias."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.dense.golden import Dense
from gatewood.models.encoding.targets import Quantity
from gatewood.models.faults.kernels import simulate_dense
from gatewood.models.faults.search import SEARCH_WORK, Codes, Faults, sample

WEIGHT_BITS = 8
MOST_FAULTS = 2**16
EXPECTED_WORDS = 2048
"""A model gets no more faults than could each be tried on so many words."""


class DenseFaults(Faults):
    def __init__(self, model: Dense, rng: np.random.Generator) -> None:
        self.model, self.widths, layers = model, model.encoder.widths, model.layers
        self.encoder, units = model.encoder, np.array(model.shape.units)
        # A fault in the first layer reaches one unit's readers, and then few of the later weights.
        fault_work = 15 + units[1:2].sum() + sum(layer.weights.size for layer in layers[2:]) / 8
        affordable = SEARCH_WORK / (EXPECTED_WORDS * fault_work)
        self.batch = int(np.clip(affordable, 8, 256))

        bias_bits = [int(np.abs(layer.biases).max()).bit_length() for layer in layers]
        unit_bits = [WEIGHT_BITS * layer.weights.shape[1] for layer in layers] + np.array(bias_bits)
        firsts = np.cumsum([0, *(units * unit_bits)])
        self.total = int(firsts[-1])
        chosen = sample(self.total, int(min(MOST_FAULTS, max(16, affordable))), rng)
        self.count, self.listed = len(chosen), np.empty((len(chosen), 4), np.int64)
        """Each fault's layer, unit and input, which is -1 for the bias, and its factor."""
        for row, fault in zip(self.listed, chosen.tolist(), strict=True):
            index = np.searchsorted(firsts, fault, "right") - 1
            unit, place = divmod(fault - firsts[index], unit_bits[index])
            row[:] = (
                index,
                unit,
                *_flip(layers[index].weights[unit], layers[index].biases[unit], place),
            )

        # All layers are padded to one size.
        size, depth = units.max(), len(layers)
        weights = np.zeros(
            (depth - 1, units[:-1].max(initial=0), units[1:].max(initial=0)), np.int8
        )
        shifts, tables = np.zeros((depth, size), int), np.zeros((depth, 256), int)
        for index, layer in enumerate(layers):
            shifts[index, : units[index]] = layer.shifts
            tables[index, : len(layer.table)] = layer.table
            if index:
                weights[index - 1, : units[index - 1], : units[index]] = layer.weights.T
        top = 2**model.target.width - 1 if isinstance(model.target, Quantity) else 0
        self._network = weights, shifts, tables, units, top

    def simulate(self, codes: Codes, faults: NDArray, shown: NDArray) -> tuple[NDArray, NDArray]:
        model, values = self.model, self.model.features(codes.T)
        most_inputs, most_units = np.max(model.shape.layers, axis=0)
        inputs = np.ones((len(model.layers), most_inputs + 1, len(codes)), np.int16)
        sums = np.zeros((len(model.layers), most_units, len(codes)), np.int64)
        for index, layer in enumerate(model.layers):
            scores = layer.sums(values)
            inputs[index, : values.shape[1]], sums[index, : scores.shape[1]] = values.T, scores.T
            if layer is not model.layers[-1]:
                values = layer.outputs(values)
        good = inputs, sums, scores, scores.argmax(axis=1)
        distances, nearest, work = simulate_dense(*good, *self._network, self.listed[faults], shown)
        self.work += work + len(codes) * (50 * len(self.widths) + model.shape.weights / 10)
        return distances, nearest


def _flip(weights: NDArray, bias: int, place: int) -> tuple[int, int]:
    """The input, and the multiple of it that a unit's sum gains, when one of its bits is wrong."""
    source, bit = divmod(place, WEIGHT_BITS)
    if source >= len(weights):
        return -1, (bias ^ 1 << place - WEIGHT_BITS * len(weights)) - bias
    return source, 2 * (
        int(weights[source] ^ np.uint8(1 << bit).view(np.int8)) - int(weights[source])
    )
