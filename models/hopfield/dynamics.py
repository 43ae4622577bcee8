"""Recall, compiled. Units are +1 or -1, or 0 while unknown, and are visited in index order.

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
        sums[:] = 0
        unknown = 0
        for unit in range(units):
            _add_row(sums, rows, unit, state[unit])
            chosen[unknown] = unit
            unknown += state[unit] == 0
        for unit in chosen[:unknown]:
            field = sums[unit] if form == _MATRIX else _vote(form, sums, rows, unit, 0)
            state[unit] = 1 if field > 0 else -1
        for unit in chosen[:unknown]:
            _add_row(sums, rows, unit, state[unit])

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
