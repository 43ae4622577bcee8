"""Recall, compiled. Units are +1 or -1, or 0 while unknown, and lie in the order of their turns.

Every form of memory keeps `sums`, the total of row j times unit j. A row of a weight matrix makes
that the fields. Row j of the patterns' transpose makes it the overlaps.
"""

import numpy as np
from numpy.typing import NDArray

from gatewood.models.hopfield.answers import FORMS, Status
from gatewood.models.kernels import inline_kernel, kernel

_MATRIX, _HEBB = FORMS.index("matrix"), FORMS.index("hebb")
_CONVERGED, _CYCLE, _LIMIT = Status.CONVERGED.value, Status.CYCLE.value, Status.LIMIT.value


@inline_kernel
def _add_row(sums: NDArray, rows: NDArray, unit: int, times: int) -> None:
    for index in range(len(sums)):
        sums[index] += times * rows[unit, index]


@kernel
def _vote(form: int, overlaps: NDArray, rows: NDArray, unit: int, state: int) -> int:
    """A unit's field, from the patterns' overlaps with all the other units."""
    field = 0
    if form == _HEBB:
        for pattern in range(len(overlaps)):
            field += rows[unit, pattern] * overlaps[pattern] - state
        return field
    top = -len(rows)
    for pattern in range(len(overlaps)):
        top = max(top, overlaps[pattern] - rows[unit, pattern] * state)
    for pattern in range(len(overlaps)):
        field += rows[unit, pattern] * (overlaps[pattern] - rows[unit, pattern] * state == top)
    return field


@kernel
def _fill_in(form: int, rows: NDArray, state: NDArray, sums: NDArray, spare: NDArray) -> None:
    """Set all unknown units at once, and find the `sums` of the state that this gives."""
    sums[:] = 0
    unknown = 0
    for unit in range(len(state)):
        _add_row(sums, rows, unit, state[unit])
        spare[unknown] = unit
        unknown += state[unit] == 0
    for unit in spare[:unknown]:
        field = sums[unit] if form == _MATRIX else _vote(form, sums, rows, unit, 0)
        state[unit] = 1 if field > 0 else -1
    for unit in spare[:unknown]:
        _add_row(sums, rows, unit, state[unit])


@kernel
def settle(
    form: int, rows: NDArray, states: NDArray, synchronous: bool, max_steps: int, history: NDArray
) -> NDArray[np.int32]:
    """Turn each cue in `states` into its answer, and return its status, steps and flips.

    `history` takes the step and the unit of each of a cue's flips, as far as it has room.
    """
    count, units = states.shape
    outcomes = np.empty((count, 3), np.int32)
    sums = np.empty(rows.shape[1], rows.dtype)
    chosen, before = np.empty(units, np.int32), np.empty(units, np.int32)
    for cue in range(count):
        state = states[cue]
        _fill_in(form, rows, state, sums, chosen)
        steps = flips = changed_before = 0
        while True:
            at_once = not synchronous and steps < max_steps
            changed = 0
            for unit in range(units):
                value = state[unit]
                field = sums[unit] if form == _MATRIX else _vote(form, sums, rows, unit, value)
                if field * value < 0:
                    chosen[changed] = unit
                    changed += 1
                    if at_once:
                        state[unit] = -value
                        _add_row(sums, rows, unit, -2 * value)
            status = _CONVERGED
            if changed == 0:
                break
            status = _CYCLE
            if changed == changed_before and (chosen[:changed] == before[:changed]).all():
                break
            status = _LIMIT
            if steps == max_steps:
                break
            steps += 1
            if synchronous:
                for unit in chosen[:changed]:
                    state[unit] = -state[unit]
                    _add_row(sums, rows, unit, 2 * state[unit])
                chosen, before, changed_before = before, chosen, changed
            for index in range(min(changed, len(history) - flips)):
                history[flips + index, 0] = steps
                history[flips + index, 1] = before[index] if synchronous else chosen[index]
            flips += changed
        outcomes[cue, 0], outcomes[cue, 1], outcomes[cue, 2] = status, steps, flips
    return outcomes


@kernel
def settle_surest_first(
    rows: NDArray,
    states: NDArray,
    thresholds: tuple[int, int, int],
    max_steps: int,
    history: NDArray,
) -> NDArray[np.int32]:
    """As `settle`, for a matrix. `thresholds` has the highest, their spacing and that of doubt."""
    count, units = states.shape
    highest, spacing, doubt = thresholds
    outcomes, spare = np.empty((count, 3), np.int32), np.empty(units, np.int32)
    fields = np.empty(rows.shape[1], rows.dtype)
    # For each unit that may flip, the value that it would take. For the others, 0.
    targets, opposition = np.zeros_like(fields), np.empty_like(fields)
    for cue in range(count):
        state = states[cue]
        _fill_in(np.int64(_MATRIX), rows, state, fields, spare)
        for unit in range(units):
            targets[unit] = -state[unit] * (fields[unit] * state[unit] < doubt)
        threshold, flips, all_may_flip = highest, 0, False
        while True:
            most = rows.dtype.type(0)
            for unit in range(len(fields)):
                opposition[unit] = fields[unit] * targets[unit]
                most = max(most, opposition[unit])
            if most == 0 and not all_may_flip:
                for unit in range(units):
                    targets[unit] = -state[unit]
                threshold, all_may_flip = 0, True
                continue
            if most == 0 or flips == max_steps * units:
                break
            while threshold >= most:
                threshold -= spacing
            unit = 0
            while opposition[unit] <= threshold:
                unit += 1
            state[unit], targets[unit] = targets[unit], state[unit]
            _add_row(fields, rows, unit, 2 * state[unit])
            if flips < len(history):
                history[flips, 0], history[flips, 1] = 1 + flips // units, unit
            flips += 1
        status = _LIMIT if most else _CONVERGED
        outcomes[cue, 0], outcomes[cue, 1], outcomes[cue, 2] = status, -(-flips // units), flips
    return outcomes
