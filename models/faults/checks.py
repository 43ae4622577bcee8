"""Directed words: a few input words that show a model's single faults at its output."""

from dataclasses import dataclass

import numpy as np

from gatewood.models.encoding.words import Words
from gatewood.models.model import Model


@dataclass(frozen=True)
class Checks:
    words: Words
    """The best first, so any number of them may be taken from the start."""


def directed_checks(model: Model, rows: Words | None = None, seed: int = 0) -> Checks:
    """Search for the words. The user's `rows`, as input words, are good places to start from."""
    return Checks(np.concatenate([*model.corner_cases(np.random.default_rng(seed)).values()]))
