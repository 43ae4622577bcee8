"""The search for words that show faults, for any model whose input is a row of integer fields.

Each fault keeps the word that came nearest to showing it, and new words are mutations of those.
"""

import heapq
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.encoder import Encoder
from gatewood.models.encoding.words import Words, from_fields, to_fields

Codes = NDArray[np.unsignedinteger]
"""A row for each word, and a column for each field."""

# A word's distance from showing a fault is 0 if it does, and else the score that is lacking, or:
MASKED = 2**60
"""The fault acts, but not in a way that could change the answer."""
UNEXCITED = MASKED + 1
"""A change at the fault's place might reach the scores, but the fault makes none."""
FAR = MASKED + 2

SEARCH_WORK = 5e9
"""Work is counted, not timed, so that the words depend on the seed alone. A unit is about 1 ns."""
STALE_ROUNDS, STALE_SHARE = 16, 0.0005
"""The search ends when so many rounds together add no more than this share to the faults shown."""


class Faults(ABC):
    """A model's single faults, or a random sample of them, and a simulator for them."""

    widths: Sequence[int]
    """The bits of each field."""
    total: int
    """How many faults the model has."""
    count: int
    """How many of them are here."""
    batch: int
    """How many words are best simulated together."""
    work = 0.0
    """What all simulation so far has cost."""
    encoder: Encoder | None = None
    """It lays out the fields, if they are a table's."""

    def words(self, codes: Codes) -> Words:
        return self.encoder.pack(codes.T) if self.encoder else from_fields(codes, self.widths)

    def codes(self, words: Words) -> Codes:
        return self.encoder.unpack(words).T if self.encoder else to_fields(words, self.widths)

    @abstractmethod
    def simulate(self, codes: Codes, faults: NDArray, shown: NDArray) -> tuple[NDArray, NDArray]:
        """Each of these faults' least distance from a word, and that word's index.

        If `shown` has a row for each word, the bit is set there of every fault that it shows.
        """

    def excite(self, codes: Codes, faults: NDArray, distances: NDArray, seed: int) -> None:  # noqa: B027
        """Change each word so that its fault acts, if the model knows how."""

    def batches(self, codes: Codes) -> Iterator[Codes]:
        return (codes[first : first + self.batch] for first in range(0, len(codes), self.batch))

    def nearest(self, codes: Codes, faults: NDArray) -> tuple[NDArray, NDArray]:
        return self.simulate(codes, faults, np.empty((0, 0), np.uint8))

    def caught(self, codes: Codes, before: NDArray | bool = False) -> NDArray[np.bool_]:
        """Whether each fault was caught before, or is shown by any of the words."""
        caught = np.zeros(self.count, bool) | before
        for batch in self.batches(codes):
            left = np.flatnonzero(~caught)
            caught[left] = self.nearest(batch, left)[0] == 0
        return caught


def search(faults: Faults, starts: Codes, rng: np.random.Generator) -> Codes:
    """Words that between them show as many faults as could be reached from `starts`."""
    nearest = starts[rng.integers(len(starts), size=faults.count)]
    distances, tries = np.full(faults.count, FAR), np.zeros(faults.count)
    left, waiting = np.arange(faults.count), list(faults.batches(starts))
    found, shown_by_round = [starts[:0]], [0]
    while len(left) and faults.work < SEARCH_WORK and (waiting or not _stale(shown_by_round)):
        if waiting:
            codes = waiting.pop()
        else:
            # Many faults can never show. They must not use up the tries of those that can.
            chances = 1 / (1 + tries[left]) ** 2
            targets = rng.choice(left, faults.batch, p=chances / chances.sum())
            np.add.at(tries, targets, 1)
            donors = starts if len(shown_by_round) % 2 else nearest
            codes = _mutated(nearest[targets], donors, faults.widths, rng)
            faults.excite(codes, targets, distances[targets], int(rng.integers(2**32)))
        least, indices = faults.nearest(codes, left)
        tries[left[least < distances[left]]] = 0
        # A word that is just as near takes over too, so that the search crosses plateaus.
        moved = (least <= distances[left]) & (least < FAR)
        nearest[left[moved]], distances[left[moved]] = codes[indices[moved]], least[moved]
        found.append(codes[np.unique(indices[least == 0])])
        left = left[least > 0]
        shown_by_round.append(faults.count - len(left))
    return np.concatenate(found)


def _stale(shown_by_round: list[int]) -> bool:
    if len(shown_by_round) <= STALE_ROUNDS:
        return False
    return shown_by_round[-1] <= (1 + STALE_SHARE) * shown_by_round[-1 - STALE_ROUNDS]


def _mutated(codes: Codes, donors: Codes, widths: Sequence[int], rng: np.random.Generator) -> Codes:
    """Most words change in a field or two, and a few in up to a quarter of them.

    A field takes a donor's code, or steps up or down. Steps of every scale are equally likely.
    """
    count, fields = codes.shape
    changes = (2 + fields / 4) ** (rng.random(count) ** 2)
    word = np.repeat(np.arange(count), changes.astype(int))
    field = rng.integers(fields, size=len(word))
    bits = np.take(widths, field)
    steps = np.exp2(bits * rng.random(len(word))).astype(int) * rng.choice([-1, 1], len(word))
    stepped = (codes[word, field] + steps).clip(0, (1 << bits) - 1)
    donated = donors[np.take(rng.integers(len(donors), size=count), word), field]
    codes[word, field] = np.where(np.take(rng.random(count), word) < 0.5, stepped, donated)
    return codes


def cover(faults: Faults, codes: Codes) -> Codes:
    """A few of the words that show all that they do. Each adds the most to those before it."""
    shown = np.zeros((len(codes), -(-faults.count // 64)), np.uint64)
    for batch, rows in zip(faults.batches(codes), faults.batches(shown), strict=True):
        faults.simulate(batch, np.arange(faults.count), rows.view(np.uint8))
    missing, chosen = ~np.zeros(shown.shape[1], np.uint64), []
    # A word's gain only ever falls, so it is counted again only when it comes to the top.
    heap = [(-faults.count, index) for index in range(len(codes))]
    while heap:
        _, index = heapq.heappop(heap)
        gain = int(np.bitwise_count(shown[index] & missing).sum())
        if gain and heap and gain < -heap[0][0]:
            heapq.heappush(heap, (-gain, index))
        elif gain:
            chosen.append(index)
            missing &= ~shown[index]
    return codes[chosen]


def random_codes(count: int, widths: Sequence[int], rng: np.random.Generator) -> NDArray:
    """Each word leans low or high by its own amount, as sparse and dense pictures do."""
    sizes = 1 << np.array(widths)
    shares = rng.random((count, len(sizes))) ** np.exp(rng.normal(size=(count, 1)))
    return np.minimum(shares * sizes, sizes - 1).astype(np.int64)


def sample(total: int, most: int, rng: np.random.Generator) -> NDArray:
    """The indices of all the faults, or of `most` of them, in order."""
    return np.sort(rng.choice(total, min(total, most), replace=False))
