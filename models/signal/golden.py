"""The integer model of trees that slide over filtered samples. Its answers are the circuit's."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from gatewood.models.decision import Decision
from gatewood.models.encoding import words
from gatewood.models.encoding.targets import Quantity, Target, target_from_json
from gatewood.models.encoding.words import Words
from gatewood.models.recordings.source import Source
from gatewood.models.scoring import Scoring, vote_span
from gatewood.models.signal.bank import LANES, Bank, Operation
from gatewood.models.signal.trees import Literal, Tree, as_array

if TYPE_CHECKING:
    from gatewood.models.data.table import Table
    from gatewood.models.faults.search import Faults

SAMPLES_A_TASK = 2**18
"""A thread takes windows of about so many samples at a time, which bounds its memory."""


@dataclass(frozen=True, kw_only=True)
class SignalForest(Scoring):
    """A class's score is its bias, and each tree's count times its vote for that class."""

    kind = "signal"

    source: Source
    bank: Bank
    trees: tuple[Tree, ...]
    votes: tuple[tuple[int, ...], ...]
    """By tree and class. A quantity has one column."""
    biases: tuple[int, ...]
    target: Target
    shift: int = 0
    """A quantity's code is its score shifted down by this, and clipped to the code's range."""
    engine: str = "stored"
    """The one that it was trained for. Either gives the same answers."""

    @property
    def beat_bits(self) -> int:
        """A beat is one sample of each channel, side by side, filled up to whole bytes."""
        return 8 * words.byte_count(sum(self._widths))

    @property
    def input_bits(self) -> int:
        return self.beat_bits * self.bank.window

    @cached_property
    def vote_table(self) -> NDArray[np.int64]:
        return np.array(self.votes, np.int64).reshape(-1, len(self.biases))

    @property
    def score_span(self) -> int:
        return vote_span(self.vote_table * np.diff(self._trees[:, :2]), self.biases)

    def firings(self, windows: NDArray) -> NDArray[np.bool_]:
        """Whether each tree fires, by tree, window and step."""
        # Generators load models but run none, and numba is slow to import.
        from gatewood.models.signal.kernels import fire

        results = self.bank.compared(self.bank.blocks(windows))
        fired = np.empty((len(self.trees), results.shape[1], 1), np.uint64)
        for tree, row in zip(self._trees, fired, strict=True):
            fire(results, tree, row.reshape(-1))
        bits = np.unpackbits(fired.view(np.uint8), axis=2, bitorder="little")
        return bits[:, : len(windows), : self.bank.steps].astype(bool)

    def counts(self, windows: NDArray) -> NDArray[np.float32]:
        """By tree and window."""
        from gatewood.models.signal.kernels import count

        results = self.bank.compared(self.bank.blocks(windows))
        return count(results, self._trees)[:, : len(windows)]

    def scores(self, windows: NDArray) -> NDArray[np.int64]:
        """By window and class, from integers by window, time and channel. Or a quantity's code."""
        from gatewood.models.threads import in_blocks

        # Sums of such small whole numbers are exact in floats, whose product is far quicker.
        votes = self.vote_table.astype(np.float32)
        task = LANES * max(1, SAMPLES_A_TASK // (LANES * self.bank.window * len(self._widths)))
        parts = in_blocks(lambda rows: self.counts(windows[rows]).T @ votes, len(windows), task)
        scores = np.concatenate(parts).astype(np.int64) + self.biases
        if isinstance(self.target, Quantity):
            return (scores >> self.shift).clip(0, 2**self.target.width - 1)
        return scores

    def to_words(self, windows: NDArray) -> Words:
        beats = words.from_fields(windows.reshape(-1, len(self._widths)), self._widths)
        return beats.reshape(len(windows), self.input_bits // 8)

    def to_windows(self, inputs: Words) -> NDArray:
        """The inverse of `to_words`."""
        fields = words.to_fields(inputs.reshape(-1, self.beat_bits // 8), self._widths)
        pairs = zip(self.source.words, fields.T, strict=True)
        samples = np.column_stack([word.from_patterns(field) for word, field in pairs])
        return samples.reshape(len(inputs), self.bank.window, len(self._widths))

    def encode(self, table: "Table") -> Words:
        return self.to_words(self.source.windows(table))

    def questions(self, table: "Table") -> Iterator[tuple[Words, list[dict[str, Any]]]]:
        """Labels have no say in where the windows start, as on a chip."""
        from gatewood.models.recordings.cutting import cut

        windows = cut(table, self.source, by_label=False)
        places = windows.places()
        for batch in windows.batches():
            yield self.to_words(batch), list(islice(places, len(batch)))

    def totals(self, inputs: Words) -> NDArray:
        return self.scores(self.to_windows(inputs))

    def truth(self, table: "Table") -> NDArray:
        return self.source.truth(table, getattr(self.target, "names", ()))

    def table_scores(self, table: "Table") -> NDArray:
        """As `scores`, but a long recording is never in memory whole."""
        return np.concatenate([self.scores(batch) for batch in self.source.batches(table)])

    def row_scores(self, table: "Table") -> NDArray | None:
        return self.table_scores(table) if self.has_scores else None

    def predict(self, rows: Any) -> NDArray:
        from gatewood.models.data.table import as_table

        return self.decode(self.answer.of_totals(self.table_scores(as_table(rows, self.kind))))

    def score(self, table: "Table") -> dict[str, Any]:
        codes = self.answer.unpack(self.answer.of_totals(self.table_scores(table))).index
        return self.target.score(codes, self.truth(table))

    def corner_cases(self, rng: np.random.Generator) -> dict[str, Words]:
        """A full-scale square wave at its resonance drives a filter as far as any input can."""
        lows, highs = np.array([(word.low, word.high) for word in self.source.words]).T
        times = np.arange(self.bank.window)[:, None]
        constants = [lows, highs, 0 * lows, [channel.offset for channel in self.bank.channels]]
        waves = [np.where(times * peak % 1 < 0.5, highs, lows) for peak in self.resonances()]
        groups: dict[str, Any] = {
            "constants": [value + 0 * times for value in constants],
            "extremes": [np.where(times % 2 == odd, highs, lows) for odd in (0, 1)],
            "square waves": waves,
            "noise": rng.integers(lows, highs, (2, len(times), len(lows)), endpoint=True),
        }
        return {name: self.to_words(np.array(rows)) for name, rows in groups.items() if len(rows)}

    def responses(self, frequencies: NDArray) -> NDArray[np.complex128]:
        """Each signal's gain at these cycles a sample. An envelope has that of what it follows."""
        turns = np.exp(-2j * np.pi * frequencies)
        gains = [np.ones_like(turns)] * len(self.bank.channels)
        for operation, first, second, amount in self.bank.filters:
            if operation == Operation.ENVELOPE:
                gains.append(gains[first])
            elif operation == Operation.AVERAGE:
                gains.append(gains[first] / (2**amount - (2**amount - 1) * turns))
            else:
                sign = 1 if operation == Operation.SUM else -1
                gains.append((gains[first] + sign * gains[second] * turns**amount) / 2)
        return np.array(gains)

    def resonances(self) -> list[float]:
        """The distinct frequencies, in cycles a sample, that some filter passes best."""
        frequencies = np.linspace(0, 0.5, min(self.bank.window, 256) // 2 + 1)
        peaks = np.unique(abs(self.responses(frequencies)).argmax(axis=1))
        return frequencies[peaks[peaks > 0]].tolist()

    def faults(self, rng: np.random.Generator) -> "Faults":
        from gatewood.models.faults.signal import SignalFaults

        return SignalFaults(self, rng)

    def word_layout(self) -> dict[str, Any]:
        return super().word_layout() | self.source.layout()

    def to_json(self) -> dict[str, Any]:
        plain = {key: getattr(self, key) for key in ("trees", "votes", "biases", "shift", "engine")}
        parts = {"source": self.source.to_json(), "bank": self.bank.to_json()}
        return self.target.to_json() | parts | plain | self.decision.to_json()

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        return cls(
            source=Source.from_json(content["source"]),
            bank=Bank.from_json(content["bank"]),
            trees=tuple(
                Tree(start, stop, tuple(map(Literal._make, literals)))
                for start, stop, literals in content["trees"]
            ),
            votes=tuple(map(tuple, content["votes"])),
            biases=tuple(content["biases"]),
            target=target_from_json(content),
            shift=content["shift"],
            engine=content["engine"],
            decision=Decision.from_json(content),
        )

    @cached_property
    def _trees(self) -> NDArray[np.int64]:
        return as_array(self.trees)

    @property
    def _widths(self) -> list[int]:
        return [word.bits for word in self.source.words]
