"""Finding the next unit to flip, without visiting the stable ones."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from myhdl import ConcatSignal, Constant, always_comb, block, concat, intbv, modbv

from gatewood.models.logic.arithmetic import either
from gatewood.models.logic.netlist import ONE, Bit, Netlist
from gatewood.rtl.hopfield.shared import Outcome
from gatewood.rtl.lib.pipeline import pipelined
from gatewood.rtl.lib.registers import register
from gatewood.rtl.lib.schedule import Pipeline, schedule
from gatewood.rtl.lib.signals import index_bits
from gatewood.rtl.lib.stream import Logic, Wire, flag, unsigned

GATES_AFTER_THE_REGISTER = 4
"""Few, since in that same clock the unit's number has to cross the chip to every block RAM."""


class Search:
    """The signals of `next_unit` or `surest_unit`. The vectors have a bit for each unit."""

    def __init__(self, units: int) -> None:
        self.state, self.wanted = unsigned(units), unsigned(units)
        self.pending = unsigned(units)
        """The units that were set all at once: by the filling in, or by a synchronous step.

        An asynchronous memory drops each as it is named, and has nothing `ahead` until then.
        """
        self.ahead = unsigned(units)
        """The units that this step has yet to reach."""
        self.begun = flag()
        """The filling in is over."""
        self.within_step = flag()
        """If low, `unit` is the first unstable one, and starts a new step."""
        self.settled, self.ready = flag(), flag()
        """The engine holds `settled` while `wanted` answers the state, and acts on `ready`.

        `settled` must then fall, for a clock at least.
        """
        self.unit, self.high = unsigned(index_bits(units)), flag()


class Pick(NamedTuple):
    found: Bit
    code: Sequence[Bit]


def _prefer(netlist: Netlist, first: Pick, second: Pick) -> Pick:
    code = either(netlist, first.found, second.code, first.code)
    return Pick(netlist.gate(max, first.found, second.found), code)


def first_of(netlist: Netlist, picks: Sequence[Pick]) -> Pick:
    if len(picks) == 1:
        return picks[0]
    half = 1 << index_bits(len(picks)) - 1
    return _prefer(netlist, first_of(netlist, picks[:half]), first_of(netlist, picks[half:]))


def first_unit(netlist: Netlist, requests: Sequence[Bit], state: Sequence[Bit]) -> Pick:
    """The code is the unit's state, then its number."""
    places = range(index_bits(len(state)))
    codes = ([bit, *(unit >> place & ONE for place in places)] for unit, bit in enumerate(state))
    return first_of(netlist, list(map(Pick, requests, codes)))


def scheduled(netlist: Netlist, flags: list[Bit], unit: list[Bit], lead: int = 0) -> Pipeline:
    """A search with one register, in its midst. Its inputs come `lead` gates into their clock."""
    outputs = flags + unit
    number_depth, depth = (lead + schedule(netlist, bits, 1).latency for bits in (unit, outputs))
    period = max(number_depth - GATES_AFTER_THE_REGISTER, (depth + 1) // 2, lead + 1) - lead
    return with_registers(schedule(netlist, outputs, period), 1)


def with_registers(pipeline: Pipeline, count: int) -> Pipeline:
    """The stages after the first `count` become combinational."""
    rest = (replace(stage, registered=[]) for stage in pipeline.stages[count:])
    return replace(pipeline, stages=[*pipeline.stages[:count], *rest])


def plan_search(units: int, synchronous: bool) -> Pipeline:
    netlist = Netlist(4 * units + 1, "search")
    *vectors, begun = netlist.inputs
    state, wanted, pending, ahead = (vectors[i * units : (i + 1) * units] for i in range(4))
    unstable = [netlist.lookup(0b0110, pair) for pair in zip(state, wanted, strict=True)]

    if synchronous:
        due = [netlist.gate(min, *pair) for pair in zip(pending, ahead, strict=True)]
    else:
        triples = zip(pending, unstable, ahead, strict=True)
        due = [netlist.gate(lambda pend, move, ahead: pend or move & ahead, *t) for t in triples]
    later, anywhere = first_unit(netlist, due, state), first_unit(netlist, unstable, state)
    was_high, *unit = _prefer(netlist, later, anywhere).code
    # A pending unit has its new value already. Any other is about to flip.
    is_pending = netlist.gate(
        lambda found, begun: found and (synchronous or not begun), later.found, begun
    )
    high = netlist.lookup(0b1001, [was_high, is_pending])
    changes = (netlist.lookup(0b0110, pair) for pair in zip(pending, unstable, strict=True))
    differs = first_of(netlist, [Pick(change, []) for change in changes]).found
    repeats = netlist.gate(lambda begun, differs: synchronous and begun > differs, begun, differs)

    return scheduled(netlist, [later.found, anywhere.found, repeats, high], unit)


@block
def next_unit(clk: Wire, search: Search, outcome: Outcome, pipeline: Pipeline) -> Logic:
    """Names the next unit and its new value, late in the clock after `search.settled` rises."""
    inputs = ConcatSignal(search.begun, search.ahead, search.pending, search.wanted, search.state)
    found, searched = unsigned(len(pipeline.outputs)), flag()
    width = len(found)

    @always_comb
    def unpack() -> None:
        search.ready.next = search.settled and searched
        search.within_step.next = found[0]
        outcome.moving.next = found[1]
        outcome.repeats.next = found[2]
        search.high.next = found[3]
        search.unit.next = found[width:4]

    waiting = register(clk, Constant(True), search.settled, searched)
    return unpack, waiting, pipelined(clk, inputs, found, pipeline)


@block
def units_after(unit: Wire, later: Wire) -> Logic:
    """Marks the units after `unit`. Combinational."""
    units = len(later)
    everyone = Constant(intbv(2**units - 1)[units:])

    @always_comb
    def mark() -> None:
        from_here = modbv(0)[units:]
        from_here[:] = everyone << unit
        later.next = concat(from_here[units - 1 :], False)

    return mark
