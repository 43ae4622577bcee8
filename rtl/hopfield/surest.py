"""Finding the next unit to flip when the surest go first."""

from collections.abc import Sequence
from dataclasses import dataclass

from myhdl import ConcatSignal, always_comb, block

from gatewood.models.hopfield.thresholds import Thresholds
from gatewood.models.logic.netlist import Netlist
from gatewood.rtl.hopfield.descent import Course, descent
from gatewood.rtl.hopfield.requests import Cut, sure_units
from gatewood.rtl.hopfield.search import (
    Pick,
    Search,
    first_of,
    first_unit,
    scheduled,
    with_registers,
)
from gatewood.rtl.hopfield.shared import Outcome
from gatewood.rtl.lib.pipeline import pipelined
from gatewood.rtl.lib.schedule import Pipeline
from gatewood.rtl.lib.stream import Logic, Wire, unsigned

COMPARING_GATES = 3
"""From a field to its verdict. One more gate makes the request."""


@dataclass(frozen=True)
class SurestPlan:
    thresholds: Thresholds
    cuts: tuple[Cut, ...]
    picking: Pipeline
    """From the requests to the first of them."""

    @property
    def latency(self) -> int:
        """The clocks from fields and a threshold to the unit that they name."""
        return len(self.cuts)

    @property
    def most_clocks(self) -> int:
        """In one recall, beside those of its flips: a last search, marking, falling and opening."""
        return self.latency + 2 * (self.latency + 2) + self.thresholds.levels - 1


def plan_surest(units: int, thresholds: Thresholds, *cuts: Cut) -> SurestPlan:
    netlist = Netlist(3 * units + 1, "search")
    *vectors, filling = netlist.inputs
    state, wanted, requests = (vectors[i * units : (i + 1) * units] for i in range(3))
    found, (was_high, *unit) = first_unit(netlist, requests, state)
    unstable = (netlist.lookup(0b0110, pair) for pair in zip(state, wanted, strict=True))
    moving = first_of(netlist, [Pick(bit, []) for bit in unstable]).found
    # A unit that is filled in has its new value already. Any other is about to flip.
    high = netlist.lookup(0b1001, [was_high, filling])
    picking = scheduled(netlist, [found, moving, high], unit, 1 + COMPARING_GATES * (len(cuts) < 2))
    return SurestPlan(thresholds, cuts, with_registers(picking, cuts.count("picking")))


@block
def surest_unit(
    clk: Wire,
    search: Search,
    course: Course,
    fields: Sequence[Wire],
    outcome: Outcome,
    plan: SurestPlan,
) -> Logic:
    """Names the next unit and its new value, or ends the recall, in the clock of `search.ready`.

    That is `plan.latency` clocks after `search.settled` rises, and one more for each level that
    the threshold falls. Marking the doubtful units, and opening the recall to all, each take up to
    `plan.latency` + 2. `fields` are negated and odd, and lack their lowest bits.
    """
    requests, picked = unsigned(len(fields)), unsigned(len(plan.picking.outputs))
    inputs, width = ConcatSignal(course.filling, requests, search.wanted, search.state), len(picked)

    @always_comb
    def unpack() -> None:
        course.found.next = picked[0]
        search.within_step.next = picked[0] and course.filling
        outcome.moving.next = picked[1]
        outcome.repeats.next = False
        search.high.next = picked[2]
        search.unit.next = picked[width:3]

    return (
        unpack,
        sure_units(clk, search, course, fields, requests, plan.cuts),
        pipelined(clk, inputs, picked, plan.picking),
        descent(clk, course, search, outcome, plan.latency),
    )
