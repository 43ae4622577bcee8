"""Adds up the votes of one class after another, several trees a clock, and keeps the best."""

from collections.abc import Sequence

from myhdl import Constant, always, always_comb, block

from gatewood.rtl.lib.choice import choose
from gatewood.rtl.lib.lfsr import lfsr, lfsr_bits, lfsr_states
from gatewood.rtl.lib.memory import memory
from gatewood.rtl.lib.signals import index_bits, widened, wrapping
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, named, unsigned
from gatewood.rtl.lib.votes.layout import VoteLayout
from gatewood.rtl.lib.wires import delay, join


@block
def vote_engine(
    clk: Wire, restart: Wire, idle: Wire, silent: Sequence[Wire], m_axis: Stream, layout: VoteLayout
) -> Logic:
    """Offers the answer from `layout.latency` clocks after `idle` falls, until `restart`.

    `silent` has a flag for each lane, which is low if its tree fired. They must show their rings'
    first step `layout.rom_clocks` after `idle` falls, and the next step on each clock after that.
    `idle` must rise at `restart`, and stay high for `layout.lead` clocks.
    """
    bits, lanes = layout.vote_bits, layout.lanes
    row, votes, total = (
        unsigned(layout.row_bits),
        unsigned(layout.sum_bits(lanes)),
        wrapping(layout.score_bits),
    )
    cast = [unsigned(bits) for _ in silent]
    done, starting, waiting, ends = flag(), flag(True), flag(True), flag(True)
    step = unsigned(lfsr_bits(layout.steps))
    last_step = lfsr_states(len(step), layout.steps - 1)[-1]
    word = unsigned(layout.word.bits if layout.word else index_bits(layout.classes))
    answer, choice = widened(word, len(m_axis.tdata)), _scored if layout.word else _argmax

    @always(clk.posedge)
    def accumulate() -> None:
        ends.next = starting or step == last_step
        if ends:
            total.next = 0
        else:
            total.next = total + votes

    @always_comb
    def offer() -> None:
        m_axis.tvalid.next = done
        m_axis.tdata.next = answer

    gates = [
        named("vote_gate", delay(clk, row(bits * (lane + 1), bits * lane), vote, 1, silent[lane]))
        for lane, vote in enumerate(cast)
    ]
    return (
        named("vote_table", _table(clk, idle, done, row, layout)),
        gates,
        named("vote_sum", _sum(clk, cast, votes, layout.sum_clocks - 1, layout)),
        delay(clk, idle, starting, layout.lead - 1),
        delay(clk, starting, waiting, 1 + (layout.pipelined and not layout.word)),
        named("vote_step", lfsr(clk, ends, Constant(True), step)),
        accumulate,
        choice(clk, restart, idle, waiting, ends, total, word, done, layout),
        offer,
    )


@block
def _table(clk: Wire, idle: Wire, done: Wire, row: Wire, layout: VoteLayout) -> Logic:
    """Gives the first row `layout.rom_clocks` after `idle` falls, and then one a clock."""
    address, stopped = wrapping(index_bits(layout.depth)), flag()
    rows, content = layout.rows(), [0] * layout.depth
    places = range(len(rows)) if layout.packed else lfsr_states(len(address), len(rows))
    for place, word in zip(places, rows, strict=True):
        content[place] = word
    slices = [unsigned(len(bits)) for bits in layout.slices]
    roms = [
        memory(clk, address, data, [word >> bits.start & 2 ** len(bits) - 1 for word in content])
        for data, bits in zip(slices, layout.slices, strict=True)
    ]
    read = unsigned(len(row))

    @always_comb
    def stop() -> None:
        stopped.next = idle or done

    return (
        stop,
        _count(clk, stopped, address)
        if layout.packed
        else lfsr(clk, stopped, Constant(True), address),
        [named("vote_rom", rom) for rom in roms],
        join(slices, read),
        delay(clk, read, row, layout.pipelined),
    )


@block
def _count(clk: Wire, clear: Wire, count: Wire) -> Logic:
    @always(clk.posedge)
    def step() -> None:
        if clear:
            count.next = 0
        else:
            count.next = count + 1

    return step


@block
def _sum(clk: Wire, votes: Sequence[Wire], total: Wire, clocks: int, layout: VoteLayout) -> Logic:
    """A tree of adders, which takes so many clocks."""
    if len(votes) == 1:
        return delay(clk, votes[0], total, clocks)
    halves = votes[: len(votes) // 2], votes[len(votes) // 2 :]
    left, right = (unsigned(layout.sum_bits(len(half))) for half in halves)
    needed = (len(votes) - 1).bit_length()
    both = unsigned(len(total))

    @always(clk.posedge)
    def add() -> None:
        both.next = left + right

    return (
        named("vote_sum", _sum(clk, halves[0], left, needed - 1, layout)),
        named("vote_sum", _sum(clk, halves[1], right, needed - 1, layout)),
        add,
        delay(clk, both, total, clocks - needed),
    )


@block
def _scored(
    clk: Wire,
    restart: Wire,
    idle: Wire,
    waiting: Wire,
    ends: Wire,
    total: Wire,
    word: Wire,
    done: Wire,
    layout: VoteLayout,
) -> Logic:
    """As `_argmax`, for an answer that needs the winner's lead."""
    clear = flag()

    @always_comb
    def start_over() -> None:
        clear.next = restart or idle or waiting

    return start_over, choose(clk, clear, ends, total, word, done, layout.word)


@block
def _argmax(
    clk: Wire,
    restart: Wire,
    idle: Wire,
    waiting: Wire,
    ends: Wire,
    total: Wire,
    winner: Wire,
    done: Wire,
    layout: VoteLayout,
) -> Logic:
    """Takes a class's `total` at each of `ends`. `winner` is the first of the largest."""
    bits, last_class = len(total), layout.classes - 1
    best, score, margin = unsigned(bits), unsigned(bits), wrapping(bits + 1)
    index, scored, better = wrapping(len(winner)), flag(True), flag()

    @always_comb
    def subtract() -> None:
        margin.next = best - total

    @always(clk.posedge)
    def keep_best() -> None:
        if waiting:
            index.next = 0
            winner.next = 0
            best.next = 0
        elif scored and not done:
            index.next = index + 1
            if better:
                winner.next = index
                best.next = score
        if restart or idle:
            done.next = False
        elif scored and index == last_class:
            done.next = True

    late = (total, score), (ends, scored), (margin(bits), better)
    return subtract, [delay(clk, *pair, layout.pipelined) for pair in late], keep_best
