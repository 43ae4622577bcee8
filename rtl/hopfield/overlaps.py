"""The overlap engine's arithmetic: an overlap for each pattern, and their vote on a unit."""

from myhdl import ConcatSignal, Constant, always, always_comb, block, modbv

from gatewood.models.hopfield.golden import Hopfield
from gatewood.models.logic.arithmetic import offset_sum
from gatewood.models.logic.netlist import Netlist
from gatewood.rtl.lib.pipeline import pipelined
from gatewood.rtl.lib.schedule import Pipeline, schedule
from gatewood.rtl.lib.signals import wrapping
from gatewood.rtl.lib.stream import Logic, Wire, flag, unsigned


def overlap_bits(units: int) -> int:
    return units.bit_length() + 1


class Tally:
    """The signals of `overlaps`."""

    def __init__(self, patterns: int) -> None:
        self.column = unsigned(patterns)
        """The present unit's bit in each pattern."""
        self.clear, self.count, self.high = flag(), flag(), flag()
        self.on_a_tie, self.vote = flag(), flag()


def plan_vote(memory: Hopfield, count: int, period: float) -> Pipeline:
    """Reads the value for a tie, the column, and each pattern's overlap or whether it leads."""
    width = 1 if memory.form == "dense" else overlap_bits(memory.units)
    netlist = Netlist(1 + count + count * width, "vote")
    on_a_tie, *rest = netlist.inputs
    terms = [(on_a_tie, 1)]
    for pattern, high in enumerate(rest[:count]):
        bits = rest[count + pattern * width :][:width]
        if memory.form == "dense":
            terms.append((netlist.gate(lambda leads, high: leads and high, *bits, high), 1))
            terms.append((netlist.gate(lambda leads, high: leads and not high, *bits, high), -1))
        else:
            # A low bit negates the overlap, in two's complement.
            weights = [1 << place for place in range(width - 1)] + [-(1 << width - 1)]
            terms += zip(
                (netlist.lookup(0b1001, [bit, high]) for bit in bits), weights, strict=True
            )
            terms.append((netlist.invert(high), 1))
    return schedule(netlist, offset_sum(netlist, terms, -1)[-1:], period)


@block
def _up_down(clk: Wire, tally: Tally, unused: Wire, up: Wire, value: Wire) -> Logic:
    """Moves by one on each `count`, or if `unused` stays at zero, which casts no vote."""
    width = len(value)
    minus_one = 2**width - 1

    @always(clk.posedge)
    def move() -> None:
        change = modbv(0)[width:]
        if tally.clear or unused:
            value.next = 0
        elif tally.count:
            change[:] = 1 if up else minus_one
            value.next = value + change

    return move


@block
def _leads(clk: Wire, clear: Wire, unused: Wire, overlap: Wire, top: Wire, leads: Wire) -> Logic:
    """Follows a clock behind, except after `clear`."""
    width = len(top)

    @always(clk.posedge)
    def compare() -> None:
        # All overlaps have one parity.
        leads.next = not unused and (clear or overlap[width:1] == top[width:1])

    return compare


@block
def _top(clk: Wire, tally: Tally, agrees: Wire, leaders: Wire, top: Wire) -> Logic:
    """The greatest overlap needs no search: it rises if one of the leaders does, and else falls."""
    rises = flag()

    @always_comb
    def look() -> None:
        rises.next = (agrees & leaders) != 0

    return look, _up_down(clk, tally, Constant(False), rises, top)


@block
def overlaps(clk: Wire, tally: Tally, unused: Wire, memory: Hopfield, vote: Pipeline) -> Logic:
    """`count` adds a unit of the value `high` to the overlaps, at most every second clock.

    Adding the opposite value takes a unit out. `vote` answers 2 + `vote.latency` clocks later.
    `unused`, if there is such a signal, marks the patterns that take no part.
    """
    count, width = len(tally.column), overlap_bits(memory.units)
    idle = [Constant(False) if unused is None else unused(index) for index in range(count)]
    agrees, answer = unsigned(count), unsigned(1)
    values = tuple(wrapping(width) for _ in range(count))
    parts = [_up_down(clk, tally, idle[i], agrees(i), values[i]) for i in range(count)]
    if memory.form == "dense":
        top, leads = wrapping(width), tuple(flag(True) for _ in range(count))
        parts += [_leads(clk, tally.clear, idle[i], values[i], top, leads[i]) for i in range(count)]
        leaders = ConcatSignal(*reversed(leads)) if count > 1 else leads[0]
        parts.append(_top(clk, tally, agrees, leaders, top))
        values = leads
    inputs = ConcatSignal(*reversed(values), tally.column, tally.on_a_tie)

    @always_comb
    def connect() -> None:
        tally.vote.next = answer[0]
        agrees.next = tally.column if tally.high else ~tally.column

    return parts, connect, pipelined(clk, inputs, answer, vote)
