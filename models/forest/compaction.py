"""Removing from a forest whatever its answers do not depend on."""

from dataclasses import replace

from gatewood.models.encoding.fields import NumericField
from gatewood.models.forest.golden import Forest, Gate, Vote
from gatewood.models.forest.literals import AtLeast, Literal, unread_bits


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
    unread: dict[int, int] = {}
    for literal in literals:
        unread[literal.field] = min(unread.get(literal.field, 64), unread_bits(literal))
    # An input word has at least one bit, even for a forest that reads none.
    unread = unread or {0: forest.encoder.fields[0].width - 1}
    places = {field: place for place, field in enumerate(unread)}
    fields = [
        field.without_low_bits(count) if isinstance(field, NumericField) else field
        for field, count in ((forest.encoder.fields[index], unread[index]) for index in unread)
    ]

    def narrowed(literal: Literal) -> Literal:
        if isinstance(literal, AtLeast):
            return AtLeast(places[literal.field], literal.threshold >> unread[literal.field])
        return replace(literal, field=places[literal.field])

    return replace(
        forest,
        encoder=replace(forest.encoder, fields=tuple(fields)),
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
