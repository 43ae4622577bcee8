"""What a finished memory really holds, found by recalling from it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gatewood.models.hopfield.answers import Status
from gatewood.models.hopfield.golden import Hopfield
from gatewood.models.hopfield.patterns import with_noise

NOISES = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4)
"""The shares of units that a trial flips."""
TRIALS = 20
SURVIVAL = 0.9
"""A pattern survives a noise if it comes back from this share of such cues."""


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
        if not self.stable.all():
            lines += [
                f"Not stored, being unstable: patterns {_numbers(~self.stable)}.",
                "Fewer patterns, more weight bits or another rule may help.",
            ]
        if (fragile := self.stable & (self.recall[:, 0] == 0)).any():
            lines.append(f"Stable, but restored from no noisy cue: patterns {_numbers(fragile)}.")
        lines.append("Units flipped  Exact recall  Patterns that survive up to here")
        recalls = [self.stable.mean(), *self.recall.mean(axis=0)]
        for flips, recall in zip([0, *self.flips], recalls, strict=True):
            lines.append(
                f"{flips:13,}  {recall:12.1%}  {_numbers(self.survives == flips)}".rstrip()
            )
        return "\n".join(lines)


def _numbers(chosen: NDArray[np.bool_]) -> str:
    """Such as "0-3, 7"."""
    runs = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
    return ", ".join(f"{start}-{end - 1}" if end - start > 1 else f"{start}" for start, end in runs)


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
