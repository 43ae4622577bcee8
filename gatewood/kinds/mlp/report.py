"""A perceptron's layers and their weights."""

from typing import Any

import numpy as np

from gatewood.models.mlp.golden import Perceptron
from gatewood.report import pictures
from gatewood.report.predictor import as_pictures, describe_predictor, picture_shape
from gatewood.report.trial import Trial

MOST_PICTURED_UNITS = 32
MOST_DRAWN_UNITS = 9


def describe(network: Perceptron, trial: Trial | None) -> dict[str, Any]:
    encoder, first = network.encoder, network.layers[0].weights.astype(np.int64)
    fields = [ramp.field for ramp in network.ramps] or list(range(len(encoder.fields)))
    uses = np.bincount(fields, np.abs(first).sum(axis=0), len(encoder.fields))
    unit_pictures = []
    # Where a column gives several features, no one weight is its pixel's.
    if (shape := picture_shape(encoder, trial)) and fields == list(range(len(encoder.fields))):
        unit_pictures = list(as_pictures(encoder, first[:MOST_PICTURED_UNITS], shape))
    sizes = [len(fields), *network.shape.units]
    return describe_predictor(network, trial, uses) | {
        "columns": [(size, min(size, MOST_DRAWN_UNITS)) for size in sizes],
        "weights": [pictures.signed_png(layer.weights) for layer in network.layers],
        "unit_pictures": [pictures.signed_png(picture) for picture in unit_pictures],
    }
