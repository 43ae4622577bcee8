"""The logic engine's plan: its pipelines of gates, and the clock at which each signal is ready."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gatewood.models.logic.answers import answer_bits
from gatewood.models.logic.arithmetic import Number, Terms, offset_sum, weighted_sum
from gatewood.models.logic.comparisons import at_least_each
from gatewood.models.logic.netlist import ONE, ZERO, Bit, Netlist
from gatewood.models.signal.bank import NO_REFERENCE, Bank, Comparison, Operation
from gatewood.models.signal.golden import SignalForest
from gatewood.models.signal.trees import Literal, Tree
from gatewood.rtl.lib.schedule import Pipeline, schedule
from gatewood.rtl.signal.program import signed_bits
from gatewood.rtl.signal.steps import FRACTION_BITS, any_of, logarithm


@dataclass(frozen=True)
class Plan:
    model: SignalForest
    """It has at least one tree."""
    period: float

    @classmethod
    def of(cls, model: SignalForest, period: float) -> Self:
        if not model.trees:
            bank = replace(model.bank, filters=(), comparisons=(Comparison(0, NO_REFERENCE, 0),))
            trees, votes = (Tree(0, 1, (Literal(0, 0, 1),)),), ((0,) * len(model.biases),)
            model = replace(model, bank=bank, trees=trees, votes=votes)
        return cls(model, period)

    @cached_property
    def scaling(self) -> Pipeline:
        """From a beat to the channels' signals."""
        netlist, bank = Netlist(self.model.beat_bits, "scale"), self.model.bank
        words, signals = self.model.source.words, []
        fields = _fields(netlist, [word.bits for word in words])
        for word, field, (offset, shift) in zip(words, fields, bank.channels, strict=True):
            number = _sign_inverted(netlist, field) if word.signed else field
            number = _sign_inverted(netlist, offset_sum(netlist, _terms(number), word.low - offset))
            *digits, sign = [ZERO] * shift + number[min(max(0, -shift), len(number) - 1) :]
            digits += [sign] * bank.bits
            spilt = [netlist.gate(int.__ne__, bit, sign) for bit in digits[bank.bits - 1 :]]
            clips = any_of(netlist, [bit for bit in spilt if bit != ZERO])
            signals += [
                netlist.gate(lambda bit, clip, sign: not sign if clip else bit, bit, clips, sign)
                for bit in digits[: bank.bits - 1]
            ] + [sign]
        return schedule(netlist, signals, self.period)

    @cached_property
    def clocks(self) -> list[int]:
        """From a beat to each signal."""
        clocks = [self.scaling.latency] * len(self.model.bank.channels)
        for operation, first, second, _ in self.model.bank.filters:
            own = 2 if operation == Operation.ENVELOPE else 1
            clocks.append(max(clocks[first], clocks[second]) + own)
        return clocks

    @cached_property
    def thresholds(self) -> dict[tuple[int, int], list[int]]:
        """By signal and reference."""
        thresholds = defaultdict(list)
        for signal, reference, threshold in self.model.bank.comparisons:
            thresholds[signal, reference].append(threshold)
        return thresholds

    @cached_property
    def logged(self) -> list[int]:
        """The signals whose logarithms are taken."""
        ratios = (pair for pair in self.thresholds if pair[1] != NO_REFERENCE)
        return sorted({signal for pair in ratios for signal in pair})

    @property
    def logarithm_bits(self) -> int:
        return FRACTION_BITS + max(1, (self.model.bank.bits - 2).bit_length())

    @cached_property
    def logarithms(self) -> Pipeline:
        widths = [self.model.bank.bits] * len(self.logged)
        netlist = Netlist(sum(widths), "logarithm")
        logs = [logarithm(netlist, field[:-1]) for field in _fields(netlist, widths)]
        return schedule(netlist, [bit for log in logs for bit in log], self.period)

    @cached_property
    def operand_clock(self) -> int:
        """When all that is compared is ready: signals, and differences of their logarithms."""
        ready = max(self.clocks[signal] for signal, _ in self.thresholds)
        return max(ready, self.ratio_clock) if self.logged else ready

    @property
    def ratio_clock(self) -> int:
        return self.logged_clock + self.logarithms.latency + 1

    @cached_property
    def logged_clock(self) -> int:
        return max(self.clocks[signal] for signal in self.logged)

    @cached_property
    def comparing(self) -> Pipeline:
        """From the operands of `thresholds` to the comparisons."""
        bank, pairs = self.model.bank, self.thresholds
        results: dict[tuple[int, ...], Bit] = {}
        widths = [bank.bits if b == NO_REFERENCE else self.logarithm_bits + 1 for _, b in pairs]
        netlist = Netlist(sum(widths), "comparison")
        for (pair, thresholds), field in zip(pairs.items(), _fields(netlist, widths), strict=True):
            number, zero = _sign_inverted(netlist, field), 2 ** (len(field) - 1)
            if pair[1] == NO_REFERENCE and _is_envelope(self.model, pair[0]):
                number, zero = field[:-1], 0
            codes = [min(max(each + zero, 0), 2 ** len(number)) for each in thresholds]
            outcomes = at_least_each(netlist, number, codes)
            results |= {(*pair, t): outcomes[c] for t, c in zip(thresholds, codes, strict=True)}
        return schedule(netlist, [results[each] for each in bank.comparisons], self.period)

    @cached_property
    def lags(self) -> int:
        return 1 + max(literal.lag for tree in self.model.trees for literal in tree.literals)

    @cached_property
    def votes(self) -> NDArray[np.int64]:
        """By tree and total. Two classes need one total, and of more, one vote in a row is 0."""
        return _columns(self.model, self.model.vote_table)

    @cached_property
    def voting(self) -> Pipeline:
        """To each total's gain at a step, less the least that it can be.

        The inputs are the comparisons at each lag, and for each step from 1 whether it is to come.
        """
        bank = self.model.bank
        widths = [len(bank.comparisons)] * self.lags + [bank.steps - 1]
        netlist = Netlist(sum(widths), "tree")
        *history, to_come = _fields(netlist, widths)
        firings = []
        for start, stop, literals in self.model.trees:
            tests = [(history[lag][comparison], value) for comparison, lag, value in literals]
            tests += [(to_come[start - 1], 0)] if start else []
            tests += [(to_come[stop - 1], 1)] if stop < bank.steps else []
            fires = ONE
            for bit, value in tests:
                fires = netlist.lookup(0b1000 if value else 0b0010, [fires, bit])
            firings.append(fires)
        netlist.begin("vote")
        gains = []
        for column, bits in zip(self.votes.T, self.gain_bits, strict=True):
            terms = zip(firings, column.tolist(), strict=True)
            gain = weighted_sum(netlist, terms, -int(column.clip(max=0).sum()))
            gains += [*gain, *[ZERO] * bits][:bits]
        return schedule(netlist, gains, self.period)

    @cached_property
    def gain_bits(self) -> list[int]:
        return [max(1, int(reach).bit_length()) for reach in abs(self.votes).sum(axis=0)]

    @cached_property
    def bounds(self) -> tuple[list[int], list[int]]:
        """No score is below the first, or above the second."""
        (biases,) = _columns(self.model, np.array([self.model.biases]))
        steps = self.model.bank.steps
        least, most = self.votes.clip(max=0).sum(axis=0), self.votes.clip(0).sum(axis=0)
        return (biases + steps * least).tolist(), (biases + steps * most).tolist()

    @cached_property
    def floor(self) -> int:
        """A total is its score less this. A lone one's top bit then gives the score's sign."""
        (lows, highs), word = self.bounds, self.model.answer
        if len(lows) > 1:
            return min(lows)
        tie = int(word.classes == 2 and word.is_plain)
        return tie - 2 ** (signed_bits(lows[0] - tie, highs[0] - tie, 1) - 1)

    @cached_property
    def total_bits(self) -> list[int]:
        """A lone total always has its top bit."""
        return [(max(high, 1) - self.floor).bit_length() or 1 for high in self.bounds[1]]

    @cached_property
    def answering(self) -> Pipeline:
        """From the totals to the answer."""
        netlist, word = Netlist(sum(self.total_bits), "answer"), self.model.answer
        totals = _fields(netlist, self.total_bits)
        terms = [*map(_terms, totals)]
        if word.classes == 2:
            answer = answer_bits(netlist, [[], *terms], [0, self.floor], word)
        elif word.classes:
            answer = answer_bits(netlist, terms, [0] * word.classes, word)
        else:
            *digits, is_kept = totals[0]
            digits = digits[self.model.shift :] + [ZERO] * word.bits
            clips = any_of(netlist, digits[word.bits :])
            answer = [
                netlist.gate(lambda bit, clip, kept: (bit or clip) and kept, bit, clips, is_kept)
                for bit in digits[: word.bits]
            ]
        return schedule(netlist, answer, self.period)

    @property
    def history_clock(self) -> int:
        return self.operand_clock + self.comparing.latency + 1

    @property
    def gain_clock(self) -> int:
        return self.history_clock + self.voting.latency

    @property
    def answer_clock(self) -> int:
        return self.gain_clock + 1 + self.answering.latency

    @property
    def slots(self) -> int:
        """So many answers are under way at once, when windows come back to back."""
        return -(-(self.answer_clock + 1) // (self.model.bank.window - 1))


def _columns(model: SignalForest, rows: NDArray) -> NDArray[np.int64]:
    """What all classes gain alike changes nothing."""
    classes = model.answer.classes
    if classes == 2:
        return np.diff(rows)
    return rows - np.sort(rows)[:, classes // 2, None] if classes else rows


def longest_delays(bank: Bank) -> dict[int, int]:
    """By signal, of those that some filter delays."""
    combs = [each for each in bank.filters if each.operation < Operation.AVERAGE and each.amount]
    return {each.second: each.amount for each in sorted(combs, key=lambda each: each.amount)}


def _is_envelope(model: SignalForest, signal: int) -> bool:
    index = signal - len(model.bank.channels)
    return index >= 0 and model.bank.filters[index].operation == Operation.ENVELOPE


def _fields(netlist: Netlist, widths: Sequence[int]) -> list[list[Bit]]:
    bits = iter(netlist.inputs)
    return [[next(bits) for _ in range(width)] for width in widths]


def _terms(number: Number) -> Terms:
    return [(bit, 1 << place) for place, bit in enumerate(number)]


def _sign_inverted(netlist: Netlist, number: Number) -> list[Bit]:
    """Between two's complement and a number that is larger by half its range."""
    return [*number[:-1], netlist.invert(number[-1])]
