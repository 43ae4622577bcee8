"""The core of an ALN forest: literals, trees, vote adders and argmax."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from myhdl import block

from gatewood.models.errors import InputError
from gatewood.models.forest.golden import Forest
from gatewood.models.logic.answers import answer_bits
from gatewood.models.logic.arithmetic import Terms
from gatewood.models.logic.chains import packed
from gatewood.models.logic.netlist import Netlist
from gatewood.rtl.core import Core, CoreOptions, Port
from gatewood.rtl.lib.pipeline import streamed
from gatewood.rtl.lib.schedule import (
    SHORTEST_PERIOD,
    Pipeline,
    schedule,
    schedule_for_clock,
    stage_period,
)
from gatewood.rtl.lib.stream import Logic, Stream, Wire, named
from gatewood.rtl.literals import literal_bits
from gatewood.rtl.stored import core as stored


@dataclass(frozen=True, kw_only=True)
class ForestCore(Core):
    model: Forest
    pipeline: Pipeline

    @block
    def instantiate(self, clk: Wire, rst: Wire, s_axis: Stream, m_axis: Stream) -> Logic:
        return named("forest", streamed(clk, rst, s_axis, m_axis, self.pipeline))

    def details(self) -> dict[str, Any]:
        luts = Counter(map(self.pipeline.netlist.part_of, self.pipeline.wires))
        parts = {"comparisons": "literal", "trees": "tree", "votes": "vote"}
        if len(self.model.biases) > 2:
            parts["argmax"] = "argmax"
        return {"planned_luts": {key: luts[part] for key, part in parts.items()}}


def plan_core(forest: Forest, options: CoreOptions) -> Core:
    if stored.is_chosen(options):
        return stored.plan_core(forest, options)
    return plan_logic(forest, options)


def plan_logic(forest: Forest, options: CoreOptions) -> ForestCore:
    if options.engine not in (None, "logic"):
        raise InputError(f"a forest has no engine {options.engine!r}; choose logic or stored")
    netlist = Netlist(forest.input_bits, "literal")
    signals = literal_bits(netlist, forest)
    netlist.begin("tree")
    for gate in forest.gates:
        signals.append(netlist.lookup(gate.table, [signals[source] for source in gate.inputs]))
    terms: list[Terms] = [[] for _ in forest.biases]
    for vote in forest.votes:
        terms[vote.candidate].append((signals[vote.signal], vote.weight))
        # A sum may read a root's complement in its place, which is then part of the tree.
        netlist.invert(signals[vote.signal])
    netlist.begin("vote")
    quickest = options.optimize == "latency"
    answer = answer_bits(netlist, terms, forest.biases, forest.answer, quickest)
    netlist, period = packed(netlist, answer), stage_period(options)
    if period == SHORTEST_PERIOD:
        pipeline = schedule_for_clock(netlist, answer)
    else:
        pipeline = schedule(netlist, answer, period)
    return ForestCore(
        model=forest,
        input=Port.for_word(forest.input_bits),
        output=Port.for_word(forest.output_bits),
        latency=pipeline.latency,
        interval=1,
        pipeline=pipeline,
    )
