"""A forest in training, and one sweep of changes to it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.forest import changes
from gatewood.models.forest.bitslice import TABLE, Planes, tally
from gatewood.models.forest.effects import Effect
from gatewood.models.forest.fit import Fit, Floats
from gatewood.models.forest.network import NOTHING, Network, enter, gate_luts
from gatewood.models.forest.refitting import Workbench
from gatewood.models.forest.sampling import WORDS, in_lanes
from gatewood.models.forest.tables import repeated_leaves
from gatewood.models.forest.terms import Terms
from gatewood.models.forest.transposing import transpose
from gatewood.models.forest.voting import ballot_luts
from gatewood.models.forest.wiring import Offer

NEW_LITERALS, MOST_OFFERED = 320, 1024
"""A sweep is offered so many unused literals, and signals in use up to so many in all."""
GATE_VISITS = {
    changes.REFINE: 0.6,
    changes.SHAKE: 0.4,
    changes.ABOVE: 0.08,
    changes.BELOW: 0.2,
    changes.VOTE: 0.1,
}
VOTER_VISITS = {changes.VOTE: 1.5, changes.SPLIT: 0.2}
"""In a sweep, for each gate, and for each that votes."""
NEW_TREES, FEWEST_NEW_TREES = 0.4, 8
"""To try in a sweep: for each that there is, and at least."""


class Rows(NamedTuple):
    """The rows on which a sweep works."""

    literals: NDArray[np.intp]
    """Those that are in use or on offer."""
    planes: Planes
    """One for each of those."""
    offered: NDArray[np.intp]
    fit: Fit
    first_weight: int
    """A new tree starts with a vote of this size, or twice it."""


class Search:
    def __init__(self, literal_luts: NDArray, biases: NDArray, terms: Terms) -> None:
        self.literal_luts, self.biases, self.terms = literal_luts, biases, terms
        self.gates = np.empty((0, TABLE + 1), np.int32)
        """In an order of evaluation, and numbered after the literals."""
        self.weights = np.empty((0, len(biases)), np.int32)
        """Of each gate's vote for each score."""

    def set_terms(self, **changes: float) -> None:
        # numba would compile again for a number of another type.
        typed = {name: type(getattr(self.terms, name))(new) for name, new in changes.items()}
        self.terms = self.terms._replace(**typed)

    @property
    def uses(self) -> NDArray[np.int32]:
        """How many gates read each literal and each gate, plus one if it votes."""
        inputs, literals = self.gates[:, :TABLE], len(self.literal_luts)
        uses = np.bincount(inputs[inputs != NOTHING], minlength=literals + len(self.gates))
        uses[literals:] += self.weights.any(axis=1)
        return uses.astype(np.int32)

    @property
    def luts(self) -> float:
        """By the prices, which only follow the real size."""
        return float(self._signal_luts()[self.uses > 0].sum() + ballot_luts(self.weights))

    def offer(self, rng: np.random.Generator) -> NDArray[np.intp]:
        """Whole vectors of signals to try as inputs. Cheap literals come up more often."""
        used, luts = self.uses > 0, self.literal_luts
        old, new = rng.permutation(np.flatnonzero(used)), np.flatnonzero(~used)
        new = new[np.argsort(rng.exponential(size=len(new)) * (1 + 2 * luts[new]), kind="stable")]
        turns = np.concatenate([new[:NEW_LITERALS], old, new[NEW_LITERALS:]])
        count = min(len(old) + min(NEW_LITERALS, len(new)), MOST_OFFERED)
        return np.resize(turns, count + -count % (64 * WORDS))

    def sweep(self, rows: Rows, rng: np.random.Generator) -> None:
        """Try a change of every gate, some new gates and other votes, one after another."""
        visits, count = self._visits(rng), len(rows.fit.weights)
        network, first = self._network(rows, visits), len(self.literal_luts)
        offer = Offer(
            in_lanes(rows.offered), np.zeros((count + 1, len(rows.offered) // 64), np.uint64)
        )
        transpose(network.planes, rows.offered, np.arange(count), offer.rows)
        effect = Effect.room_for(len(network.gates), len(self.biases), count)
        bench = Workbench(network, rows.fit, offer, self.terms, effect, repeated_leaves())
        spare, seed = first + len(self.gates), rng.integers(2**31)
        changes.sweep(bench, visits, spare, rows.first_weight, self.luts, seed)
        kept = first + np.flatnonzero(network.uses[first:NOTHING])
        kept = kept[np.argsort(network.depths[kept], kind="stable")]
        numbers = np.arange(len(network.gates), dtype=np.int32)
        numbers[kept], numbers[NOTHING] = first + np.arange(len(kept)), NOTHING
        self.gates, self.weights = network.gates[kept], network.weights[kept]
        self.gates[:, :TABLE], self.biases = numbers[self.gates[:, :TABLE]], network.biases

    def scorer(self) -> Callable[[Planes], Floats]:
        """The forest as it is now: from the literals' planes to a row of floats for each score."""
        circuit, step = self.circuit(), self.terms.step
        lags = np.linspace(0, self.terms.tie_break, len(self.biases))
        biases = (self.biases - lags).astype(np.float32)

        def scores(planes: Planes) -> Floats:
            result = tally(planes, *circuit, np.zeros(len(biases), np.int32)).astype(np.float32)
            result += biases[:, None]
            result *= step
            return result

        return scores

    def circuit(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The gates and votes, as `bitslice.tally` takes them."""
        voters, scores = np.nonzero(self.weights)
        votes = len(self.literal_luts) + voters, scores, self.weights[voters, scores]
        return np.maximum(self.gates, 0), np.stack(votes, axis=1, dtype=np.int32)

    def _signal_luts(self) -> NDArray[np.float64]:
        by_width = np.array([gate_luts(width, self.terms.exactness) for width in range(TABLE + 1)])
        widths = np.count_nonzero(self.gates[:, :TABLE] != NOTHING, axis=1)
        return np.append(self.literal_luts, by_width[widths])

    def _visits(self, rng: np.random.Generator) -> NDArray[np.int64]:
        """The kind and the gate of each, in a random order."""
        gates = len(self.literal_luts) + np.arange(len(self.gates))
        voters = gates[self.weights.any(axis=1)]
        new = max(FEWEST_NEW_TREES, int(NEW_TREES * len(voters)), len(self.biases) - len(voters))
        visits = [np.full((new, 2), (changes.NEW, NOTHING))]
        for among, shares in (gates, GATE_VISITS), (voters, VOTER_VISITS):
            for kind, share in shares.items():
                some = np.resize(rng.permutation(among), int(share * len(among) + rng.random()))
                visits.append(np.stack([np.full_like(some, kind), some], axis=1))
        return rng.permutation(np.concatenate(visits))

    def _network(self, rows: Rows, visits: NDArray) -> Network:
        """With room for all that the visits may add, and for `NOTHING`."""
        first, end = len(self.literal_luts), len(self.literal_luts) + len(self.gates)
        signals = end + np.count_nonzero(visits[:, 0] >= changes.ABOVE) + 1

        def padded(array: NDArray, start: int = 0, filler: int = 0) -> NDArray:
            whole = np.full((signals, *array.shape[1:]), filler, array.dtype)
            whole[start : start + len(array)] = array
            return whole

        network = Network(
            gates=padded(self.gates, first, NOTHING),
            weights=padded(self.weights, first),
            planes=np.empty((signals, rows.planes.shape[1]), np.uint64),
            luts=padded(self._signal_luts()),
            uses=padded(self.uses),
            depths=np.zeros(signals, np.int32),
            readers=np.zeros(signals, np.int32),
            wires=np.zeros((TABLE * (len(self.gates) + 2 * len(visits)) + 1, 2), np.int32),
            pending=np.empty(TABLE * signals, np.int32),
            biases=self.biases.copy(),
            spans=np.abs(self.weights).sum(axis=0, dtype=np.int32),
        )
        network.planes[rows.literals], network.planes[NOTHING] = rows.planes, 0
        enter(network, first, end)
        return network
