"""The kinds of change that a sweep tries.

A new gate starts as one that changes no score, and stays only if refitting it pays.
"""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest import softmax
from gatewood.models.forest.bitslice import TABLE
from gatewood.models.forest.network import (
    NOTHING,
    WIRE,
    Network,
    connect,
    evaluate,
    redefine,
    set_depth,
    set_vote,
    width_of,
)
from gatewood.models.forest.refitting import MOST_DEPTH, Workbench, refit_gate, refit_vote
from gatewood.models.forest.voting import votes_luts
from gatewood.models.kernels import kernel

VOTE, REFINE, SHAKE, ABOVE, BELOW, NEW, SPLIT = range(7)
"""Refit a gate's votes, or the gate as it is or without two inputs. The rest add a gate: on its
output, on one of its inputs, as a new tree, or as a copy that takes over half of a vote."""
REFRESH_VISITS = 16


@kernel
def _wire(source: int, table: int) -> NDArray[np.int32]:
    gate = np.full(TABLE + 1, NOTHING, np.int32)
    gate[0], gate[TABLE] = source, table
    return gate


@kernel
def _place(network: Network, spare: int, gate: NDArray, exactness: float) -> None:
    redefine(network, spare, gate, exactness)
    network.readers[spare] = 0
    evaluate(network, gate, network.planes[spare])
    set_depth(network, spare)


@kernel
def _first_gate(bench: Workbench) -> NDArray[np.int32]:
    """Always low. Half of them start with an input that is in use, so that new trees differ."""
    network, signals = bench.network, bench.offer.signals
    source = signals[np.random.randint(signals.size)]
    is_taken = network.uses[source] and network.depths[source] < MOST_DEPTH and np.random.randint(2)
    return _wire(source if is_taken else np.int64(NOTHING), np.int64(0))


@kernel
def _try_gate(
    bench: Workbench, kind: int, signal: int, spare: int, first_weight: int, size: float
) -> tuple[bool, float]:
    """Whether the change was made, and the LUTs that it added."""
    network, terms = bench.network, bench.terms
    old, weights = network.gates[signal].copy(), network.weights[signal]
    added, revised, score, weight, whole = old, old.copy(), 0, 0, 0
    if kind == ABOVE:
        revised = _wire(spare, np.int64(WIRE))
    elif kind == BELOW:
        slot = np.random.randint(max(1, width_of(old)))
        added, revised[slot] = _wire(np.int64(old[slot]), np.int64(WIRE)), spare
    elif kind == NEW:
        # Of two classes, only the second needs a score.
        score = np.random.randint(int(len(weights) == 2), len(weights))
        added, weight = _first_gate(bench), first_weight * (-2, -1, 1, 2)[np.random.randint(4)]
    elif kind == SPLIT:
        for other in range(len(weights)):
            score = other if abs(weights[other]) > abs(weights[score]) else score
        whole = int(weights[score])
        weight = whole if whole % 2 else whole // 2
    luts, left = 0.0, (whole - weight) * (kind == SPLIT)
    if kind >= ABOVE:
        _place(network, spare, added, terms.exactness)
        luts = redefine(network, signal, revised, terms.exactness)
        luts += set_vote(network, spare, score, weight)
    if kind == BELOW:
        connect(network, signal)
    elif kind == SPLIT:
        luts += set_vote(network, signal, score, left)
    rise = terms.ridge * terms.step**2 * (weight**2 + left**2 - whole**2)
    refitted, shake = spare if kind > ABOVE else signal, kind in (SHAKE, SPLIT)
    made, luts = refit_gate(bench, refitted, kind != REFINE, shake, rise, luts, size)
    if made and kind == ABOVE:
        connect(network, spare)
    elif not made and kind >= ABOVE:
        if kind == SPLIT:
            set_vote(network, signal, score, whole)
        set_vote(network, spare, score, np.int64(0))
        redefine(network, signal, old, terms.exactness)
        if kind != NEW:
            set_depth(network, signal)
    return made, luts


@kernel
def sweep(
    bench: Workbench, visits: NDArray, spare: int, first_weight: int, size: float, seed: int
) -> None:
    """Each visit is a kind and a gate. Signals from `spare` on are free for new gates."""
    np.random.seed(seed)
    network = bench.network
    for index in range(len(visits)):
        kind, signal = visits[index, 0], visits[index, 1]
        if index % REFRESH_VISITS == 0 and len(network.biases) > 1:
            softmax.refresh(bench.fit)
        if kind != NEW and not network.uses[signal]:
            continue
        if kind == VOTE:
            size += refit_vote(bench, signal, size)
        elif kind != SPLIT or votes_luts(network.weights[signal]):
            made, luts = _try_gate(bench, kind, signal, spare, first_weight, size)
            size, spare = size + luts, spare + (made and kind >= ABOVE)
