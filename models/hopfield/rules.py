"""The learning rules that give a weight matrix. Each offers a few, for trial recall to judge."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gatewood.models.hopfield.answers import Units
from gatewood.models.hopfield.patterns import hebb

Weights = NDArray[np.int16]

TOP_LEVELS = (np.inf, 3.5, 2.5, 1.9, 1.4)
"""Where rounding may put the highest level, in standard deviations of the weights."""

DENOISING_NOISES = (0.05, 0.12, 0.3)
DENOISING_STEPS = 300
FREE_SHARE = 0.4
"""The share of the steps that pass before the first weight is rounded."""
RATE, MOMENTUM = 0.3, 0.9
SHARPNESS, MARGIN_RATE = 5, 0.01


def top_level(bits: int) -> int:
    return 2 ** (bits - 1) - 1


def symmetric(weights: NDArray) -> NDArray:
    """The nearest matrix that is symmetric with a zero diagonal."""
    mean = (weights + weights.T) / 2
    np.fill_diagonal(mean, 0)
    return mean


def storkey(patterns: Units) -> NDArray[np.float64]:
    units = patterns.shape[1]
    weights = np.zeros((units, units))
    for pattern in patterns.astype(np.float64):
        # The last term takes units i and j out of each other's fields.
        change = np.outer(pattern, pattern - 2 * weights @ pattern) + 2 * weights
        weights += symmetric(change) / units
    return weights


def pseudo_inverse(patterns: Units) -> NDArray[np.float64]:
    floats = patterns.astype(np.float64)
    projection = symmetric(np.linalg.pinv(floats, rtol=1e-9) @ floats)
    # Rounding would magnify what is only arithmetic error, where the patterns span all states.
    return projection.round(9)


def rounded(weights: NDArray, bits: int, deviations: float = np.inf) -> Weights:
    """Scaled so that the top level is the largest weight, or at most `deviations` from zero."""
    if not weights.any():
        return weights.astype(np.int16)
    top = top_level(bits)
    reach = min(np.abs(weights).max(), deviations * weights.std())
    return np.rint(weights * top / reach).clip(-top, top).astype(np.int16)


def signed_bits(weights: NDArray) -> int:
    """The width of whole weights in two's complement, and at least 2."""
    return 1 + int(max(weights.max(), -weights.min() - 1, 1)).bit_length()


def fits(weights: NDArray, bits: int) -> bool:
    """Whether the weights need no rounding."""
    return bool((weights == np.rint(weights)).all()) and signed_bits(weights) <= bits


def denoising(patterns: Units, bits: int, noise: float, rng: np.random.Generator) -> Weights:
    """Descend the logistic loss of each unit's field, from a noisy cue, against the stored bit.

    The weights are rounded and frozen a few at a time, so that the rest learn to make up for it.
    """
    weights = (6 * pseudo_inverse(patterns)).astype(np.float32)
    velocity = np.zeros_like(weights)
    turns = np.triu(rng.uniform(FREE_SHARE, 1, weights.shape).astype(np.float32), 1)
    turns += turns.T
    batch = np.clip(8 * len(patterns), 128, 2048)
    deviations, spacing = 0.4 + bits / 2, 1.0
    for step in range(DENOISING_STEPS):
        progress = (step + 1) / DENOISING_STEPS
        if progress <= FREE_SHARE:
            spacing = deviations * float(weights.std()) / top_level(bits) or spacing
        targets = patterns.take(step * batch + np.arange(batch), axis=0, mode="wrap")
        cues = np.where(rng.random(targets.shape, np.float32) < noise, -targets, targets)
        cues = cues.astype(np.float32)
        errors = (targets - np.tanh(cues @ weights / 2)) / np.float32(batch)
        velocity = MOMENTUM * velocity + symmetric(cues.T @ errors)
        limit = top_level(bits) * spacing
        moved = (weights + RATE * (1 - progress) * velocity).clip(-limit, limit)
        weights = np.where(turns <= progress, np.rint(weights / spacing) * spacing, moved)
    return np.rint(weights / spacing).astype(np.int16)


def wide_margins(patterns: Units, bits: int) -> Weights:
    """Descend the sum of exp(-SHARPNESS x margin) over the stored bits.

    A bit's margin is its field over the length of its row, which is how far noise moves the field.
    When the surest units go first, most noise is gone before a bit with a narrow margin has its
    turn, so this does the work of a gentle noise, with no cues to draw. Weights are frozen as they
    come near a whole number, so that the rest learn to make up for it.
    """
    stored, top = patterns.astype(np.float32), top_level(bits)
    weights = pseudo_inverse(patterns).astype(np.float32)
    velocity, frozen = np.zeros_like(weights), np.zeros(weights.shape, bool)
    spread = (top + 0.5) / (0.6 + 0.4 * bits)
    for step in range(DENOISING_STEPS):
        progress = (step + 1) / DENOISING_STEPS
        if progress <= FREE_SHARE:
            weights *= spread / (weights.std() or 1)
        lengths = np.sqrt(1 + np.square(weights).sum(axis=0))
        margins = stored * (stored @ weights) / lengths
        losses = np.exp(SHARPNESS * (margins.min() - margins))
        pull = stored.T @ (losses * stored) - weights * ((losses * margins).sum(axis=0) / lengths)
        gradient = symmetric(pull / lengths)
        velocity = MOMENTUM * velocity + gradient / (gradient.std() or 1)
        moved = weights + MARGIN_RATE * spread * (1 - progress) * velocity
        whole = np.rint(weights).clip(-top - 1, top)
        if progress > FREE_SHARE:
            frozen |= (2 * (weights - whole)) ** 2 <= (progress - FREE_SHARE) / (1 - FREE_SHARE)
        weights = np.where(frozen, whole, moved.clip(-top - 1, top))
    return np.rint(weights).astype(np.int16)


def candidates(
    rule: str, patterns: Units, bits: int, rng: np.random.Generator
) -> Iterator[Weights]:
    if rule == "denoising":
        return (denoising(patterns, bits, noise, rng) for noise in DENOISING_NOISES)
    weights = {"hebb": hebb, "storkey": storkey, "pseudo-inverse": pseudo_inverse}[rule](patterns)
    return (rounded(weights, bits, deviations) for deviations in TOP_LEVELS)
