"""Fault simulation, compiled. `Faults.simulate` says what the simulators return."""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.faults.search import FAR, MASKED, UNEXCITED
from gatewood.models.forest.bitslice import TABLE, Planes, run_gate
from gatewood.models.kernels import kernel

FIELD, CODE, SITE = range(3)
"""A forest's fault acts where its condition, a gate, is high, and FIELD (unless -1) has CODE."""
JUSTIFIED_SIGNALS = 64
"""Gates that share their inputs would otherwise lead back along exponentially many paths."""
_ONE = np.uint64(1)
# The powers of two leave different remainders by 67.
_PLACES = np.zeros(67, np.uint64)
_PLACES[[2**place % 67 for place in range(64)]] = range(64)


@kernel
def _lowest(bits: np.uint64) -> np.uint64:
    """The place of the lowest bit that is set."""
    return _PLACES[(bits & ~(bits - _ONE)) % np.uint64(67)]


@kernel
def _distance(
    scores: NDArray, word: int, winner: int, changes: NDArray, first: int, end: int
) -> int:
    """The score that a rival still lacks to win, after changes to those from `first` to `end`."""
    lead, least = changes[winner], MASKED
    if lead:
        first, end = 0, len(changes)
    for rival in range(first, end):
        if changes[rival] > lead:
            # The lowest index wins a tie.
            behind = scores[word, winner] - scores[word, rival] + (rival > winner)
            least = min(least, behind + lead - changes[rival])
    return max(least, 0)


@kernel
def simulate_forest(
    codes: NDArray,
    literals: Planes,
    outputs: Planes,
    scores: NDArray,
    winners: NDArray,
    gates: NDArray,
    votes: NDArray,
    cones: tuple[NDArray, NDArray],
    reached: tuple[NDArray, NDArray],
    conditions: NDArray,
    faults: NDArray,
    shown: NDArray,
) -> tuple[NDArray, NDArray, int]:
    """Faults come grouped by site. Inverting a site once, in all the words, serves all of its own.

    `cones` and `reached` are the gates and votes behind each signal, as compressed sparse rows.
    The sites after the signals lower and raise each score by one. It also counts the scores and
    votes that it weighs.
    """
    distances, nearest = np.full(len(faults), FAR), np.zeros(len(faults), np.int64)
    signals, length, candidates = len(literals) + len(outputs), literals.shape[1], scores.shape[1]
    good = np.concatenate((literals, outputs))
    faulty, changes = good.copy(), np.zeros(candidates, np.int64)
    passes, acts = np.empty(length, np.uint64), np.empty(length, np.uint64)
    site, cone, changed, weighed = -1, cones[1][:0], reached[1][:0], 0
    for fault in range(len(faults)):
        if faults[fault, SITE] != site:
            if 0 <= site < signals:
                for i in range(length):
                    faulty[site, i] = good[site, i]
                for gate in cone:
                    for i in range(length):
                        faulty[len(literals) + gate, i] = outputs[gate, i]
            site = faults[fault, SITE]
            passes[:] = np.uint64(0) if site < signals else ~np.uint64(0)
            if site < signals:
                cone = cones[1][cones[0][site] : cones[0][site + 1]]
                changed = reached[1][reached[0][site] : reached[0][site + 1]]
                for i in range(length):
                    faulty[site, i] = ~good[site, i]
                for gate in cone:
                    output = faulty[len(literals) + gate]
                    run_gate(gates[gate], gates[gate, TABLE], faulty, outputs, output)
                for vote in changed:
                    for i in range(length):
                        passes[i] |= faulty[votes[vote, 0], i] ^ good[votes[vote, 0], i]
        run_gate(conditions[fault], conditions[fault, TABLE], literals, outputs, acts)
        field, code, least = faults[fault, FIELD], faults[fault, CODE], FAR
        for i in range(length):
            bits = passes[i] & acts[i]
            while bits and (least or len(shown)):
                place = _lowest(bits)
                bits &= bits - _ONE
                word = 64 * i + np.int64(place)
                if word >= len(codes) or (field >= 0 and codes[word, field] != code):
                    continue
                weighed += candidates + len(changed)
                for candidate in range(candidates):
                    changes[candidate] = 0
                if site < signals:
                    for vote in changed:
                        source = votes[vote, 0]
                        before = np.int64(good[source, i] >> place & _ONE)
                        after = np.int64(faulty[source, i] >> place & _ONE)
                        changes[votes[vote, 1]] += (after - before) * votes[vote, 2]
                else:
                    changes[(site - signals) // 2] = (site - signals) % 2 * 2 - 1
                distance = 0 if changes[0] else MASKED
                if candidates > 1:
                    distance = _distance(
                        scores, word, winners[word], changes, np.int64(0), candidates
                    )
                if distance < least:
                    least, nearest[fault] = distance, word
                if distance == 0 and len(shown):
                    shown[word, fault >> 3] |= 1 << (fault & 7)
        for step in range(length if least == FAR else 0):
            # Each fault looks from another place, or they would all keep the same word.
            i = (fault + step) % length
            word = 64 * i + np.int64(_lowest(passes[i]))
            if passes[i] and word < len(codes):
                least, nearest[fault] = UNEXCITED, word
                break
        distances[fault] = least
    return distances, nearest, weighed


@kernel
def justify(codes: NDArray, goals: NDArray, gates: NDArray, ranges: NDArray, seed: int) -> None:
    """Try to make each word's goal, a gate, high: go back to the literals by random table entries.

    `ranges[literal, level]` lists choices of a field, a least and a most code that give the level.
    """
    np.random.seed(seed)
    wanted = np.empty((JUSTIFIED_SIGNALS + TABLE, 2), np.int64)
    for word in range(len(codes)):
        count = _want_inputs(goals[word], np.int64(1), wanted, np.int64(0))
        done = 0
        while done < count:
            source, level = wanted[done, 0], wanted[done, 1]
            done += 1
            if source < len(ranges):
                field, least, most = ranges[source, level, np.random.randint(ranges.shape[2])]
                codes[word, field] = min(max(np.int64(codes[word, field]), least), most)
            elif count <= JUSTIFIED_SIGNALS:
                count = _want_inputs(gates[source - len(ranges)], level, wanted, count)


@kernel
def _want_inputs(gate: NDArray, level: int, wanted: NDArray, count: int) -> int:
    """Add to `wanted` the inputs of a random entry that gives `level`, but for needless ones."""
    table, entry, seen = gate[TABLE] if level else ~gate[TABLE], 0, 0
    for other in range(16):
        if table >> other & 1:
            seen += 1
            entry = other if np.random.randint(seen) == 0 else entry
    free, first = 0, np.random.randint(TABLE)
    for step in range(TABLE):
        pin, needed = (first + step) % TABLE, False
        for other in range(16):
            needed |= (other ^ entry) & ~(free | 1 << pin) == 0 and table >> other & 1 == 0
        if needed:
            wanted[count, 0], wanted[count, 1] = gate[pin], entry >> pin & 1
            count += 1
        else:
            free |= 1 << pin
    return count


@kernel
def simulate_dense(
    inputs: NDArray,
    sums: NDArray,
    scores: NDArray,
    winners: NDArray,
    weights: NDArray,
    shifts: NDArray,
    tables: NDArray,
    units: NDArray,
    top: int,
    faults: NDArray,
    shown: NDArray,
) -> tuple[NDArray, NDArray, int]:
    """A fault adds to one unit's sum a multiple of one input, and only the change is passed on.

    `inputs` and `sums` go by layer, unit and word, and each layer's last input is 1, for biases.
    `weights` are those that read each hidden layer. `top` is a quantity's largest code, or 0.
    The work that was done is returned too.
    """
    distances, nearest = np.full(len(faults), FAR), np.zeros(len(faults), np.int64)
    last, work = len(units) - 1, 0
    changes = np.zeros((len(units), units.max()), np.int64)
    final = changes[last, : units[last]]
    for fault in range(len(faults)):
        start, unit, source, factor = faults[fault]
        least = FAR
        for word in range(len(scores)):
            if not inputs[start, source, word]:
                continue
            changes[start, unit] = factor * inputs[start, source, word]
            first, end = unit, unit + 1
            for layer in range(start, last):
                width = 0
                for hidden in range(first, end):
                    total = sums[layer, hidden, word] + changes[layer, hidden]
                    output = tables[layer, min(max(total >> shifts[layer, hidden], 0), 255)]
                    changes[layer, hidden] = 0
                    rise = 2 * (output - inputs[layer + 1, hidden, word])
                    if rise:
                        width = units[layer + 1]
                        work += width
                        for reader in range(width):
                            changes[layer + 1, reader] += rise * weights[layer, hidden, reader]
                work += 2 * (end - first)
                first, end = 0, width
            work += 15 + end - first
            if top:
                before, after = scores[word, 0], scores[word, 0] + final[0]
                before, after = before >> shifts[last, 0], after >> shifts[last, 0]
                distance = MASKED * (min(max(before, 0), top) == min(max(after, 0), top))
            else:
                distance = _distance(scores, word, winners[word], final, first, end)
            for candidate in range(first, end):
                final[candidate] = 0
            if distance < least:
                least, nearest[fault] = distance, word
            if distance == 0 and not len(shown):
                break
            if distance == 0:
                shown[word, fault >> 3] |= 1 << (fault & 7)
        distances[fault] = least
    return distances, nearest, work
