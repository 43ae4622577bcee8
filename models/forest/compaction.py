"""Removing from a forest whatever its answers do not depend on."""

from dataclasses import replace

from gatewood.models.encoding.fields import NumericField
from gatewood.models.forest.golden import Forest, Gate, Vote
from gatewood.models.forest.literals import AtLeast, HasBit, Literal, OneOf, unread_bits


def compact(forest: Forest) -> Forest:
    """The forest without the gates, literals, fields and low bits on which no vote depends."""
    first = len(forest.literals)
    needed, gates = {vote.signal for vote in forest.votes}, {}
    for signal in reversed(range(first, first + len(forest.gates))):
        if signal in needed:
            gates[signal] = _shortened(*forest.gates[signal - first])
            needed.update(gates[signal].inputs)
    signals = {old: new for new, old in enumerate(sorted(needed))}
    literals = [forest.literals[signal] for signal in signals if signal < first]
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

    return replace(
        forest,
        encoder=replace(forest.encoder, fields=narrow_fields),
        literals=tuple(map(narrowed, literals)),
        gates=tuple(
            Gate(table, tuple(signals[source] for source in inputs))
            for table, inputs in reversed(gates.values())
        ),
        votes=tuple(Vote(signals[signal], *rest) for signal, *rest in forest.votes),
    )


def _shortened(table: int, inputs: tuple[int, ...]) -> Gate:
    """The gate without the last inputs, for as long as its table repeats itself over them."""
    width = len(inputs)
    while width > 1 and table >> 2 ** (width - 1) == table % 2**2 ** (width - 1):
        width -= 1
        table %= 2**2**width
    return Gate(table, inputs[:width])
