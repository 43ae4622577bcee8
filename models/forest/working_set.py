"""The rows and literals on which one sweep works.

Most rows are soon classed right with confidence, and say little more. So a sweep works on a sample
that favours the doubtful rows, each weighted to stand for those left out. The cost of a visit to a
gate then does not grow with the data.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest.bitslice import Planes
from gatewood.models.forest.fit import Fit, Floats
from gatewood.models.forest.objectives import Objective
from gatewood.models.forest.pool import Pool, Shard
from gatewood.models.forest.search import Rows, Search
from gatewood.models.forest.transposing import transpose

CHOICE = 8
"""The rows of the pool that are looked at, for each that is taken."""


def working_set(
    pool: Pool,
    search: Search,
    objective: Objective,
    size: int,
    rng: np.random.Generator,
    run: Callable,
) -> tuple[Rows, float]:
    """About `size` rows, whose weights add up to the pool's size, and the pool's mean error."""
    shards, scorer = pool.draw(CHOICE * size, rng), search.scorer()

    def assess(shard: Shard) -> Floats:
        return objective.errors(shard.outputs(objective, scorer), shard.targets(objective))

    errors = np.concatenate(list(run(assess, shards)))
    rates = _sampling_rates(objective.doubts(errors), size)
    taken = np.diff(np.floor(rates.cumsum(dtype=float) + rng.random()), prepend=0) > 0
    ends = np.cumsum([len(shard.labels) for shard in shards])
    picks = [np.flatnonzero(part) for part in np.split(taken, ends[:-1])]
    offered, count = search.offer(rng), len(search.literal_luts)
    literals = np.union1d(offered, np.flatnonzero(search.uses))
    literals = literals[literals < count]
    planes = _picked_planes(shards, picks, literals, run)
    # No other literal is ever read.
    every = np.empty((count, planes.shape[1]), np.uint64)
    every[literals] = planes
    outputs, padding = objective.outputs(scorer(every)), (0, -taken.sum() % 64)
    weights = np.pad(pool.size / len(rates) / rates[taken], padding)
    parts = [shard.targets(objective, pick) for shard, pick in zip(shards, picks, strict=True)]
    targets = np.pad(objective.smoothed(np.hstack(parts)), ((0, 0), padding))
    despair = _despair(outputs, targets, search.terms.hopeless)
    fit = Fit(outputs, outputs.sum(axis=0), targets * weights, weights, despair)
    error = float(errors.mean())
    return Rows(literals, planes, offered, fit, objective.initial_weight(error)), error


def _picked_planes(
    shards: list[Shard], picks: list[NDArray], literals: NDArray, run: Callable
) -> Planes:
    """Rows are quick to pick only while each has its bits side by side."""
    *starts, count = np.cumsum([0, *map(len, picks)])
    rows = np.empty((count, -(-len(literals) // 64)), np.uint64)

    def pick_from(shard: Shard, pick: NDArray, start: int) -> None:
        transpose(shard.planes, literals, pick, rows[start:])

    list(run(pick_from, shards, picks, starts))
    planes = np.empty((len(literals), -(-count // 64)), np.uint64)
    transpose(rows, np.arange(count), np.arange(len(literals)), planes)
    return planes


def _despair(chances: Floats, targets: Floats, hopeless: float) -> Floats:
    if not hopeless:
        return np.zeros(chances.shape[1], np.float32)
    return hopeless / (hopeless + np.exp((targets * np.log(chances)).sum(axis=0)))


def _sampling_rates(doubts: Floats, size: int) -> Floats:
    """In proportion to the doubts but at most one, and adding up to about `size`."""
    if size >= len(doubts):
        return np.ones_like(doubts)
    rates = doubts
    for _ in range(6):
        rates = np.minimum(1, rates * np.float32(size / rates.sum()))
    return rates
