"""An answer word on a netlist, from the weighted votes for each class."""

from collections.abc import Sequence
from typing import NamedTuple

from gatewood.models.decision import AnswerWord
from gatewood.models.logic.arithmetic import (
    Number,
    argmax,
    at_least,
    constant_bits,
    either,
    greater,
    least_sum,
    offset_sum,
    weighted_sum,
)
from gatewood.models.logic.netlist import ONE, ZERO, Bit, Netlist

Terms = list[tuple[Bit, int]]


def answer_bits(
    netlist: Netlist, terms: Sequence[Terms], biases: Sequence[int], word: AnswerWord, radix: int
) -> Number:
    """Each class scores its bias and its terms. `radix` is that of a plain word's argmax."""
    if len(terms) == 1:
        return weighted_sum(netlist, terms[0], biases[0])
    if len(terms) == 2:
        votes = terms[1] + [(bit, -weight) for bit, weight in terms[0]]
        return _of_two(netlist, votes, biases[1] - biases[0], word)
    # All scores move together, until the lowest possible one is zero.
    classes = list(zip(terms, biases, strict=True))
    lowest = min(bias + least_sum(weight for _, weight in votes) for votes, bias in classes)
    scores = [weighted_sum(netlist, votes, bias - lowest) for votes, bias in classes]
    netlist.begin("argmax")
    return argmax(netlist, scores, radix) if word.is_plain else _of_many(netlist, scores, word)


def _of_two(netlist: Netlist, votes: Terms, bias: int, word: AnswerWord) -> Number:
    """From one sum, which is the lead of class 1."""
    if word.is_plain:
        return offset_sum(netlist, votes, bias - 1)[-1:]
    raised = offset_sum(netlist, votes, bias)
    zero = 1 << len(raised) - 1
    bits = [at_least(netlist, raised, zero + 1)]
    if word.unsure:
        ends = max(0, zero - word.unsure + 1), zero + word.unsure
        above = (at_least(netlist, raised, end) for end in ends)
        bits.append(netlist.gate(lambda low, high: low and not high, *above))
    return bits + _extended(raised[:-1], word.score_bits, netlist.invert(raised[-1]))


class _Leader(NamedTuple):
    number: Number
    best: Number
    second: Number


def _of_many(netlist: Netlist, scores: Sequence[Number], word: AnswerWord) -> Number:
    index, best, second = _leader(netlist, scores, range(len(scores)))
    best = _extended(best, max(1, len(best)))
    lacking = [netlist.invert(bit) for bit in _extended(second, len(best))]
    lead = netlist.add(best, lacking, ONE)[:-1]
    unsure = [netlist.invert(at_least(netlist, lead, word.unsure))] if word.unsure else []
    return _extended(index, word.index_bits) + unsure + _extended(lead, word.score_bits)


def _leader(netlist: Netlist, scores: Sequence[Number], among: range) -> _Leader:
    """The runner-up is the better of the last round's loser and the winner's own runner-up."""
    if len(among) == 1:
        return _Leader(constant_bits(among[0]), scores[among[0]], [])
    half = 1 << (len(among) - 1).bit_length() - 1
    first, last = _leader(netlist, scores, among[:half]), _leader(netlist, scores, among[half:])
    last_wins = greater(netlist, last.best, first.best)
    index, best, rival = (
        either(netlist, last_wins, *pair) for pair in zip(first, last, strict=True)
    )
    loser = either(netlist, last_wins, last.best, first.best)
    return _Leader(index, best, either(netlist, greater(netlist, rival, loser), loser, rival))


def _extended(number: Number, width: int, filler: Bit = ZERO) -> list[Bit]:
    return [*number, *[filler] * width][:width]
