"""The single faults of a forest: in its truth tables, signals, literals, votes and biases."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gatewood.models.faults.kernels import CODE, FIELD, SITE, justify, simulate_forest
from gatewood.models.faults.search import MASKED, Codes, Faults, sample
from gatewood.models.forest.bitslice import leaders, plane_maker, run_gates, tally
from gatewood.models.forest.golden import Forest, Gate
from gatewood.models.forest.literals import AtLeast, Literal, OneOf

MOST_FAULTS = 2**16
"""It bounds the memory: there is a bit for each fault and each word that was found."""
CODE_CHOICES = 8
"""How many codes of each outcome the search knows for a literal that is no threshold."""
SET_CODES = 2**8
"""A set can wrongly gain any of so many of the lowest codes. No column has more categories."""
ALWAYS = Gate(0b11, (0,))


class Fault(NamedTuple):
    kind: str
    number: int
    """Of the gate, signal, literal, vote or bias."""
    detail: int
    """The table's entry, the stuck level, the set's code, the bit, or what the number gains."""
    site: int
    """The signal that it inverts. Past the signals, sites lower and raise each score by one."""
    when: Gate = ALWAYS
    field: int = -1
    code: int = 0
    """It acts only while the field, if it has one, has this code."""


def list_faults(forest: Forest) -> Iterator[Fault]:
    first_gate, signals = len(forest.literals), len(forest.literals) + len(forest.gates)
    for index, (_, inputs) in enumerate(forest.gates):
        for entry in range(2 ** len(inputs)):
            yield Fault("table entry", index, entry, first_gate + index, Gate(1 << entry, inputs))
    for signal in range(signals):
        for level in (0, 1):
            yield Fault("stuck signal", signal, level, signal, Gate(0b10 >> level, (signal,)))
    widths = forest.encoder.widths
    for index, literal in enumerate(forest.literals):
        field, size = literal.field, 2 ** widths[literal.field]
        if isinstance(literal, AtLeast):
            for step, code in (-1, literal.threshold - 1), (1, literal.threshold):
                if 0 <= code < size:
                    yield Fault("threshold", index, step, index, field=field, code=code)
        elif isinstance(literal, OneOf):
            for code in sorted({*range(min(size, SET_CODES)), *literal.codes}):
                yield Fault("set member", index, code, index, field=field, code=code)
    if forest.encoder.is_raw:
        yield from _misread_bits(forest)
    for raised, step in enumerate((-1, 1)):
        for index, (signal, candidate, _) in enumerate(forest.votes):
            site = signals + 2 * candidate + raised
            yield Fault("vote", index, step, site, Gate(0b10, (signal,)))
        for candidate in range(len(forest.biases)):
            yield Fault("bias", candidate, step, signals + 2 * candidate + raised)


def _misread_bits(forest: Forest) -> Iterator[Fault]:
    """A raw word's high bits decide no code that is beside a threshold, so they need their own.

    The other comparisons of a field share the gates of its lowest and its highest.
    """
    thresholds, widths = defaultdict(list), forest.encoder.widths
    for index, literal in enumerate(forest.literals):
        if isinstance(literal, AtLeast):
            thresholds[literal.field].append((literal.threshold, index))
    for field, each in thresholds.items():
        for threshold, index in sorted({min(each), max(each)}):
            for place in range(widths[field]):
                for near in threshold - 1, threshold:
                    if ((code := near ^ 1 << place) >= threshold) != (near >= threshold):
                        yield Fault("misread bit", index, place, index, field=field, code=code)


class ForestFaults(Faults):
    batch = 4096

    def __init__(self, forest: Forest, rng: np.random.Generator) -> None:
        faults = sorted(list_faults(forest), key=lambda fault: fault.site)
        self.listed = [faults[index] for index in sample(len(faults), MOST_FAULTS, rng)]
        self.total, self.count, self.widths = len(faults), len(self.listed), forest.encoder.widths
        self.encoder = forest.encoder
        self._word_work = 200 + 0.5 * len(forest.gates) + 3 * len(self.widths)
        self._conditions = np.array([fault.when.row for fault in self.listed], np.int32)
        self._rows = np.array([(fault.field, fault.code, fault.site) for fault in self.listed])
        # A gate of the biases' faults reads signal 0, so even a constant forest needs one.
        literals = forest.literals or (AtLeast(0, 1),)
        self._planes, self._arrays = plane_maker(literals), forest.arrays
        self._behind = _cones(forest)
        self._ranges = np.array([_ranges(item, self.widths[item.field], rng) for item in literals])
        self._rows[:, SITE] += len(literals) - len(forest.literals)

    def simulate(self, codes: Codes, faults: NDArray, shown: NDArray) -> tuple[NDArray, NDArray]:
        (gates, votes, biases), literals = self._arrays, self._planes(np.ascontiguousarray(codes.T))
        scores = tally(literals, gates, votes, biases)
        good = literals, run_gates(gates, literals), scores.T.copy(), leaders(scores)
        codes = np.ascontiguousarray(codes)
        chosen = self._conditions[faults], self._rows[faults]
        distances, nearest, weighed = simulate_forest(
            codes, *good, gates, votes, *self._behind, *chosen, shown
        )
        # Where votes are fine, most faults move a score on most words, and seldom the answer.
        self.work += max(len(codes) * (self._word_work + len(faults) / 20), weighed)
        return distances, nearest

    def excite(self, codes: Codes, faults: NDArray, distances: NDArray, seed: int) -> None:
        rows, goals = self._rows[faults], self._conditions[faults]
        goals[distances <= MASKED] = ALWAYS.row
        justify(codes, goals, self._arrays[0], self._ranges, seed)
        words = np.flatnonzero(rows[:, FIELD] >= 0)
        codes[words, rows[words, FIELD]] = rows[words, CODE]


def _cones(forest: Forest) -> list[tuple[NDArray, NDArray]]:
    """The gates, and the votes, that each signal reaches, in order, as compressed sparse rows."""
    first_gate = len(forest.literals)
    gates: list[set[int]] = [set() for _ in range(first_gate + len(forest.gates))]
    votes: list[set[int]] = [set() for _ in gates]
    for index, vote in enumerate(forest.votes):
        votes[vote.signal].add(index)
    for index, gate in reversed(list(enumerate(forest.gates))):
        for source in gate.inputs:
            gates[source] |= {index, *gates[first_gate + index]}
            votes[source] |= votes[first_gate + index]
    return [
        (np.cumsum([0, *map(len, sets)]), np.fromiter(chain(*map(sorted, sets)), np.int64))
        for sets in (gates, votes)
    ]


def _ranges(literal: Literal, width: int, rng: np.random.Generator) -> NDArray:
    """For low and for high, some ranges of its field in which the literal has that level."""
    top = 2**width - 1
    if isinstance(literal, AtLeast):
        choices = [[(0, literal.threshold - 1)], [(literal.threshold, top)]]
    else:
        members = literal.codes if isinstance(literal, OneOf) else ()
        others = rng.choice(top + 1, min(top + 1, SET_CODES), replace=False)
        codes = rng.permutation(np.union1d(others, np.array(members, int)))
        held = literal.holds(codes)
        choices = [np.c_[codes, codes][held == level] for level in (False, True)]
    spans = np.array([np.resize(spans, (CODE_CHOICES, 2)) for spans in choices]).clip(0, top)
    return np.insert(spans, 0, literal.field, axis=2)
