"""The rows and literals on which one sweep works.

Most rows are soon classed right with confidence, and say little more. So a sweep works on a sample
that favours the doubtful rows, each weighted to stand for those left out. The cost of a visit to a
tree then does not grow with the data.
"""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest.bitslice import transpose
from gatewood.models.forest.changes import Rows
from gatewood.models.forest.fit import Fit, Floats
from gatewood.models.forest.objectives import Objective
from gatewood.models.forest.pool import Pool, Shard
from gatewood.models.forest.sampling import WORDS
from gatewood.models.forest.search import Search

NEW_LITERALS = 320
"""Besides those in use, a sweep is offered this many literals, cheap ones more often."""
DRAW_SHARE = 0.2
DRAWS = (512, 12_000)
"""The draws on which a tree's moves are scored. Twice the most must fit a 16-bit sum."""


def working_set(
    pool: Pool,
    search: Search,
    objective: Objective,
    size: int,
    rng: np.random.Generator,
    run: Callable,
) -> tuple[Rows, float]:
    """About `size` rows, whose weights add up to the pool's size, and the pool's mean error."""
    shards, scorer = pool.draw(rng), search.scorer()

    def assess(shard: Shard) -> tuple[Floats, Floats, Floats]:
        outputs, targets = shard.outputs(objective, scorer), shard.targets(objective)
        return outputs, targets, objective.errors(outputs, targets)

    outputs, targets, parts = zip(*run(assess, shards), strict=True)
    errors = np.concatenate(parts)
    rates = _sampling_rates(objective.doubts(errors), size)
    taken = np.diff(np.floor(rates.cumsum(dtype=float) + rng.random()), prepend=0) > 0
    ends = np.cumsum([len(shard.labels) for shard in shards])
    picks = [np.flatnonzero(part) for part in np.split(taken, ends[:-1])]
    offered = _offer(search, rng)

    def gathered(parts: Iterable[NDArray], filler: float = 0) -> NDArray:
        """The picked rows of the parts, along their last axis, up to a whole word of rows."""
        picked = [part.take(pick, axis=-1) for part, pick in zip(parts, picks, strict=True)]
        padding = np.full((*picked[0].shape[:-1], -taken.sum() % 64), filler, picked[0].dtype)
        return np.concatenate([*picked, padding], axis=-1)

    weights = gathered(np.split(pool.size / len(rates) / rates, ends[:-1]))
    picked = gathered(outputs, 1)
    fit = Fit(picked, picked.sum(axis=0), objective.smoothed(gathered(targets)) * weights, weights)
    parts = run(lambda shard, pick: transpose(shard.planes[offered])[pick], shards, picks)
    transposed = np.concatenate(
        [*parts, np.zeros((-taken.sum() % 64, len(offered) // 64), np.uint64)]
    )
    # Only the literals on offer are ever read.
    planes = np.empty((len(search.usage.uses), len(weights) // 64), np.uint64)
    planes[offered] = transpose(transposed)
    draws = int(np.clip(DRAW_SHARE * len(weights), *DRAWS)) // 64
    error = float(errors.mean())
    initial_weight = objective.initial_weight(error)
    return Rows(planes, transposed, offered, fit, draws, initial_weight), error


def _sampling_rates(doubts: Floats, size: int) -> Floats:
    """In proportion to the doubts but at most one, and adding up to about `size`."""
    if size >= len(doubts):
        return np.ones_like(doubts)
    rates = doubts
    for _ in range(6):
        rates = np.minimum(1, rates * np.float32(size / rates.sum()))
    return rates


def _offer(search: Search, rng: np.random.Generator) -> NDArray[np.intp]:
    """Whole vectors of literals, repeated if there are too few."""
    luts, uses, _ = search.usage
    turn = np.where(uses > 0, -1, rng.exponential(size=len(uses)) * (1 + 2 * luts))
    count = min(int(np.count_nonzero(uses)) + NEW_LITERALS, len(uses))
    return np.resize(np.argsort(turn, kind="stable"), count + -count % (64 * WORDS))
