"""A truth table, compiled to gates as a binary decision diagram.

A search climbs by partial gains, and a function such as parity offers none. This is always exact,
though often larger than what a search finds.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.encoding.targets import Classes, Target
from gatewood.models.examples import Examples
from gatewood.models.forest.golden import Forest, Gate, Vote
from gatewood.models.forest.literals import HasBit
from gatewood.models.levels import MOST_LEVELS, group_means

MOST_ROWS = 4096
"""Of distinct rows. The diagram of a larger table takes long to build, and seldom fits."""
SURE_STEP = 5.0
"""The log odds of a diagram's vote, which is never in doubt."""


class _Edge(NamedTuple):
    signal: int
    inverted: bool


_FALSE, _TRUE = _Edge(-1, False), _Edge(-1, True)


def diagram_forests(examples: Examples) -> list[Forest]:
    """For a truth table, one that gives each row's commonest class or mean quantity. Else none."""
    if not examples.is_truth_table:
        return []
    codes, rows = np.unique(examples.codes, axis=1, return_inverse=True)
    if codes.shape[1] > MOST_ROWS:
        return []
    target, outputs, votes = _outputs(examples, rows)
    widths = examples.encoder.widths
    literals = [
        HasBit(field, place) for field, width in enumerate(widths) for place in range(width)
    ]
    bits = np.array([literal.holds(codes[literal.field]) for literal in literals])
    gates, edges = _diagram(bits, np.array([literal.field for literal in literals]), outputs)
    biases, cast = [0] * (len(examples.classes) or 1), []
    for output, (signal, inverted) in edges.items():
        candidate, weight = votes[output]
        biases[candidate] += weight * inverted
        if signal >= 0:
            cast.append(Vote(signal, candidate, -weight if inverted else weight))
    return [
        Forest(
            encoder=examples.encoder,
            target=target,
            literals=tuple(literals),
            gates=tuple(gates),
            votes=tuple(cast),
            biases=tuple(biases),
        )
    ]


def _outputs(examples: Examples, rows: NDArray) -> tuple[Target, NDArray, list[tuple[int, int]]]:
    """The target; each distinct row's output bits; and the score and weight of each bit's vote."""
    labels, classes = examples.labels, range(1, len(examples.classes))
    if not classes:
        quantity, levels = group_means(labels, rows, rows.max() + 1, MOST_LEVELS)
        weights = 1 << np.arange(quantity.width)
        return quantity, levels[:, None] & weights > 0, [(0, w) for w in weights.tolist()]
    counts = np.zeros((rows.max() + 1, len(examples.classes)), int)
    np.add.at(counts, (rows, labels), 1)
    # The first class wins a tie, so it needs no vote.
    outputs = counts.argmax(axis=1)[:, None] == classes
    return Classes(examples.classes), outputs, [(candidate, 1) for candidate in classes]


def _diagram(bits: NDArray, fields: NDArray, outputs: NDArray) -> tuple[list[Gate], dict]:
    """The gates, which are numbered after the bits, and the edge of each output that is ever 1."""
    gates: list[Gate] = []

    @cache
    def gate(bit: int, low: _Edge, high: _Edge) -> int:
        inputs = tuple(dict.fromkeys(s for s in (bit, low.signal, high.signal) if s >= 0))
        table = 0
        for cell in range(2 ** len(inputs)):
            values = {signal: cell >> place & 1 for place, signal in enumerate(inputs)}
            signal, inverted = high if values[bit] else low
            table |= (values.get(signal, 0) ^ inverted) << cell
        gates.append(Gate(table, inputs))
        return len(bits) + len(gates) - 1

    def choice(bit: int, low: _Edge, high: _Edge) -> _Edge:
        """A function and its complement share a gate."""
        if low == high:
            return low
        other = _Edge(high.signal, high.inverted != low.inverted)
        return _Edge(gate(bit, _Edge(low.signal, False), other), low.inverted)

    def node(rows: NDArray) -> dict[int, _Edge]:
        if (outputs[rows] == outputs[rows[0]]).all():
            return dict.fromkeys(np.flatnonzero(outputs[rows[0]]).tolist(), _TRUE)
        bit = _best_bit(bits[:, rows], fields, outputs[rows])
        low, high = node(rows[~bits[bit, rows]]), node(rows[bits[bit, rows]])
        return {
            output: choice(bit, low.get(output, _FALSE), high.get(output, _FALSE))
            for output in sorted(low | high)
        }

    return gates, node(np.arange(len(outputs)))


def _best_bit(bits: NDArray, fields: NDArray, outputs: NDArray) -> int:
    """The one that leaves the least Gini impurity, of each field's highest bit that varies."""
    ones = bits.sum(axis=1)
    varying = np.flatnonzero((ones > 0) & (ones < len(outputs)))
    offered = varying[np.diff(fields[varying], append=-1) != 0]
    high = bits[offered].astype(float) @ outputs
    low = outputs.sum(axis=0) - high
    purity = (high**2).sum(1) / ones[offered] + (low**2).sum(1) / (len(outputs) - ones[offered])
    return int(offered[purity.argmax()])
