"""What a finished memory really holds, found by recalling from it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gatewood.models.data.columns import listed
from gatewood.models.hopfield.answers import Status
from gatewood.models.hopfield.golden import Hopfield
from gatewood.models.hopfield.patterns import with_noise

NOISES = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4)
"""The shares of units that a trial flips."""
TRIALS = 20
SURVIVAL = 0.9
"""A pattern survives a noise if it comes back from this share of such cues."""
PATTERNS_LISTED = 64


@dataclass(frozen=True)
class Report:
    stable: NDArray[np.bool_]
    """For each pattern, whether it is a fixed point. Only then is it stored."""
    flips: tuple[int, ...]
    """The units flipped at each level of noise."""
    recall: NDArray[np.float64]
    """For each pattern and level, the share of cues that converged on exactly that pattern."""

    @property
    def survives(self) -> NDArray[np.int64]:
        """For each pattern, the most flips up to which it survives every level; -1 if unstable."""
        levels = (self.recall >= SURVIVAL).cumprod(axis=1).sum(axis=1)
        return np.where(self.stable, np.take([0, *self.flips], levels), -1)

    def __str__(self) -> str:
        lines = [f"Stored {self.stable.sum():,} of {len(self.stable):,} patterns as stable states."]
        if unstable := np.flatnonzero(~self.stable).tolist():
            lines += [
                f"Not stored, being unstable: patterns {listed(unstable, PATTERNS_LISTED)}.",
                "Fewer patterns, more weight bits or the dense rule would help.",
            ]
        if fragile := np.flatnonzero(self.stable & (self.recall[:, 0] == 0)).tolist():
            lines.append(
                f"Stable, but never restored: patterns {listed(fragile, PATTERNS_LISTED)}."
            )
        lines.append("Units flipped  Exact recall  Patterns that survive this much and no more")
        recalls = [self.stable.mean(), *self.recall.mean(axis=0)]
        for flips, recall in zip([0, *self.flips], recalls, strict=True):
            survivors = listed(np.flatnonzero(self.survives == flips).tolist(), PATTERNS_LISTED)
            lines.append(f"{flips:13,}  {recall:12.1%}  {survivors}".rstrip())
        return "\n".join(lines)


def exact_recall(memory: Hopfield, flips: int, trials: int, rng: np.random.Generator) -> NDArray:
    """For each pattern, the share of its cues with `flips` units flipped that converge on it."""
    targets = np.repeat(memory.patterns, trials, axis=0)
    recall = memory.recall(with_noise(targets, flips, rng))
    exact = (recall.states == targets).all(axis=1) & (recall.status == Status.CONVERGED)
    return exact.reshape(-1, trials).mean(axis=1)


def assess(memory: Hopfield, rng: np.random.Generator) -> Report:
    stable = replace(memory, max_steps=1).recall(memory.patterns).flips == 0
    flips = tuple(sorted({max(1, round(noise * memory.units)) for noise in NOISES}))
    recall = [exact_recall(memory, count, TRIALS, rng) for count in flips]
    return Report(stable, flips, np.column_stack(recall))
