import numpy as np
import pytest

from gatewood.models.sliding import votes as voting
from gatewood.models.sliding.kernels import COST_BITS, literal_costs
from gatewood.models.sliding.search import Frames, Search
from gatewood.models.sliding.trees import BLOCK, Trees, packed

STEPS, TAPS = 40, -np.arange(8)
HALVES = [np.arange(7, 24), np.arange(24, STEPS)]


def streams(seed, blocks):
    """Class 1 has a run of bits somewhere in its second half, and class 0 has it in its first."""
    rng, count = np.random.default_rng(seed), blocks * BLOCK
    bits, labels = rng.random((STEPS, count)) < 0.2, rng.integers(2, size=count, dtype=np.int32)
    ends = np.where(labels, rng.choice(HALVES[1], count), rng.choice(HALVES[0], count))
    for back, value in enumerate([1, 1, 0, 1, 1, 0, 1]):
        bits[ends - back, np.arange(count)] = value
    return Frames(np.ascontiguousarray(packed(bits)), labels, np.full(count, 1 / count, "f"))


def test_each_literal_costs_what_the_frames_on_which_it_fires_do():
    bits, rng = streams(0, 2).bits, np.random.default_rng(0)
    costs, others = rng.integers(-64, 64, 2 * BLOCK), [(-1, 1), (-3, 0)]
    digits = packed(costs >> np.arange(COST_BITS)[::-1, None] & 1 == 1).ravel()
    literals = [[*others, (tap, value)] for tap in TAPS for value in (0, 1)]
    expected = Trees.listed([HALVES[1]] * len(literals), literals).fired(bits) @ costs
    found = literal_costs(bits, HALVES[1], np.array(others), TAPS, digits)
    assert found.tolist() == expected.tolist()


def test_a_few_trees_find_a_run_of_bits_and_where_it_matters():
    search = Search([*HALVES, np.concatenate(HALVES)], TAPS, 7, 2, np.random.default_rng(0))
    for turn in range(15):
        batch = search.fit_votes(streams(turn, 4), 0.5, 1e-4)
        search.rewire(batch)
        search.grow(batch, 6 - len(search))
        # The search keeps the batch's chances in step with its changes.
        assert batch.chances == pytest.approx(search.chances(batch.bits), abs=1e-3)
    unseen = streams(99, 4)
    assert np.mean(search.chances(unseen.bits).argmax(axis=0) == unseen.labels) > 0.98


def twins():
    """Trees 0 and 1 always fire together."""
    fired = np.random.default_rng(0).integers(2, size=(6, 4096), dtype=np.uint8)
    fired[1] = fired[0]
    features = voting.features_of(fired)
    return features, voting.inverse_curvature(features)


def test_a_tree_that_has_a_twin_goes_first_and_hands_over_its_votes():
    features, inverse = twins()
    votes = np.outer([1, 2, 0.6, -0.6, 0.6, 0.7, 0], [1, -1]).astype("f")
    kept, left, _ = voting.without_weakest(votes, inverse, 1)
    assert kept.tolist() == [1, 2, 3, 4, 5, 6]
    assert left.T @ features[kept] == pytest.approx(votes.T @ features, abs=0.1)


@pytest.mark.parametrize(("bits", "likeness"), [(2, 0.9), (3, 0.98), (4, 0.99)])
def test_rounded_votes_fit_their_bits_and_keep_the_leads(bits, likeness):
    features, inverse = twins()
    votes = np.random.default_rng(1).normal(size=(7, 5)).astype("f")
    whole = voting.rounded(votes, inverse, bits)
    assert np.ptp(whole[:-1]) < 2**bits
    before, after = ((each.T - each.mean(axis=1)) @ features for each in (votes, whole))
    assert np.corrcoef(before.ravel(), after.ravel())[0, 1] > likeness
