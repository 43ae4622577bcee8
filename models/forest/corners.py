"""A forest's ties and extremes, which try its argmax and the widths of its adders."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.faults.search import random_codes
from gatewood.models.forest.golden import Forest
from gatewood.models.forest.literals import AtLeast

SEARCHED_ROWS = 8192
KEPT_ROWS = 128


def corner_codes(forest: Forest, rng: np.random.Generator) -> dict[str, NDArray]:
    """Named groups of inputs, each with one row of codes for each field."""
    tops = (1 << np.array(forest.encoder.widths)[:, None]) - 1
    searched = random_codes(SEARCHED_ROWS, forest.encoder.widths, rng).T
    if forest.encoder.is_raw:
        # Nearly every random word would lie beyond all of a field's thresholds.
        searched = np.array([rng.choice(codes, SEARCHED_ROWS) for codes in _edges(forest)])
    scores = forest.scores(searched)
    tied = (scores == scores.max(axis=0)).sum(axis=0) > 1
    _, first_wins = np.unique(scores.argmax(axis=0), return_index=True)
    extreme = np.concatenate([scores.argmin(axis=1), scores.argmax(axis=1), first_wins])
    groups = {
        "ties": searched[:, tied][:, :KEPT_ROWS],
        "extremes": np.hstack([0 * tops, tops, searched[:, np.unique(extreme)]]),
    }
    return {name: group for name, group in groups.items() if group.size}


def _edges(forest: Forest) -> list[list[int]]:
    """For each field: its ends, and the codes on both sides of each threshold."""
    edges = [[0, 2**width - 1] for width in forest.encoder.widths]
    for literal in forest.literals:
        if isinstance(literal, AtLeast):
            edges[literal.field] += [literal.threshold - 1, literal.threshold]
    return edges
