"""The inputs on which a forest's circuit is most likely to be wrong."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest.golden import Forest

SEARCHED_ROWS = 8192
KEPT_ROWS = 128


def corner_codes(forest: Forest, rng: np.random.Generator) -> dict[str, NDArray]:
    """Named groups of inputs, each with one row of codes for each field."""
    tops = (1 << np.array(forest.encoder.widths)[:, None]) - 1

    def random_codes(count: int) -> NDArray:
        # Each input leans low or high by its own amount, as sparse and dense pictures do.
        uniform = rng.random((len(tops), count)) ** np.exp(rng.normal(size=count))
        return np.minimum(uniform * (tops + 1), tops).astype(np.uint16)

    edges = set()
    for literal in forest.literals:
        answers = literal.holds(np.arange(tops[literal.field, 0] + 1))
        edges |= {(literal.field, code) for code in np.flatnonzero(np.diff(answers))}
    fields, codes = np.array(sorted(edges), int).reshape(-1, 2).T
    below = random_codes(len(edges))
    above = below.copy()
    below[fields, range(len(edges))], above[fields, range(len(edges))] = codes, codes + 1

    searched = random_codes(SEARCHED_ROWS)
    scores = forest.scores(searched)
    tied = (scores == scores.max(axis=0)).sum(axis=0) > 1
    _, first_wins = np.unique(scores.argmax(axis=0), return_index=True)
    extreme = np.concatenate([scores.argmin(axis=1), scores.argmax(axis=1), first_wins])
    groups = {
        "each side of a threshold": np.hstack([below, above]),
        "ties": searched[:, tied][:, :KEPT_ROWS],
        "extremes": np.hstack([0 * tops, tops, searched[:, np.unique(extreme)]]),
    }
    return {name: group for name, group in groups.items() if group.size}
