"""From the totals of the classes, one after another, to the answer word."""

from myhdl import Signal, always, always_comb, block

from gatewood.models.decision import AnswerWord
from gatewood.rtl.lib.signals import signed, wrapping
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, unsigned
from gatewood.rtl.lib.wires import join

CHOICE_CLOCKS = 2


@block
def choose(
    clk: Wire, restart: Wire, valid: Wire, total: Wire, answer: Wire, done: Wire, word: AnswerWord
) -> Logic:
    """After `restart`, takes a class's `total`, signed or not, on each clock of `valid`.

    `done` rises `CHOICE_CLOCKS` after the last class's clock. It and `answer`, which may be wider
    than the word, then hold until `restart`, whatever else comes.
    """
    last_class, taking, full = word.classes - 1, flag(), flag()
    index, winner = wrapping(word.index_bits), unsigned(word.index_bits)

    @always_comb
    def admit() -> None:
        taking.next = valid and not full

    @always(clk.posedge)
    def count() -> None:
        done.next = full and not restart
        if restart:
            index.next = 0
            full.next = False
        elif taking:
            index.next = index + 1
            full.next = index == last_class

    score = signed(word.score_bits or len(total) + 1)
    if word.classes == 2 and not word.is_plain:
        ranking = _difference(clk, taking, total, winner, score)
    else:
        ranking = _lead(clk, restart, taking, index, total, winner, score)
    # Synthesis removes a score that is not read, of which MyHDL would warn.
    score.read = done.read = True
    return admit, count, ranking, answer_word(winner, score, score, answer, word)


@block
def offer_answer(rst: Wire, answer: Wire, done: Wire, m_axis: Stream, restart: Wire) -> Logic:
    """Combinational. `restart` is high in the clock that takes the answer, and during `rst`."""

    @always_comb
    def offer() -> None:
        restart.next = rst or (done and m_axis.tready)
        m_axis.tvalid.next = done
        m_axis.tdata.next = answer

    return offer


@block
def _lead(
    clk: Wire, restart: Wire, taking: Wire, index: Wire, total: Wire, winner: Wire, score: Wire
) -> Logic:
    """`winner` follows a total by a clock, and its lead over the next best by two."""
    best, second, lowest = Signal(total.val), Signal(total.val), total.min

    @always(clk.posedge)
    def rank() -> None:
        score.next = best - second
        if restart:
            winner.next = 0
            best.next = lowest
            second.next = lowest
        elif taking:
            if total > best:
                winner.next = index
                best.next = total
                second.next = best
            elif total > second:
                second.next = total

    return rank


@block
def _difference(clk: Wire, taking: Wire, total: Wire, winner: Wire, score: Wire) -> Logic:
    """`score` is the last total less the one before, two clocks later."""
    earlier, later = Signal(total.val), Signal(total.val)

    @always(clk.posedge)
    def subtract() -> None:
        score.next = later - earlier
        if taking:
            earlier.next = later
            later.next = total

    return subtract, is_positive(score, winner)


@block
def is_positive(number: Wire, winner: Wire) -> Logic:
    sign = len(number) - 1

    @always_comb
    def test() -> None:
        if number[sign] or number == 0:
            winner.next = 0
        else:
            winner.next = 1

    return test


@block
def answer_word(winner: Wire, lead: Wire, score: Wire, answer: Wire, word: AnswerWord) -> Logic:
    """Combinational. It is `lead` that decides whether the answer is unsure."""
    fields, parts = [winner], []
    if word.unsure:
        fields.append(flag())
        parts.append(_is_small(lead, fields[-1], word.unsure))
    if word.score_bits:
        fields.append(unsigned(word.score_bits))
        parts.append(_as_bits(score, fields[-1]))
    return parts, join(fields, answer)


@block
def _is_small(number: Wire, small: Wire, limit: int) -> Logic:
    low, high = max(1 - limit, number.min), min(limit, number.max) - 1

    @always_comb
    def test() -> None:
        small.next = number >= low and number <= high

    return test


@block
def _as_bits(number: Wire, bits: Wire) -> Logic:
    width = len(bits)

    @always_comb
    def copy() -> None:
        bits.next = number[width:]

    return copy
