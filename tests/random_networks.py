"""Small networks and maps of random weights, whose answers vary."""

import numpy as np

from gatewood.models.dense.golden import Layer
from gatewood.models.dense.ramps import Ramp, apply_ramps
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.fields import NumericField
from gatewood.models.encoding.targets import Classes, Quantity
from gatewood.models.kohonen.golden import Kohonen
from gatewood.models.mlp.golden import Perceptron


def random_inputs(rng, fields, ramps):
    """An encoder, its ramps, and the features of some random samples."""
    width = 16 if ramps else 8
    names = tuple(f"x{index}" for index in range(fields))
    encoder = Encoder(
        fields=tuple(NumericField(name, width, 0.0, 1.0, 0) for name in names),
        columns=names,
        named=False,
    )
    limits = [0, 0, 8, 128, 0, 0], [fields, 30_000, 13, 256, 4, 256]
    ramps = tuple(Ramp(*rng.integers(*limits).tolist()) for _ in range(ramps))
    return encoder, ramps, apply_ramps(ramps, rng.integers(0, 2**width, (fields, 200)))


def random_network(seed, fields=5, hidden=(6,), classes=3, ramps=0):
    """With `classes` at 0 it predicts a quantity. Some of its units' levels saturate."""
    rng = np.random.default_rng(seed)
    encoder, ramps, values = random_inputs(rng, fields, ramps)
    layers = []
    for index, units in enumerate([*hidden, classes or 1]):
        last = index == len(hidden)
        weights = rng.integers(-128, 128, (units, values.shape[1]))
        sums = 2 * (values @ weights.T)
        levels = 2**16 if last else 2**8
        shifts = np.log2(1 + 4 * sums.std(axis=0) / levels).astype(int) * (not last or not classes)
        biases = (levels // 2 << shifts) - sums.mean(axis=0).astype(int)
        layers.append(Layer.of(weights, biases, shifts, () if last else rng.permutation(256)))
        values = values if last else layers[-1].outputs(values)
    return Perceptron(
        encoder=encoder,
        target=Classes(tuple(range(classes))) if classes else Quantity(16, -1.0, 0.25),
        ramps=ramps,
        layers=tuple(layers),
        activations=("random",) * len(hidden),
        score_step=1e-4,
    )


def random_map(seed, fields=4, grid=(3, 4), ramps=0, classes=0):
    """Its last unit is a copy of its first, and so never wins."""
    rng = np.random.default_rng(seed)
    encoder, ramps, values = random_inputs(rng, fields, ramps)
    units = grid[0] * grid[1]
    weights = rng.choice(values, units)
    weights[-1] = weights[0]
    return Kohonen.of(
        weights,
        encoder=encoder,
        ramps=ramps,
        grid=grid,
        step=1.0,
        hit_counts=tuple(rng.integers(0, 50, units).tolist()),
        labels=Classes(tuple(range(classes))) if classes else None,
        label_codes=tuple(rng.integers(0, classes, units).tolist()) if classes else (),
    )
