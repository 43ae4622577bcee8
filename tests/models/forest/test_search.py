"""What a sweep keeps up to date as it goes, against the same worked out afresh."""

import numpy as np
import pytest

from gatewood.models.forest import changes
from gatewood.models.forest.bitslice import TABLE
from gatewood.models.forest.fit import Fit
from gatewood.models.forest.network import NOTHING
from gatewood.models.forest.objectives import Classification, Regression
from gatewood.models.forest.refitting import MOST_DEPTH
from gatewood.models.forest.search import Rows, Search
from gatewood.models.forest.terms import Terms

LITERALS, ROWS = 24, 4096


@pytest.fixture(params=[0, 2, 5], ids="{} classes".format)
def sweeps(request):
    """The search and the fit that each of some sweeps leaves, and the outputs that it should."""
    rng, classes = np.random.default_rng(0), request.param
    bits = rng.random((LITERALS, ROWS)) < 0.5
    planes = np.packbits(bits, axis=1, bitorder="little").view(np.uint64)
    hidden = bits[:8] & bits[8:16] | bits[16:] & ~bits[3:11]
    labels = rng.normal(size=8) @ hidden + rng.normal(0, 0.3, ROWS)
    if classes:
        labels = labels.argsort().argsort() * classes // ROWS
    objective = Classification(labels, tuple(range(classes))) if classes else Regression(labels)
    terms = Terms(objective.first_step, 0.5, exactness=0.5, ceiling=150.0)
    search = Search(np.full(LITERALS, 0.5), objective.scores / terms.step, terms)
    weights = np.ones(ROWS, np.float32)

    def sweep():
        outputs = objective.outputs(search.scorer()(planes))
        fit = Fit(outputs, outputs.sum(axis=0), objective.targets(labels), weights, 0 * weights)
        first_weight = objective.initial_weight(0.5)
        search.sweep(Rows(np.arange(LITERALS), planes, search.offer(rng), fit, first_weight), rng)
        kept = outputs / fit.totals if classes else outputs
        return search, kept, objective.outputs(search.scorer()(planes))

    return (sweep() for _ in range(25))


def test_the_fit_follows_every_change(sweeps):
    for _, kept, fresh in sweeps:
        np.testing.assert_allclose(kept, fresh, atol=2e-3)


def test_uses_follow_every_change(sweeps, monkeypatch):
    networks, sweep = [], changes.sweep

    def watched(bench, *rest):
        networks.append(bench.network)
        sweep(bench, *rest)

    monkeypatch.setattr(changes, "sweep", watched)
    for search, _, _ in sweeps:
        kept, fresh = networks[-1].uses, search.uses
        assert sorted(kept[kept > 0]) == sorted(fresh[fresh > 0])


def test_gates_are_shared_within_the_limits_of_depth_and_size(sweeps):
    for search, _, _ in sweeps:
        depths = [0] * LITERALS
        for inputs in search.gates[:, :TABLE]:
            depths.append(1 + max([depths[i] for i in inputs if i != NOTHING], default=0))
        assert max(depths) <= MOST_DEPTH
        assert search.luts <= search.terms.ceiling + 1e-3
    assert search.luts > 0.9 * search.terms.ceiling
    assert search.uses[LITERALS:].max() > 1
