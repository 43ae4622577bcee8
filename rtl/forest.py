"""The core of an ALN forest: literals, trees, vote adders and argmax."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from myhdl import block

from gatewood.models.errors import InputError
from gatewood.models.forest.golden import Forest
from gatewood.models.forest.literals import AtLeast, HasBit, Literal, OneOf
from gatewood.models.logic.arithmetic import (
    Number,
    argmax,
    at_least,
    least_sum,
    offset_sum,
    one_of,
    weighted_sum,
)
from gatewood.models.logic.netlist import Bit, Netlist
from gatewood.rtl.core import Core, CoreOptions, Port
from gatewood.rtl.lib.pipeline import streamed
from gatewood.rtl.lib.schedule import Pipeline, schedule, stage_period
from gatewood.rtl.lib.stream import Logic, Stream, Wire, named

Terms = list[tuple[Bit, int]]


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


def plan_core(forest: Forest, options: CoreOptions) -> ForestCore:
    if options.engine:
        raise InputError("an ALN forest has one engine; leave out --engine")
    netlist = Netlist(forest.input_bits, "literal")
    signals = _literals(netlist, forest)
    netlist.begin("tree")
    for gate in forest.gates:
        signals.append(netlist.lookup(gate.table, [signals[source] for source in gate.inputs]))
    netlist.begin("vote")
    terms: list[Terms] = [[] for _ in forest.biases]
    for vote in forest.votes:
        terms[vote.candidate].append((signals[vote.signal], vote.weight))
    if len(terms) == 1:
        answer: Number = weighted_sum(netlist, terms[0], forest.biases[0])
    elif len(terms) == 2:
        answer = _second_wins(netlist, terms, forest.biases)
    else:
        scores = _scores(netlist, terms, forest.biases)
        netlist.begin("argmax")
        answer = argmax(netlist, scores, 4 if options.optimize == "latency" else 2)
    pipeline = schedule(netlist, answer, stage_period(options), spare_stages=True)
    return ForestCore(
        model=forest,
        input=Port.for_word(forest.input_bits),
        output=Port.for_word(forest.output_bits),
        latency=pipeline.latency,
        interval=1,
        pipeline=pipeline,
    )


def _literals(netlist: Netlist, forest: Forest) -> list[Bit]:
    bits = iter(netlist.inputs)
    fields = [[next(bits) for _ in range(width)] for width in forest.encoder.widths]
    return [_literal(netlist, literal, fields[literal.field]) for literal in forest.literals]


def _literal(netlist: Netlist, literal: Literal, field: Number) -> Bit:
    match literal:
        case AtLeast():
            return at_least(netlist, field, literal.threshold)
        case OneOf():
            return one_of(netlist, field, literal.codes)
        case HasBit():
            return field[literal.place]


def _scores(netlist: Netlist, terms: list[Terms], biases: tuple[int, ...]) -> list[Number]:
    """All scores move together, until the lowest possible one is zero."""
    classes = list(zip(terms, biases, strict=True))
    lowest = min(bias + least_sum(weight for _, weight in votes) for votes, bias in classes)
    return [weighted_sum(netlist, votes, bias - lowest) for votes, bias in classes]


def _second_wins(netlist: Netlist, terms: list[Terms], biases: tuple[int, ...]) -> Number:
    """Whether class 1 beats class 0, from one sum."""
    votes = terms[1] + [(bit, -weight) for bit, weight in terms[0]]
    return offset_sum(netlist, votes, biases[1] - biases[0] - 1)[-1:]
