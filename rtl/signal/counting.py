"""The stored engine's trees: counted at each step, a literal a clock, and then multiplied."""

from myhdl import Constant, always, always_comb, block, concat

from gatewood.rtl.lib.memory import WritePort, memory
from gatewood.rtl.lib.signals import index_bits, signed, wrapping
from gatewood.rtl.lib.stream import Logic, Wire, flag, named, unsigned
from gatewood.rtl.lib.wires import split
from gatewood.rtl.signal.layout import OVERRUN, Layout
from gatewood.rtl.signal.machine import Results


class Reader:
    """A table's port."""

    def __init__(self, words: int, width: int) -> None:
        self.address, self.word = wrapping(index_bits(words + OVERRUN)), unsigned(width)


class Forest:
    """The ports of the three tables. The address of the trees is also that of their counts."""

    def __init__(self, layout: Layout) -> None:
        sizes, shapes = layout.sizes, layout.shapes
        self.literals = Reader(sizes.literals, shapes["literals"].width)
        self.trees = Reader(sizes.trees, shapes["trees"].width)
        self.votes = Reader(sizes.trees * len(layout.model.biases), sizes.vote_bits)


@block
def forest(
    clk: Wire,
    restart: Wire,
    done: Wire,
    results: Results,
    tables: Forest,
    reported: Wire,
    total: Wire,
    layout: Layout,
) -> Logic:
    """After a window's last step, gives each class's `total` with `reported`, until `done`.

    While `walking`, a literal is addressed. A clock later it is `fetched`, and in the next its bit
    of history is `met` or not. If it is its tree's last, that clock is `closing`.
    """
    literals, trees, last_step = tables.literals, tables.trees, layout.model.bank.steps - 1
    odd, pair, lag, value, ends_tree = split(literals.word, layout.fields["literals"])
    start, last, is_final = split(trees.word, layout.fields["trees"])
    step, met, count = results.step, flag(), unsigned(layout.count_bits)
    walking, fetched, asked, closing, finishing = (flag() for _ in range(5))
    so_far, fires, counted, moves, stop = (flag() for _ in range(5))
    earlier = unsigned(len(count))
    write = WritePort(closing, unsigned(len(trees.address)), wrapping(len(count)))

    @always_comb
    def follow() -> None:
        results.taken.next = results.complete and not walking
        finishing.next = closing and is_final == 1
        stop.next = restart or done
        fires.next = so_far and met and start <= step and step <= last
        if step == 0:
            earlier.next = 0
        else:
            earlier.next = count

    @always_comb
    def add() -> None:
        counted.next = finishing and step == last_step
        write.data.next = earlier + fires

    @always(clk.posedge)
    def walk() -> None:
        so_far.next = closing or (so_far and met) or not asked
        asked.next = fetched
        write.address.next = trees.address
        if restart or finishing:
            walking.next = False
            fetched.next = False
            closing.next = False
            literals.address.next = 0
        else:
            walking.next = walking or results.taken
            fetched.next = walking
            closing.next = fetched and ends_tree == 1
            if walking:
                literals.address.next = literals.address + 1
        if restart or finishing or (moves and is_final == 1):
            trees.address.next = 0
        elif moves or (fetched and ends_tree == 1):
            trees.address.next = trees.address + 1

    counts = [0] * layout.memories["counts"].depth
    return (
        follow,
        add,
        walk,
        _history(clk, results, odd, pair, lag, value, met, layout),
        named("counts", memory(clk, trees.address, count, counts, write)),
        _vote(clk, stop, counted, count, is_final, moves, tables.votes, reported, total, layout),
    )


@block
def _history(
    clk: Wire,
    results: Results,
    odd: Wire,
    pair: Wire,
    lag: Wire,
    value: Wire,
    met: Wire,
    layout: Layout,
) -> Logic:
    """Keeps the results of the last steps. A clock after a literal, `met` says whether it holds.

    A step's results come while `results.step` is still the one before, so `lag` is inverted.
    """
    lag_bits, pair_bits = layout.lag_bits, layout.pair_bits
    comparison, slot, even = wrapping(pair_bits + 1), wrapping(lag_bits), flag()
    address, both = unsigned(pair_bits + lag_bits), unsigned(2)
    write = WritePort(results.valid, unsigned(len(address)), unsigned(2))
    is_odd, wanted = flag(), flag()

    @always(clk.posedge)
    def follow() -> None:
        if results.valid:
            even.next = results.holds
        is_odd.next = odd == 1
        wanted.next = value == 1
        if results.rewind:
            comparison.next = 0
        elif results.valid:
            comparison.next = comparison + 1

    @always_comb
    def look_back() -> None:
        slot.next = results.step[lag_bits:] + lag

    @always_comb
    def locate() -> None:
        address.next = concat(pair, slot)
        write.address.next = concat(comparison[pair_bits + 1 : 1], results.step[lag_bits:])
        if comparison[0]:
            write.data.next = concat(results.holds, even)
        else:
            write.data.next = concat(results.holds, results.holds)
        met.next = wanted == ((is_odd and both[1]) or (not is_odd and both[0]))

    content = [0] * layout.memories["history"].depth
    return follow, look_back, locate, named("history", memory(clk, address, both, content, write))


@block
def _vote(
    clk: Wire,
    stop: Wire,
    begin: Wire,
    count: Wire,
    is_final: Wire,
    moves: Wire,
    votes: Reader,
    reported: Wire,
    total: Wire,
    layout: Layout,
) -> Logic:
    """Multiplies by one bit of a count each clock, and takes one more between two classes.

    `count` must be the next tree's two clocks after `moves`. A quantity's total holds until `stop`.
    """
    bits, has_classes = len(count), Constant(layout.model.has_scores)
    place, between, loads, ends = unsigned(bits), flag(), flag(), flag()
    width = len(votes.word) + bits - 1
    addend = signed(width)

    @always_comb
    def follow() -> None:
        moves.next = place[bits - 2]
        loads.next = between or (place[bits - 1] and is_final == 0)
        ends.next = place[bits - 1] and is_final == 1

    @always(clk.posedge)
    def multiply() -> None:
        if stop:
            place.next = 0
            between.next = False
            reported.next = False
            votes.address.next = 0
        else:
            place.next = concat(place[bits - 1 :], loads)
            between.next = begin or (ends and has_classes)
            reported.next = ends
            if loads:
                votes.address.next = votes.address + 1
        if loads:
            addend.next = votes.word.signed()
        else:
            addend.next = concat(addend[width - 1 :], False).signed()
        if between:
            total.next = 0
        elif count & place != 0:
            total.next = total + addend

    return follow, multiply
