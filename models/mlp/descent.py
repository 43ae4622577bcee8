"""Gradient descent in batches, with momentum, an adaptive rate and annealing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import exp
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gatewood.models.dense.golden import blocks
from gatewood.models.mlp.network import Network
from gatewood.models.mlp.settings import Settings

ROUND = 25
"""The batches in a round. Two single batches' steps would show only their noise and momentum."""
BATCH_ROWS = (32, 128)
SAMPLED_ROWS = 10_000
LONGEST_GRADIENT = 1.0
"""A batch with an extreme row would otherwise throw the weights far off."""
FASTER, SLOWER = 1.05, 0.95
"""Bolder changes of pace follow the batches' noise."""
LEAST_PACE, MOST_PACE = 0.5, 2.0
LEAST_SPREAD = 48
"""Of a feature's 255 steps. One that hardly varies would get weights too large for the others."""


@dataclass(frozen=True)
class TrainingSet:
    """Examples as a network in floating point sees them."""

    features: NDArray[np.uint8]
    targets: NDArray
    centre: NDArray[np.float32]
    gain: NDArray[np.float32]

    @classmethod
    def of(cls, features: NDArray[np.uint8], targets: NDArray) -> Self:
        sample = evenly(features, SAMPLED_ROWS).astype(np.float32)
        return cls(features, targets, sample.mean(0), 1 / np.maximum(sample.std(0), LEAST_SPREAD))

    def __len__(self) -> int:
        return len(self.targets)

    def inputs(self, features: NDArray[np.uint8]) -> NDArray[np.float32]:
        inputs = features - self.centre
        inputs *= self.gain
        return inputs

    def only(self, rows: NDArray) -> Self:
        return replace(self, features=self.features[rows], targets=self.targets[rows])

    def sums(self, network: Network) -> NDArray:
        """Of the last layer, in a row for each example."""
        parts = blocks(self.features, max(network.sizes))
        return np.concatenate([network.forward(self.inputs(x))[-1] for x in parts])

    def losses(self, network: Network) -> NDArray:
        parts = (blocks(rows, max(network.sizes)) for rows in (self.features, self.targets))
        pairs = zip(*parts, strict=True)
        return np.concatenate([network.losses(self.inputs(x), y) for x, y in pairs])


def evenly(rows: NDArray, most: int) -> NDArray:
    return rows[:: -(-len(rows) // most)]


def batch_size(rows: int) -> int:
    return min(rows, int(np.clip(rows**0.5, *BATCH_ROWS)))


def adapted(pace: float, move: NDArray, last_move: NDArray) -> float:
    """Moves that agree could have been longer, and moves that undo each other were too long."""
    agreement = np.sign(move @ last_move)
    return float(np.clip(pace * {1: FASTER, -1: SLOWER}.get(agreement, 1), LEAST_PACE, MOST_PACE))


def descend(
    network: Network,
    data: TrainingSet,
    steps: int,
    settings: Settings,
    rng: np.random.Generator,
    weight_decay: float = 0.0,
    on_steps: Callable[[int], object] = int,
) -> None:
    """Train in place. The rate and the noise both fall in a straight line to nothing."""
    parameters, size = network.parameters, batch_size(len(data))
    weights = parameters[: network.weight_count]
    step, last_move = np.zeros_like(parameters), np.zeros_like(parameters)
    pace, waiting = 1.0, np.empty(0, np.intp)
    for done in range(0, steps, ROUND):
        count, left = min(ROUND, steps - done), 1 - done / steps
        while len(waiting) < count * size:
            waiting = np.append(waiting, rng.permutation(len(data)))
        batches, waiting = waiting[: count * size].reshape(count, size), waiting[count * size :]

        rate = settings.learning_rate * left * pace
        momentum = settings.momentum ** (pace**-0.5)
        kept = exp(-rate * weight_decay / (1 - momentum))
        if settings.annealing:
            noise = rng.random(len(parameters), np.float32) - 0.5
            parameters += settings.annealing * left**2 * 2 * noise
        start = parameters.copy()
        for rows in batches:
            gradient = network.gradient(data.inputs(data.features[rows]), data.targets[rows])
            length = float(gradient @ gradient) ** 0.5
            gradient *= rate * LONGEST_GRADIENT / max(length, LONGEST_GRADIENT)
            step *= momentum
            step -= gradient
            parameters += step
            weights *= kept
        move = parameters - start
        # What a dead unit has left dwindles into subnormal numbers, which are very slow.
        for vector in (step, parameters):
            vector *= np.abs(vector) > 1e-15
        if settings.adaptive:
            pace, last_move = adapted(pace, move, last_move), move
        on_steps(count)
