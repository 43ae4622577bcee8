"""The rows and literals on which one sweep works.

Most rows are soon classed right with confidence, and say little more. So a sweep works on a sample
that favours the doubtful rows, each weighted to stand for those left out. The cost of a visit to a
tree then does not grow with the data.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest.bitslice import transpose
from gatewood.models.forest.changes import Rows
from gatewood.models.forest.loss import Floats, Softmax
from gatewood.models.forest.pool import Shard, squared_errors
from gatewood.models.forest.search import Search

NEW_LITERALS = 320
"""Besides those in use, a sweep is offered this many literals, cheap ones more often."""
LEAST_DOUBT = 0.02
"""Even a row that is surely right may be drawn, lest a change spoil many such rows unseen."""
SMOOTHING = 0.02
"""The share of each target that is spread over the classes, so that no margin is worth chasing."""
DRAW_SHARE = 0.2
DRAWS = (512, 12_000)
"""The draws on which a tree's moves are scored. Twice the most must fit a 16-bit sum."""


def working_set(
    shards: Sequence[Shard], search: Search, size: int, rng: np.random.Generator, run: Callable
) -> Rows:
    """About `size` rows, whose weights add up to one for each row of the shards."""
    circuit = search.circuit()
    chances = list(run(lambda shard: shard.chances(search, circuit), shards))
    errors = [squared_errors(p, shard.labels) for p, shard in zip(chances, shards, strict=True)]
    rates = _sampling_rates(np.concatenate(errors) ** 0.25 + LEAST_DOUBT, size)
    taken = np.diff(np.floor(rates.cumsum(dtype=float) + rng.random()), prepend=0) > 0
    ends = np.cumsum([len(shard.labels) for shard in shards])
    picks = [np.flatnonzero(part) for part in np.split(taken, ends[:-1])]
    offered = _offer(search, rng)

    def gathered(parts: list[NDArray], filler: float = 0) -> NDArray:
        """The parts joined along their last axis, up to a whole word of rows."""
        padding = np.full((*parts[0].shape[:-1], -taken.sum() % 64), filler, parts[0].dtype)
        return np.concatenate([*parts, padding], axis=-1)

    weights = gathered([1 / rates[taken]])
    labels = gathered([shard.labels[pick] for shard, pick in zip(shards, picks, strict=True)])
    odds = gathered([p.take(pick, axis=1) for p, pick in zip(chances, picks, strict=True)], 1)
    priors = np.bincount(labels, weights, len(odds)) / weights.sum()
    targets = np.outer((SMOOTHING * priors).astype(np.float32), weights)
    targets[labels, np.arange(len(labels))] += weights * np.float32(1 - SMOOTHING)
    parts = run(lambda shard, pick: transpose(shard.planes[offered])[pick], shards, picks)
    transposed = np.ascontiguousarray(gathered([part.T for part in parts]).T)
    # Only the literals on offer are ever read.
    planes = np.empty((len(search.ledger.uses), len(labels) // 64), np.uint64)
    planes[offered] = transpose(transposed)
    softmax = Softmax(odds, odds.sum(axis=0), targets, weights)
    draws = int(np.clip(DRAW_SHARE * len(labels), *DRAWS)) // 64
    return Rows(planes, transposed, offered, softmax, draws)


def _sampling_rates(doubts: Floats, size: int) -> Floats:
    """In proportion to the doubts but at most one, and adding up to about `size`."""
    if size >= len(doubts):
        return np.ones_like(doubts)
    rates = doubts
    for _ in range(6):
        rates = np.minimum(1, rates * np.float32(size / rates.sum()))
    return rates


def _offer(search: Search, rng: np.random.Generator) -> NDArray[np.intp]:
    """Whole words of literals, repeated if there are too few."""
    luts, uses, _ = search.ledger
    turn = np.where(uses > 0, -1, rng.exponential(size=len(uses)) * (1 + 2 * luts))
    count = min(int(np.count_nonzero(uses)) + NEW_LITERALS, len(uses))
    return np.resize(np.argsort(turn, kind="stable"), -(-count // 64) * 64)
