"""A forest's ties and extremes, which try its argmax and the widths of its adders."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.faults.search import random_codes
from gatewood.models.forest.golden import Forest

SEARCHED_ROWS = 8192
KEPT_ROWS = 128


def corner_codes(forest: Forest, rng: np.random.Generator) -> dict[str, NDArray]:
    """Named groups of inputs, each with one row of codes for each field."""
    tops = (1 << np.array(forest.encoder.widths)[:, None]) - 1
    searched = random_codes(SEARCHED_ROWS, forest.encoder.widths, rng).T
    scores = forest.scores(searched)
    tied = (scores == scores.max(axis=0)).sum(axis=0) > 1
    _, first_wins = np.unique(scores.argmax(axis=0), return_index=True)
    extreme = np.concatenate([scores.argmin(axis=1), scores.argmax(axis=1), first_wins])
    groups = {
        "ties": searched[:, tied][:, :KEPT_ROWS],
        "extremes": np.hstack([0 * tops, tops, searched[:, np.unique(extreme)]]),
    }
    return {name: group for name, group in groups.items() if group.size}
