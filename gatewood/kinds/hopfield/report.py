"""A memory's patterns, how well it restores them, and its weights."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatewood.models.hopfield.answers import Status
from gatewood.models.hopfield.golden import Hopfield
from gatewood.models.hopfield.patterns import with_noise
from gatewood.models.hopfield.report import NOISES
from gatewood.report import pictures
from gatewood.report.trial import Trial

MOST_PATTERNS = 48
EXAMPLES = 6
EXAMPLE_NOISE = 0.15
CUES = 200
"""At each level of noise."""


def describe(memory: Hopfield, trial: Trial | None) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    shape = memory.picture_shape or pictures.likely_shape(memory.units)

    def picture(units: NDArray) -> str:
        return pictures.png(pictures.folded((units + 1) / 2, shape))

    flipped = max(1, round(EXAMPLE_NOISE * memory.units))
    if trial:
        cues = memory.cues(trial.table.take(np.arange(len(trial.table))[:EXAMPLES]))
    else:
        cues = with_noise(memory.patterns[:EXAMPLES], flipped, rng)
    recall = memory.recall(cues)
    return {
        "stable": replace(memory, max_steps=1).recall(memory.patterns).flips == 0,
        "patterns": [picture(pattern) for pattern in memory.patterns[:MOST_PATTERNS]],
        "flipped": flipped,
        "examples": [
            (picture(cue), picture(state), str(Status(status)), pattern)
            for cue, state, status, pattern in zip(
                cues, recall.states, recall.status, recall.pattern, strict=True
            )
        ],
        "cues": CUES,
        "longest_side": pictures.LONGEST_SIDE,
        "recall": _recall_by_noise(memory, rng),
        "weights": None if memory.weights is None else pictures.signed_png(memory.weights),
    }


def _recall_by_noise(memory: Hopfield, rng: np.random.Generator) -> dict[int, float]:
    """For each number of flipped units, the share of cues that converge on their own pattern."""
    targets = np.resize(rng.permutation(memory.patterns)[:CUES], (CUES, memory.units))
    shares = {}
    for flips in sorted({max(1, round(noise * memory.units)) for noise in NOISES}):
        recall = memory.recall(with_noise(targets, flips, rng))
        exact = (recall.states == targets).all(axis=1) & (recall.status == Status.CONVERGED)
        shares[flips] = float(exact.mean())
    return shares
