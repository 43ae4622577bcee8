"""The features by which a map measures the distance between rows."""

import numpy as np
import pandas as pd

from gatewood.models.dense.features import FEWEST_PIXELS, Features, map_ramps, mostly_equal
from gatewood.models.dense.golden import TOP
from gatewood.models.dense.ramps import Ramp, apply_ramps
from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.fields import NumericField
from gatewood.models.encoding.inputs import Inputs
from gatewood.models.encoding.quantising import encode_features
from gatewood.models.encoding.ranges import LARGEST

SAMPLED_ROWS = 200
PART_CELLS, LEAST_PART = 2**21, 3000
"""Rows are encoded in parts: of so many cells, or so many rows that each column is worth a call."""


def map_features(inputs: Inputs, standardise: bool | None) -> tuple[Features, bool, float]:
    """The features, whether they are standardised, and the distance that a step stands for."""
    frame = inputs.features
    if not (standardise or inputs.declared) and (pixels := _pixel_fields(frame)):
        return _read(inputs.encoder_of(pixels), (), frame), False, 1 / pixels[0].scale
    encoder = inputs.encoder()
    codes = encode_features(encoder.fields, frame)[0]
    encoder, ramps, standardised, step = map_ramps(encoder, codes, standardise)
    return _read(encoder, ramps, frame), standardised, step


def _pixel_fields(frame: pd.DataFrame) -> list[NumericField]:
    """A byte for each column, if they share their range and its 256 steps tell their values apart.

    That takes only the extremes, where choosing fields one by one takes longer than training.
    """
    if frame.shape[1] < FEWEST_PIXELS or any(kind.kind not in "iuf" for kind in set(frame.dtypes)):
        return []
    ends = frame.min(skipna=False), frame.max(skipna=False)
    lows, highs = (end.to_numpy(float, na_value=np.nan) for end in ends)
    if not (np.abs([lows, highs]) < LARGEST).all():
        return []
    if (varies := highs - lows > 1 / LARGEST).sum() < FEWEST_PIXELS:
        return []
    extents = (highs - lows)[varies]
    sample = frame.iloc[:: -(-len(frame) // SAMPLED_ROWS)].to_numpy(float)[:, varies]
    gaps, step = np.diff(np.sort(sample, axis=0), axis=0), extents.max() / TOP
    if not mostly_equal(extents) or not gaps.any() or gaps[gaps > 0].min() < 0.99 * step:
        return []
    means = np.rint((sample.mean(axis=0) - lows[varies]) / step)
    return [
        NumericField(name, 8, float(low - step / 2), float(1 / step), int(mean))
        for name, low, mean in zip(frame.columns[varies], lows[varies], means, strict=True)
    ]


def _read(encoder: Encoder, ramps: tuple[Ramp, ...], frame: pd.DataFrame) -> Features:
    """Just as the finished map reads the rows, so that they give its winners too."""
    values = np.empty((len(frame), len(ramps or encoder.fields)), np.uint8)
    size = max(LEAST_PART, PART_CELLS // len(encoder.fields))
    for start in range(0, len(frame), size):
        codes = encode_features(encoder.fields, frame.iloc[start : start + size])[0]
        values[start : start + size] = apply_ramps(ramps, codes)
    return Features(encoder, ramps, values)
