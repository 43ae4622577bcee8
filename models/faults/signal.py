"""The single faults of a signal model: in a filter, a threshold, a tree or a vote."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.words import Words
from gatewood.models.faults.search import UNEXCITED, Codes, Faults, sample
from gatewood.models.signal.bank import (
    LANES,
    MOST_DELAY,
    MOST_SHIFT,
    Bank,
    Comparison,
    Filter,
    Operation,
)
from gatewood.models.signal.golden import SignalForest
from gatewood.models.signal.trees import MOST_LAG, Tree, as_array, narrowed

MOST_SCORES, MOST_SAMPLES = 2**16, 2**25
"""The faults are a sample, if so many of them times the classes or a window's samples are more."""
LEAST_FAULTS, FAULTS_AT_ONCE, BATCH_SAMPLES = 16, 1024, 2**19
CHANGE_SHARE = 0.3
QUIETEST_OCTAVES = 10
Part = Filter | Comparison | Tree


class WrongVote(NamedTuple):
    tree: int
    column: int
    bit: int


class Fault(NamedTuple):
    """`wrong` stands in the place of the filter, comparison or tree of that number."""

    number: int
    wrong: Part


class SignalFaults(Faults):
    """A code is a sample less the lowest that its word holds."""

    def __init__(self, model: SignalForest, rng: np.random.Generator) -> None:
        self.model, bank, words = model, model.bank, model.source.words
        self.widths = [word.bits for word in words] * bank.window
        self.batch = int(np.clip(BATCH_SAMPLES // len(self.widths), 2, 4 * LANES))
        self._lows, self._highs = np.array([(word.low, word.high) for word in words]).T
        self._trees = as_array(model.trees)
        self._affected: dict[int, tuple[Bank, list[int], list[int]]] = {}

        variants: list[Iterable[Iterable[Part]]] = [
            map(_faulty_filters, bank.filters),
            map(_faulty_comparisons, bank.comparisons),
            (_faulty_trees(tree, bank.steps) for tree in model.trees),
        ]
        faults = [Fault(i, each) for sort in variants for i, bad in enumerate(sort) for each in bad]
        votes = model.vote_table
        self._sign = int(np.maximum(votes, ~votes).max(initial=0)).bit_length()
        shape = *votes.shape, self._sign + 1
        self.total = len(faults) + int(np.prod(shape))
        most = min(MOST_SCORES // len(model.biases), MOST_SAMPLES // len(self.widths))
        chosen = sample(self.total, max(most, LEAST_FAULTS), rng)
        of_votes = np.unravel_index(chosen[chosen >= len(faults)] - len(faults), shape)
        self.faults: list[Fault | WrongVote] = [faults[i] for i in chosen[chosen < len(faults)]]
        self.faults += map(WrongVote._make, np.transpose(of_votes).tolist())
        self.count = len(self.faults)

    def words(self, codes: Codes) -> Words:
        return self.model.to_words(self._windows(codes))

    def codes(self, words: Words) -> Codes:
        codes = (self.model.to_windows(words) - self._lows).reshape(len(words), len(self.widths))
        return codes.astype(np.min_scalar_type(2 ** max(self.widths) - 1))

    def faulty(self, index: int) -> SignalForest:
        model, fault = self.model, self.faults[index]
        if isinstance(fault, WrongVote):
            votes = model.vote_table.copy()
            votes[fault.tree, fault.column] += self._error(fault)
            return replace(model, votes=tuple(map(tuple, votes.tolist())))
        number, wrong = fault
        name = {Filter: "filters", Comparison: "comparisons", Tree: "trees"}[type(wrong)]
        owner: Any = model if name == "trees" else model.bank
        parts = getattr(owner, name)
        owner = replace(owner, **{name: (*parts[:number], wrong, *parts[number + 1 :])})
        return owner if isinstance(owner, SignalForest) else replace(model, bank=owner)

    def simulate(self, codes: Codes, faults: NDArray, shown: NDArray) -> tuple[NDArray, NDArray]:
        from gatewood.models.signal.kernels import count

        model, bank = self.model, self.model.bank
        blocks = bank.blocks(self._windows(codes))
        results = bank.compared(blocks)
        counts = count(results, self._trees).astype(np.int64)
        scores = counts.T @ model.vote_table + model.biases
        distances = np.empty((len(faults), len(codes)), np.int64)
        for first in range(0, len(faults), FAULTS_AT_ONCE):
            some = faults[first : first + FAULTS_AT_ONCE]
            errors = np.zeros((len(some), *scores.shape), np.int64)
            for index, error in zip(some.tolist(), errors, strict=True):
                fault = self.faults[index]
                if isinstance(fault, WrongVote):
                    error[:, fault.column] = counts[fault.tree] * self._error(fault)
                    continue
                if isinstance(fault.wrong, Tree):
                    trees, wrong = [fault.number], count(results, as_array([fault.wrong]))
                else:
                    part, comparisons, trees = self._reach(index)
                    changed = results.copy()
                    changed[comparisons] = part.compared(blocks)
                    wrong = count(changed, self._trees[trees])
                    self.work += 1e5 + len(part.filters) * blocks[:, 0].size
                error[:] = (wrong - counts[trees]).T @ model.vote_table[trees]
            distances[first : first + len(some)] = self._distances(scores, errors)[:, : len(codes)]
        self.work += len(faults) * (1e4 + 30 * scores.size) + 100 * codes.size + 1e7
        if len(shown):
            shown[:, : -(-len(faults) // 8)] = np.packbits(distances.T == 0, 1, "little")
        return distances.min(axis=1), distances.argmin(axis=1)

    def excite(self, codes: Codes, faults: NDArray, distances: NDArray, seed: int) -> None:
        """Filters smooth away a few changed samples, so this changes a whole stretch of a window.

        It is mixed with another window, or made softer or louder, or gets a tone or a level.
        """
        rng, windows = np.random.default_rng(seed), self._windows(codes).astype(float)
        length = self.model.bank.window
        middles = np.array([channel.offset for channel in self.model.bank.channels])
        for window in windows:
            ends = np.sort(rng.integers(-length // 2, 3 * length // 2, 2)).clip(0, length)
            part, time = window[slice(*ends)], np.arange(*ends)[:, None]
            mixes, scales, sounds, rises = rng.random(4) < CHANGE_SHARE
            sizes = rng.normal(size=len(middles)) * (self._highs - self._lows)
            sizes /= 2 ** rng.uniform(2, QUIETEST_OCTAVES)
            if mixes or not (scales or sounds or rises):
                part += rng.random() * (windows[rng.integers(len(windows)), slice(*ends)] - part)
            part += scales * (2 ** rng.normal(-1, 2) - 1) * (part - middles)
            part += sizes * (sounds * np.sin(time * np.pi * rng.random() ** 2) + rises)
        codes[:] = (windows.round().clip(self._lows, self._highs) - self._lows).reshape(codes.shape)

    def _windows(self, codes: Codes) -> NDArray[np.int64]:
        return codes.reshape(len(codes), self.model.bank.window, len(self._lows)) + self._lows

    def _error(self, fault: WrongVote) -> int:
        """Of a vote in two's complement."""
        weight = -(1 << fault.bit) if fault.bit == self._sign else 1 << fault.bit
        return -weight if self.model.votes[fault.tree][fault.column] >> fault.bit & 1 else weight

    def _reach(self, index: int) -> tuple[Bank, list[int], list[int]]:
        """The comparisons and trees that a fault can change, and a bank that makes just those."""
        if index not in self._affected:
            bank, (number, wrong, *_) = self.faulty(index).bank, self.faults[index]
            comparisons = [number]
            if isinstance(wrong, Filter):
                signals = {len(bank.channels) + number}
                for signal, each in enumerate(bank.filters, len(bank.channels)):
                    if each.first in signals or each.second in signals:
                        signals.add(signal)
                pairs = enumerate(bank.comparisons)
                comparisons = [i for i, (a, b, _) in pairs if a in signals or b in signals]
            trees = np.flatnonzero(np.isin(self._trees[:, 2::3], comparisons).any(axis=1)).tolist()
            part = narrowed(bank, [bank.comparisons[each] for each in comparisons])
            self._affected[index] = part, comparisons, trees
        return self._affected[index]

    def _distances(self, scores: NDArray, errors: NDArray) -> NDArray[np.int64]:
        """By fault and word: 0 where the answer changes, and else the lead that is left, plus 1."""
        model, wrong = self.model, scores + errors
        if not model.has_scores:
            top = 2**model.target.width - 1
            right, wrong = ((each[..., 0] >> model.shift).clip(0, top) for each in (scores, wrong))
            left, changed = 1 + abs(right - (scores[:, 0] >> model.shift)), wrong != right
        else:
            answers = model.answer.of_totals(wrong.reshape(-1, scores.shape[1]))
            changed = answers.reshape(*wrong.shape[:2], -1) != model.answer.of_totals(scores)
            won = np.arange(len(scores)), scores.argmax(axis=1)
            best = wrong[:, *won].copy()
            wrong[:, *won] = wrong.min()
            left, changed = 1 + best - wrong.max(axis=2), changed.any(axis=2)
        return np.where(changed, 0, np.where(errors.any(axis=2), left, UNEXCITED))


def _faulty_filters(each: Filter) -> Iterator[Filter]:
    """The other operation of its sort, or with its delay or shift off by one."""
    yield each._replace(operation=Operation(each.operation ^ 1))
    least, most = (0, MOST_DELAY) if each.operation < Operation.AVERAGE else (1, MOST_SHIFT)
    for amount in each.amount - 1, each.amount + 1:
        if least <= amount <= most:
            yield each._replace(amount=amount)


def _faulty_comparisons(each: Comparison) -> Iterator[Comparison]:
    """Off by the threshold's lowest set bit, below which no core compares."""
    grain = each.threshold & -each.threshold or 1
    return (each._replace(threshold=each.threshold + step) for step in (-grain, grain))


def _faulty_trees(tree: Tree, steps: int) -> Iterator[Tree]:
    """It never fires; a literal is lost, inverted, or a step off; or an end is a step off."""
    start, stop, literals = tree
    yield tree._replace(literals=(literals[0]._replace(value=0), literals[0]._replace(value=1)))
    for index, literal in enumerate(literals):
        others = literals[:index] + literals[index + 1 :]
        lags = [
            lag for lag in (literal.lag - 1, literal.lag + 1) if 0 <= lag <= min(start, MOST_LAG)
        ]
        wrong = [
            literal._replace(value=1 - literal.value),
            *(literal._replace(lag=n) for n in lags),
        ]
        yield from (tree._replace(literals=(*others, each)) for each in wrong)
        if others:
            yield tree._replace(literals=others)
    earliest = max(literal.lag for literal in literals)
    for ends in (start - 1, stop), (start + 1, stop), (start, stop - 1), (start, stop + 1):
        if earliest <= ends[0] < ends[1] <= steps:
            yield Tree(*ends, literals)
