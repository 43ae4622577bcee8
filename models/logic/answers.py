"""An answer word on a netlist, from the weighted votes for each class."""

from collections.abc import Sequence
from itertools import count
from math import inf
from typing import NamedTuple

from gatewood.models.decision import AnswerWord
from gatewood.models.logic.arithmetic import (
    Number,
    Terms,
    add_whole,
    argmax,
    at_least,
    constant_bits,
    either,
    greater,
    tabled,
)
from gatewood.models.logic.chains import packed
from gatewood.models.logic.netlist import GATE_INPUTS, ONE, ZERO, Bit, Netlist
from gatewood.models.logic.sums import Chains, Sum, row_sums

HIGHEST_RADIX = 12
OFFSETS = 4
"""How many common offsets of the scores are tried."""
FEW_VOTES = 6
"""For a class, on average. With more, ranks take more LUTs than scores."""
LONE_VOTES = 100
"""In all. With more, short adders find others to join."""


def answer_bits(
    netlist: Netlist,
    terms: Sequence[Terms],
    biases: Sequence[int],
    word: AnswerWord,
    quickest: bool = False,
) -> Number:
    """Each class scores its bias and its terms.

    It is built in a few ways, and the answer is that of the smallest. The `quickest` has no carry
    chains in short sums, and compares many scores at a time.
    """
    part, answers = netlist.part_of(netlist.next_wire), []
    if len(terms) == 2:
        # One sum serves: the lead of class 1, less the tie that goes to class 0.
        terms = [terms[1] + [(bit, -weight) for bit, weight in terms[0]]]
        biases = [biases[1] - biases[0] - word.is_plain]
    classes, for_gates = [*zip(terms, biases, strict=True)], _for_gates(netlist, terms)
    votes = sum(map(len, terms))
    radix = _quick_radix(len(terms), votes) if quickest else 2
    prices = [Chains.SHARED, Chains.LONE] if votes <= LONE_VOTES else [Chains.SHARED]
    for chains in [Chains.NONE] if quickest else prices:
        netlist.begin(part)
        sums = [Sum(netlist, *each, chains, for_gates) for each in classes]
        if len(sums) == 1:
            answers.append(_of_two(netlist, sums[0], word) if word.classes else sums[0].number(0))
            continue
        forms = [_moved_together(sums)]
        is_few = word.is_plain and votes <= FEW_VOTES * len(sums)
        if is_few and all(total.fits(GATE_INPUTS + 1) for total in sums):
            forms.append(_ranked(netlist, sums))
        netlist.begin("argmax")
        answers += [
            argmax(netlist, scores, radix) if word.is_plain else _of_many(netlist, scores, word)
            for scores in forms
        ]
    distinct = dict.fromkeys(map(tuple, answers))
    return [*min(distinct, key=lambda bits: sum(len(w) for _, w in packed(netlist, bits).cells))]


def _quick_radix(classes: int, votes: int) -> int:
    """For the fewest rounds in which a class meets no more rivals than it has votes, or three."""
    most = min(max(4, votes // classes), HIGHEST_RADIX)
    rounds = next(rounds for rounds in count(1) if most**rounds >= classes)
    return next(radix for radix in count(2) if radix**rounds >= classes)


def _for_gates(netlist: Netlist, terms: Sequence[Terms]) -> set[Bit]:
    """Complements that cannot replace their bits, and gates so small that others take them in."""
    added = {bit for votes in terms for bit, weight in votes if weight > 0}
    taken = {bit for votes in terms for bit, weight in votes if weight < 0}
    inverted = {bit: netlist.invert(bit) for bit in sorted(taken)}
    gates = netlist.gates
    small = {
        bit for bit in [*added, *inverted.values()] if bit in gates and not gates[bit].inputs[2:]
    }
    return small | {inverted[bit] for bit in taken & added}


def _moved_together(sums: Sequence[Sum]) -> list[Number]:
    """The scores plus the offset that costs least. The argmax takes two LUTs for each bit."""

    def luts(offset: int) -> float:
        return sum(each.luts(offset) + 2 * (each.most + offset).bit_length() for each in sums)

    least = -min(total.least for total in sums)
    offset = min(range(least, least + OFFSETS), key=luts)
    return [total.number(offset) for total in sums]


def _ranked(netlist: Netlist, sums: Sequence[Sum]) -> list[Number]:
    """The smallest numbers that give the same winner as the scores, each from a table.

    Scores that never win are all alike. And in rising order, a score needs a new rank only if it
    must beat a class that would win a tie with it.
    """
    floor = max((total.least, -index) for index, total in enumerate(sums))
    order = sorted(
        (value if (value, -index) >= floor else -inf, -index, value)
        for index, total in enumerate(sums)
        for value in total.values()
    )
    ranks, rank, last = {}, 0, order[0][1]
    for _, precedence, value in order:
        rank, last = rank + (precedence < last), precedence
        ranks[-precedence, value] = rank
    scores: list[Number] = []
    for index, total in enumerate(sums):
        terms = total.few_terms(GATE_INPUTS + (not total.fits(GATE_INPUTS)))
        table = [ranks.get((index, value), 0) for value in row_sums(terms, total.least)]
        scores.append(tabled(netlist, table, [bit for bit, _ in terms]))
    return scores


def _of_two(netlist: Netlist, lead: Sum, word: AnswerWord) -> Number:
    if word.is_plain:
        return [lead.is_not_negative()]
    zero = lead.reach
    raised = _extended(lead.number(zero), zero.bit_length())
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
    lead = add_whole(netlist, best, lacking, ONE)[:-1]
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
