"""Choosing which classes a tree votes for, and how strongly."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest.bitslice import kernel
from gatewood.models.forest.loss import Floats, estimated_rise

WEIGHTS = (-4, -2, -1, 0, 1, 2, 4)
VOTE_LUTS = 1.4
INVERTER_LUTS = 1.0
SCORE_BIT_LUTS = 2.5
"""Each bit of a class's score is compared and passed on in the argmax."""


@kernel
def votes_luts(weights: NDArray) -> float:
    """A tree's votes each enter an adder, and votes of both signs need an inverter."""
    luts, positive, negative = 0.0, False, False
    for weight in weights:
        luts += (weight != 0) * VOTE_LUTS
        positive, negative = positive or weight > 0, negative or weight < 0
    return luts + INVERTER_LUTS * (positive and negative)


@kernel
def score_luts(span: int, classes: int) -> float:
    """The price of a class whose score can take `span` + 1 values. Two classes need no argmax."""
    return SCORE_BIT_LUTS * np.log2(1.0 + span) * (classes > 2)


@kernel
def best_vote(
    moments: Floats,
    weights: NDArray,
    spans: NDArray,
    step: float,
    lut_price: float,
    tree_luts: float,
    whole: bool,
) -> tuple[int, int, float]:
    """The best change of one vote: its class, its new weight and the change of the class's bias.

    Class -1 means none. With `whole`, the bias changes by a whole number.
    """
    best, choice = 0.0, (-1, 0, 0.0)
    trial, classes = weights.copy(), len(weights)
    # Of two classes, only the second needs a score.
    for candidate in range(classes == 2, classes):
        silent, firing, old = moments[candidate, 0], moments[candidate, 1], weights[candidate]
        slope = silent[0] - silent[2] + firing[0] - firing[2]
        firing_bend = firing[0] - firing[1]
        bend = max(firing_bend + silent[0] - silent[1], 0.0) + 1
        before = votes_luts(weights) + score_luts(spans[candidate], classes)
        for weight in WEIGHTS:
            bias = min(max(-((weight - old) * firing_bend + slope / step) / bend, -4.0), 4.0)
            bias = np.rint(bias) if whole else bias
            trial[candidate] = weight
            luts = votes_luts(trial)
            luts -= tree_luts * (luts == 0)
            luts += score_luts(spans[candidate] + abs(weight) - abs(old), classes)
            rise = lut_price * (luts - before) + estimated_rise(silent, bias * step)
            rise += estimated_rise(firing, (bias + weight - old) * step)
            # Any tree could offer a change of the bias alone, so that must gain something real.
            if rise + 0.25 * lut_price * (weight == old) < best:
                best, choice = rise, (candidate, weight, bias)
        trial[candidate] = old
    return choice
