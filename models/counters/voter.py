"""Teaching one tree one bit of the answer's word."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.counters.pruning import Pruned, prunings
from gatewood.models.counters.settings import Settings
from gatewood.models.counters.tree import AdaptiveTree
from gatewood.models.counters.tree_kernels import Responsibility, Rows
from gatewood.models.forest.bitslice import Planes
from gatewood.models.forest.transposing import transposed

SAMPLE = 4096
STATES = {Responsibility.SIBLING_ERROR: 8, Responsibility.LATEST_ERROR: 32, Responsibility.TRUE: 8}
SETTLING_STATES = 64
GUIDED_SHARE = 0.5
"""Of the leaves, those that favour the input bits which go with the desired output."""


def train_voter(
    rows: Rows,
    desired: NDArray[np.bool_],
    weights: NDArray,
    rng: np.random.Generator,
    *,
    bits: int,
    passes: int,
    settings: Settings,
) -> list[Pruned]:
    """A folded tree and its prunings, from a sample that holds each row as its weight asks."""
    shares = weights.cumsum(dtype=float)
    sample = np.searchsorted(shares / shares[-1], (np.arange(SAMPLE) + rng.random()) / SAMPLE)
    rows, desired = rows[sample], desired[sample]
    inputs = transposed(rows.view(np.uint64))[:bits]
    wanted = np.packbits(desired, bitorder="little").view(np.uint64)
    wiring = rng.choice(2 * bits, settings.leaves, p=_leaf_odds(inputs, wanted))
    tree = AdaptiveTree.random(wiring, rng)
    for _ in range(passes):
        tree.adapt(rows, desired, rng.permutation(SAMPLE), settings.rule, STATES[settings.rule])
    # A heuristic never comes to rest on rows that contradict each other. Hill climbing does.
    tree.adapt(rows, desired, rng.permutation(SAMPLE), Responsibility.TRUE, SETTLING_STATES)
    return prunings(tree.folded(), inputs, wanted)


def _leaf_odds(inputs: Planes, wanted: Planes) -> NDArray[np.float64]:
    """How likely a leaf is to read each input bit, and its complement."""

    def share(planes: Planes) -> NDArray:
        return np.bitwise_count(planes).sum(axis=-1) / SAMPLE

    ones = share(inputs)
    correlation = (share(inputs & wanted) - ones * share(wanted)) / np.sqrt(ones - ones**2 + 1e-3)
    guided = np.stack([correlation, -correlation], axis=1).ravel().clip(0) ** 2 + 1e-12
    return GUIDED_SHARE * guided / guided.sum() + (1 - GUIDED_SHARE) / len(guided)
