"""The machine: it fetches, reads its operands and acts, in three clocks that overlap."""

from myhdl import Signal, always, always_comb, block, concat, intbv, modbv

from gatewood.rtl.lib.memory import WritePort, memory
from gatewood.rtl.lib.signals import index_bits, signed, wrapping
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, named, unsigned
from gatewood.rtl.stored.instructions import HEAD_BITS, TABLE_BITS, Op, Sizes

SET, VOTE, REPORT, FINISH, STORE, COMPARE, TAKE, JUMP = range(Op.JUMP + 1)
TEST_BIT = HEAD_BITS - 1


class Machine:
    """The signals between its parts."""

    def __init__(self, sizes: Sizes) -> None:
        self.address, self.word = (
            wrapping(index_bits(sizes.instructions)),
            unsigned(sizes.word_bits),
        )
        """The program's memory answers `address` with `word` a clock later."""
        self.operand = unsigned(sizes.word_bits - HEAD_BITS)
        """That of the instruction that acts in this clock."""
        self.doing = unsigned(JUMP + 1)
        """It has a bit for each `Op`, and none is high for a test or a skipped instruction."""
        self.entry = flag()
        """Its table's entry for its two signals."""
        self.start, self.reported, self.total = flag(), flag(), signed(sizes.total_bits)


@block
def machine(clk: Wire, restart: Wire, s_axis: Stream, parts: Machine, sizes: Sizes) -> Logic:
    """Takes a word, a bit a clock, and then runs the program once, until `restart`.

    The first instruction acts 3 clocks after the last bit, and the others one a clock. A jump loses
    one clock and skips at least one word, so no program takes more clocks than it has words.
    """
    place, loading, bit = wrapping(sizes.signal_bits), flag(), flag()
    return (
        _reader(clk, restart, s_axis, place, loading, bit, parts.start, sizes.input_bits),
        _sequencer(clk, restart, parts),
        _signals(clk, restart, place, loading, bit, parts, sizes),
        _totals(clk, restart, parts, sizes),
    )


@block
def _reader(
    clk: Wire,
    restart: Wire,
    s_axis: Stream,
    place: Wire,
    loading: Wire,
    bit: Wire,
    start: Wire,
    input_bits: int,
) -> Logic:
    """While `loading`, `bit` is the word's at `place`. `start` comes with the last."""
    width, low = len(s_axis.tdata), index_bits(len(s_axis.tdata))
    beat, listening, ends = unsigned(width), flag(True), flag()

    @always_comb
    def connect() -> None:
        s_axis.tready.next = listening
        ends.next = loading and place[low:] == width - 1
        start.next = loading and place == input_bits - 1

    @always_comb
    def choose() -> None:
        bit.next = False
        if loading:
            bit.next = beat[place[low:]]

    @always(clk.posedge)
    def take() -> None:
        if listening:
            beat.next = s_axis.tdata
        if restart or ends:
            listening.next = restart or not start
            loading.next = False
        elif listening and s_axis.tvalid:
            listening.next = False
            loading.next = True

    return connect, choose, take


@block
def _sequencer(clk: Wire, restart: Wire, now: Machine) -> Logic:
    width, top = len(now.address), len(now.word)
    before_first = 2**width - 1
    fetched, goal = Signal(modbv(before_first)[width:]), wrapping(width)
    running, decoding, testing, jumping = flag(), flag(), flag(), flag()

    @always_comb
    def decide() -> None:
        jumping.next = now.doing[JUMP] or (testing and now.entry)

    @always_comb
    def fetch() -> None:
        if jumping:
            now.address.next = goal
        else:
            now.address.next = fetched + 1

    @always(clk.posedge)
    def advance() -> None:
        distance = intbv(0)[width:]
        if now.word[TEST_BIT]:
            distance[:] = now.word[TEST_BIT:]
        else:
            distance[:] = now.word[HEAD_BITS + width : HEAD_BITS]
        goal.next = fetched + distance
        now.operand.next = now.word[top:HEAD_BITS]

        going = bool(running and not restart and not now.doing[FINISH])
        acting = bool(going and decoding and not jumping)
        running.next = going or (now.start and not restart)
        decoding.next = going
        testing.next = acting and now.word[TEST_BIT]
        for op in range(JUMP + 1):
            now.doing.next[op] = acting and not now.word[TEST_BIT] and now.word[3:] == op
        if going:
            fetched.next = now.address
        else:
            fetched.next = before_first

    return decide, fetch, advance


@block
def _signals(
    clk: Wire, restart: Wire, place: Wire, loading: Wire, bit: Wire, now: Machine, sizes: Sizes
) -> Logic:
    """The input's bits, and then whatever is compared or stored. Two copies give two reads."""
    width, field_bits = sizes.signal_bits, sizes.field_bits
    low = HEAD_BITS + TABLE_BITS
    first, second, a, b = unsigned(width), unsigned(width), unsigned(1), unsigned(1)
    write, code = WritePort(flag(), place, unsigned(1)), unsigned(field_bits)

    @always_comb
    def read() -> None:
        index = intbv(0)[2:]
        index[:] = concat(b, a)
        first.next = now.word[low + width : low]
        second.next = now.word[low + 2 * width : low + width]
        now.entry.next = now.operand[int(index)]

    @always_comb
    def choose() -> None:
        write.enable.next = loading or now.doing[STORE] or now.doing[COMPARE]
        if now.doing[COMPARE]:
            write.data.next[0] = code >= now.operand[field_bits:]
        else:
            write.data.next[0] = bit or (now.doing[STORE] and now.entry)

    @always(clk.posedge)
    def keep() -> None:
        if restart:
            place.next = 0
        elif write.enable:
            place.next = place + 1
        if now.doing[TAKE]:
            code.next[0] = a[0]
            code.next[1] = b[0] != now.operand[1]
            if now.operand[0]:
                code.next[field_bits:2] = 0
            else:
                code.next[field_bits:2] = code[field_bits - 2 :]

    copies = [
        named("signal_ram", memory(clk, address, data, [0] * 2**width, write))
        for address, data in ((first, a), (second, b))
    ]
    return read, choose, keep, copies


@block
def _totals(clk: Wire, restart: Wire, now: Machine, sizes: Sizes) -> Logic:
    """`total` and `reported` follow a report by a clock."""
    low, width = sizes.class_bits, sizes.total_bits
    wanted, old = unsigned(low), unsigned(width)
    write = WritePort(flag(), unsigned(low), wrapping(width))

    @always_comb
    def add() -> None:
        wanted.next = now.word[HEAD_BITS + low : HEAD_BITS]
        write.enable.next = now.doing[SET] or now.doing[VOTE]
        write.address.next = now.operand[low:]
        if now.doing[SET]:
            write.data.next = now.operand[low + width : low]
        else:
            write.data.next = old + now.operand[low + width : low]

    @always(clk.posedge)
    def report() -> None:
        now.reported.next = (now.doing[REPORT] or now.doing[FINISH]) and not restart
        now.total.next = old.signed()

    return add, report, named("total_ram", memory(clk, wanted, old, [0] * 2**low, write))
