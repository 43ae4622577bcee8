"""From examples to an integer network, with whatever was left open chosen from the data."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from math import ceil, inf, log2
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from gatewood.models.aim import NO_AIM, Aim
from gatewood.models.chances import fit_chances
from gatewood.models.deciding import Decider
from gatewood.models.dense.features import Features
from gatewood.models.encoding.targets import Classes, Quantity, Target
from gatewood.models.errors import InputError
from gatewood.models.examples import Examples
from gatewood.models.mlp.descent import TrainingSet, batch_size, descend
from gatewood.models.mlp.golden import Perceptron
from gatewood.models.mlp.network import Network
from gatewood.models.mlp.rounding import rounded_layers
from gatewood.models.mlp.settings import NARROW, Settings
from gatewood.models.progress import progress_bar
from gatewood.models.rare import part_rows, repeats, sample

STRENGTHS = (0.016, 0.08, 0.4, 2, 10, 50)
"""The weight decays that may be tried, times the number of rows."""
FIRST_STRENGTH = 3
EVIDENCE = (1, 1, 1, 0, 0, 2)
"""The standard errors by which each must win. A short trial learns less noise than the full run,
which flatters a weak decay. The strongest can leave a constant, on the word of one extreme row."""
LEAST_GAIN = 0.001
"""If more decay saves less loss than this, the rows have no noise for it to guard against."""
VALIDATION_SHARE = 0.25
"""A network's loss is noisy, so trials are judged on more rows than a forest's size is."""
TRIAL_ROWS, TRIAL_EFFORT = 6000, 0.4
"""A trial takes at most these rows, and this share of the steps that they would be given."""
FEWEST_ROWS = 40
"""With fewer, none can be spared for a trial. They are fitted with no decay."""
STARTS, FEW_ROWS = 4, 1000
"""A narrow network often ends in a local minimum. Where it is cheap, the best of these is kept."""
RETRIES, MISSED_REPEATS = 6, 2
"""While a truth table is missed, training starts again for twice as long, up to so many times."""
EXACT_LOSS = (0.3, 0.001)
"""On any one row, for classes and for a quantity. Rounding changes no class as sure as this."""
CLASS_EFFORT, QUANTITY_EFFORT = 30, 100
"""Batches for each root of the rows. A quantity has to be met, where a class has only to lead."""
LEAST_EFFORT_ROWS, LEAST_EPOCHS = 100, 3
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
    examples: Examples,
    features: Features,
    hidden: tuple[int, ...],
    settings: Settings,
    seed: int,
    aim: Aim = NO_AIM,
) -> tuple[Perceptron, FloatNetwork]:
    targets, offset, scale = examples.labels, 0.0, 1.0
    if not examples.classes:
        # Squares of very large or very small quantities would overflow or vanish.
        offset, span = float(targets.mean()), float(np.ptp(targets))
        scale = span * float(np.std((targets - offset) / span))
        targets = ((targets - offset) / scale).astype(np.float32)
    data, activations = TrainingSet.of(features.values, targets), settings.activations(hidden)
    sizes = (features.values.shape[1], *hidden, len(examples.classes) or 1)
    labels, rng = examples.labels, np.random.default_rng(seed)
    parts, times = part_rows(examples, VALIDATION_SHARE, rng, aim), repeats(labels)

    # How BLAS shares a product among threads can change its rounding.
    with _libraries().limit(limits=1), progress_bar("Training", 0, unit="batch") as bar:

        def trained(rows: NDArray, effort: float, weight_decay: float, start: int = 0) -> Network:
            rng, shown = np.random.default_rng([seed, start]), data.only(rows.repeat(times[rows]))
            steps = ceil(effort * _steps(shown, settings))
            bar.total += steps
            network = Network(sizes, activations, rng)
            descend(network, shown, steps, settings, rng, weight_decay, bar.update)
            return network

        decay, is_table, sharpening = settings.weight_decay, examples.is_truth_table, 1.0
        if decay is None and (is_table or len(labels) < FEWEST_ROWS):
            decay = 0.0
        elif decay is None:
            seen = sample(parts.training, labels, TRIAL_ROWS, rng)
            unseen = data.only(sample(parts.held, labels, TRIAL_ROWS // 3, rng))

            @cache
            def trial(strength: float) -> Network:
                return trained(seen, TRIAL_EFFORT, strength / len(seen))

            # A plane's trials differ mostly by chance. Past this strength, its decay would
            # presume that the features explain under half of the quantity's variance.
            most = inf if hidden or examples.classes else sizes[0]
            strength = _best_strength(lambda each: unseen.losses(trial(each)), most)
            decay = strength / len(parts.final)
            if examples.classes:
                sharpening = fit_chances(unseen.sums(trial(strength)).T, unseen.targets)[0]
        narrow = min(hidden, default=NARROW) < NARROW and len(labels) <= FEW_ROWS
        networks = [
            trained(parts.final, 1, decay, start) for start in range(STARTS if narrow else 1)
        ]
        network = min(networks, key=lambda each: data.losses(each).mean() if narrow else 0)
        if is_table and hidden and not settings.epochs:
            network = _made_exact(network, data, lambda rows, n: trained(rows, 2**n, decay, n))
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
    if examples.classes:
        # With no ramps, a network reads its features as they are.
        bare, undecided = replace(model, ramps=()), model.layers[-1].biases
        model = Decider(examples, parts, aim).decide(
            model, lambda rows: bare.class_scores(features.values[rows].T), sharpening * score_step
        )
        network.layers[-1][1][:] += score_step * (model.layers[-1].biases - undecided)
    return model, FloatNetwork(network, data.only(np.arange(0)), offset, scale, decay)


def _steps(data: TrainingSet, settings: Settings) -> int:
    rows = len(data)
    epoch = rows / batch_size(rows)
    if settings.epochs:
        return ceil(settings.epochs * epoch)
    effort = QUANTITY_EFFORT if data.targets.dtype.kind == "f" else CLASS_EFFORT
    return ceil(max(effort * max(rows, LEAST_EFFORT_ROWS) ** 0.5, LEAST_EPOCHS * epoch))


def _best_strength(trial_losses: Callable[[float], NDArray], most: float) -> float:
    """Go from the middle of `STRENGTHS` whichever way lowers the loss on rows that are held out."""
    count = sum(strength <= most for strength in STRENGTHS)
    losses, best = cache(trial_losses), min(FIRST_STRENGTH, count - 1)
    for way in (-1, 1):
        while 0 <= best + way < count:
            gains = losses(STRENGTHS[best]) - losses(STRENGTHS[best + way])
            chance = EVIDENCE[best + way] * gains.std() / len(gains) ** 0.5
            if not gains.mean() > max(chance, LEAST_GAIN * way):
                break
            best += way
    return STRENGTHS[best]


def _made_exact(
    network: Network, data: TrainingSet, retrained: Callable[[NDArray, int], Network]
) -> Network:
    """The first network that is sure of every row whose copies all agree, or else the best.

    Each retry shows more often the rows that were missed, since a lone row is cheap to give up.
    """
    _, rows = np.unique(data.features, axis=0, return_inverse=True)
    answers = np.unique(np.column_stack([rows, data.targets]), axis=0)[:, 0].astype(int)
    certain, times, tried = np.bincount(answers)[rows] == 1, np.ones(len(data), int), []
    for retry in range(RETRIES + 1):
        if retry:
            network = retrained(np.arange(len(data)).repeat(times), retry)
        losses = data.losses(network)
        missed = certain & (losses > EXACT_LOSS[network.sizes[-1] == 1])
        if not missed.any():
            return network
        tried.append((missed.sum(), losses.mean(), network))
        times += MISSED_REPEATS * missed
    return min(tried, key=lambda each: each[:2])[2]
