"""From a network in floating point to layers of 8-bit integers."""

from math import ceil, isinf, log2

import numpy as np
from numpy.typing import NDArray

from gatewood.models.dense.golden import MOST_SHIFT, TOP, Layer
from gatewood.models.encoding.targets import Quantity
from gatewood.models.mlp.descent import TrainingSet, evenly
from gatewood.models.mlp.network import ACTIVATIONS, Activation, Network

LARGEST_WEIGHT = 127
QUANTITY_BITS = 16
HEADROOM = 0.25
"""How far past its range in training a value may go before it saturates, as a share of that."""
SAMPLED_CELLS = 4_000_000
TINY = 1e-12


def rounded_layers(
    network: Network, data: TrainingSet
) -> tuple[tuple[Layer, ...], float, Quantity | None]:
    """The layers, what a step of the last one's sums stands for, and its quantity if it has one."""
    integers = evenly(data.features, max(1000, SAMPLED_CELLS // max(network.sizes)))
    floats = network.forward(data.inputs(integers))
    layers, steps = [], data.gain.astype(float)
    for (weights, biases), name, inputs in zip(
        network.layers, network.activations, floats, strict=False
    ):
        layer, steps = _hidden(
            weights.T * steps, inputs @ weights + biases, integers, ACTIVATIONS[name]
        )
        layers.append(layer)
        integers = layer.outputs(integers)

    weights, sums = network.layers[-1][0].T * steps, floats[-1]
    if len(weights) > 1:
        # The same amount off every class changes no probability, and leaves smaller weights.
        middle = (weights.max(axis=0) + weights.min(axis=0)) / 2
        weights, sums = weights - middle, sums - (integers @ middle)[:, None]
    step = float(_finest_steps(weights).max())
    if len(weights) > 1:
        return (*layers, _layer(weights / step, sums / step, integers, 0)), step, None
    low, high = _with_headroom(np.append(sums, [data.targets.min(), data.targets.max()]))
    step = max(step, (high - low) / 2 ** (QUANTITY_BITS + MOST_SHIFT - 4))
    shift = max(0, ceil(log2((high - low) / step / 2**QUANTITY_BITS)))
    last = _layer(weights / step, (sums - low) / step, integers, shift)
    return (*layers, last), step, Quantity(QUANTITY_BITS, float(low), float(step * 2**shift))


def _finest_steps(weights: NDArray) -> NDArray:
    """For each unit, the least that a step of its sum can stand for if its weights are to fit."""
    return np.abs(weights).max(axis=1) / (2 * LARGEST_WEIGHT) + TINY


def _with_headroom(values: NDArray) -> tuple[NDArray, NDArray]:
    low, high = values.min(axis=0).astype(float), values.max(axis=0).astype(float)
    return low - HEADROOM * (high - low), high + HEADROOM * (high - low)


def _hidden(
    weights: NDArray, sums: NDArray, inputs: NDArray, activation: Activation
) -> tuple[Layer, NDArray]:
    """The layer, and what a step of each unit's output stands for."""
    first, last = activation.domain
    finest = _finest_steps(weights)
    if isinf(last):
        # A straight line looks the same at any scale, so each unit can have a range of its own.
        low, high = _with_headroom(sums.clip(first))
        low = low if isinf(first) else np.zeros_like(low)
        level_steps = output_steps = np.maximum((high - low) / TOP, finest)
        table = np.arange(TOP + 1)
    else:
        curve = activation.function(np.linspace(first, last, TOP + 1))
        low, level_steps, output_steps = (
            np.full(len(weights), value)
            for value in (first, (last - first) / TOP, np.ptp(curve) / TOP)
        )
        table = np.round((curve - curve[0]) / output_steps[0])
    shifts = np.floor(np.log2(level_steps / finest)).clip(0, MOST_SHIFT)
    steps = level_steps / 2**shifts
    layer = _layer(weights / steps[:, None], (sums - low) / steps, inputs, shifts)
    return layer._replace(table=table.astype(np.uint8)), output_steps


def _layer(weights: NDArray, sums: NDArray, inputs: NDArray, shifts: NDArray | float) -> Layer:
    """The biases make each unit's sum right on average, after all the rounding before it."""
    rounded = np.round(weights / 2).clip(-LARGEST_WEIGHT, LARGEST_WEIGHT)
    biases = sums.mean(axis=0, dtype=float) - 2 * rounded @ inputs.mean(axis=0)
    # Half a level more makes the shift round to the nearest.
    return Layer.of(rounded, np.floor(biases + 2.0**shifts / 2), shifts)
