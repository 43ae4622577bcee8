"""Adjusting the terms of a search between its sweeps."""

import numpy as np

from gatewood.models.forest.search import Search

LEAST_PRICE = 1e-3
"""A forest that grows no more at this price has nothing left to learn."""
PRICE_GAIN, PRICE_FACTORS = 3, (0.75, 1.3)
"""The price follows this power of the size's error, but no faster than the trees can follow it."""
STEP_FACTOR = 1.03
"""The most that the step changes in a sweep, since that moves every score at once."""
LARGEST_VOTES = 0.7
"""The step is right when the smallest votes are this many times as common as the largest."""
FULL_CROWDING = 0.2
"""The excess, as a share of all votes, at which the step changes fastest."""
RIDGE, FEW_VOTES, REPEAT, WAIT_LUTS = 1.5, 10, 3.0, 0.25
SHARING, SHARED_LUTS = 5.0, 2.0
"""See `adapt_to_noise`."""
PLAIN_SHARE, PLAIN_REPEAT = 5.0, 0.5
"""In LUTs, what a program pays for a shared gate, which it cannot skip, and a repeated input."""


def reprice(search: Search, factor: float) -> None:
    search.set_terms(lut_price=max(search.terms.lut_price * factor, LEAST_PRICE))


def steer(search: Search, goal: float) -> None:
    """The price of a LUT rises while the forest is larger than `goal`, and falls while smaller."""
    reprice(search, np.clip((search.luts / max(goal, 1)) ** PRICE_GAIN, *PRICE_FACTORS))


def adapt_step(search: Search, limits: tuple[float, float]) -> None:
    """Coarsen the step if votes crowd at the largest weight, and refine it at the smallest."""
    sizes = np.abs(search.weights)
    crowding = LARGEST_VOTES * np.count_nonzero(sizes == 4) - np.count_nonzero(sizes == 1)
    factor = STEP_FACTOR ** np.clip(crowding / (FULL_CROWDING * np.count_nonzero(sizes) + 1), -1, 1)
    search.set_terms(step=np.clip(search.terms.step * factor, *limits))


def adapt_to_noise(search: Search, noise: float, copies: float, row_weight: float) -> None:
    """Set the prices that keep noise from being learned.

    The pool has so many `copies` of each real row, and a row of a sweep stands for `row_weight` of
    the pool's. The price of a vote's square grows with the votes for each score, and fades below a
    few. So a larger forest spreads the same scores over more trees, and does not learn more noise.
    Sharing a gate has a price only where LUTs are so cheap that saving some is not worth the risk.
    """
    scores = len(search.biases) - (len(search.biases) == 2)
    votes, chance = np.count_nonzero(search.weights) / scores, noise * row_weight
    search.set_terms(
        ridge=RIDGE * noise * copies * votes**2 / (votes + FEW_VOTES),
        repeat_price=REPEAT * noise * copies,
        share_price=max(0, SHARING * noise * copies - SHARED_LUTS * search.terms.lut_price),
        least_gain=chance,
        # A flip-flop is worth only what is lost in that chance anyway.
        wait_price=min(chance, WAIT_LUTS * search.terms.lut_price),
    )


def keep_plain(search: Search) -> None:
    terms = search.terms
    search.set_terms(
        share_price=terms.share_price + PLAIN_SHARE * terms.lut_price,
        repeat_price=terms.repeat_price + PLAIN_REPEAT * terms.lut_price,
        wait_price=0,
    )


def round_biases(search: Search) -> None:
    """Only differences count, so all may move together to where rounding changes least."""
    shifted = search.biases + np.linspace(0, 1, 20, endpoint=False)[:, None]
    search.biases = np.rint(shifted[np.var(shifted - np.rint(shifted), axis=1).argmin()])
    search.set_terms(whole_biases=True)
