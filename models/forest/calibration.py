"""The last word on a classifier's biases.

The ridge and the blends make a forest less sure than it should be. That changes no answer between
equally common classes, but between others it favours the common one.
"""

from gatewood.models.chances import best_fit
from gatewood.models.forest.objectives import Objective
from gatewood.models.forest.pool import Shard
from gatewood.models.forest.search import Search
from gatewood.models.forest.steering import round_biases

SHARPENING = (1.0, 1.3)
"""A forest is surer still of the rows that it learned from, so they may ask for too much."""


def calibrate(search: Search, shard: Shard, objective: Objective) -> None:
    logits = search.scorer()(shard.planes)[:, : len(shard.labels)]
    best = best_fit(logits, shard.targets(objective), SHARPENING)
    search.biases = search.biases + best[1:] / best[0] / search.terms.step
    round_biases(search)
