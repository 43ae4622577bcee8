"""A forest's literals as gates on its input word."""

from collections import defaultdict

from gatewood.models.forest.golden import Forest
from gatewood.models.forest.literals import AtLeast, HasBit, Literal, OneOf
from gatewood.models.logic.arithmetic import one_of
from gatewood.models.logic.comparisons import at_least_each
from gatewood.models.logic.netlist import Bit, Netlist


def literal_bits(netlist: Netlist, forest: Forest) -> list[Bit]:
    encoder, bits = forest.encoder, iter(netlist.inputs)
    codes = [[next(bits) for _ in range(width)] for width in encoder.widths]
    for code, sign_bit in zip(codes, encoder.sign_bits, strict=True):
        if sign_bit:
            code[-1] = netlist.invert(code[-1])
    thresholds = defaultdict(list)
    for item in forest.literals:
        if isinstance(item, AtLeast):
            thresholds[item.field].append(item.threshold)
    shared = {
        field: at_least_each(netlist, codes[field], each) for field, each in thresholds.items()
    }

    def outcome(literal: Literal) -> Bit:
        match literal:
            case AtLeast(field, threshold):
                return shared[field][threshold]
            case OneOf(field, members):
                return one_of(netlist, codes[field], members)
            case HasBit(field, place):
                return codes[field][place]

    return [outcome(literal) for literal in forest.literals]
