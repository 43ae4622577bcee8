"""What differs between learning classes and learning a quantity, outside the kernels."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.targets import Classes, Quantity, Target
from gatewood.models.forest.fit import Floats
from gatewood.models.forest.golden import Vote
from gatewood.models.forest.softmax import brier_scores

Finish: TypeAlias = tuple[Target, list[Vote], list[int]]
"""A forest's target, votes and biases."""

FIRST_STEPS = (0.4, 0.8)
"""The logit of a vote, for two classes and for more, where a class has more rivals to outvote."""
DOUBT_POWER = 0.35
"""Rows are drawn by this power of their error. A higher one would leave the easy rows to a few
draws of great weight."""
LEAST_DOUBT = 0.02
"""Even a row that is surely right may be drawn, lest a change spoil many such rows unseen."""
USUAL_ERROR, NOISE = 0.25, (0.25, 1.5)
"""Where few rows are wrong there are few wrong labels, so the forest needs less holding back."""
SMOOTHING = 0.02
"""The share of each target that is spread over the classes, so that no margin is worth chasing."""


class Classification:
    """A score is a logit, and the loss is the cross-entropy."""

    steps = (0.03, 1.0)
    """The range of the score for which a weight of one may stand."""

    def __init__(self, labels: NDArray, classes: tuple) -> None:
        counts = np.bincount(labels)
        self._classes = classes
        self._priors = (counts / len(labels)).astype(np.float32)[:, None]
        self.first_step = FIRST_STEPS[len(classes) > 2]
        self.scores = np.log(counts / counts[0])
        """Those of a forest with no trees."""
        self.blind_loss = np.log(len(classes))

    def outputs(self, scores: Floats) -> Floats:
        """The chance of each class."""
        scores -= scores.max(axis=0)
        odds = np.exp(np.maximum(scores, -40, out=scores), out=scores)
        odds /= odds.sum(axis=0)
        return odds

    def targets(self, labels: NDArray) -> Floats:
        return (labels == np.arange(len(self._classes))[:, None]).astype(np.float32)

    def smoothed(self, targets: Floats) -> Floats:
        return targets + np.float32(SMOOTHING) * (self._priors - targets)

    def errors(self, outputs: Floats, targets: Floats) -> Floats:
        return brier_scores(outputs, targets)

    def doubts(self, errors: Floats) -> Floats:
        """How much each row has to tell."""
        return errors**DOUBT_POWER + LEAST_DOUBT

    def noise(self, mean_error: float) -> float:
        """The scale of the loss, in which the odds against a model are measured."""
        return float(np.clip(mean_error / USUAL_ERROR, *NOISE))

    def initial_weight(self, mean_error: float) -> int:
        return 1

    def finish(self, votes: list[Vote], biases: NDArray, step: float) -> Finish:
        return Classes(self._classes), votes, np.rint(biases).astype(int).tolist()


class Regression:
    """The score is the quantity in standard deviations from its mean, under squared error."""

    first_step = 1 / 128
    """Rounding to this costs less than 0.00001 of R squared."""
    steps = (first_step, first_step)
    blind_loss = 0.5

    def __init__(self, labels: NDArray) -> None:
        largest = np.abs(labels).max()
        shares = labels / largest
        self._mean, self._spread = largest * shares.mean(), largest * shares.std()
        self.scores = np.zeros(1)

    def outputs(self, scores: Floats) -> Floats:
        return scores

    def targets(self, labels: NDArray) -> Floats:
        return ((labels[None] - self._mean) / self._spread).astype(np.float32)

    def smoothed(self, targets: Floats) -> Floats:
        return targets

    def errors(self, outputs: Floats, targets: Floats) -> Floats:
        return (outputs[0] - targets[0]) ** 2

    def doubts(self, errors: Floats) -> Floats:
        return np.sqrt(errors + errors.mean() + np.float32(1e-9))

    def noise(self, mean_error: float) -> float:
        return mean_error

    def initial_weight(self, mean_error: float) -> int:
        """A power of two near half of the typical error."""
        return 1 << (int(mean_error**0.5 / self.first_step) // 2 | 1).bit_length() - 1

    def finish(self, votes: list[Vote], biases: NDArray, step: float) -> Finish:
        """The circuit counts from its lowest sum, in the largest unit that divides every vote."""
        weights = np.array([vote.weight for vote in votes], int)
        unit, lowest = int(np.gcd.reduce(weights)) or 1, int(weights[weights < 0].sum())
        quantity = Quantity(
            width=max(1, int(np.abs(weights).sum() // unit).bit_length()),
            offset=float(self._mean + self._spread * step * (biases[0] + lowest)),
            step=float(self._spread * step * unit),
        )
        votes = [vote._replace(weight=vote.weight // unit) for vote in votes]
        return quantity, votes, [-lowest // unit]


Objective: TypeAlias = Classification | Regression
