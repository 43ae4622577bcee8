"""What the engine's tables hold. A model that is smaller than its core is first padded."""

from collections.abc import Sequence

import numpy as np

from gatewood.models.dense.golden import TOP, Dense, Layer, Shape
from gatewood.models.dense.ramps import RAMP_GAIN_BITS, Ramp, RampFormat
from gatewood.models.encoding.words import to_ints
from gatewood.rtl.dense.arithmetic import SHIFT_BITS
from gatewood.rtl.dense.layout import RAMP_STAGES, LaneLayout
from gatewood.rtl.lib.signals import index_bits
from gatewood.rtl.tables import Table, Tables


def tables_of(model: Dense, layout: LaneLayout, total_bits: int) -> Tables:
    shape, layers = layout.shape, _padded_layers(model.layers, layout.shape)
    constants = [
        bias % 2**total_bits << SHIFT_BITS | shift
        for each in layers
        for bias, shift in zip(each.biases.tolist(), each.shifts.tolist(), strict=True)
    ]
    ramps = _ramp_entries(_padded_ramps(model, shape), shape.ramp_format)
    contents = {
        "weight": (8 * layout.lanes, _weight_rows(layers, layout.lanes)),
        "bias": (total_bits + SHIFT_BITS, constants),
        "activation": (8, [output for each in layers for output in each.table.tolist()]),
        "ramp": (layout.ramp_bits, ramps if shape.ramps else []),
    }
    return Tables(
        Table(name, width, len(words), tuple(words))
        for name, (width, words) in contents.items()
        if words
    )


def _padded_layers(layers: Sequence[Layer], shape: Shape) -> list[Layer]:
    """Spare inputs have no weight. Spare units copy the first, and so never win."""
    padded = []
    for layer, (inputs, units) in zip(layers, shape.layers, strict=True):
        own = np.arange(units) * (np.arange(units) < len(layer.weights))
        weights = np.pad(layer.weights[own], ((0, 0), (0, inputs - layer.weights.shape[1])))
        padded.append(Layer(weights, layer.biases[own], layer.shifts[own], layer.table))
    return padded


def _padded_ramps(model: Dense, shape: Shape) -> list[Ramp]:
    """Fields of 8 bits come two to a beat. Above the beat's index, a ramp says which to read."""
    ramps = model.ramps or [
        Ramp(index // 2 | (1 + index % 2) << index_bits(shape.fields), 0, RAMP_GAIN_BITS, TOP)
        for index in range(model.shape.fields)
    ]
    return [*ramps, *[Ramp(0)] * (shape.ramps - len(ramps))]


def _weight_rows(layers: Sequence[Layer], lanes: int) -> list[int]:
    """Each weight lies in the lane in which `row_memory` leaves its input."""
    table = []
    for layer in layers:
        units, inputs = layer.weights.shape
        rows = np.zeros((units, -(-inputs // lanes), lanes), np.int8)
        for row, start in enumerate(range(0, inputs, lanes)):
            newest_first = layer.weights[:, start : start + lanes][:, ::-1]
            rows[:, row, : newest_first.shape[1]] = newest_first
        table += to_ints(rows.reshape(-1, lanes).view(np.uint8))
    return table


def _ramp_entries(ramps: Sequence[Ramp], form: RampFormat) -> list[int]:
    """Each part lies as many entries down as the stage that reads it, so no register carries it."""
    table = [0] * (len(ramps) + RAMP_STAGES)
    at_match, at_shift, at_top, at_special, at_field = form.places
    for index, ramp in enumerate(ramps):
        table[index] |= ramp.field << at_field
        table[index + 1] |= ramp.low | ramp.match << at_match
        table[index + 2] |= ramp.shift + form.gain_bits - RAMP_GAIN_BITS << at_shift
        table[index + 3] |= ramp.top << at_top | ramp.special << at_special
    return table
