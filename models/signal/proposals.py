"""The filters and comparisons among which a round of the search chooses."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gatewood.models.signal.bands import random_band
from gatewood.models.signal.bank import (
    LANES,
    MOST_DELAY,
    MOST_SHIFT,
    NO_REFERENCE,
    Bank,
    Comparison,
    Filter,
    Operation,
)
from gatewood.models.signal.trees import narrowed

SIGNALS = 48
"""A round has so many new signals, and at most as many that are in use."""
BANDS, THRESHOLDS, WINDOWS_SEEN, VALUES_SEEN = 256, 4, 64, 256
LEVELS, THRESHOLD_BITS = 32, 9
"""A threshold is cheap if it is round: one of about so many in its signal's usual range."""


class Proposer:
    """Numbers every filter that it has thought of, so that equal ones are shared."""

    def __init__(self, blank: Bank, rng: np.random.Generator) -> None:
        self._blank, self._rng, self._channels = blank, rng, len(blank.channels)
        self._filters: list[Filter] = []
        self._numbers: dict[Filter, int] = {}
        self._chains = [frozenset[int]()] * self._channels
        self._longest = int(np.clip(blank.window // 5, 1, MOST_DELAY))
        self._bands = [random_band(self._longest, rng) for _ in range(BANDS)]

    @property
    def bank(self) -> Bank:
        return replace(self._blank, filters=tuple(self._filters))

    def filter(self, signal: int) -> Filter:
        return self._filters[signal - self._channels]

    def chain(self, signal: int) -> frozenset[int]:
        """The filters that a signal needs."""
        return self._chains[signal]

    def pool(self, known: Sequence[Comparison], blocks: NDArray) -> list[Comparison]:
        """Some that are `known`, and new ones whose thresholds these windows reach, sorted."""
        rng, in_use = self._rng, {signal for each in known for signal in each[:2]}
        parents = sorted(in_use.union(range(self._channels)) - {NO_REFERENCE})
        new = [self._new_signal(parents) for _ in range(SIGNALS)]
        signals = {NO_REFERENCE, *new, *rng.permutation(parents)[:SIGNALS].tolist()}
        pairs = {(signal, NO_REFERENCE) for signal in signals - {NO_REFERENCE}}
        if envelopes := sorted(filter(self._is_envelope, signals)):
            drawn = np.sort(rng.choice(envelopes, (len(signals), 2))).tolist()
            pairs |= {(first, second) for first, second in drawn if first != second}
        old = [each for each in known if signals.issuperset(each[:2])]
        pairs |= {each[:2] for each in old}
        return sorted(
            {*old, *self._with_thresholds(sorted(pairs), blocks[: WINDOWS_SEEN // LANES])}
        )

    def _with_thresholds(self, pairs: list[tuple[int, int]], blocks: NDArray) -> list[Comparison]:
        rng, bank = self._rng, narrowed(self.bank, [Comparison(*pair, 0) for pair in pairs])
        operands = bank.operands(blocks).reshape(len(pairs), -1)
        values = np.sort(operands[:, rng.integers(operands.shape[1], size=VALUES_SEEN)])
        places = (np.arange(THRESHOLDS) + rng.random((len(pairs), THRESHOLDS))) / THRESHOLDS
        cuts = np.take_along_axis(values, (places * VALUES_SEEN).astype(int), axis=1)
        spreads = values[:, [-VALUES_SEEN // 8]] - values[:, [VALUES_SEEN // 8]]
        grains = np.minimum(spreads, 4 * abs(cuts)) / LEVELS
        grains = 2 ** np.log2(grains.clip(1 + abs(cuts) / 2 ** (THRESHOLD_BITS - 1))).astype(int)
        # Rounding up parts a signal's resting value from all that lie above it.
        cuts = (cuts // grains + 1) * grains
        return [
            Comparison(*pair, cut)
            for pair, row, most in zip(pairs, cuts.tolist(), operands.max(axis=1), strict=True)
            for cut in row
            if cut <= most
        ]

    def _new_signal(self, parents: Sequence[int]) -> int:
        """A band of a channel, or a variation on signals that have proved useful."""
        rng = self._rng
        parent, other = (parents[index] for index in rng.integers(len(parents), size=2))
        inner, delay = self._followed(parent), int((self._longest + 1) ** rng.random())
        match rng.choice(7, p=[0.4, 0.09, 0.09, 0.09, 0.06, 0.18, 0.09]):
            case 0:
                signal = int(rng.integers(self._channels))
                for operation, amount in self._bands[rng.integers(BANDS)]:
                    signal = self._number(operation, signal, signal, amount)
                return self._finished(signal)
            case 1:
                return self._smoothed(Operation.AVERAGE, parent)
            case 2:
                return self._finished(inner)
            case 3:
                return self._comb(parent, other, 0)
            case 4:
                return self._finished(self._comb(inner, self._followed(other), 0))
            case 5:
                return self._finished(self._comb(inner, inner, delay))
            case _:
                return self._finished(self._comb(parent, parent, delay))

    def _finished(self, signal: int) -> int:
        """Steps that are far apart miss most of a quick signal, unless its envelope is taken."""
        if self._rng.random() < 0.6 / self._blank.stride**0.5:
            return signal
        return self._smoothed(Operation.ENVELOPE, signal)

    def _smoothed(self, operation: Operation, signal: int) -> int:
        """Over half a stride to 16 strides."""
        shift = self._blank.stride.bit_length() + int(self._rng.integers(-2, 4))
        return self._number(operation, signal, signal, min(MOST_SHIFT, max(1, shift)))

    def _comb(self, first: int, second: int, delay: int) -> int:
        operation = Operation.SUM if self._rng.random() < 0.4 else Operation.DIFFERENCE
        return self._number(operation, first, second, max(delay, int(first == second)))

    def _is_envelope(self, signal: int) -> bool:
        return signal >= self._channels and self.filter(signal).operation == Operation.ENVELOPE

    def _followed(self, signal: int) -> int:
        return self.filter(signal).first if self._is_envelope(signal) else signal

    def _number(self, operation: Operation, first: int, second: int, amount: int) -> int:
        if (new := Filter(operation, first, second, amount)) not in self._numbers:
            self._numbers[new] = signal = len(self._chains)
            self._filters.append(new)
            self._chains.append(self._chains[first] | self._chains[second] | {signal})
        return self._numbers[new]
