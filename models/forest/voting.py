"""Choosing which scores a tree votes for, and how strongly."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest import softmax, squares
from gatewood.models.forest.fit import Fit
from gatewood.models.forest.terms import Terms
from gatewood.models.kernels import kernel

CLASS_WEIGHTS = (-4, -2, -1, 0, 1, 2, 4)
_SIZES = {a | b for a in 1 << np.arange(12) for b in (0, a >> 1, a >> 2)}
QUANTITY_WEIGHTS = np.array(sorted({0, *_SIZES, *(-size for size in _SIZES)}))
VOTE_LUTS = 1.35
"""What one more bit into a tree of adders takes, on average."""
INVERTER_LUTS = 0.5
SCORE_BIT_LUTS, FREE_BITS = 2.0, 2
"""Each bit of a class's score is compared and passed on in the argmax. The first few need no
adders, which makes up for that."""
MOST_BIAS_MOVE = 4.0
"""In steps. The estimate of a bias holds only nearby."""
LEAST_BIAS_GAIN = 0.25
"""In LUTs. Any tree could offer a change of the bias alone, so that must gain something real."""


@kernel
def votes_luts(weights: NDArray) -> float:
    """Each set bit of a vote enters an adder, and votes of both signs may need an inverter."""
    luts, positive, negative = 0.0, False, False
    for weight in weights:
        size = abs(weight)
        luts += VOTE_LUTS * ((size != 0) + (size & size - 1 != 0))
        positive, negative = positive or weight > 0, negative or weight < 0
    return luts + INVERTER_LUTS * (positive and negative)


@kernel
def score_luts(span: int, classes: int) -> float:
    """The price of a class whose score can take `span` + 1 values. Two classes need no argmax."""
    return SCORE_BIT_LUTS * max(np.log2(1.0 + span) - FREE_BITS, 0.0) * (classes > 2)


@kernel
def ballot_luts(weights: NDArray) -> float:
    """Of all votes, given a row of weights for each gate."""
    luts, spans = 0.0, np.zeros(weights.shape[1], np.int64)
    for row in weights:
        luts += votes_luts(row)
        for score in range(len(spans)):
            spans[score] += abs(row[score])
    for span in spans:
        luts += score_luts(span, len(spans))
    return luts


@kernel
def best_vote(
    fit: Fit, fired: NDArray, weights: NDArray, spans: NDArray, terms: Terms, tree_luts: float
) -> tuple[int, int, float]:
    """The best change of one vote: its score, its new weight and the change of the score's bias.

    Score -1 means none.
    """
    if len(weights) == 1:
        return _best_for_quantity(fit, fired, weights, terms, tree_luts)
    return _best_for_classes(softmax.class_moments(fit, fired), weights, spans, terms, tree_luts)


@kernel
def _price(weights: NDArray, terms: Terms, tree_luts: float) -> float:
    """Of a tree with these votes. With none, it is not built."""
    luts, squared = votes_luts(weights), 0.0
    for weight in weights:
        squared += (terms.step * weight) ** 2
    return terms.lut_price * (luts + tree_luts * (luts > 0)) + terms.ridge * squared


@kernel
def _best_for_quantity(
    fit: Fit, fired: NDArray, weights: NDArray, terms: Terms, tree_luts: float
) -> tuple[int, int, float]:
    excess, share, slope, bend = squares.parabola(fit, fired)
    best, choice, trial = _price(weights, terms, tree_luts), int(weights[0]), weights.copy()
    for weight in QUANTITY_WEIGHTS:
        trial[0], shift = weight, (weight - weights[0]) * terms.step
        total = shift * (slope + bend * shift / 2) + _price(trial, terms, tree_luts)
        if total < best:
            best, choice = total, weight
    return 0, choice, -excess / terms.step - share * (choice - weights[0])


@kernel
def _best_for_classes(
    moments: NDArray, weights: NDArray, spans: NDArray, terms: Terms, tree_luts: float
) -> tuple[int, int, float]:
    step, lut_price, before = terms.step, terms.lut_price, _price(weights, terms, tree_luts)
    best, choice = 0.0, (-1, 0, 0.0)
    trial, classes = weights.copy(), len(weights)
    # Of two classes, only the second needs a score.
    for candidate in range(classes == 2, classes):
        silent, firing, old = moments[candidate, 0], moments[candidate, 1], weights[candidate]
        slope = silent[0] - silent[2] + firing[0] - firing[2]
        firing_bend = firing[0] - firing[1]
        bend = max(firing_bend + silent[0] - silent[1], 0.0) + 1
        for weight in CLASS_WEIGHTS:
            bias = -((weight - old) * firing_bend + slope / step) / bend
            bias = min(max(bias, -MOST_BIAS_MOVE), MOST_BIAS_MOVE)
            bias = np.rint(bias) if terms.whole_biases else bias
            trial[candidate], span = weight, spans[candidate]
            luts = score_luts(span + abs(weight) - abs(old), classes) - score_luts(span, classes)
            rise = _price(trial, terms, tree_luts) - before + lut_price * luts
            rise += softmax.estimated_rise(silent, bias * step)
            rise += softmax.estimated_rise(firing, (bias + weight - old) * step)
            if rise + LEAST_BIAS_GAIN * lut_price * (weight == old) < best:
                best, choice = rise, (candidate, weight, bias)
        trial[candidate] = old
    return choice
