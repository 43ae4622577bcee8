"""The overlap engine: it stores the patterns, not the matrix, and visits the units in turn."""

from dataclasses import dataclass

from myhdl import ConcatSignal, Constant, Signal, always, always_comb, block, enum, intbv

from gatewood.models.encoding.words import from_bits, to_ints
from gatewood.models.hopfield.golden import STATUS_BITS, Hopfield
from gatewood.rtl.core import Port
from gatewood.rtl.hopfield.overlaps import Tally, overlaps, plan_vote
from gatewood.rtl.hopfield.shared import (
    UNITS_IN_A_BYTE,
    Cue,
    HopfieldCore,
    Outcome,
    cue_reader,
    stop_check,
)
from gatewood.rtl.lib.memory import WritePort, memory
from gatewood.rtl.lib.schedule import Pipeline
from gatewood.rtl.lib.signals import index_bits, widened, wrapping
from gatewood.rtl.lib.stream import Logic, Stream, Wire, flag, named, unsigned
from gatewood.rtl.tables import Table, Tables, table_memory

Pass = enum("LOAD", "FILL", "RECOUNT", "STEP", "SEND")
QUICK_VISIT = 2
"""The clocks for a unit on which there is no vote."""


@dataclass(frozen=True, kw_only=True)
class OverlapCore(HopfieldCore):
    engine = "overlap"
    vote: Pipeline

    @block
    def instantiate(
        self, clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream, write: WritePort | None = None
    ) -> Logic:
        return named("overlap", overlap_engine(clk, rst, s_axis, m_axis, write, self))


def _voting_visit(vote: Pipeline) -> int:
    return QUICK_VISIT + 2 + vote.latency


def plan_overlap(memory: Hopfield, period: float, room: int | None = None) -> OverlapCore:
    """A reloadable core has `room` for so many patterns, and is loaded a pattern at a time."""
    count = len(memory.patterns)
    vote = plan_vote(memory, room or count, period)
    columns = tuple(to_ints(from_bits(memory.in_word_order(memory.patterns).T > 0)))
    tables = [Table("pattern", room or count, memory.units, columns, room and count)]
    if room:
        tables.append(Table("count", room.bit_length(), 2, (count, count)))
    quick, voting = (memory.units * visit + 1 for visit in (QUICK_VISIT, _voting_visit(vote)))
    recounts = 1 + memory.max_steps * memory.synchronous
    # Beside the steps, one pass fills in and one finds that nothing is left to flip.
    recall = (memory.max_steps + 2) * voting + recounts * quick + 4
    return OverlapCore(
        model=memory,
        input=Port.for_word(memory.input_bits, 8),
        output=Port.for_word(memory.output_bits, 8),
        latency=(UNITS_IN_A_BYTE + 8) * QUICK_VISIT + recall,
        interval=2 * quick + recall,
        tables=Tables(tables),
        vote=vote,
    )


class _Unit:
    """The present unit. Its mark means unknown until the filling in, and then due to flip."""

    def __init__(self, units: int) -> None:
        self.index = wrapping(index_bits(units))
        self.high, self.marked = flag(), flag()
        self.write, self.new_high, self.new_mark = flag(), flag(), flag()


@block
def _state(clk: Wire, unit: _Unit, units: int) -> Logic:
    """Reads in a clock, unless it is writing."""
    pair = unsigned(2)
    port = WritePort(unit.write, unit.index, ConcatSignal(unit.new_mark, unit.new_high))

    @always_comb
    def split() -> None:
        unit.high.next = pair[0]
        unit.marked.next = pair[1]

    return split, named("state_ram", memory(clk, unit.index, pair, [0] * units, port))


@block
def _unused(clk: Wire, index: Wire, unused: Wire, tables: Tables, write: WritePort | None) -> Logic:
    """Marks the patterns past the model's count, a clock after it is loaded.

    A memory needs an address that changes, so the count is there twice.
    """
    width = len(unused)
    address, count = unsigned(1), unsigned(width.bit_length())
    everyone = Constant(intbv(2**width - 1)[width:])

    @always_comb
    def mark() -> None:
        address.next = index[1:]
        unused.next = everyone << count

    return mark, table_memory(clk, address, count, tables, "count", write)


class _Sender:
    def __init__(self) -> None:
        self.put_unit, self.put_status, self.full = flag(), flag(), flag()


@block
def _byte_writer(
    clk: Wire, rst: Wire, sender: _Sender, high: Wire, last: Wire, status: Wire, m_axis: Stream
) -> Logic:
    """Gathers units into beats. Nothing may be put while it is `full`."""
    gathered, place, status_byte = unsigned(8), wrapping(3), widened(status, 8)

    @always(clk.posedge)
    def gather() -> None:
        if rst or (sender.full and m_axis.tready):
            gathered.next = 0
            place.next = 0
            sender.full.next = False
        elif sender.put_unit:
            gathered.next[place] = high
            place.next = place + 1
            sender.full.next = last or place == 7
        elif sender.put_status:
            gathered.next = status_byte
            sender.full.next = True

    @always_comb
    def offer() -> None:
        m_axis.tvalid.next = sender.full
        m_axis.tdata.next = gathered

    return gather, offer


@block
def overlap_engine(
    clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream, write: WritePort | None, core: OverlapCore
) -> Logic:
    """Makes passes over the units: 2 clocks for each, or 4 + `vote.latency` where there is a vote.

    A step takes each unit out of the overlaps, votes on it and puts it back. Units that change all
    at once go back unchanged, and the overlaps are then counted afresh.
    """
    model = core.model
    units, synchronous = model.units, model.synchronous
    cue, unit, sender = Cue(), _Unit(units), _Sender()
    tally, outcome = Tally(core.tables[0].width), Outcome()
    current, status = Signal(Pass.LOAD), unsigned(STATUS_BITS)
    between, voting, done, stepping, differs = flag(), flag(), flag(), flag(), flag()
    last_unit, last_tick = units - 1, _voting_visit(core.vote) - 1
    tick, patterns = unsigned(last_tick.bit_length()), len(tally.column)
    unused = wrapping(patterns) if core.capacity else None

    @always_comb
    def pace() -> None:
        voting.next = current == Pass.STEP or (current == Pass.FILL and unit.marked)
        cue.listening.next = current == Pass.LOAD and not between
        cue.last.next = unit.index == last_unit
        outcome.repeats.next = synchronous and not differs
        tally.on_a_tie.next = unit.high

    @always_comb
    def finish() -> None:
        if current == Pass.LOAD:
            done.next = tick == 1 and cue.offered
        elif current == Pass.SEND:
            done.next = tick == 1 and not sender.full
        elif voting:
            done.next = tick == last_tick
        else:
            done.next = tick == 1

    @always_comb
    def act() -> None:
        high = bool(unit.high)
        mark = False
        if current == Pass.LOAD:
            high = bool(cue.high)
            mark = bool(cue.hidden)
        elif current == Pass.RECOUNT:
            high = unit.high != unit.marked
            mark = bool(unit.marked)
        elif current == Pass.STEP and (synchronous or outcome.at_limit):
            mark = unit.high != tally.vote
        elif voting:
            high = bool(tally.vote)
        unit.write.next = done
        unit.new_high.next = high
        unit.new_mark.next = mark
        if current == Pass.STEP and tick == 1:
            tally.count.next = True
            tally.high.next = not unit.high
        else:
            tally.count.next = done and current != Pass.FILL and not (cue.listening and mark)
            tally.high.next = high
        cue.take.next = done and current == Pass.LOAD
        sender.put_unit.next = done and current == Pass.SEND
        sender.put_status.next = between and current == Pass.SEND and not sender.full
        stepping.next = between and current == Pass.STEP

    @always(clk.posedge)
    def sequence() -> None:
        tally.clear.next = False
        if rst or sender.put_status:
            current.next = Pass.LOAD
            between.next = False
            tick.next = 0
            unit.index.next = 0
            tally.clear.next = True
            outcome.moving.next = False
        elif done:
            tick.next = 0
            between.next = cue.last
            unit.index.next = 0 if cue.last else unit.index + 1
            # While loading, this notes that there is something to fill in.
            if unit.new_mark or (unit.new_high != unit.high and current == Pass.STEP):
                outcome.moving.next = True
            if unit.new_mark != unit.marked:
                differs.next = True
        elif not between:
            if tick == 0 or voting:
                tick.next = tick + 1
        elif current != Pass.SEND:
            between.next = False
            outcome.moving.next = False
            differs.next = False
            status.next = outcome.status
            if current == Pass.LOAD and outcome.moving:
                current.next = Pass.FILL
            elif current == Pass.STEP and outcome.stop:
                current.next = Pass.SEND
            elif current == Pass.FILL or (current == Pass.STEP and synchronous):
                current.next = Pass.RECOUNT
                tally.clear.next = True
            else:
                current.next = Pass.STEP

    return (
        (pace, finish, act, sequence),
        cue_reader(clk, rst, s_axis, cue),
        _state(clk, unit, units),
        table_memory(clk, unit.index, tally.column, core.tables, "pattern", write),
        _unused(clk, unit.index, unused, core.tables, write) if core.capacity else [],
        overlaps(clk, tally, unused, model, core.vote),
        stop_check(clk, cue.listening, stepping, outcome, model.max_steps),
        _byte_writer(clk, rst, sender, unit.high, cue.last, status, m_axis),
    )
