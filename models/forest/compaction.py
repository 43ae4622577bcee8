"""Removing from a forest whatever its answers do not depend on, and giving it its final fields."""

from dataclasses import replace
from typing import cast

import numpy as np

from gatewood.models.encoding.declared import RawRange
from gatewood.models.encoding.fields import NumericField
from gatewood.models.forest.golden import Forest, Gate, Vote
from gatewood.models.forest.literals import AtLeast, HasBit, Literal, OneOf, unread_bits

AND, OR, XOR = 0b1000, 0b1110, 0b0110


def compact(forest: Forest) -> Forest:
    """The forest without the gates, literals, fields and low bits on which no vote depends.

    Where raw words were declared, it reads those instead, and keeps them all.
    """
    forest = pruned(forest)
    if forest.encoder.declared:
        return _on_raw_words(forest)
    return forest if forest.encoder.is_raw else _narrowed(forest)


def pruned(forest: Forest) -> Forest:
    first = len(forest.literals)
    needed, gates = {vote.signal for vote in forest.votes}, {}
    for signal in reversed(range(first, first + len(forest.gates))):
        if signal in needed:
            gates[signal] = _shortened(*forest.gates[signal - first])
            needed.update(gates[signal].inputs)
    signals = {old: new for new, old in enumerate(sorted(needed))}
    return replace(
        forest,
        literals=tuple(forest.literals[signal] for signal in signals if signal < first),
        gates=tuple(_rewired(gate, signals) for gate in reversed(gates.values())),
        votes=tuple(Vote(signals[signal], *rest) for signal, *rest in forest.votes),
    )


def _rewired(gate: Gate, signals: dict[int, int]) -> Gate:
    return Gate(gate.table, tuple(signals[source] for source in gate.inputs))


def _narrowed(forest: Forest) -> Forest:
    literals = forest.literals
    # An input word has at least one bit, even for a forest that reads none.
    fields = {literal.field: forest.encoder.fields[literal.field] for literal in literals}
    fields = fields or {0: forest.encoder.fields[0]}
    places = {index: place for place, index in enumerate(fields)}
    # A category's code is its index, so it keeps all its bits.
    unread = {i: f.width - 1 if isinstance(f, NumericField) else 0 for i, f in fields.items()}
    for literal in literals:
        unread[literal.field] = max(0, min(unread[literal.field], unread_bits(literal)))
    narrow_fields = tuple(
        field.without_low_bits(unread[index]) if isinstance(field, NumericField) else field
        for index, field in fields.items()
    )

    def narrowed(literal: Literal) -> Literal:
        field, dropped = places[literal.field], unread[literal.field]
        match literal:
            case AtLeast():
                return AtLeast(field, literal.threshold >> dropped)
            case HasBit():
                return HasBit(field, literal.place - dropped)
            case OneOf():
                return OneOf(field, literal.codes)

    encoder = replace(forest.encoder, fields=narrow_fields)
    return replace(forest, encoder=encoder, literals=tuple(map(narrowed, literals)))


def _on_raw_words(forest: Forest) -> Forest:
    ranges, declared = cast(list[RawRange], forest.encoder.fields), forest.encoder.declared
    places = {field: place for place, field in enumerate(declared)}
    chains = [
        _chain(item, ranges[item.field], places[ranges[item.field].raw]) for item in forest.literals
    ]
    distinct = dict.fromkeys(item for chain in chains for _, item in chain)
    literals = {item: signal for signal, item in enumerate(distinct)}
    gates: list[Gate] = []
    signals: dict[int, int] = {}
    for old, ((_, first), *rest) in enumerate(chains):
        signals[old] = literals[first]
        for table, item in rest:
            gates.append(Gate(table, (signals[old], literals[item])))
            signals[old] = len(literals) + len(gates) - 1
    for old, gate in enumerate(forest.gates, len(chains)):
        signals[old] = len(literals) + len(gates)
        gates.append(_rewired(gate, signals))
    return replace(
        forest,
        encoder=replace(forest.encoder, fields=declared, declared=()),
        literals=tuple(literals),
        gates=tuple(gates),
        votes=tuple(Vote(signals[signal], *rest) for signal, *rest in forest.votes),
    )


def _chain(literal: Literal, field: RawRange, place: int) -> list[tuple[int, Literal]]:
    """Literals on the raw word that make up one on a range, each with the gate that joins it on."""
    starts, top = field.starts, field.raw.top
    if isinstance(literal, AtLeast):
        return [(OR, AtLeast(place, int(starts[literal.threshold])))]
    assert isinstance(literal, HasBit), "a raw word has no categories"
    weight, first, end = 1 << literal.place, int(starts[0]), int(starts[-1])
    flips = starts[weight:-1:weight].tolist()
    if len(flips) == 1 or first % (2 * weight) or (np.diff(starts) != 1).any():
        return [(XOR, AtLeast(place, flip)) for flip in flips if flip <= top]
    # The word has the very bit, and beyond the range the bit of its nearest code.
    ends = [(AND, AtLeast(place, first)), (OR, AtLeast(place, end))]
    inside = [(table, item) for table, item in ends if 0 < item.threshold <= top]
    return [(OR, HasBit(place, literal.place)), *inside]


def _shortened(table: int, inputs: tuple[int, ...]) -> Gate:
    """The gate without the last inputs, for as long as its table repeats itself over them."""
    width = len(inputs)
    while width > 1 and table >> 2 ** (width - 1) == table % 2**2 ** (width - 1):
        width -= 1
        table %= 2**2**width
    return Gate(table, inputs[:width])
