"""The table of votes, and the counter that steps through it."""

import numpy as np
import pytest

from gatewood.rtl.lib.lfsr import lfsr_states
from gatewood.rtl.lib.votes.layout import VoteLayout


@pytest.mark.parametrize("bits", range(2, 21))
def test_an_lfsr_passes_through_all_states_but_one(bits):
    assert len(set(lfsr_states(bits, 2**bits - 1))) == 2**bits - 1


@pytest.mark.parametrize("bias", [1, 20, 10**12])
@pytest.mark.parametrize("bits", [2, 3, 4])
def test_the_table_gives_the_answers_of_the_signed_votes(bits, bias):
    rng = np.random.default_rng(bits)
    votes = rng.integers(-(2 ** (bits - 1)), 2 ** (bits - 1), (11, 6))
    biases = rng.integers(-bias, 1, 6) * [1, 1, 0, 1, 0, 1]
    layout = VoteLayout.of(votes, biases.tolist(), 3, False, "ice40")
    assert layout.vote_bits == bits
    assert len(layout.votes) <= 2 * len(votes) + 1
    rows = np.reshape(layout.rows(), (6, layout.steps))
    assert not rows[:, -1].any()
    for fired in rng.integers(0, 2, (200, 11)):
        flags = np.flatnonzero([*fired, *[1] * (len(layout.votes) - 11)])
        places = map(layout.place, flags)
        scores = sum(rows[:, step] >> lane * bits & 2**bits - 1 for lane, step in places)
        assert scores.argmax() == (fired @ votes + biases).argmax()
        assert scores.max() < 2**layout.score_bits
