"""From examples to an integer network, with whatever was left open chosen from the data."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from math import ceil, log2
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from gatewood.models.dense.features import Features
from gatewood.models.encoding.targets import Classes, Quantity, Target
from gatewood.models.errors import InputError
from gatewood.models.examples import Examples, held_out_rows
from gatewood.models.mlp.descent import TrainingSet, batch_size, descend
from gatewood.models.mlp.golden import Perceptron
from gatewood.models.mlp.network import Network
from gatewood.models.mlp.rounding import rounded_layers
from gatewood.models.mlp.settings import NARROW, Settings
from gatewood.models.progress import progress_bar

STRENGTHS = (0.016, 0.08, 0.4, 2, 10, 50)
"""The weight decays that may be tried, times the number of rows."""
FIRST_STRENGTH = 3
TRIAL_ROWS, TRIAL_SHARE = 8000, 0.4
"""A trial takes at most these rows, and this share of the steps that they would be given."""
FEWEST_ROWS = 40
"""With fewer, none can be spared for a trial. They are fitted with no decay."""
STARTS, FEW_ROWS = 4, 1000
"""A narrow network often ends in a local minimum. Where it is cheap, the best of these is kept."""
_libraries = cache(ThreadpoolController)


class FloatNetwork(NamedTuple):
    """What training gave before rounding."""

    network: Network
    data: TrainingSet
    offset: float
    scale: float
    weight_decay: float

    def answers(self, features: NDArray[np.uint8]) -> NDArray:
        """Each sample's class index, or its quantity."""
        sums = self.network.forward(self.data.inputs(features))[-1]
        return sums.argmax(axis=1) if sums.shape[1] > 1 else self.offset + self.scale * sums[:, 0]


def default_hidden(rows: int) -> Iterator[tuple[int, ...]]:
    """The layers to prefer for so many examples, and then ever smaller ones."""
    widest = np.clip(2 ** round(log2(2 * rows**0.5)), 32, 128)
    yield from ((units, units // 2) for units in (128, 96, 64, 48, 32) if units <= widest)
    yield from ((units,) for units in (32, 24, 16, 12, 8, 6, 4))


def train_network(
    examples: Examples, features: Features, hidden: tuple[int, ...], settings: Settings, seed: int
) -> tuple[Perceptron, FloatNetwork]:
    targets, offset, scale = examples.labels, 0.0, 1.0
    if not examples.classes:
        # Squares of very large or very small quantities would overflow or vanish.
        offset, span = float(targets.mean()), float(np.ptp(targets))
        scale = span * float(np.std((targets - offset) / span))
        targets = ((targets - offset) / scale).astype(np.float32)
    data, activations = TrainingSet.of(features.values, targets), settings.activations(hidden)
    sizes = (features.values.shape[1], *hidden, len(examples.classes) or 1)
    steps = _steps(data, settings)

    # How BLAS shares a product among threads can change its rounding.
    with _libraries().limit(limits=1), progress_bar("Training", 0, unit="batch") as bar:

        def trained(data: TrainingSet, steps: int, weight_decay: float, start: int = 0) -> Network:
            rng = np.random.default_rng([seed, start])
            bar.total += steps
            network = Network(sizes, activations, rng)
            chosen = replace(settings, weight_decay=weight_decay)
            descend(network, data, steps, chosen, rng, bar.update)
            return network

        def trial(data: TrainingSet, strength: float) -> Network:
            steps = ceil(TRIAL_SHARE * _steps(data, settings))
            return trained(data, steps, strength / len(data))

        decay = settings.weight_decay
        if decay is None and _is_truth_table(examples):
            decay = 0.0
        elif decay is None:
            decay = _best_strength(data, trial, np.random.default_rng(seed)) / len(data)
        starts = STARTS if min(hidden, default=NARROW) < NARROW and len(data) <= FEW_ROWS else 1
        networks = [trained(data, steps, decay, start) for start in range(starts)]
        network = min(networks, key=lambda each: data.losses(each).mean() if starts > 1 else 0)
        if not np.isfinite(network.parameters).all():
            raise InputError("training diverged; lower the learning rate or the momentum")
        layers, score_step, quantity = rounded_layers(network, data)

    target: Target = Classes(examples.classes)
    if quantity:
        target = Quantity(quantity.width, offset + scale * quantity.offset, scale * quantity.step)
    model = Perceptron(
        encoder=features.encoder,
        target=target,
        ramps=features.ramps,
        layers=layers,
        activations=activations,
        score_step=score_step,
    )
    return model, FloatNetwork(network, data.only(np.arange(0)), offset, scale, decay)


def _is_truth_table(examples: Examples) -> bool:
    """Whether every possible input is there once, which leaves nothing to generalise to."""
    rows = len(examples.labels)
    return 2 ** sum(examples.encoder.widths) == rows == np.unique(examples.codes, axis=1).shape[1]


def _steps(data: TrainingSet, settings: Settings) -> int:
    rows = len(data)
    epoch = rows / batch_size(rows)
    if settings.epochs:
        return ceil(settings.epochs * epoch)
    # A quantity has to be met, where a class has only to lead.
    effort = 100 if data.targets.dtype.kind == "f" else 30
    return ceil(max(effort * max(rows, 100) ** 0.5, 3 * epoch))


def _best_strength(
    data: TrainingSet, trial: Callable[[TrainingSet, float], Network], rng: np.random.Generator
) -> float:
    """Go from the middle of `STRENGTHS` whichever way lowers the loss on rows that are held out."""
    if len(data) < FEWEST_ROWS:
        return 0.0
    data = data.only(rng.permutation(len(data))[:TRIAL_ROWS])
    held = held_out_rows(data.targets, 0.25, rng)
    if not held.any():
        return 0.0
    seen, unseen = data.only(~held), data.only(held)

    @cache
    def loss(index: int) -> float:
        return float(unseen.losses(trial(seen, STRENGTHS[index])).mean())

    best = FIRST_STRENGTH
    for way in (-1, 1):
        while 0 <= best + way < len(STRENGTHS) and loss(best + way) < loss(best):
            best += way
    return STRENGTHS[best]
